"""The search for boxes that hold many rows of one class and few of the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skptg._support.types import Array, Indices

N_BINS = 32
MAX_SEARCH_COLUMNS = 100

Mask = NDArray[np.bool_]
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

    def __init__(self, X: Array) -> None:
        self.gaps = [_gaps(column) for column in X.T]
        self.bins = np.column_stack(
            [np.searchsorted(gaps[:, 0], x) for gaps, x in zip(self.gaps, X.T, strict=True)]
        )

    def inside(self, spans: Spans) -> Mask:
        """Return whether each row lies in all the spans."""
        inside = np.ones(len(self.bins), dtype=bool)
        for column, (first, last) in spans.items():
            inside &= (first <= self.bins[:, column]) & (self.bins[:, column] <= last)
        return inside

    def box(self, spans: Spans) -> Box:
        """Return the box that holds the same rows as the spans."""
        limits = [
            (
                _round_number(*self.gaps[column][first - 1]) if first > 0 else -np.inf,
                _round_number(*self.gaps[column][last])
                if last < len(self.gaps[column])
                else np.inf,
            )
            for column, (first, last) in spans.items()
        ]
        return Box(np.array(list(spans)), *np.transpose(limits))


def _gaps(values: Array) -> Array:
    """Return the values on either side of each cut, of shape (n_cuts, 2)."""
    ordered = np.sort(values)
    # Values that differ only by rounding, as 0.1 + 0.2 and 0.3 do, stay together.
    cuts = np.flatnonzero(~np.isclose(ordered[:-1], ordered[1:], rtol=1e-9, atol=0))
    if len(cuts) >= N_BINS:
        evenly = np.linspace(0, len(values), N_BINS + 1)[1:-1]
        cuts = np.unique(cuts[np.searchsorted(cuts, evenly).clip(max=len(cuts) - 1)])
    return np.column_stack([ordered[cuts], ordered[cuts + 1]])


def _round_number(below: float, above: float) -> float:
    """Return the number of fewest digits in the middle half of a gap."""
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(number for number in roundings if abs(number - middle) <= slack)


def find_boxes(
    grid: Grid,
    in_class: Mask,
    weights: Array,
    max_conditions: int,
    n_searches: int,
    min_purity: float,
    min_coverage: float,
    rng: np.random.RandomState,
) -> list[Box]:
    """Return distinct boxes of a class, each grown around a row that earlier ones neglected."""
    found: dict[bytes, tuple[Box, Mask]] = {}
    neglect = in_class.astype(float)
    # At this price for a row of another class, a box gains only if it is pure enough.
    price = min_purity / max(1 - min_purity, 1e-6)
    for _ in range(n_searches):
        anchor = rng.choice(len(neglect), p=neglect / neglect.sum())
        columns = rng.permutation(grid.bins.shape[1])[:MAX_SEARCH_COLUMNS]
        gains = weights * (in_class + neglect / neglect[in_class].mean()) / 2
        spans = _grow(grid, columns, anchor, gains, weights * ~in_class, price, max_conditions)
        inside = grid.inside(spans)
        purity = np.average(in_class[inside], weights=weights[inside])
        if spans and purity >= min_purity and inside[in_class].mean() >= min_coverage:
            found.setdefault(inside.tobytes(), (grid.box(spans), inside))
            neglect[inside] /= 2
            neglect /= neglect.max()
    return _most_new_first(list(found.values()), in_class)


def _most_new_first(found: list[tuple[Box, Mask]], uncovered: Mask) -> list[Box]:
    """Order boxes so that each covers the most rows that those before it leave."""
    ordered = []
    while found:
        box, inside = found.pop(np.argmax([(inside & uncovered).sum() for _, inside in found]))
        ordered.append(box)
        uncovered = uncovered & ~inside
    return ordered


def _grow(
    grid: Grid,
    columns: Indices,
    anchor: int,
    gains: Array,
    losses: Array,
    price: float,
    max_conditions: int,
) -> Spans:
    """Add conditions while the price of other classes rises, then choose each again in turn."""
    spans: Spans = {}
    rising = np.geomspace(1, price, max_conditions + 1)[:-1]
    for step, current_price in enumerate([*rising, *[price] * 2 * max_conditions]):
        if spans and step >= max_conditions:
            del spans[next(iter(spans))]
        inside = grid.inside(spans)
        free = columns[~np.isin(columns, list(spans))]
        if len(free) and losses[inside].any():
            worth = (gains - current_price * losses)[inside]
            best, first, last = _best_span(
                grid.bins[inside][:, free], grid.bins[anchor, free], worth
            )
            if first > 0 or last < len(grid.gaps[free[best]]):
                spans[int(free[best])] = first, last
    return spans


def _best_span(bins: Indices, anchor_bins: Indices, worth: Array) -> tuple[int, int, int]:
    """Return the column, and the run of its bins around the anchor's, of greatest total worth."""
    n_columns = bins.shape[1]
    cells = (bins + N_BINS * np.arange(n_columns)).ravel()
    totals = np.bincount(cells, np.repeat(worth, n_columns), N_BINS * n_columns)
    before = np.pad(totals.reshape(n_columns, N_BINS).cumsum(axis=1), ((0, 0), (1, 0)))
    edges = np.arange(N_BINS + 1)
    # Of equal runs the widest wins, which leaves a side open where it can be.
    before += 1e-9 * edges
    starts = np.where(edges <= anchor_bins[:, None], before, np.inf)
    stops = np.where(edges > anchor_bins[:, None], before, -np.inf)
    best = int((stops.max(axis=1) - starts.min(axis=1)).argmax())
    return best, int(starts[best].argmin()), int(stops[best].argmax()) - 1
