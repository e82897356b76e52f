"""What one cell looks like. These tell a file's layout, and decide no value."""

import re
import unicodedata

from skptg.chemistry import parse_formula
from skptg.chemistry.elements import SYMBOLS

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
MAYBE_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
LIMIT_SIGN = r"(?:[<>]=?|[≤≥⩽⩾≦≧＜＞])\s*"
MISSING = ("", "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null")
#: Stands for the result of a cell formula that was never calculated.
UNSAVED = "#NO SAVED RESULT"

#: The usual names of a column of formulas, the surest first, as `plain_name` spells them.
FORMULA_NAMES = (
    "formula",
    r"(.* )?(formula[es]?|compositions?)( pretty)?( ?[(\[].*[)\]])?",
    "(compound|material|alloy)s?( name)?",
)

_NUMBER_OR_LIMIT = re.compile(f"(?:{LIMIT_SIGN})?{NUMBER}")
_SYMBOL = "|".join(sorted(SYMBOLS, key=len, reverse=True))
_MEANT_AS_FORMULA = re.compile(rf"[(\[]*(?:{_SYMBOL})(?:{_SYMBOL}|[xyzδ]|[^a-zA-Z])*+")
_IN_ANY_CASE = re.compile(rf"(?i)(?:(?:{_SYMBOL})[\d.]*+){{2,}}")


def plain_name(name: str) -> str:
    """Spell a column's name without the case, superscripts, dashes and spaces that people vary."""
    level = re.sub(r"\^\{(.*?)\}", r"\1", unicodedata.normalize("NFKC", name))
    return " ".join(re.sub("[_−–-]", " ", level).casefold().split())


def names_formulas(cell: str) -> bool:
    """Say whether a cell is a usual name for a column of formulas."""
    return any(re.fullmatch(pattern, plain_name(cell)) for pattern in FORMULA_NAMES)


def is_missing(cell: str) -> bool:
    """Say whether a cell stands for no value. "Na" is sodium."""
    return cell.casefold() in MISSING and cell != "Na"


def looks_like_number(cell: str) -> bool:
    """Say whether a cell is a number, or a limit such as <1E-10."""
    return _NUMBER_OR_LIMIT.fullmatch(cell.replace("−", "-")) is not None


def is_miswritten_formula(cell: str) -> bool:
    """Say whether a cell is a formula but for its capitals, as Nacl is. Longer words are words."""
    is_short = len(cell) <= 4 or any(map(str.isdigit, cell))
    return is_short and _IN_ANY_CASE.fullmatch(cell[:20]) is not None


def looks_like_formula(cell: str) -> bool:
    """Say whether a cell is meant as a formula, even one such as SiOx that will be refused."""
    if _MEANT_AS_FORMULA.fullmatch(cell):
        return True
    try:
        parse_formula(cell)
    except ValueError:
        return False
    return True
