"""Cutting attributes into bins, and reading runs of bins as conditions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from skptg._support.types import Array, Indices, Mask

N_BINS = 32

#: For each column that has a condition, its first and last bin.
Spans = dict[int, tuple[int, int]]


class Box(NamedTuple):
    """The conditions lower ≤ x ≤ upper on some columns. An open side is infinite."""

    columns: Indices
    lower: Array
    upper: Array

    def contains(self, X: Array) -> Mask:
        """Return whether each row meets every condition."""
        values = X[:, self.columns]
        return np.logical_and.reduce((self.lower <= values) & (values <= self.upper), axis=1)

    def text(self, names: Sequence[str]) -> str:
        """Return the conditions in words, with the exact limits."""
        return " and ".join(
            _condition(names[column], lower, upper)
            for column, lower, upper in zip(*self, strict=True)
        )


def _condition(name: str, lower: float, upper: float) -> str:
    if np.isinf(lower):
        return f"{name} ≤ {upper:.15g}"
    return f"{name} ≥ {lower:.15g}" if np.isinf(upper) else f"{lower:.15g} ≤ {name} ≤ {upper:.15g}"


class Grid:
    """Each column cut into bins of about equal count, at gaps between its values."""

    def __init__(self, X: Array, n_bins: int = N_BINS) -> None:
        #: For each column, the round numbers between its bins.
        self.cuts = [np.array([_round_number(*gap) for gap in _gaps(x, n_bins)]) for x in X.T]
        self.bins = bins_of(X, self.cuts)

    def inside(self, spans: Spans) -> Mask:
        """Return whether each row lies in all the spans."""
        inside = np.ones(len(self.bins), dtype=bool)
        for column, (first, last) in spans.items():
            inside &= (first <= self.bins[:, column]) & (self.bins[:, column] <= last)
        return inside


def bins_of(X: Array, cuts: Sequence[Array]) -> Indices:
    """Return each value's bin. One that lies on a cut is in the bin below."""
    return np.column_stack([np.searchsorted(own, x) for own, x in zip(cuts, X.T, strict=True)])


def box_of(spans: Spans, cuts: Sequence[Array] | Mapping[int, Array]) -> Box:
    """Return the box that holds the same rows as the spans."""
    limits = [
        np.r_[-np.inf, cuts[column], np.inf][[first, last + 1]]
        for column, (first, last) in spans.items()
    ]
    return Box(np.array(list(spans)), *np.transpose(limits))


def _gaps(values: Array, n_bins: int) -> Array:
    """Return the values on either side of each cut, of shape (n_cuts, 2)."""
    ordered = np.sort(values)
    # Values that differ only by rounding, as 0.1 + 0.2 and 0.3 do, stay together.
    cuts = np.flatnonzero(~np.isclose(ordered[:-1], ordered[1:], rtol=1e-9, atol=0))
    if len(cuts) >= n_bins:
        evenly = np.linspace(0, len(values), n_bins + 1)[1:-1]
        cuts = np.unique(cuts[np.searchsorted(cuts, evenly).clip(max=len(cuts) - 1)])
    return np.column_stack([ordered[cuts], ordered[cuts + 1]])


def _round_number(below: float, above: float) -> float:
    """Return the number of fewest digits in the middle half of a gap."""
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(number for number in roundings if abs(number - middle) <= slack)
