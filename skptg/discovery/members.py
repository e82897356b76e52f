"""The classifiers that a committee chooses from."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from threadpoolctl import ThreadpoolController

from skptg._support.types import Array, Indices

from .standardize import Standardizer

# Past this, a support vector machine is the slowest member, and Ctrl-C cannot stop it.
MAX_KERNEL_ROWS = 2000


def default_members(n_samples: int = 0) -> list[tuple[str, BaseEstimator]]:
    """Return the committee's default candidates, as a list to extend or cut.

    Parameters
    ----------
    n_samples : int, default=0
        The number of training rows. Above 2,000, the support vector machine is left out.

    Returns
    -------
    list of (str, classifier)
        Extra trees, gradient boosting, nearest neighbours, a ridge discriminant and a support
        vector machine. Each standardises the attributes first.
    """
    members = {
        "extra trees": ExtraTreesClassifier(150, criterion="entropy", max_features=0.15),
        "boosting": HistGradientBoostingClassifier(
            max_iter=150, max_bins=31, max_features=0.15, min_samples_leaf=8, early_stopping=False
        ),
        "neighbours": KNeighborsClassifier(3, weights="distance"),
        "discriminant": RidgeClassifier(10, class_weight="balanced"),
    }
    if n_samples <= MAX_KERNEL_ROWS:
        members["support vectors"] = SVC(C=10, class_weight="balanced")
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


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def fit_member(member: BaseEstimator, X: Array, codes: Indices) -> BaseEstimator:
    """Return a fitted copy. Boosting would take every core, and crawl if any were busy."""
    with _openmp().limit(limits=1):
        return clone(member).fit(X, codes)


def member_scores(member: BaseEstimator, X: Array) -> Array:
    """Return the most telling output that a fitted member has, as columns."""
    with _openmp().limit(limits=1):
        if hasattr(member, "decision_function"):
            return member.decision_function(X).reshape(len(X), -1)
        if hasattr(member, "predict_proba"):
            # A rare class's probabilities crowd near zero, and logarithms spread them out.
            return np.log(member.predict_proba(X) + 0.01)
        return np.eye(len(member.classes_))[member.predict(X)]
