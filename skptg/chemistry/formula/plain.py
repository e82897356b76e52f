"""A quick test for formulas that need only their arithmetic done.

The plain form has only symbols, round brackets and the decimal amounts that follow them. Most
formulas are written so. The test passes none that another stage would refuse or change, and may
fail many that are sound: those only take longer.
"""

import re
from collections.abc import Iterable
from itertools import groupby

from skptg.chemistry.elements import SYMBOLS

from .ambiguities import hidden_adduct
from .markup import LATTICES
from .names import NAME_PATTERN, NAMES
from .slips import AFTER_OXYGEN, CUPRATE_CATIONS, KNOWN_SLIPS, VARIABLES
from .tree import ANIONS

# As in MnIVO2, NaCI and Cu3OO7.
_SUSPECT_PAIRS = {"I": "IV", "V": "IV", "C": "I", "O": "O"}
# A pattern can look behind only at a fixed length.
_ANIONS_BY_LENGTH = [f"(?:{'|'.join(one for one in ANIONS if len(one) == n)})" for n in (1, 2)]
_COMMONEST_FIRST = "OCSNLABPMTFHGRIZVKYEWDUX"


def _symbol_pattern() -> str:
    """Return a branch for each capital, which is quicker to match than one for each symbol."""
    branches = {}
    for capital, group in groupby(sorted(SYMBOLS), key=lambda symbol: symbol[0]):
        seconds = "".join(symbol[1:] for symbol in group)
        branch = f"[{seconds}]{'?+' if capital in SYMBOLS else ''}" if seconds else ""
        guard = f"(?![{_SUSPECT_PAIRS[capital]}])" if capital in _SUSPECT_PAIRS else ""
        branches[capital] = capital + guard + branch
    return f"(?:{'|'.join(branches[capital] for capital in _COMMONEST_FIRST)})"


_SYMBOL = _symbol_pattern()
_DECIMALS = r"\.[0-9]{1,30}+(?:e[-+][0-9][0-9]?+|)"
_LIKE_AN_OXIDE_END = rf"(?:(?:{'|'.join(map(re.escape, AFTER_OXYGEN))})(?![a-z])|[0-9. ])*+$"
# A zero may hide an O, alone or between digits, unless the rest of the text cannot follow an O.
_MORE_DIGITS = ("[1-9][0-9]?+", "0(?![0-9])", rf"0[0-9]{{1,9}}+(?!{_LIKE_AN_OXIDE_END})")
# Each group that the search enters takes time, so the groups are nested as little as they can be.
_REST = "|".join(rf"{digits}(?:{_DECIMALS}|)" for digits in _MORE_DIGITS)
_NUMBERS = rf"[1-9](?:{_REST}|{_DECIMALS}|)|0{_DECIMALS}"
_NUMBER = rf"(?:{_NUMBERS})"
_TERM = rf"{_SYMBOL}(?:{_NUMBERS}|)"
# A hundred terms stay within the limit on a formula's length, which `rewrite` checks.
_SOME = "{1,99}+"
# Six amounts cannot be an alloy's percentages if two are below 30 and the others below 10.
_SMALL_TERM = rf"{_SYMBOL}(?:[0-4]\.[0-9]{{1,30}}+|[12][0-9]|[1-9]|)"
_FEW_LARGE = "(?!(?:.*?[A-Za-z)][0-9][0-9]){3})"
_GROUP = (
    rf"\((?!(?:[A-Z][a-z]?|{LATTICES})\)|(?:[A-Z][a-z]?){{4}})(?:{_SMALL_TERM}){{1,6}}+\)"
    "(?:1[0-4]|[2-9])"
)
_BRACKETED = rf"{_FEW_LARGE}(?:{_SMALL_TERM}){{1,4}}+{_GROUP}(?:{_GROUP}|{_SMALL_TERM}|)"
_SPACED = rf"{_SYMBOL}{_NUMBER}(?: {_SYMBOL}{_NUMBER}){_SOME}"
# A bare O at the end may be a cuprate's, and so only other formulas may end in one.
_SUBOXIDE = rf"(?!(?=.*Cu).*(?:{'|'.join(CUPRATE_CATIONS)}))(?:{_TERM}){_SOME}$(?<=O)"
# As in Cu3OY, Bi2Sr2CuO and LiNi0.8Co0.202. A lone digit, the usual end, is settled first.
_VARIABLE = f"[{''.join(VARIABLES)}]"
_SOUND_END = (
    r"$(?:(?<=[A-Za-z)][0-9])|(?<!O)"
    + "".join(f"(?<!{anion}{_VARIABLE})" for anion in _ANIONS_BY_LENGTH)
    + r"(?<!\.[1-9]0\d)(?<!\.\d[1-9]0\d)(?<!\.[1-9]0\d\d)(?<!\.\d[1-9]0\d\d))"
)
_BODIES = {
    "atoms": rf"(?:(?:{_TERM}){_SOME}|{_BRACKETED}|{_SPACED}){_SOUND_END}|{_SUBOXIDE}",
    "weight": rf"(?:(?:{_SYMBOL}{_NUMBER}){_SOME}|{_SPACED}){_SOUND_END}",
}
# Searching a whole batch, with a formula on each line, saves a call for each.
_OTHER_LINES = {
    amounts: re.compile(rf"(?m)\n(?!(?!(?:{NAME_PATTERN})$)(?:{body}))(.*)").findall
    for amounts, body in _BODIES.items()
}
_LISTED = NAMES | KNOWN_SLIPS


def not_plain(formulas: Iterable[str], amounts: str) -> set[str]:
    """Return the formulas that may not be in the plain form, or may not mean what they say."""
    # A file of measurements repeats each formula, once for each temperature or treatment.
    distinct = set(formulas)
    text = "\n".join(["", *distinct])
    if text.count("\n") > len(distinct):
        broken = {formula for formula in distinct if "\n" in formula}
        return broken | not_plain(distinct - broken, amounts)
    others = set(_OTHER_LINES[amounts](text)) | (distinct & _LISTED)
    if "." in text:
        decimals = [formula for formula in distinct if "." in formula and formula not in others]
        others.update(filter(hidden_adduct, decimals))
    return others
