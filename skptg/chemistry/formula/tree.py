"""The structure of a formula: parts made of units, each a symbol or more parts in brackets."""

from collections.abc import Iterator
from dataclasses import dataclass

from skptg.chemistry.elements import SYMBOLS

#: The elements that are anions in almost any compound with a metal, and their charges.
ANIONS = {"N": 3, "O": 2, "S": 2, "Se": 2, "Te": 2, "F": 1, "Cl": 1, "Br": 1, "I": 1}
#: These are anions at the end of a formula, as in GaAs and TiC, but not after each other.
WEAK_ANIONS = ("C", "P", "As", "Sb")
METALS = frozenset(SYMBOLS) - {*ANIONS, "H", "B", "C", "Si", "P", "As"}


@dataclass(slots=True)
class Unit:
    """A symbol or a bracket, and the amount after it."""

    position: int
    #: Empty for a bracket.
    symbol: str
    #: What a bracket holds.
    parts: list["Part"]
    amount: float | None
    #: The amount as it is written, and where it ends.
    number: str
    end: int

    @property
    def count(self) -> float:
        """The amount, which is one if none is written."""
        return 1.0 if self.amount is None else self.amount

    @property
    def plain(self) -> str:
        """The unit in the plain form."""
        head = self.symbol or f"({plain(self.parts)})"
        return head if self.amount is None else f"{head}{self.amount}"


@dataclass(slots=True)
class Part:
    """One compound of a hydrate, adduct or mixture, or the whole of a simple formula."""

    position: int
    coefficient: float | None
    units: list[Unit]
    #: "dot" or "dash": the kind of sign between this part and the one before.
    joint: str | None

    @property
    def plain(self) -> str:
        """The part in the plain form, without its coefficient."""
        return "".join([unit.plain for unit in self.units])

    @property
    def total(self) -> float:
        """The sum of the outermost amounts."""
        return sum([unit.count for unit in self.units])

    @property
    def is_element(self) -> bool:
        """Whether the part is a single symbol, with or without an amount."""
        return len(self.units) == 1 and bool(self.units[0].symbol)

    @property
    def is_bare_element(self) -> bool:
        """Whether the part is a single symbol with no amount after it."""
        return self.is_element and self.units[0].amount is None

    @property
    def has_share(self) -> bool:
        """Whether the part says how much of it there is, as 0.7BiFeO3 and (BiFeO3)0.7 do."""
        is_group = len(self.units) == 1 and not self.is_element
        return self.coefficient is not None or (is_group and self.units[0].amount is not None)


def plain(parts: list[Part]) -> str:
    """Return the plain form of parts whose coefficients count moles."""
    if len(parts) == 1:
        return parts[0].plain
    return "".join(
        f"({part.plain}){'' if part.coefficient is None else part.coefficient}" for part in parts
    )


def brackets(parts: list[Part]) -> Iterator[Unit]:
    """Yield every bracket, each after those that it holds."""
    for part in parts:
        for unit in part.units:
            if unit.parts:
                yield from brackets(unit.parts)
                yield unit
