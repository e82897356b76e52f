"""How badly a compound's target would be predicted, wherever on a table the compound fell.

The target is cut into a few levels, and the table's box into cells. Smoothed counts give each cell
a distribution over the levels, which is judged by the energy score. That is the continuous ranked
probability score for a number, and the Brier score for classes, so one function serves both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skptg._support.types import Array, Indices

Single = NDArray[np.float32]
_EDGES_OF_EACH_KIND = 12


class Levels(NamedTuple):
    """Each row's level, and the distances between levels, scaled so that guessing scores 1."""

    of_row: Indices
    shares: Single
    distances: Single

    @classmethod
    def of_classes(cls, codes: Indices) -> "Levels":
        """Return a level for each class, all equally far apart."""
        return cls._scaled(codes, 1 - np.eye(codes.max() + 1))

    @classmethod
    def of_numbers(cls, y: Array) -> "Levels":
        """Return levels that resolve both the crowded part of `y` and its tails."""
        low, high = np.quantile(y, [0.005, 0.995])
        y = np.clip(y, low, high) if low < high else y
        steps = np.linspace(0, 1, _EDGES_OF_EACH_KIND + 1)
        edges = np.union1d(np.quantile(y, steps), y.min() + steps * np.ptp(y))
        _, level = np.unique(np.digitize(y, edges[1:-1], right=True), return_inverse=True)
        means = np.bincount(level, y) / np.bincount(level)
        return cls._scaled(level, np.abs(means[:, None] - means))

    @classmethod
    def _scaled(cls, level: Indices, distances: Array) -> "Levels":
        shares = np.bincount(level) / len(level)
        distances = 2 * distances / (shares @ distances @ shares)
        return cls(level, shares.astype(np.float32), distances.astype(np.float32))


def loss_surface(
    points: Array, rows: Indices, levels: Levels, shape: Indices, bandwidth: float
) -> Single:
    """Return the score of each level in each cell, as (n_cells, n_levels).

    `points` are the given rows' positions in a three-dimensional grid of this `shape`.
    """
    full_shape = (*shape, len(levels.shares))
    cells = np.ravel_multi_index((*points.astype(int).T, levels.of_row[rows]), full_shape)
    counts = (
        np.bincount(cells, minlength=np.prod(full_shape)).astype(np.float32).reshape(full_shape)
    )
    shares = levels.shares
    # Where rows are sparse, a cell falls back on a wider blur, which has the weight of one row.
    for width in (3 * bandwidth, bandwidth):
        weights = _blurred(counts, width).reshape(-1, len(levels.shares)) + shares
        shares = weights / weights.sum(axis=1, keepdims=True)
    expected = shares @ levels.distances
    return expected - (expected * shares).sum(axis=1, keepdims=True) / 2


def _blurred(counts: Single, width: float) -> Single:
    """Sum with Gaussian weights along the grid's axes, by products: `ndimage` is far slower."""
    shape = counts.shape
    for axis in np.flatnonzero(np.array(shape[:-1]) > 1):
        gaps = np.subtract.outer(range(shape[axis]), range(shape[axis])) / width
        kernel = np.where(np.abs(gaps) < 5, np.exp(-(gaps**2) / 2), 0).astype(np.float32)
        counts = kernel @ counts.reshape(np.prod(shape[:axis], dtype=int), shape[axis], -1)
    return counts.reshape(shape)
