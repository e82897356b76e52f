"""A stacker's members: their names and parameters, and one way to fit and ask any of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skptg._support.types import Array, Indices

from .learners.base import Learner, PoolingLearner


class Examples(NamedTuple):
    """Rows to learn from. `truth` is a column of numbers, or a column of 0 and 1 for each class."""

    X: Array
    truth: Array
    sample_weight: Array | None = None
    #: Each column's `Role`, for the learners that ask.
    roles: Indices | None = None
    #: The fractions of all the elements, as they are. X has only those that vary, and scaled.
    fractions: csr_array | None = None

    def take(self, rows: Indices) -> "Examples":
        """Return some of the rows."""
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        fractions = None if self.fractions is None else self.fractions[rows]
        return Examples(self.X[rows], self.truth[rows], weights, self.roles, fractions)


class NamedMembersMixin:
    """Let ``name`` and ``name__parameter`` reach the members in `estimators`."""

    estimators: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters and, if `deep`, the members and theirs."""
        params = super().get_params(deep=deep)  # type: ignore[misc]
        for name, member in self._members_or_none().items() if deep else ():
            params[name] = member
            params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. One that names a default member puts the defaults in `estimators`."""
        self.estimators = params.pop("estimators", self.estimators)
        named = {key.partition("__")[0] for key in params}
        if self.estimators is None and named & dict(defaults := self._default_members()).keys():
            self.estimators = defaults
        if replaced := params.keys() & (members := self._members_or_none()).keys():
            self.estimators = list(
                (members | {name: params.pop(name) for name in replaced}).items()
            )
        return super().set_params(**params)  # type: ignore[misc]

    def _default_members(self) -> list[tuple[str, BaseEstimator]]:
        return []

    def _members_or_none(self) -> dict[str, BaseEstimator]:
        # Only fit may complain of a parameter.
        try:
            return named_members(self.estimators)
        except ValueError:
            return {}


def named_members(estimators: Sequence[Any]) -> dict[str, BaseEstimator]:
    """Return estimators by name, from a list of them or of (name, estimator) pairs."""
    if not isinstance(estimators, list | tuple) or not estimators:
        raise ValueError(f"estimators must be a list of one or more, not {estimators!r}.")
    members: dict[str, BaseEstimator] = {}
    for position, entry in enumerate(estimators):
        name, member = entry if isinstance(entry, tuple | list) else (_kind(entry), entry)
        if isinstance(member, type) or not hasattr(member, "get_params"):
            raise ValueError(f"The member {name!r} is not an instance of an estimator.")
        if not isinstance(name, str) or "__" in name:
            raise ValueError(f"A member's name must be text without '__', not {name!r}.")
        members[f"{name} {position}" if name in members else name] = member
    return members


def _kind(estimator: BaseEstimator) -> str:
    return type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__


def fit_member(member: BaseEstimator, examples: Examples) -> BaseEstimator:
    """Return a fitted copy. For classes, a regressor learns their columns of 0 and 1."""
    X, y = _columns_for(member, examples.X, examples.fractions), _target_for(member, examples.truth)
    roles, weights = examples.roles, examples.sample_weight
    roles = None if roles is None else np.pad(roles, (X.shape[1] - len(roles), 0))
    options: dict[str, Any] = {"roles": roles} if isinstance(member, Learner) else {}
    if weights is not None:
        options[_weight_parameter(member)] = weights
    # The weights go straight to the step that takes them, whatever the user's routing is.
    with config_context(enable_metadata_routing=False):
        return clone(member).fit(X, y, **options)


def pool_member(member: PoolingLearner, others: list[PoolingLearner], examples: Examples) -> None:
    """Give a member that was fitted to all the examples the other fits of its kind."""
    X = _columns_for(member, examples.X, examples.fractions)
    member.pool(others, X, _target_for(member, examples.truth), examples.sample_weight)


def used_columns(member: BaseEstimator, n_columns: int) -> Indices:
    """Return the columns of the examples' X that a fitted member's outputs depend on."""
    if not isinstance(member, Learner):
        return np.arange(n_columns)
    # Any fractions come before those columns.
    positions = member.used_columns() - (member.n_features_in_ - n_columns)
    return positions[positions >= 0]


def _target_for(member: BaseEstimator, truth: Array) -> Array:
    if is_classifier(member):
        return truth.argmax(axis=1)
    return truth if truth.shape[1] > 2 else truth[:, -1]


def _columns_for(member: BaseEstimator, X: Array, fractions: csr_array | None) -> Array:
    if fractions is None or not (isinstance(member, Learner) and member.takes_fractions):
        return X
    return np.hstack([fractions.astype(X.dtype).toarray(), X])


def _weight_parameter(member: BaseEstimator) -> str:
    if isinstance(member, Pipeline):
        return f"{member.steps[-1][0]}__{_weight_parameter(member[-1])}"
    if not has_fit_parameter(member, "sample_weight"):
        raise ValueError(
            f"{type(member).__name__} takes no sample_weight, so it cannot be a member."
        )
    return "sample_weight"


def member_outputs(
    member: BaseEstimator, X: Array, fractions: csr_array | None = None
) -> dict[str, Array]:
    """Return a fitted member's outputs by name: for a classifier, the most telling that it has."""
    if isinstance(member, Learner):
        return member.predict_outputs(_columns_for(member, X, fractions))
    if not is_classifier(member):
        output = member.predict(X)
    elif hasattr(member, "decision_function"):
        output = member.decision_function(X)
    elif hasattr(member, "predict_proba"):
        output = member.predict_proba(X)
    else:
        output = np.eye(len(member.classes_))[member.predict(X)]
    if not np.isfinite(output).all():
        raise ValueError(f"The member {_kind(member)} predicted NaN or infinity.")
    return {"": np.reshape(output, (len(X), -1))}
