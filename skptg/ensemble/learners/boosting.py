"""Gradient boosting of randomised trees."""

from numbers import Integral
from typing import Literal

import numpy as np
from scipy.special import expit, logit
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed

from .base import Learner, candidate_columns
from .trees import TreeGrower, Trees

_N_TRIED = 48
_ROWS_PER_TREE = 0.7
# The rate is this over the number of trees, so that fewer trees learn as much.
_TOTAL_RATE = 32
_HIGHEST_RATE = 0.2


class BoostedTrees(Learner):
    """Shallow randomised trees, each fitted to the errors of those before it.

    Parameters
    ----------
    n_trees : int, optional
        By default as many as there are rows, from 64 to 400.
    max_depth : int, optional
        By default 7, or 10 under the log loss.
    loss : {"huber", "log"}, default="huber"
        "log" is for targets of 0 and 1, and predicts probabilities.
    random_state : int, RandomState or None, default=None
    """

    def __init__(
        self,
        n_trees: int | None = None,
        *,
        max_depth: int | None = None,
        loss: Literal["huber", "log"] = "huber",
        random_state: Seed = None,
    ) -> None:
        self.n_trees = n_trees
        self.max_depth = max_depth
        self.loss = loss
        self.random_state = random_state

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return self.trees_.used_columns()

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        n_trees = int(np.clip(len(X), 64, 400)) if self.n_trees is None else self.n_trees
        check_scalar(n_trees, "n_trees", Integral, min_val=1)
        depth = (10 if self.loss == "log" else 7) if self.max_depth is None else self.max_depth
        check_scalar(depth, "max_depth", Integral, min_val=1)
        if self.loss not in _NEWTON_STEPS:
            raise ValueError(f"loss must be 'huber' or 'log', not {self.loss!r}.")
        self.rate_ = min(_TOTAL_RATE / n_trees, _HIGHEST_RATE)
        mean = np.average(y, axis=0, weights=weights)
        self.start_ = logit(mean.clip(1e-3, 1 - 1e-3)) if self.loss == "log" else np.median(y, 0)
        grower = TreeGrower(X, candidate_columns(roles, "all"), _N_TRIED, random)
        fitted, trees = np.tile(self.start_, (len(X), 1)), []
        for _ in range(n_trees):
            steps, curvature = _NEWTON_STEPS[self.loss](y, fitted)
            rows = np.sort(random.permutation(len(X))[: 1 + int(_ROWS_PER_TREE * len(X))])
            trees.append(grower.grow(steps, weights * curvature, rows, depth, penalty=3))
            fitted += self.rate_ * trees[-1].predict(X)[:, 0].astype(float)
        self.trees_ = Trees.join(trees)

    def _predict(self, X: Features) -> dict[str, Array]:
        total = self.start_ + self.rate_ * self.trees_.predict(X).sum(axis=1, dtype=float)
        return {"": expit(total) if self.loss == "log" else total}


def _huber_steps(y: Array, fitted: Array) -> tuple[Array, Array | float]:
    errors = y - fitted
    limit = 1.5 * np.abs(errors).mean()
    return errors.clip(-limit, limit), 1.0


def _log_steps(y: Array, fitted: Array) -> tuple[Array, Array | float]:
    probability = expit(fitted)
    # The classes share one tree, and so one curvature. An undecided row has the weight 1.
    curvature = 4 * (probability * (1 - probability)).mean(axis=1) + 1e-4
    return 4 * (y - probability) / curvature[:, None], curvature


_NEWTON_STEPS = {"huber": _huber_steps, "log": _log_steps}
