"""The search for boxes that hold many rows of one class and few of the others."""

import numpy as np

from skptg._support.types import Array, Indices, Mask

from .binning import N_BINS, Box, Grid, Spans, box_of

MAX_SEARCH_COLUMNS = 100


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
    """Return distinct boxes of a class, each grown around a row that earlier ones seldom cover."""
    found: dict[bytes, tuple[Box, Mask]] = {}
    priority = in_class.astype(float)
    # If a row of another class costs this much, only a pure enough box has a positive total.
    penalty = min_purity / max(1 - min_purity, 1e-6)
    for _ in range(n_searches):
        anchor = rng.choice(len(priority), p=priority / priority.sum())
        columns = rng.permutation(grid.bins.shape[1])[:MAX_SEARCH_COLUMNS]
        gains = weights * (in_class + priority / priority[in_class].mean()) / 2
        spans = _grow(grid, columns, anchor, gains, weights * ~in_class, penalty, max_conditions)
        inside = grid.inside(spans)
        purity = np.average(in_class[inside], weights=weights[inside])
        if spans and purity >= min_purity and inside[in_class].mean() >= min_coverage:
            found.setdefault(inside.tobytes(), (box_of(spans, grid.cuts), inside))
            priority[inside] /= 2
            priority /= priority.max()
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
    penalty: float,
    max_conditions: int,
) -> Spans:
    """Add conditions while the penalty of other classes rises, then choose each again in turn."""
    spans: Spans = {}
    rising = np.geomspace(1, penalty, max_conditions + 1)[:-1]
    for step, current_penalty in enumerate([*rising, *[penalty] * 2 * max_conditions]):
        if spans and step >= max_conditions:
            del spans[next(iter(spans))]
        inside = grid.inside(spans)
        free = columns[~np.isin(columns, list(spans))]
        if len(free) and losses[inside].any():
            net_gain = (gains - current_penalty * losses)[inside]
            best, first, last = _best_span(
                grid.bins[inside][:, free], grid.bins[anchor, free], net_gain
            )
            if first > 0 or last < len(grid.cuts[free[best]]):
                spans[int(free[best])] = first, min(last, len(grid.cuts[free[best]]))
    return spans


def _best_span(bins: Indices, anchor_bins: Indices, net_gain: Array) -> tuple[int, int, int]:
    """Return the column, and the run of its bins around the anchor's, of greatest net gain."""
    n_columns = bins.shape[1]
    cells = (bins + N_BINS * np.arange(n_columns)).ravel()
    totals = np.bincount(cells, np.repeat(net_gain, n_columns), N_BINS * n_columns)
    before = np.pad(totals.reshape(n_columns, N_BINS).cumsum(axis=1), ((0, 0), (1, 0)))
    edges = np.arange(N_BINS + 1)
    # Of equal runs the widest wins, which leaves a side open where it can be.
    before += 1e-9 * edges
    starts = np.where(edges <= anchor_bins[:, None], before, np.inf)
    stops = np.where(edges > anchor_bins[:, None], before, -np.inf)
    best = int((stops.max(axis=1) - starts.min(axis=1)).argmax())
    return best, int(starts[best].argmin()), int(stops[best].argmax()) - 1
