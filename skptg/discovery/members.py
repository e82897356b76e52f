"""The classifiers that a committee chooses from."""

from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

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
    return [(name, make_pipeline(StandardScaler(), member)) for name, member in members.items()]
