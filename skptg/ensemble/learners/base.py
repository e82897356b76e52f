"""What the learners share: scikit-learn's contract, and the roles of columns."""

from enum import IntEnum
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import draw_seed
from skptg._support.types import Array, Features, Indices

#: The output that holds the predictions of single trees, whose spread shows how sure a model is.
DRAWS = "draws"
# The share of a tree's candidate splits that goes to the conditions, however few they are.
_CONDITION_SHARE = 0.3

Columns = Literal["all", "amounts"]


class Role(IntEnum):
    """What a column of X is."""

    DESCRIPTOR = 0
    AMOUNT = 1
    CONDITION = 2
    #: A descriptor that is hard to learn by pooling elements, such as the balance of charge.
    SUMMARY = 3


def chosen_columns(roles: Indices, columns: Columns) -> Indices:
    """Return all the columns, or the elements' amounts (if there are any) and the conditions."""
    if columns not in ("all", "amounts"):
        raise ValueError(f"columns must be 'all' or 'amounts', not {columns!r}.")
    only_amounts = columns == "amounts" and Role.AMOUNT in roles
    return np.flatnonzero(np.isin(roles, [Role.AMOUNT, Role.CONDITION]) | (not only_amounts))


def candidate_columns(roles: Indices, columns: Columns) -> Indices:
    """Return the columns for trees to draw from, with the conditions repeated up to their share."""
    chosen = chosen_columns(roles, columns)
    is_condition = roles[chosen] == Role.CONDITION
    odds = (~is_condition).sum() / max(is_condition.sum(), 1)
    n_copies = max(1, round(odds * _CONDITION_SHARE / (1 - _CONDITION_SHARE)))
    return np.repeat(chosen, np.where(is_condition, n_copies, 1))


class Learner(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A regressor that can give several outputs for one fit, all of which a stacker may use."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        roles: Indices | None = None,
    ) -> Self:
        """Fit to one or more columns of `y`. `roles` gives each column of `X` a `Role`."""
        values, target = validate_data(
            self, X, y, dtype=np.float32, order="C", multi_output=True, y_numeric=True
        )
        weights = (
            np.ones(len(values)) if sample_weight is None else np.asarray(sample_weight, float)
        )
        if weights.shape != (len(values),) or not (weights >= 0).all() or not weights.any():
            raise ValueError(
                "sample_weight needs a weight from zero up for each row, not all zero."
            )
        self.target_shape_ = target.shape[1:]
        target = target.astype(float).reshape(len(values), -1)
        if not (kept := weights > 0).all():
            values, target, weights = values[kept], target[kept], weights[kept]
        roles = np.zeros(values.shape[1], np.intp) if roles is None else roles
        random = np.random.default_rng(draw_seed(getattr(self, "random_state", 0)))
        self._fit(values, target, weights / weights.mean(), roles, random)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the first of the outputs."""
        return next(iter(self.predict_outputs(X).values())).reshape(-1, *self.target_shape_)

    def predict_outputs(self, X: ArrayLike) -> dict[str, Array]:
        """Return predictions of shape (n_rows, n_targets) by name, and perhaps `DRAWS`."""
        check_is_fitted(self)
        return self._predict(validate_data(self, X, dtype=np.float32, reset=False))

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _predict(self, X: Features) -> dict[str, Array]:
        raise NotImplementedError
