"""A committee of the most accurate classifiers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import draw_seed
from skptg._support.targets import check_same_rows, encode_classes
from skptg._support.types import Array, Indices, Seed
from skptg.ensemble.combiners import RULES, Evidence
from skptg.ensemble.members import Examples, named_members
from skptg.ensemble.probabilities import Calibrator
from skptg.ensemble.stacker import Stacker
from skptg.model_selection.folds import identical_rows, make_folds, row_order

from .members import MEMBER_NAMES, by_name, default_members

__all__ = ["RULES", "CommitteeClassifier"]

# With fewer different rows than this, they are categories that new rows will repeat. Copies may
# then fall in different folds.
_FEWEST_DISTINCT_ROWS = 6


def fold_groups(X: Array) -> Indices:
    """Return the groups of rows that must stay in one fold."""
    copies = identical_rows(pd.DataFrame(X))
    return copies if copies.max() + 1 >= _FEWEST_DISTINCT_ROWS else np.arange(len(X))


class CommitteeClassifier(ClassifierMixin, Stacker):
    """Cross-validate several classifiers, keep the most accurate, and combine them.

    Each candidate's out-of-fold scores are turned into probabilities by a logistic regression,
    which puts margins, votes and probabilities on one footing. The candidates are ranked, and the
    collective rule is fitted, on those alone. One more logistic regression makes the rule's
    probabilities follow the classes' real shares. The members are then refitted on all rows.

    Parameters
    ----------
    estimators : list of names, classifiers or (name, classifier), default=None
        The candidates, which get the attributes unscaled. None means :func:`default_members`.
        Those may be given by name, or all as "default", and so may "estimates", "deadlock",
        "syndromes", "pyramid" and "regularities". ``name__parameter`` reaches them.
    rule : str, default="mean"
        How the members are combined:

        - "mean" or "vote": the mean probability, or the majority.
        - "bayes": the product of the likelihoods in the members' confusion matrices.
        - "templates": the class whose mean profile of outputs is nearest.
        - "clustering": the best member in the sample's cluster.
        - "woods": the best member among the sample's 15 nearest neighbours.
        - "correction": a learned table from the joint votes to a class.
        - "stabilizer": a convex blend that favours members which are right nearby.
        - "blend": a weighted mean, with the weights of least squared error.
    n_members : int, default=None
        How many candidates to keep. None keeps the best two, and any others within a standard
        error of the best.
    class_weight : "balanced", dict or None, default="balanced"
        What a mistake on each class costs, in choosing the members and in `predict`. With
        "balanced", a class is predicted once it is likelier than its share of the training rows,
        so a rare one is not outvoted. With None, the likeliest is. The probabilities follow the
        real shares either way.
    cv : int or cross-validation splitter, default=3
        The folds that the candidates are judged on. A number is stratified and shuffled, and
        keeps identical rows in one fold.
    n_jobs : int, default=None
        How many fits run at once.
    random_state : int, RandomState or None, default=None
        Seeds the folds, the rule, and each candidate that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    scores_ : pandas.Series
        Each candidate's out-of-fold accuracy under `class_weight`, best first. They chose the
        members, so they flatter them: measure the committee with :func:`examine`.
    members_ : dict
        The fitted members by name, best first. They predict indices into `classes_`.
    calibrators_ : dict
        Each member's map from its scores to probabilities.
    rule_ : callable
        The fitted collective rule.
    class_weight_ : ndarray of shape (n_classes,)
        What `predict` multiplies the probabilities by.
    n_features_in_ : int
        The number of attributes.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had them.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> members = [GaussianNB(), DecisionTreeClassifier()]
    >>> committee = CommitteeClassifier(members, rule="woods", random_state=0).fit(X[::2], y[::2])
    >>> committee.score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        estimators: Sequence[Any] | None = None,
        *,
        rule: str = "mean",
        n_members: int | None = None,
        class_weight: str | dict[Any, float] | None = "balanced",
        cv: Any = 3,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.n_members = n_members
        self.class_weight = class_weight
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the members, and fit them and the rule.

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
        if self.n_members is not None:
            check_scalar(self.n_members, "n_members", Integral, min_val=1)
        check_same_rows(X, y)
        values, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = encode_classes(y)
        self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if not (self.class_weight_ > 0).all():
            raise ValueError(f"class_weight must be positive, not {self.class_weight}.")
        labels, seed = self.classes_[codes], draw_seed(self.random_state)
        folds = make_folds(self.cv, values, labels, fold_groups(values), stratify=True, seed=seed)
        row_order(folds, len(values))
        weights = self.class_weight_[codes]
        self.cross_fit(Examples(values, np.eye(len(self.classes_))[codes]), folds, weights=weights)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class, of shape (n_samples, n_classes)."""
        check_is_fitted(self, "members_")
        support = self.predict_blend(validate_data(self, X, dtype=np.float64, reset=False))
        return self.calibrator_(support)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row whose probability times its weight is greatest."""
        best = (self.predict_proba(X) * self.class_weight_).argmax(axis=1)
        return self.classes_[best]

    def set_params(self, **params: Any) -> Self:
        """Set parameters. One that reaches into a member given by name puts that in its place."""
        self.estimators = params.pop("estimators", self.estimators)
        if any(key.partition("__")[0] in MEMBER_NAMES for key in params):
            self.estimators = by_name(self.estimators)
        return super().set_params(**params)

    def _fit_rule(self, evidence: Evidence) -> Any:
        rule = super()._fit_rule(evidence)
        # The rule saw weighted classes, and some rules give votes rather than probabilities.
        support = rule(evidence.outputs, evidence.attributes).clip(0, 1)
        self.calibrator_ = _softened_calibrator(support, evidence.truth)
        return rule

    def _default_members(self) -> list[tuple[str, BaseEstimator]]:
        return default_members()

    def _members(self, examples: Examples) -> dict[str, BaseEstimator]:
        given = ["default"] if self.estimators is None else self.estimators
        members = named_members(by_name(given, len(examples.X)))
        if others := [name for name, member in members.items() if not is_classifier(member)]:
            raise ValueError(f"The member {others[0]!r} is not a classifier.")
        return members

    def _choose(self, evidence: Evidence, keys: list[tuple[str, str]]) -> Indices:
        """Rank the candidates by accuracy. The probability given to the truth breaks ties."""
        accuracy = (evidence.is_right.sum(axis=0) / evidence.weights.sum()).round(12)
        truth_probability = np.einsum("nmk,nk->m", evidence.outputs, evidence.membership)
        ranked = np.lexsort((-truth_probability, -accuracy))
        self.scores_ = pd.Series(accuracy, [name for name, _ in keys], name="accuracy").iloc[ranked]
        best = accuracy.max()
        n_near_best = (accuracy >= best - np.sqrt(best * (1 - best) / len(evidence.truth))).sum()
        return ranked[: self.n_members or max(2, n_near_best)]


def _softened_calibrator(support: Array, truth: Array) -> Calibrator:
    """Fit to Platt's softened labels, so that a few examples of a class cannot give certainty."""
    n_rows, n_classes = truth.shape
    class_sizes = truth @ truth.sum(axis=0)[:, None]
    softened = (truth * class_sizes + 1) / (class_sizes + n_classes)
    # Each row comes once for each class, weighted by its softened label.
    every_class = np.repeat(np.eye(n_classes), n_rows, axis=0)
    return Calibrator.of(np.tile(support, (n_classes, 1)), every_class, softened.T.ravel())
