"""What the learners share: scikit-learn's contract, and the roles of columns."""

from collections.abc import Sequence
from enum import IntEnum
from typing import ClassVar, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import draw_seed
from skptg._support.types import Array, Features, Indices

#: The output that holds the predictions of single trees, whose spread shows how sure a model is.
DRAWS = "draws"

Columns = Literal["all", "amounts", "estimates"]


class Role(IntEnum):
    """What a column of X is."""

    DESCRIPTOR = 0
    AMOUNT = 1
    CONDITION = 2
    #: A descriptor that is hard to learn by pooling elements, such as the balance of charge.
    SUMMARY = 3
    #: A property as estimated from other data. Only the members that ask for these see them.
    ESTIMATE = 4


# The share of a tree's candidate splits that goes to these columns, however few they are.
_SHARES = {Role.ESTIMATE: 0.3, Role.CONDITION: 0.3}


def chosen_columns(roles: Indices, columns: Columns) -> Indices:
    """Return the conditions, and the descriptors that `columns` asks for.

    "all" leaves out the estimates, and "estimates" adds them. Where there are no descriptors of the
    wanted kind, it returns every column.
    """
    if columns not in get_args(Columns):
        raise ValueError(f"columns must be 'all', 'amounts' or 'estimates', not {columns!r}.")
    is_wanted = roles == Role.AMOUNT
    if columns != "amounts" or not is_wanted.any():
        is_wanted = ~np.isin(roles, [Role.ESTIMATE, Role.CONDITION])
    takes_all = columns == "estimates" or not is_wanted.any()
    return np.flatnonzero(is_wanted | (roles == Role.CONDITION) | takes_all)


def candidate_columns(roles: Indices, columns: Columns) -> Indices:
    """Return the columns for trees to draw from, with some kinds repeated up to their shares."""
    chosen = chosen_columns(roles, columns)
    for role, share in _SHARES.items():
        has_role = roles[chosen] == role
        odds = (~has_role).sum() / max(has_role.sum(), 1)
        chosen = np.repeat(chosen, np.where(has_role, max(1, round(odds * share / (1 - share))), 1))
    return chosen


class Learner(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A regressor that can give several outputs for one fit, all of which a stacker may use."""

    #: Whether a stacker puts the fractions of all the elements before the other columns of X.
    takes_fractions: ClassVar[bool] = False
    #: The role of the columns without which a stacker leaves this learner out.
    needs_role: ClassVar[Role | None] = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        roles: Indices | None = None,
    ) -> Self:
        """Fit to one or more columns of `y`. `roles` gives each column of `X` a `Role`."""
        values, target, weights = self._checked(X, y, sample_weight, reset=True)
        self.target_shape_ = np.asarray(y).shape[1:]
        roles = np.zeros(values.shape[1], np.intp) if roles is None else roles
        self._fit(values, target, weights, roles, self._generator())
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the first of the outputs."""
        return next(iter(self.predict_outputs(X).values())).reshape(-1, *self.target_shape_)

    def predict_outputs(self, X: ArrayLike) -> dict[str, Array]:
        """Return predictions of shape (n_rows, n_targets) by name, and perhaps `DRAWS`."""
        check_is_fitted(self)
        return self._predict(validate_data(self, X, dtype=np.float32, reset=False))

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return np.arange(self.n_features_in_)

    def _checked(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, *, reset: bool
    ) -> tuple[Features, Array, Array]:
        """Return the rows of positive weight, with `y` as columns and weights that average 1."""
        values, target = validate_data(
            self, X, y, reset=reset, dtype=np.float32, order="C", multi_output=True, y_numeric=True
        )
        weights = (
            np.ones(len(values)) if sample_weight is None else np.asarray(sample_weight, float)
        )
        if weights.shape != (len(values),) or not (weights >= 0).all() or not weights.any():
            raise ValueError(
                "sample_weight needs a weight from zero up for each row, not all zero."
            )
        target = target.astype(float).reshape(len(values), -1)
        if not (kept := weights > 0).all():
            values, target, weights = values[kept], target[kept], weights[kept]
        return values, target, weights / weights.mean()

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(draw_seed(getattr(self, "random_state", 0)))

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _predict(self, X: Features) -> dict[str, Array]:
        raise NotImplementedError


class PoolingLearner(Learner):
    """A learner that is slow to fit, and whose fits to different rows are worth averaging."""

    def pool(
        self,
        others: Sequence[Self],
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take in copies that were fitted to all or some of these rows, to predict their mean."""
        self._pool(others, *self._checked(X, y, sample_weight, reset=False), self._generator())
        return self

    def shortened(self) -> Self:
        """Return an unfitted copy that trains for less time."""
        raise NotImplementedError

    def _pool(
        self,
        others: Sequence[Self],
        X: Features,
        y: Array,
        weights: Array,
        random: np.random.Generator,
    ) -> None:
        raise NotImplementedError
