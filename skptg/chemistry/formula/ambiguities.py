"""Marks with a second reading: a full stop that may be a hydrate's dot, and labels in brackets."""

import re

from skptg.chemistry.elements import ATOMIC_NUMBER

from .errors import AmbiguityError
from .tree import ANIONS

_WATER = (
    r"(?:[HD] *2 *O(?![a-z]| *\.?[0-9]++(?! *[HD] *2 *O))"
    r"|[(\[] *(?:[HD] *2 *O|O *H *2) *[)\]] *(?![\w(\[]|\.[0-9]))"
)
# The molecule of an adduct is written with whole amounts, and without ones.
_WHOLE = r" *+(?:[1-9][0-9]++|[2-9])?+ *+"
_TERM = rf"[A-Z][a-z]?+{_WHOLE}"
_COMPOUND = rf"(?:{_TERM}|\(NH4\){_WHOLE})(?:{_TERM}|\((?:{_TERM}){{1,6}}+\){_WHOLE}){{1,12}}+"
# Starting at the mark, and only then looking back, keeps the search quick on plain formulas.
_AFTER_MARK = re.compile(
    rf"[./ ](?=(?:[0-9]++|(?<= )[0-9./]++) *+(?P<water>{_WATER})"
    rf"|(?<![^0-9]0\.)[1-9][0-9]?+ *+(?P<compound>{_COMPOUND}|H20)(?![\w(\[]|[./][0-9]))"
)
_LAST_UNIT = re.compile(r"([A-Z][a-z]?|[)\]}]) *+([0-9]*+) *+\Z")
_ENDS_OF_COMPOUNDS = {*ANIONS, "H", "C", ")", "]", "}"}
# Ammonia, acids, organic solvents, and water typed with a zero.
_MOLECULE = re.compile(
    r"N[HD]3|N2H4|H2O2|H20|H(?:F|Cl|Br|I|NO3|ClO4)|H2S(?:O4)?|H3[BP]O[34]"
    r"|C[0-9]*H(?:[CHNO()0-9]|Cl)+"
)
# Beside a decimal below one, or after a lone bracket, a full stop is a decimal point.
_DECIMAL_STYLE = re.compile(r"[^0-9]0\.[0-9]|\A\([^()]*\)[0-9]+\Z")

_ROMAN = re.compile(r"[(\[{] *(?:I{1,3}|IV|VI{0,3}) *[)\]}]")
_LONE_ELEMENT = re.compile(r"[^(\[{]+(\( *(?![OHD] *\))([A-Z][a-z]?) *\))")
_SYMBOL = re.compile("[A-Z][a-z]?")
_BARE_SYMBOL = re.compile("[A-Z][a-z]?+(?![0-9])")
_SPACED_NUMBER = re.compile(" [0-9]")


def check_one_reading(text: str) -> None:
    """Raise an AmbiguityError if a text in full-size digits has two readings."""
    if error := hidden_adduct(text):
        raise error
    if (match := _ROMAN.search(text)) and _SYMBOL.search(text, 0, match.start()):
        cause = f"{match[0]} may be an oxidation state or atoms of iodine or vanadium"
        before, after = text[: match.start()], text[match.end() :]
        spelling = before + " " * before[-1].isdigit() + after
        raise AmbiguityError(cause, match.start(), spelling if _SYMBOL.search(after) else None)
    if (match := _LONE_ELEMENT.fullmatch(text)) and match[2] in ATOMIC_NUMBER:
        cause = f"{match[1]} may be a label, a dopant or one atom; leave it out or give its amount"
        raise AmbiguityError(cause, match.start(1))


def hidden_adduct(text: str) -> AmbiguityError | None:
    """Return an error if a full stop, slash or space may be the dot of a hydrate or an adduct."""
    for match in _AFTER_MARK.finditer(text):
        mark, position = match[0], match.start()
        before = _LAST_UNIT.search(text, 0, position)
        if not before or (mark == " " and before[2]):
            continue
        if match["water"] or (before[1] in _ENDS_OF_COMPOUNDS and _is_adduct(match, before[2])):
            molecule = (match["compound"] or "water").strip()
            cause = f"the number here may be the amount of {molecule} or of what comes before"
            spelling = f"{text[:position]}·{text[position + 1 :]}"
            return AmbiguityError(cause, position, None if mark == "/" else spelling)
    return None


def _is_adduct(match: re.Match[str], amount_before: str) -> bool:
    """Tell Al2O3.2SiO2, NiCl2.6NH3 and CaO 2SiO2 from Bi2O1.8CuSe, LaO.9F.1FeAs and UO 2 SO 4."""
    text, mark, compound = match.string, match[0], match["compound"].replace(" ", "")
    if mark == " " and len(_SPACED_NUMBER.findall(text)) > 1:
        return False
    written = _SYMBOL.findall(text)
    if not _BARE_SYMBOL.search(text) and len(set(written)) == len(written):
        return False  # Each element once, with its amount, is how programs write a formula.
    if _MOLECULE.fullmatch(compound):
        return True
    left, symbols = text[: match.start()], _SYMBOL.findall(compound)
    is_salt = (symbols[0] not in ANIONS or "NH4" in compound) and (
        symbols[-1] in ANIONS or "(OH)" in compound or compound.endswith("OH")
    )
    if not is_salt or _DECIMAL_STYLE.search(left) or (mark, amount_before) == ("/", "1"):
        return False
    is_only_stop = mark == "." and not amount_before and text.count(".") == 1
    return is_only_stop or not set(symbols).isdisjoint(_SYMBOL.findall(left))
