"""The classifiers that a committee chooses from."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from .standardize import Standardizer


def default_members() -> list[tuple[str, BaseEstimator]]:
    """Return the committee's default candidates, as a list to extend or cut.

    Returns
    -------
    list of (str, classifier)
        Extra trees, gradient boosting, a support vector machine, nearest neighbours and Fisher's
        discriminant. Each standardises the attributes first.
    """
    members = {
        "extra trees": ExtraTreesClassifier(150, criterion="entropy"),
        "boosting": GradientBoostingClassifier(
            n_estimators=150, max_depth=4, max_features="sqrt", subsample=0.8, min_samples_leaf=5
        ),
        "support vectors": SVC(C=10, class_weight="balanced"),
        "neighbours": KNeighborsClassifier(3, weights="distance"),
        "discriminant": RidgeClassifier(10, class_weight="balanced"),
    }
    return [(name, make_pipeline(Standardizer(), member)) for name, member in members.items()]


def named_members(estimators: Sequence[Any]) -> dict[str, BaseEstimator]:
    """Return classifiers by name, from a list of them or of (name, classifier) pairs."""
    if not isinstance(estimators, list | tuple) or not estimators:
        raise ValueError(f"estimators must be a list of classifiers, not {estimators!r}.")
    members: dict[str, BaseEstimator] = {}
    for position, entry in enumerate(estimators):
        name, member = entry if isinstance(entry, tuple | list) else (_kind(entry), entry)
        if not is_classifier(member):
            raise ValueError(f"The member {name!r} is not a classifier.")
        members[f"{name} {position}" if name in members else name] = member
    return members


def _kind(estimator: BaseEstimator) -> str:
    return type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__


def seeded_clone(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return an unfitted copy, with `seed` for each random_state that was left unset."""
    unset = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    return clone(estimator).set_params(**unset)
