"""Extremely randomised trees."""

from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar, gen_batches

from skptg._support.types import Array, Features, Indices, Seed

from .base import DRAWS, Columns, Learner, Role, candidate_columns
from .trees import TREES_PER_SHUFFLE, TreeGrower, Trees

_MOST_ROWS = 100_000
# This far from each measured value, as a share of a condition's range, the median is the mean.
_BETWEEN = 0.05


class Forest(Learner):
    """Extra trees, with their mean and their median as outputs.

    The median suits steps, plateaus and exact zeros. Between two measured values of a condition
    it would jump from one to the other, so there it gives way to the mean. A tree sees at most
    100,000 rows.

    Parameters
    ----------
    n_trees : int, optional
        By default from 256 for small data down to 80 for large.
    columns : {"all", "amounts", "estimates"}, default="all"
        "amounts" leaves out the descriptors, which only blur what each addition does to one alloy.
        Only "estimates" sees the pretrained estimates, beside all the other columns.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the fall in squared error.
    """

    def __init__(
        self, n_trees: int | None = None, *, columns: Columns = "all", random_state: Seed = None
    ) -> None:
        self.n_trees = n_trees
        self.columns = columns
        self.random_state = random_state

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return np.union1d(self.trees_.used_columns(), np.fromiter(self.levels_, np.intp))

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        n_trees = int(np.clip(600_000 // len(X), 80, 256)) if self.n_trees is None else self.n_trees
        check_scalar(n_trees, "n_trees", Integral, min_val=1)
        columns = candidate_columns(roles, self.columns)
        # With few rows, the best of many candidate splits is often best by chance.
        n_tried = 16 * int(np.ceil(np.clip(len(X) / 5000, 0.07, 0.2) * len(columns) / 16))
        trees, gains = [], np.zeros(X.shape[1])
        for batch in gen_batches(n_trees, TREES_PER_SHUFFLE):
            sample = np.sort(random.permutation(len(X))[:_MOST_ROWS])
            grower = TreeGrower(X[sample], columns, n_tried, random)
            given = y[sample], weights[sample], np.arange(len(sample))
            trees += [grower.grow(*given) for _ in range(batch.start, batch.stop)]
            gains += grower.gains
        self.trees_ = Trees.join(trees)
        #: The values of each condition that training has, by its column.
        self.levels_ = {
            int(column): np.unique(X[:, column])
            for column in np.flatnonzero(roles == Role.CONDITION)
        }
        self.feature_importances_ = gains / (gains.sum() or 1)

    def _predict(self, X: Features) -> dict[str, Array]:
        draws = self.trees_.predict(X)
        # Sorting short rows is several times faster than `np.median`.
        middle = np.sort(draws, axis=1)[:, [(draws.shape[1] - 1) // 2, draws.shape[1] // 2]]
        mean, median = (part.mean(axis=1, dtype=float) for part in (draws, middle))
        between = np.zeros(len(X))
        for column, levels in self.levels_.items():
            between = np.maximum(between, _gap_distance(X[:, column], levels) / _BETWEEN)
        median += between.clip(max=1)[:, None] * (mean - median)
        return {"mean": mean, "median": median, DRAWS: draws}


def _gap_distance(values: Array, levels: Array) -> Array:
    """Return each value's distance from the nearest level, or 0 beyond the levels."""
    above = levels.searchsorted(values).clip(max=len(levels) - 1)
    return np.minimum(levels[above] - values, values - levels[(above - 1).clip(0)]).clip(0)
