"""Slips that leave a text within the grammar: a zero for O, a capital variable, a Roman numeral."""

import math
import re

from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.chemistry.oxidation import ion_table

from .errors import AmbiguityError
from .names import is_name
from .tree import ANIONS, METALS, Part, Unit, plain

_RARE_STATE = 0.03
_PADDED = re.compile("0[0-9]")
# The element's own amount, a zero, and the oxygen's amount. Neither is 1, which would be left out.
_HIDDEN_OXYGEN = re.compile(
    r"(?P<own>|[2-9]|[1-9][0-9]|[0-9]\.[0-9]?[1-9])0(?P<oxygen>(?:[2-9]|[1-9][0-9])(?:\.[0-9]*[1-9])?)"
)
#: What may follow the oxygen of a formula, with its negative charge.
AFTER_OXYGEN = {symbol: ANIONS[symbol] for symbol in ANIONS if symbol != "O"} | {"H": -1, "(OH)": 1}
#: The symbols that may be a variable in capitals, as in Cu3OY.
VARIABLES = ("Y", "W")
#: Beside copper, these make a cuprate.
CUPRATE_CATIONS = ("Ba", "Sr", "La")
# The elements that are ever said to be in the state IV or VI, unlike the Cs of CsVI3.
_HIGH_VALENT = "Ti V Cr Mn Fe Co Ni Zr Nb Mo Tc Ru Rh Pd Hf W Re Os Ir Pt Ce Pr Tb Th U Np Pu"
_AFTER_HIGH_VALENT = "|".join(f"(?<={s})" for s in f"{_HIGH_VALENT} Si Ge Sn Pb S Se Te".split())
_NUMERAL = re.compile(
    rf"(?=[IV])(?:(?<=[A-Za-z0-9])V?II++|(?=IV|VI)(?:{_AFTER_HIGH_VALENT})..|(?<=V)V)(?![a-z])"
)
# A lone I or V is nearly always the element, but for these.
_WITH_LONE_NUMERAL = (
    *("CuICl", "CuIBr", "CuI2O", "CuI2S", "AuICl"),
    *("NbVCl5", "TaVCl5", "SbVCl5", "SbVF5", "PVCl5", "NbV2O5", "TaV2O5", "AsV2O5"),
)
_COMPOUNDS = """SiO SiO2 Si3N4 NiO CuO Cu2O Cu2S SnO SnO2 PbO2 Pb3O4 Bi2O3 Bi2S3 Sb2O3 Sb2O5 Sb2S3
    NbO2 Nb2O5 HfO2 In2O3 In2S3 Co2O3 Co3O4 Sc2O3 Yb2O3 Cs2O"""
# In capitals these spell other elements, as S, I and O do in SIO2.
_IN_CAPITALS = {compound.upper(): compound for compound in _COMPOUNDS.split()}
#: The slips that are known only by their whole text.
KNOWN_SLIPS = frozenset([*_WITH_LONE_NUMERAL, *_IN_CAPITALS, "H20"])
_DOUBLED_OXYGEN = re.compile("(?<!C)OO(?=[0-9])")
_CHLORIDE = re.compile(
    "(?:Li|Na|K|Rb|Cs|Mg|Ca|Sr|Ba|Ag|Zn|Cu|Fe|Al|NH4|H|Li6PS5)C(I)(?:O?[2-4]|O)?"
)


def check_slips(part: Part, text: str, is_nested: bool) -> None:
    """Raise an AmbiguityError if a part of `text` seems to hold a slip."""
    for unit in part.units:
        if "0" in unit.number:
            _check_zero(unit, part, text, is_nested)
    _check_variable(part)


def check_letters(part: Part, word: str, text: str) -> None:
    """Raise an AmbiguityError if the letters of a part, written as `word`, seem to hold a slip."""
    start, end = part.units[0].position, part.units[-1].end

    def error(cause: str, offset: int, mended: str) -> AmbiguityError:
        return AmbiguityError(cause, start + offset, text[:start] + mended + text[end:])

    if word in ("H20", "D20"):
        raise error("the zero may stand for the letter O", 2, word.replace("0", "O"))
    if match := _NUMERAL.search(word) or (word in _WITH_LONE_NUMERAL and re.search("[IV]", word)):
        cause = f"{match[0]} may be an oxidation state or atoms of iodine or vanadium"
        before, after = word[: match.start()], word[match.end() :]
        # Without its numeral, Fe2III3 would become Fe23, and FeIII a metal.
        if not re.search("[A-Z]", after) or (before[-1].isdigit() and after[0].isdigit()):
            raise AmbiguityError(cause, start + match.start())
        raise error(cause, match.start(), before + after)
    if word in _IN_CAPITALS:
        raise error(f"{word[:2]!r} may be one symbol in capitals", 1, _IN_CAPITALS[word])
    if match := _CHLORIDE.fullmatch(word):
        raise error("the I may stand for a small L", match.start(1), word.replace("CI", "Cl"))
    if match := _DOUBLED_OXYGEN.search(word):
        raise error("the O may be doubled by mistake", match.start(), word.replace("OO", "O"))


def _check_zero(unit: Unit, part: Part, text: str, is_nested: bool) -> None:
    start = unit.end - len(unit.number)
    zero = _position_of_oxygen(unit, part, is_nested)
    if zero is not None:
        spelling = f"{text[: start + zero]}O{text[start + zero + 1 :]}"
        raise AmbiguityError("the zero may stand for the letter O", start + zero, spelling)
    if _PADDED.match(unit.number):
        cause = "an amount starts with a zero, which may be padding, a letter O or a lost point"
        raise AmbiguityError(cause, start)


def _position_of_oxygen(unit: Unit, part: Part, is_nested: bool) -> int | None:
    """Return where in an amount a zero stands for O, if that makes a likely oxide of the part."""
    match = _HIDDEN_OXYGEN.fullmatch(unit.number)
    if not match and unit.number != "0":
        return None
    index = next(index for index, each in enumerate(part.units) if each is unit)
    before, after = part.units[:index], part.units[index + 1 :]
    heads = [each.symbol or f"({plain(each.parts)})" for each in after]
    if any(each.symbol == "O" for each in part.units) or not AFTER_OXYGEN.keys() >= set(heads):
        return None
    if not match:
        # In Na0H and Bi0Cl, a true zero would leave no metal.
        is_only_metal = not before and unit.symbol in METALS
        return 0 if is_only_metal and after and after[-1].amount is None else None
    if match["own"] and {each.symbol for each in part.units} <= {"S", "C", "I", "N"}:
        return None  # SS304, C204 and IN706 are grades.
    if match["own"] and _is_written_out(part, unit):
        return None
    own = float(match["own"] or 1)
    if "." in match["own"]:
        # LiNi0.8Co0.202 fills its sites exactly without the last digits; Cu0.898Zn0.102 does not.
        sites = own + sum(each.count for each in before)
        if is_nested or after or sites < 2 or not math.isclose(sites, round(sites)):
            return None
    elif not match["own"] and math.isclose(part.total, 100, abs_tol=1):
        return None
    lowest, highest = _charges([*before, unit], own)
    charge = 2 * float(match["oxygen"]) + sum(
        AFTER_OXYGEN[head] * each.count for head, each in zip(heads, after, strict=True)
    )
    # Cuprates go a little past the usual states, and a polyanion in brackets has charge to spare.
    return match.end("own") if lowest <= charge <= 1.1 * highest + 4 * is_nested else None


def _is_written_out(part: Part, unit: Unit) -> bool:
    """Say whether every amount is written, but for a last that stands out, as in Li4Ti5012."""
    if not all(each.symbol and each.number for each in part.units):
        return False
    # Tables of superconductors always write their ones, so there a one shows no special care.
    has_one = any(each.number == "1" for each in part.units) and not _is_cuprate(part)
    is_large = any(each.count >= 20 for each in part.units[:-1])
    return unit is not part.units[-1] or has_one or is_large


def _is_cuprate(part: Part) -> bool:
    symbols = {unit.symbol for unit in part.units}
    return "Cu" in symbols and not symbols.isdisjoint(CUPRATE_CATIONS)


def _charges(cations: list[Unit], last_count: float) -> tuple[float, float]:
    """Return the least and the most charge that cations may have in an oxide."""
    lowest = highest = 0.0
    for unit in cations:
        count = last_count if unit is cations[-1] else unit.count
        if unit.parts:
            inner = unit.parts[0].units
            low, high = _charges(inner, inner[-1].count)
        else:
            low, high = _charge_range(unit.symbol)
        lowest, highest = lowest + count * low, highest + count * high
    return lowest, highest


def _charge_range(symbol: str) -> tuple[float, float]:
    charges, shares, _ = (column[ATOMIC_NUMBER[symbol] - 1] for column in ion_table())
    # Beside oxygen, only the carbon and nitrogen of molecules may be negative.
    shares = shares * ((charges > 0) | (symbol in ("C", "N")))
    states = charges[shares > _RARE_STATE * shares.sum()]
    return (states.min(), states.max()) if states.size else (0, 0)


def _check_variable(part: Part) -> None:
    """Refuse the Y of Cu3OY, and the O of a cuprate that has lost its Y or its amount."""
    last = part.units[-1]
    if last.symbol not in ("O", *VARIABLES):
        return
    symbols = {unit.symbol for unit in part.units}
    follows_anion = len(part.units) > 2 and part.units[-2].plain in ANIONS
    # The NW of "Ag NW" is a word, and no anion with a variable.
    if follows_anion and last.plain in VARIABLES and not is_name(part.units[-2].plain + last.plain):
        cause = f"{last.symbol!r} may be a variable in capitals; put a number in its place"
        raise AmbiguityError(cause, last.position)
    is_oxide = last.symbol == "O" and symbols.isdisjoint(("S", "Se", "Te", "P", "As"))
    if is_oxide and _is_cuprate(part) and last.amount is None and part.total >= 4:
        cause = "one oxygen is too few for a cuprate, so its amount seems to be missing"
        raise AmbiguityError(cause, last.position)
