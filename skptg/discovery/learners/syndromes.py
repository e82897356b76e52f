"""Statistically weighted syndromes: the cells of the best cuts of one or two attributes vote."""

from collections.abc import Iterator
from itertools import combinations
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils import check_scalar

from skptg._support.types import Array, Indices, Mask

from .binning import Grid, box_of
from .voting import VotingLearner

_MOST_PAIRED_COLUMNS = 60
_MOST_CANDIDATES = 300
# A pair must raise the statistic by this much, since the best of many cuts raises it by chance.
_LEAST_GAIN = 10


class Partition(NamedTuple):
    """One cut on each of one or two attributes. Each of its cells is a syndrome."""

    columns: list[int]
    cuts: Array
    #: The training rows of each class in each cell.
    counts: Indices

    @classmethod
    def of(cls, columns: list[int], cuts: Array, X: Array, truth: Indices) -> Self:
        """Count the training rows. `truth` has a column of 0 and 1 for each class."""
        partition = cls(columns, cuts, np.zeros((2 ** len(columns), truth.shape[1]), dtype=int))
        np.add.at(partition.counts, partition.cells(X), truth)
        return partition

    def cells(self, X: Array) -> Indices:
        """Return the cell of each row."""
        return (X[:, self.columns] > self.cuts) @ 2 ** np.arange(len(self.columns))

    def text(self, x: Array, names: list[str]) -> str:
        """Return the conditions of the cell that holds a row."""
        cuts = dict(zip(self.columns, self.cuts[:, None], strict=True))
        sides = {column: int(x[column] > cut[0]) for column, cut in cuts.items()}
        return box_of({j: (side, side) for j, side in sides.items()}, cuts).text(names)


class WeightedSyndromeClassifier(VotingLearner):
    """Senko and Kuznetsova's statistically weighted syndromes.

    For each class, single attributes and pairs are cut where Σ nᵢ(νᵢ − ν₀)² / (ν₀(1 − ν₀)) is
    greatest. Here nᵢ is the size of cell i, νᵢ the class's share in it, and ν₀ its share overall.
    The class's score is the mean of νᵢ over the cells that hold the row, with the weights
    nᵢ / (nᵢ + 1) / (νᵢ(1 − νᵢ) + ν₀(1 − ν₀) / nᵢ), which favour large and pure cells.

    Parameters
    ----------
    n_partitions : int, default=10
        How many partitions each class keeps. Of the 300 best, each in turn is the one that most
        lowers the score's squared error, so that they do not all say the same. Pairs are drawn from
        the 60 attributes that are best alone.
    n_bins : int, default=32
        The cuts are sought between this many bins of about equal count.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    partitions_ : list of list
        Each class's partitions, with their `columns`, `cuts` and `counts`.

    Examples
    --------
    >>> X, y = [[0.5], [0.6], [1.4], [1.5]], ["no", "no", "yes", "yes"]
    >>> WeightedSyndromeClassifier().fit(X, y).explain([[1.3]], ["radius"])["reason"].item()
    'radius ≥ 1 [covers 2 of 2, and 0 of other classes]'
    """

    def __init__(self, *, n_partitions: int = 10, n_bins: int = 32) -> None:
        self.n_partitions = n_partitions
        self.n_bins = n_bins

    def _fit(self, X: Array, codes: Indices) -> None:
        check_scalar(self.n_partitions, "n_partitions", Integral, min_val=1)
        check_scalar(self.n_bins, "n_bins", Integral, min_val=2)
        grid, truth = Grid(X, self.n_bins), np.eye(len(self.classes_), dtype=int)[codes]
        self.partitions_ = []
        # With two classes, the best partitions for one are the best for the other.
        n_searches = 1 if len(self.classes_) == 2 else len(self.classes_)
        for code, in_class in enumerate(truth.T[:n_searches] == 1):
            best = _best_cuts(grid, in_class)[:_MOST_CANDIDATES]
            good = [Partition.of(columns, cuts, X, truth) for columns, cuts in best]
            chosen = _complementary(*self._syndromes(good, X, code), in_class, self.n_partitions)
            self.partitions_.append([good[number] for number in chosen])
        if len(self.classes_) == 2:
            self.partitions_.append(self.partitions_[0])

    def _syndromes(self, partitions: list[Partition], X: Array, code: int) -> tuple[Array, Array]:
        """Return the class's share in each partition's cell of each row, and the cell's weight."""
        overall = self.class_sizes_[code] / self.class_sizes_.sum()
        found = np.empty((2, len(partitions), len(X)))
        for number, partition in enumerate(partitions):
            sizes = partition.counts.sum(axis=1)
            shares = partition.counts[:, code] / sizes.clip(1)
            variances = shares * (1 - shares) + overall * (1 - overall) / sizes.clip(1)
            by_cell = np.array([shares, sizes / (sizes + 1) / variances])
            found[:, number] = by_cell[:, partition.cells(X)]
        return found[0], found[1]

    def _votes(self, X: Array) -> Array:
        by_class = (self._syndromes(own, X, code) for code, own in enumerate(self.partitions_))
        return np.transpose([(v * w).sum(axis=0) / w.sum(axis=0).clip(1e-9) for v, w in by_class])

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        shares, weights = self._syndromes(self.partitions_[code], x[None], code)
        lead = (weights * (shares - self.class_sizes_[code] / self.class_sizes_.sum())).ravel()
        for number in np.argsort(-lead, kind="stable")[: (lead > 0).sum()]:
            partition = self.partitions_[code][number]
            counts = partition.counts[partition.cells(x[None])[0]]
            yield f"{partition.text(x, names)} {self._tally(counts, code)}"


def _complementary(shares: Array, weights: Array, in_class: Mask, n_kept: int) -> list[int]:
    """Keep adding whichever partition most lowers the squared error of the weighted mean."""
    chosen: list[int] = []
    votes = shares * weights
    for _ in range(min(n_kept, len(votes))):
        scores = (votes + votes[chosen].sum(axis=0)) / (weights + weights[chosen].sum(axis=0))
        errors = np.square(scores - in_class).sum(axis=1)
        errors[chosen] = np.inf
        chosen.append(int(errors.argmin()))
    return chosen


def _best_cuts(grid: Grid, in_class: Mask) -> list[tuple[list[int], Array]]:
    """Return the columns and the cuts of each good partition, best first."""
    singles = {j: _cut(grid, [j], in_class) for j, cuts in enumerate(grid.cuts) if len(cuts)}
    paired = sorted(singles, key=lambda j: -singles[j][0])[:_MOST_PAIRED_COLUMNS]
    found = list(singles.values())
    for first, second in combinations(sorted(paired), 2):
        pair = _cut(grid, [first, second], in_class)
        if pair[0] > max(singles[first][0], singles[second][0]) + _LEAST_GAIN:
            found.append(pair)
    return [(columns, cuts) for _, columns, cuts in sorted(found, key=lambda one: -one[0])]


def _cut(grid: Grid, columns: list[int], in_class: Mask) -> tuple[float, list[int], Array]:
    """Return the greatest statistic of one cut on each column, the columns, and those cuts."""
    shape, overall = [len(grid.cuts[column]) + 1 for column in columns], in_class.mean()
    bins = np.ravel_multi_index(tuple(grid.bins[:, columns].T), shape)
    # The size of each cell, and its rows of the class beyond those expected: nᵢ(νᵢ − ν₀).
    totals = [np.bincount(bins, weights, np.prod(shape)) for weights in (None, in_class - overall)]
    cells = np.reshape(totals, (1, 2, *shape))
    for axis in range(2, cells.ndim):
        below, whole = np.split(cells.cumsum(axis), [-1], axis)
        cells = np.concatenate([below, whole - below])
    statistic = (cells[:, 1] ** 2 / cells[:, 0].clip(1)).sum(axis=0) / (overall * (1 - overall))
    best = np.unravel_index(statistic.argmax(), statistic.shape)
    cuts = [grid.cuts[column][cut] for column, cut in zip(columns, best, strict=True)]
    return statistic[best], columns, np.array(cuts)
