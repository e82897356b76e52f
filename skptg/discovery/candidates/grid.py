"""Alloys and solid solutions on a grid of percentages."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import ceil, floor, gcd, lcm
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skptg._support.types import Array
from skptg.chemistry import parse_formula
from skptg.chemistry.formula import Amounts, check_amounts
from skptg.chemistry.formula.weights import atomic_weights

from .lattice import Lattice
from .listing import ROWS_AT_ONCE, delivered, element_list, formula_texts

MAX_COMPONENTS = 30
#: The finest step, in percent.
RESOLUTION = Fraction(1, 1000)
_DIGITS_BY_WEIGHT = 7

Ranges = Mapping[str, tuple[float, float] | float]
Steps = Mapping[str, float] | float


def composition_grid(
    ranges: Ranges,
    step: Steps = 1,
    *,
    balance: str | None = None,
    amounts: Amounts = "atoms",
    batch_size: int | None = None,
) -> Any:
    """List the alloys or solid solutions whose percentages lie on a grid and add up to 100.

    Parameters
    ----------
    ranges : mapping of str to (float, float) or float
        The lowest and highest percentage of each element or compound, or a fixed one. A component
        runs from its lowest percentage, in whole steps, to at most its highest.
    step : float or mapping of str to float, default=1
        The step in percent, for all the components or for each. It is a multiple of 0.001.
    balance : str, default=None
        The component that makes up the rest. If it is in `ranges` too, that range limits it.
        Without a balance, only the points that add up to exactly 100 are listed.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the percentages count atoms (moles, for compounds) or are by weight.
    batch_size : int, default=None
        Stream the result in frames of this many rows. There may then be up to a billion rows,
        and otherwise five million.

    Returns
    -------
    pandas.DataFrame, or an iterator of them
        The one column is "formula", so a model takes the frame as it is. It always counts atoms.
        The index holds each component's percentage, and ``reset_index()`` makes columns of them.

    See Also
    --------
    count_grid : The number of rows, without listing them.

    Examples
    --------
    >>> composition_grid({"Cr": (16, 18), "Ni": 8}, step=2, balance="Fe").reset_index()
         Fe    Cr   Ni      formula
    0  76.0  16.0  8.0  Fe76Cr16Ni8
    1  74.0  18.0  8.0  Fe74Cr18Ni8
    >>> composition_grid({"SrTiO3": (0, 50)}, step=25, balance="BaTiO3")["formula"].tolist()
    ['BaTiO3', 'Ba0.75Sr0.25TiO3', 'Ba0.5Sr0.5TiO3']
    """
    check_amounts(amounts)
    grid = _Grid(ranges, step, balance)
    if not grid.lattice.count:
        raise ValueError(
            "No point of the grid adds up to 100. Give the ranges in percent, and name a `balance` "
            "or choose steps that meet 100."
        )
    remedy = "Try a larger `step`, or narrower ranges."
    return delivered(grid.frames(amounts), grid.lattice.count, batch_size, remedy)


def count_grid(ranges: Ranges, step: Steps = 1, *, balance: str | None = None) -> int:
    """Return at once how many rows :func:`composition_grid` lists, however many they are."""
    return _Grid(ranges, step, balance).lattice.count


class _Grid:
    """The components, the balance first, and a lattice of the steps that the others take."""

    def __init__(self, ranges: Ranges, step: Steps, balance: str | None) -> None:
        if not isinstance(ranges, Mapping) or not 1 <= len(ranges) <= MAX_COMPONENTS:
            raise ValueError(
                f"Give the ranges of 1 to {MAX_COMPONENTS} components, as in {{'Cr': (10, 25)}}."
            )
        limits = {name: _limits(name, given) for name, given in ranges.items()}
        rest = (0, 0) if balance is None else limits.pop(balance, (0, 100))
        self.has_balance = balance is not None
        self.components = [*([] if balance is None else [balance]), *limits]
        self.atoms = [parse_formula(name) for name in self.components]
        if isinstance(step, Mapping) and (unknown := [name for name in step if name not in limits]):
            raise ValueError(f"There is a step for {unknown[0]}, which has no range to step in.")
        steps = [_step(name, step, *limits[name]) for name in limits]
        self.lowest = np.array([float(low) for low, _ in limits.values()])
        self.steps = np.array(steps, float)

        # The lattice counts in the largest unit of which every step is a multiple.
        unit = Fraction(
            gcd(*(one.numerator for one in steps)) or 1, lcm(*(one.denominator for one in steps))
        )
        room = 100 - sum(low for low, _ in limits.values())
        self.lattice = Lattice(
            [
                (high - low) // one + 1
                for (low, high), one in zip(limits.values(), steps, strict=True)
            ],
            [int(one / unit) for one in steps],
            least=ceil((room - rest[1]) / unit),
            most=floor((room - rest[0]) / unit),
        )

    def frames(self, amounts: Amounts) -> Iterator[pd.DataFrame]:
        """Yield the rows of the result, a batch at a time."""
        table = pd.DataFrame(self.atoms, dtype=float).fillna(0)
        is_alloy = all(list(atoms.values()) == [1] for atoms in self.atoms)
        if not is_alloy:
            table = table[_site_order(self.atoms)]
        elements, per_unit = element_list(table.columns), table.to_numpy()
        for points in self.lattice.batches(ROWS_AT_ONCE):
            shares = (self.lowest + points * self.steps).round(10)
            if self.has_balance:
                shares = np.column_stack([np.abs(100 - shares.sum(axis=1)).round(10), shares])
            moles = shares
            if amounts == "weight":
                moles = shares / (per_unit @ atomic_weights()[elements])
                moles *= 100 / moles.sum(axis=1, keepdims=True)
            # An alloy is written in atomic percent, and a solid solution per formula unit.
            atoms = moles @ per_unit / (1 if is_alloy else 100)
            atoms = _significant(atoms, _DIGITS_BY_WEIGHT if amounts == "weight" else 12)
            rows = pd.DataFrame(shares, columns=self.components)
            yield rows.assign(formula=formula_texts(elements, atoms))


def _percentage(value: object) -> Fraction | None:
    """Return a number from 0 to 100 as the decimal that was typed, so that sums are exact."""
    is_valid = isinstance(value, Real) and 0 <= float(value) <= 100
    return Fraction(f"{value:.12g}") if is_valid else None


def _limits(name: str, given: Any) -> tuple[Fraction, Fraction]:
    pair = list(given) if isinstance(given, tuple | list | np.ndarray) else [given, given]
    low, high = map(_percentage, pair) if len(pair) == 2 else (None, None)
    if low is None or high is None or low > high:
        raise ValueError(
            f"The range of {name} must be its lowest and highest percentage, from 0 to 100, or "
            f"one fixed percentage, not {given!r}."
        )
    return low, high


def _step(name: str, step: Steps, low: Fraction, high: Fraction) -> Fraction:
    if isinstance(step, Mapping) and name not in step and low < high:
        raise ValueError(f"{name} has a range but no `step`.")
    given = step.get(name, 1) if isinstance(step, Mapping) else step
    if not (exact := _percentage(given)) or exact % RESOLUTION:
        raise ValueError(f"`step` must be a multiple of 0.001, up to 100 percent, not {given!r}.")
    if 0 < high - low < exact:
        raise ValueError(
            f"The `step` of {given:g} is wider than the range of {name}, {float(low):g} to "
            f"{float(high):g}. Both are in percent, and each component may have its own step."
        )
    return exact


def _site_order(compounds: list[dict[str, float]]) -> list[str]:
    """Return the elements by their position in the compounds, and the anions that end them last."""
    positions: dict[str, float] = {}
    for atoms in compounds:
        for position, symbol in enumerate(atoms):
            is_anion = len(atoms) > 1 and position == len(atoms) - 1
            positions.setdefault(symbol, np.inf if is_anion else position)
    return sorted(positions, key=positions.__getitem__)


def _significant(values: Array, digits: int) -> Array:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values > 0, values, 1))))
    return np.rint(values * scale) / scale
