"""Attribute selection by the consensus of several methods."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.feature_selection import SelectorMixin, f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_scalar
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import draw_seed
from skptg._support.targets import check_same_rows, encode_classes
from skptg._support.types import Array, Indices, Seed


def _anova(X: Array, y: Indices, seed: int) -> Array:
    # A column that is constant within each class scores infinity, or next to it with either sign.
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.abs(f_classif(X, y)[0])


def _information(X: Array, y: Indices, seed: int) -> Array:
    return mutual_info_classif(X, y, random_state=seed)


def _forest(X: Array, y: Indices, seed: int) -> Array:
    forest = ExtraTreesClassifier(class_weight="balanced", random_state=seed)
    return forest.fit(X, y).feature_importances_


def _linear(X: Array, y: Indices, seed: int) -> Array:
    model = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
    return np.linalg.norm(model.fit(X, y).coef_, axis=0)


def _boosting(X: Array, y: Indices, seed: int) -> Array:
    # Unlike the others, it credits an attribute only with what better ones leave unexplained.
    model = GradientBoostingClassifier(
        n_estimators=60, learning_rate=0.2, max_features=0.2, random_state=seed
    )
    return model.fit(X, y, compute_sample_weight("balanced", y)).feature_importances_


METHODS = {
    "anova": _anova,
    "information": _information,
    "forest": _forest,
    "linear": _linear,
    "boosting": _boosting,
}


class ConsensusSelector(SelectorMixin, BaseEstimator):
    """Keep the attributes with the best geometric mean rank under several methods.

    Element properties are strongly correlated, so an attribute that nearly repeats a better one
    is taken only when the others run out.

    Parameters
    ----------
    k : int, default=30
        How many attributes to keep, at most. A constant one is never kept.
    methods : sequence of str or callable, default=all five
        "anova" (the F statistic), "information" (mutual information), "forest" and "boosting"
        (importance in extra trees and in boosted trees), and "linear" (weight in a logistic
        regression). A callable gets standardised attributes and class indices, and returns a
        score for each attribute, higher for better, or scores and p-values as `f_classif` does.
    max_correlation : float, default=0.95
        The absolute correlation above which one attribute repeats another.
    random_state : int, RandomState or None, default=None
        Seeds the methods.

    Attributes
    ----------
    ranks_ : ndarray of shape (n_methods, n_features_in_)
        Each method's rank of each attribute, from 1 for the best.
    selected_ : ndarray of shape (n_selected,)
        The positions of the kept attributes, best first. `transform` keeps the input's order.
    n_features_in_ : int
        The number of attributes.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ConsensusSelector(2, max_correlation=1).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self,
        k: int = 30,
        *,
        methods: Sequence[str | Callable[[Array, Indices], ArrayLike]] = tuple(METHODS),
        max_correlation: float = 0.95,
        random_state: Seed = None,
    ) -> None:
        self.k = k
        self.methods = methods
        self.max_correlation = max_correlation
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the attributes and choose among them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The attributes.
        y : array-like of shape (n_samples,)
            The classes.

        Returns
        -------
        self
        """
        check_scalar(self.k, "k", Integral, min_val=1)
        check_scalar(self.max_correlation, "max_correlation", Real, min_val=0, max_val=1)
        if not self.methods or not all(callable(one) or one in METHODS for one in self.methods):
            raise ValueError(
                f"methods must list functions or some of {', '.join(METHODS)}: {self.methods!r}."
            )
        check_same_rows(X, y)
        values, y = validate_data(self, X, y, dtype=np.float64)
        _, codes = encode_classes(y)
        varying = np.flatnonzero(np.ptp(values, axis=0))
        values = StandardScaler().set_output(transform="default").fit_transform(values)
        if not len(varying):
            raise ValueError("Every attribute is constant, so there is nothing to select.")

        seed = draw_seed(self.random_state)
        scores = np.full((len(self.methods), values.shape[1]), -np.inf)
        for row, method in zip(scores, self.methods, strict=True):
            given = values[:, varying], codes
            result = method(*given) if callable(method) else METHODS[method](*given, seed)
            row[varying] = np.nan_to_num(np.atleast_2d(result)[0], nan=-np.inf)
        self.ranks_ = rankdata(-scores, axis=1)
        # An attribute that matters only beside another ranks low in the univariate methods. The
        # geometric mean lets its good ranks in the others outweigh that.
        best_first = varying[np.log(self.ranks_[:, varying]).mean(axis=0).argsort(kind="stable")]
        self.selected_ = _without_repeats(values, best_first, self.k, self.max_correlation)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "selected_")
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _without_repeats(X: Array, best_first: Indices, k: int, max_correlation: float) -> Indices:
    """Return `k` of the standardised columns, putting those that repeat a better one last."""
    distinct: list[int] = []
    repeats: list[int] = []
    for column in best_first:
        correlation = np.abs(X[:, column] @ X[:, distinct]).max(initial=0) / len(X)
        (repeats if min(correlation, 1) > max_correlation else distinct).append(column)
        if len(distinct) == k:
            break
    return np.array([*distinct, *repeats][:k])
