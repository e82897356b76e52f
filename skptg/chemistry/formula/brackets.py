"""What the amount after a bracket means.

In a compound it multiplies: Ca3(PO4)2 has 8 oxygens. In an alloy it is shared out:
(Ni60Nb40)95Sn5 has 57 nickels and 38 niobiums.
"""

from dataclasses import dataclass
from typing import Literal

from skptg.chemistry.elements import SYMBOLS

from .errors import AmbiguityError
from .terms import count_atoms
from .tree import ANIONS, METALS, WEAK_ANIONS, Part, Unit
from .writing import spellings

_GLASS_FORMERS = {"B", "C", "P"}
_COMPOUND_AMOUNTS = {"", *map(str, range(2, 30))}


@dataclass(slots=True)
class _Content:
    """What a symbol or a bracket stands for."""

    #: In turn: Fe or (Fe0.7Co0.3); (Fe70Co30); (80GeS2-20Ga2S3); (CoCrFeNi); (Bi2Te3).
    kind: Literal["atom", "percent", "blend", "alloy", "compound"]
    #: The number of atoms, or of moles for a blend.
    size: float
    symbols: list[str]


_ATOMS = {symbol: _Content("atom", 1.0, [symbol]) for symbol in SYMBOLS}


def share_out(parts: list[Part]) -> None:
    """Turn the amount after each bracket of an alloy, in place, into a factor that multiplies."""
    _resolve_parts(parts)


def _resolve_parts(parts: list[Part]) -> _Content:
    contents = [_resolve(part) for part in parts]
    if len(parts) == 1:
        return contents[0]
    is_mixture = parts[1].joint == "dash"
    in_percent = [content.kind in ("percent", "blend") for content in contents]
    if is_mixture and any(in_percent) and not all(in_percent):
        cause = "this part is in percent and another is not; write it in fractions that add up to 1"
        raise AmbiguityError(cause, parts[in_percent.index(True)].position)
    symbols = [symbol for content in contents for symbol in content.symbols]
    total = sum(part.coefficient or part.total for part in parts)
    if is_mixture and _is_near(total, 100, 0.02):
        return _Content("blend", total, symbols)
    size = sum((p.coefficient or 1) * c.size for p, c in zip(parts, contents, strict=True))
    return _Content("compound", size, symbols)


def _resolve(part: Part) -> _Content:
    """Share out the brackets of a part, and say what it stands for."""
    contents = [
        _resolve_parts(unit.parts) if unit.parts else _ATOMS[unit.symbol] for unit in part.units
    ]
    if len(contents) == 1 and contents[0].kind != "atom":
        return _Content(contents[0].kind, contents[0].size * part.total, contents[0].symbols)
    total, verdict = part.total, _verdict(part, contents)
    if verdict == "unclear":
        raise _unclear(part, contents)
    for unit, content in zip(part.units, contents, strict=True):
        if verdict == "share" and content.kind not in ("atom", "compound"):
            unit.amount = unit.count / (content.size or 1)

    kinds = {content.kind for content in contents}
    symbols = [symbol for content in contents for symbol in content.symbols]
    counts_atoms = kinds == {"atom"} or (verdict == "share" and "blend" not in kinds)
    if len(contents) > 1 and _is_near(total, 100, 0.02) and (counts_atoms or "atom" not in kinds):
        return _Content("percent" if counts_atoms else "blend", total, symbols)
    if counts_atoms and _is_near(total, 1, 0.02):
        return _Content("atom", total, symbols)
    kind: Literal["compound", "alloy"] = "compound" if _is_compound(part, symbols) else "alloy"
    return _Content(kind, _multiplied(part, contents), symbols)


def _verdict(part: Part, contents: list[_Content]) -> Literal["multiply", "share", "unclear"]:
    kinds = {content.kind for content in contents}
    if kinds == {"atom"}:
        return "multiply"
    total = part.total
    is_percent, is_whole = _is_near(total, 100), _is_near(total, 1, 0.001)
    if "percent" in kinds or "blend" in kinds:
        is_alike = kinds <= {"atom", "percent", "alloy"} or kinds <= {"blend", "compound"}
        if is_percent or is_whole:
            return "share" if is_alike else "unclear"
        # The unit of an oxide may have a hundred atoms by chance.
        is_oxide = all("O" in each.symbols for each in contents if each.kind == "percent")
        return "multiply" if is_oxide and "blend" not in kinds else "unclear"
    if any(_may_share_a_site(unit, part, contents) for unit in part.units):
        return "unclear"
    # Between brackets of one size, both readings give the same fractions.
    is_even = len({content.size for content in contents}) == 1
    if ("alloy" not in kinds and not is_percent) or kinds == {"compound"}:
        return "multiply"
    if is_even and not (is_percent and kinds == {"alloy"}):
        return "multiply"
    if is_whole:
        is_many = all(content.kind == "atom" or len(content.symbols) > 3 for content in contents)
        return "share" if is_many and "compound" not in kinds else "unclear"
    # Al98(CuNi) comes to 100 only once it is multiplied out.
    if abs(_multiplied(part, contents) - 100) < abs(total - 100):
        return "multiply"
    if is_percent and "compound" not in kinds:
        return "share"
    return "unclear" if _is_near(total, 100, 0.05) else "multiply"


def _is_compound(part: Part, symbols: list[str]) -> bool:
    if len(symbols) < 2 or not {*ANIONS, "H"}.isdisjoint(symbols):
        return True
    if symbols[-1] in WEAK_ANIONS and _GLASS_FORMERS.isdisjoint(symbols[:-1]):
        return len(symbols) < 5
    # Ni3Al and Nd2Fe14B are written as compounds are; CuNi, Cu5Ag1 and CoCrFeNi2 are not.
    numbers = {unit.number for unit in part.units}
    return len(symbols) < 4 and len(numbers) > 1 and numbers <= _COMPOUND_AMOUNTS


def _may_share_a_site(unit: Unit, part: Part, contents: list[_Content]) -> bool:
    """Tell (BaSr)TiO3 and La2(TiZrHfSn)2O7 from Ba(FeCo)2O4."""
    inner = unit.parts[0].units if len(unit.parts) == 1 else []
    if len(inner) < 2 or not all(each.symbol in METALS and not each.number for each in inner):
        return False
    is_listed = len(inner) > 3 or unit.amount is None or unit is part.units[0]
    return (
        is_listed
        and part.total < 50
        and any(
            other.count >= 1 and not METALS.issuperset(content.symbols)
            for other, content in zip(part.units, contents, strict=True)
        )
    )


def _unclear(part: Part, contents: list[_Content]) -> AmbiguityError:
    """Return the error, with the shared-out reading if the part is the whole formula."""
    position = next(unit.position for unit in part.units if unit.parts)
    cause = "the elements in the bracket may share its amount, or each be multiplied by it"
    for unit, content in zip(part.units, contents, strict=True):
        # A polyanion beside the bracket in question, as in (LiNa)3(PO4), still multiplies.
        if unit.parts and (content.kind != "compound" or part.total > 50):
            unit.amount = unit.count / (content.size or 1)
    is_outermost = part.position == 0 and part.coefficient is None
    spelling = spellings(count_atoms(part.plain))[1] if is_outermost else None
    return AmbiguityError(cause, position, spelling)


def _multiplied(part: Part, contents: list[_Content]) -> float:
    return sum(unit.count * each.size for unit, each in zip(part.units, contents, strict=True))


def _is_near(value: float, target: float, tolerance: float = 0.01) -> bool:
    return abs(value / target - 1) <= tolerance + 1e-9
