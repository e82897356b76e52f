"""The member that builds on properties which were estimated from other data."""

import numpy as np

from skptg._support.types import Array, Features, Indices, Seed

from .base import DRAWS, Role
from .forest import Forest


class TransferForest(Forest):
    """A line in the estimate that best follows the target, and extra trees on what it leaves.

    The line carries a trend beyond the training rows, which trees cannot. Its slope is shrunk by
    its R², so an unrelated target gets none. The trees see every column, and favour the estimates.

    Parameters
    ----------
    n_trees : int, optional
        By default from 256 for small data down to 80 for large.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    coef_ : ndarray of shape (n_features_in_, n_targets)
        The slopes, of which each target has at most one that is not zero.
    """

    columns = "estimates"
    needs_role = Role.ESTIMATE

    def __init__(self, n_trees: int | None = None, *, random_state: Seed = None) -> None:
        self.n_trees = n_trees
        self.random_state = random_state

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return np.union1d(super().used_columns(), self.coef_.nonzero()[0])

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        self.coef_ = np.zeros((X.shape[1], y.shape[1]))
        if len(estimates := np.flatnonzero(roles == Role.ESTIMATE)):
            self.coef_[estimates] = _best_slopes(X[:, estimates], y, weights)
        super()._fit(X, y - X @ self.coef_, weights, roles, random)

    def _predict(self, X: Features) -> dict[str, Array]:
        line = X @ self.coef_
        outputs = super()._predict(X).items()
        return {name: one + (line[:, None] if name == DRAWS else line) for name, one in outputs}


def _best_slopes(X: Features, y: Array, weights: Array) -> Array:
    """Return for each target the shrunk slope on its best column, and zero for the others."""
    columns, targets = (one - np.average(one, axis=0, weights=weights) for one in (X, y))
    products = (weights * columns.T) @ targets
    slopes = products / (weights @ columns**2 + 1e-9)[:, None]
    r_squared = slopes * products / (weights @ targets**2 + 1e-300)
    is_best = np.arange(X.shape[1])[:, None] == r_squared.argmax(axis=0)
    return slopes * r_squared * is_best
