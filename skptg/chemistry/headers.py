"""What the header of a column says: an element or a compound, and perhaps its unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from .elements import ATOMIC_NUMBER, SYMBOLS
from .formula import Amounts, parse_formula
from .formula.hints import recased
from .formula.markup import FULL_SIZE

_WHOLES = {"%|percent(?:age)?|pct": 100.0, "frac(?:tion)?": 1.0, "ppm": 1e6}
_SCALE = "|".join(_WHOLES)
_BASES = {
    "weight": "wt|wgt|weight|mass|w/w|m/m|w/o",
    "atoms": "atom(?:ic|s)?|at|mol(?:ar|e)?|a/o",
    "volume": "vol(?:ume)?|v/v|v/o",
}
_BASIS = "|".join(_BASES.values())
_SHORT_BASES = {"w": "weight", "ma": "weight", "m": "atoms", "a": "atoms", "x": "atoms"}
_GAP = r"[\s_.,:/()\[\]-]"
# A lone w, m or a is a basis only beside a scale, as in "W% SiO2".
_UNIT = (
    rf"(?i:(?:{_BASIS}|ma|[wma]){_GAP}*(?:{_SCALE})|ppmw"
    rf"|(?:{_SCALE})(?:{_GAP}*(?:by )?(?:{_BASIS}))?|{_BASIS})"
)
_FILLER = rf"(?:{_GAP}+(?i:content|conc(?:entration)?))?(?:{_GAP}+in(?= ))?"
_NAME = r"(?P<name>[A-Za-z](?:[A-Za-z0-9]|\.[0-9]|\([A-Z][A-Za-z0-9]*\)[0-9]*)*?)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_NAME}{_FILLER}(?:{_GAP}+|(?=%|wt|at\.?%|mol))(?P<unit>{_UNIT}){_GAP}*",
        rf"{_GAP}*(?P<unit>{_UNIT})(?:{_GAP}+(?:of )?|(?<=%)){_NAME}[)\]]?",
        rf"(?P<unit>[xw])[_(]{_NAME}\)?(?: */ *%| *\(%\))?",
        rf"{_NAME}{_FILLER}(?P<unit>)",
    )
]
_NARROW = FULL_SIZE | str.maketrans("％（）", "%()")
# Without a unit, these are far likelier to be a temperature, a roughness or a row's number.
_USUALLY_PROPERTIES = {"Tc", "Tm", "Pa", "Ra", "Ac", "At", *SYMBOLS[96:]}
# Any other run of capitals, such as HV, YS or BCC, is an abbreviation.
_COMPOUNDS_IN_CAPITALS = {"BN", "BP", "KF", "KI", "KOH", "UC", "UN", "VC", "VN", "VO", "WC"}


@dataclass(frozen=True, slots=True)
class Header:
    """A header that names an element or a compound."""

    #: The formula, with its capitals set right.
    component: str
    #: The name as it stands in the header.
    written: str
    #: "weight", "atoms" or "volume", if the header says.
    basis: str | None
    #: What the whole material comes to in this column's unit (100 for percent), if it says.
    whole: float | None


def component_of(header: str) -> str | None:
    """Return the element or compound that a column's header names, or None.

    This is for finding components among other columns. So without a unit, the capitals must be
    right, and a symbol that usually heads a property, such as ``Tc`` or ``No``, does not count.

    Examples
    --------
    >>> [component_of(header) for header in ("Cr", "Cr (wt%)", "W% SiO2", "HV", "P (GPa)")]
    ['Cr', 'Cr', 'SiO2', None, None]
    """
    read = read_header(header)
    if read is None:
        return None
    if read.component in _USUALLY_PROPERTIES:
        return read.component if read.basis else None
    return read.component if read.written == read.component or read.basis or read.whole else None


def stated_amounts(headers: Iterable[str]) -> Amounts | None:
    """Return whether headers say that they count "weight" or "atoms", or None if none says.

    Raises
    ------
    ValueError
        If they disagree, or give shares by volume.

    Examples
    --------
    >>> stated_amounts(["W% SiO2", "W% CaO"]), stated_amounts(["SiO2 (mol%)"])
    ('weight', 'atoms')
    """
    stated = {read.basis: header for header in headers if (read := read_header(header))}
    if "volume" in stated:
        raise ValueError(f"{stated['volume']!r} is by volume. Give shares by weight or in moles.")
    if "weight" in stated and "atoms" in stated:
        raise ValueError(
            f"{stated['weight']!r} is by weight, but {stated['atoms']!r} counts atoms or moles. "
            "Give columns of one kind."
        )
    return "weight" if "weight" in stated else "atoms" if "atoms" in stated else None


def read_header(header: object) -> Header | None:
    """Read a header that is known to be a component's, whatever its capitals."""
    if not isinstance(header, str) or len(header) > 100:
        return None
    return _read_text(header.translate(_NARROW).strip())


@lru_cache(maxsize=1024)
def _read_text(text: str) -> Header | None:
    for form in _FORMS:
        if (match := form.fullmatch(text)) and (component := _component(match["name"])):
            return Header(component, match["name"], _basis(match["unit"]), _whole(match))
    return None


def _basis(unit: str) -> str | None:
    word = re.sub(rf"{_SCALE}|by |[\s_.,:()\[\]-]", "", unit.lower())
    spelled_out = (basis for basis, words in _BASES.items() if re.fullmatch(words, word))
    return next(spelled_out, _SHORT_BASES.get(word))


def _whole(match: re.Match[str]) -> float | None:
    unit = "%" if "%" in match.string else match["unit"].lower()
    return next((whole for words, whole in _WHOLES.items() if re.search(words, unit)), None)


def _component(name: str) -> str | None:
    if name in _COMPOUNDS_IN_CAPITALS:
        return name
    if name.capitalize() in ATOMIC_NUMBER and not re.fullmatch("[a-z][A-Z]", name):
        return name.capitalize()
    if len(name) > 2 and (symbol := _symbols_by_name().get(name.lower())):
        return symbol
    # Analyses are often headed in capitals, and their SIO2 holds no sulfur or iodine.
    oxide = re.fullmatch("([a-z]{1,2}[2-9]?)(o[2-9]?)", name.lower())
    if oxide and (name.isupper() or name.islower()):
        spelling = oxide[1].capitalize() + oxide[2].upper()
        if _is_compound(spelling):
            return spelling
    for text in (name, recased(name)):
        if text and re.search("[a-z]|[2-9]", text) and _is_compound(text):
            return text
    return None


def _is_compound(text: str) -> bool:
    """Tell SiO2 and Fe3C from Ac3, HV10 and YS0.2."""
    try:
        atoms = parse_formula(text)
    except ValueError:
        return False
    return len(atoms) > 1 and not re.match("(?:HV|HB|YS)[0-9]", text)


@cache
def _symbols_by_name() -> dict[str, str]:
    from pymatgen.core import Element

    names = {Element(symbol).long_name.lower(): symbol for symbol in SYMBOLS}
    return names | {"aluminium": "Al", "aluminum": "Al", "sulphur": "S", "caesium": "Cs"}
