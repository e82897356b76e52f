"""The classifiers that a committee chooses from."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from .learners.deadlock import DeadlockTestClassifier
from .learners.estimates import EstimateCalculationClassifier
from .learners.pyramids import PyramidalNetworkClassifier
from .learners.regularities import LogicalRegularityClassifier
from .learners.syndromes import WeightedSyndromeClassifier

#: The learners that can say why they decided, by the names under which they join a committee.
LEARNERS = {
    "estimates": EstimateCalculationClassifier,
    "deadlock": DeadlockTestClassifier,
    "syndromes": WeightedSyndromeClassifier,
    "pyramid": PyramidalNetworkClassifier,
    "regularities": LogicalRegularityClassifier,
}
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
        Extra trees, boosting of deep and of shallow trees, nearest neighbours, a ridge discriminant
        and a support vector machine. Each standardises the attributes first.
    """
    members = {
        "extra trees": ExtraTreesClassifier(150, criterion="entropy", max_features=0.15),
        "boosting": HistGradientBoostingClassifier(
            max_iter=150, max_bins=31, max_features=0.15, min_samples_leaf=8, early_stopping=False
        ),
        "shallow boosting": HistGradientBoostingClassifier(
            max_iter=250,
            max_depth=3,
            max_bins=31,
            max_features=0.08,
            min_samples_leaf=8,
            early_stopping=False,
        ),
        "neighbours": KNeighborsClassifier(3, weights="distance"),
        "discriminant": RidgeClassifier(10, class_weight="balanced"),
    }
    if n_samples <= MAX_KERNEL_ROWS:
        members["support vectors"] = SVC(C=10, class_weight="balanced")
    return [(name, make_pipeline(StandardScaler(), member)) for name, member in members.items()]


MEMBER_NAMES = ("default", *dict(default_members()), *LEARNERS)


def by_name(estimators: Any, n_samples: int = 0) -> Any:
    """Return a list of members with a (name, classifier) in place of each name."""
    if not isinstance(estimators, list | tuple):
        return estimators
    known = dict(default_members()) | {name: kind() for name, kind in LEARNERS.items()}
    members = []
    for entry in estimators:
        if not isinstance(entry, str):
            members.append(entry)
        elif entry == "default":
            members += default_members(n_samples)
        elif entry in known:
            members.append((entry, known[entry]))
        else:
            raise ValueError(f"Unknown member {entry!r}. Choose from {', '.join(MEMBER_NAMES)}.")
    return members
