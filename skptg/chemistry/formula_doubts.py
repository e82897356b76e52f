"""Text that fits the grammar but has a second reading, and so must not be read."""

import re

from .elements import ATOMIC_NUMBER

_WATER = (
    r"(?:[HD] *2 *O(?![a-z]| *\.?[0-9]++(?! *[HD] *2 *O))"
    r"|[(\[] *(?:[HD] *2 *O|O *H *2) *[)\]] *(?![\w(\[]|\.[0-9]))"
)
_ANION = r"(?:[OFSIN)\]]|Cl|Br|Se|Te)"
_WHOLE_TERM = r"[A-Z][a-z]?+ *+[0-9]*+ *+"
_WHOLE_GROUP = rf"\( *(?:{_WHOLE_TERM})++\) *+[0-9]*+ *+"
_COMPOUND = rf"(?!OH\b)(?:{_WHOLE_TERM}|\(NH4\)[0-9]?)(?:{_WHOLE_TERM}|{_WHOLE_GROUP})++"

_BEFORE_WATER = re.compile(rf"[./][0-9]++ *+{_WATER}")
_SPACE_BEFORE_WATER = re.compile(rf"(?<=[A-Za-z)\]]) ++[0-9][0-9./]*+ *+{_WATER}")
_BEFORE_COMPOUND = re.compile(
    rf"{_ANION}(?P<amount> *[1-9][0-9]?)?(?P<mark>[./]| (?=[0-9]+[A-Z]))[1-9][0-9]?+ *+"
    rf"(?P<compound>{_COMPOUND})(?![\w(\[]|[./][0-9])"
)
_ROMAN = re.compile(r"[(\[{] *(?:I{1,3}|IV|VI{0,3}) *[)\]}]|(?<=[A-Za-z])V?II++(?![a-z])")
_LONE_ELEMENT = re.compile(r"[^(\[{]+(\( *(?![OHD] *\))([A-Z][a-z]?) *\))")
_ENDS_IN_UNIT = re.compile(r"[A-Za-z)\]}]")
_SYMBOL = re.compile("[A-Z][a-z]?")
_SPACED_NUMBER = re.compile(" [0-9]")


class Refusal(ValueError):
    """Why a text cannot be read, where, and a spelling that may be the intended one."""

    def __init__(self, cause: str, position: int = 0, spelling: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.position, self.spelling = cause, position, spelling


def may_hide_adduct(text: str) -> bool:
    """Return whether a decimal point in the text could be the dot of a hydrate or adduct."""
    return bool(_BEFORE_WATER.search(text) or _BEFORE_COMPOUND.search(text))


def check_one_reading(text: str, written: str) -> None:
    """Raise a Refusal if `text`, which is `written` in full-size digits, has two readings."""
    for match in _BEFORE_WATER.finditer(text):
        if _ENDS_IN_UNIT.search(text[: match.start()].rstrip("0123456789 ")[-1:]):
            raise _hidden_adduct(text, match.start(), "water")
    if match := _SPACE_BEFORE_WATER.search(written):
        raise _hidden_adduct(text, match.start(), "water")
    for match in _BEFORE_COMPOUND.finditer(text):
        if _is_adduct(match):
            raise _hidden_adduct(text, match.start("mark"), match["compound"].strip())
    if (match := _ROMAN.search(text)) and _SYMBOL.search(text, 0, match.start()):
        cause = f"{match[0]} may be an oxidation state or atoms of iodine or vanadium"
        raise Refusal(
            cause,
            match.start(),
            text[: match.start()] + " " * text[match.start() - 1].isdigit() + text[match.end() :],
        )
    if (match := _LONE_ELEMENT.fullmatch(text)) and match[2] in ATOMIC_NUMBER:
        cause = f"{match[1]} may be a label, a dopant or one atom; leave it out or give its amount"
        raise Refusal(cause, match.start(1))


def _is_adduct(match: re.Match[str]) -> bool:
    """Tell Al2O3.2SiO2 and NiCl2.6NH3 from LaO.9F.1FeAs and Bi2O1.8CuSe."""
    text = match.string
    if match["mark"] == " " and len(_SPACED_NUMBER.findall(text)) > 1:
        return False
    if match["mark"] == "." and not match["amount"] and text.count(".") == 1:
        return True
    before = _SYMBOL.findall(text, 0, match.start("mark"))
    return not {"H", "D", *before}.isdisjoint(_SYMBOL.findall(match["compound"]))


def _hidden_adduct(text: str, position: int, molecule: str) -> Refusal:
    cause = f"the number here may be the amount of what precedes it or the amount of {molecule}"
    spelling = f"{text[:position]}·{text[position + 1 :]}"
    return Refusal(cause, position, None if text[position] == "/" else spelling)
