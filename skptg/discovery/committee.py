"""A committee of the most accurate classifiers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import seeded_clone
from skptg._support.types import Array, Indices, Seed

from .classes import Folds, class_folds, encode_classes
from .collective import RULES, Evidence
from .members import default_members, fit_member, member_scores, named_members
from .standardize import Standardizer


class CommitteeClassifier(ClassifierMixin, BaseEstimator):
    """Cross-validate several classifiers, keep the most accurate, and combine them.

    Each candidate's out-of-fold scores are turned into probabilities by a logistic regression,
    which puts margins, votes and probabilities on one footing. The candidates are ranked, and the
    collective rule is fitted, on those alone. The members are then refitted on all rows.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier), default=None
        The candidates, which get the attributes unscaled. None means :func:`default_members`.
    rule : str, default="mean"
        How the members are combined:

        - "mean" or "vote": the mean probability, or the majority.
        - "bayes": the product of the likelihoods in the members' confusion matrices.
        - "templates": the class whose mean profile of outputs is nearest.
        - "clustering": the best member in the sample's cluster.
        - "woods": the best member among the sample's 15 nearest neighbours.
        - "correction": a learned table from the joint votes to a class.
        - "stabilizer": a convex blend that favours members which are right nearby.
    n_members : int, default=None
        How many candidates to keep. None keeps the best two, and any others within a standard
        error of the best.
    class_weight : "balanced", dict or None, default="balanced"
        With "balanced", each class counts equally, so a rare class is not outvoted, and the
        probabilities are those of a world in which the classes are equally common. With None,
        they follow the classes' shares of the training rows.
    cv : int or cross-validation splitter, default=3
        The folds that the candidates are judged on. A number is stratified and shuffled.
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
        if self.rule not in RULES:
            raise ValueError(f"Unknown rule {self.rule!r}. Choose from {', '.join(RULES)}.")
        if self.n_members is not None:
            check_scalar(self.n_members, "n_members", Integral, min_val=1)
        values, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = encode_classes(y)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)[codes]
        if not (weights > 0).all():
            raise ValueError(f"class_weight must be positive, not {self.class_weight}.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        folds = class_folds(self.cv, self.classes_, codes, seed)
        given = default_members(len(values)) if self.estimators is None else self.estimators
        candidates = {name: seeded_clone(one, seed) for name, one in named_members(given).items()}
        # Trees and support vector machines release the GIL, and threads start at once.
        parallel = Parallel(self.n_jobs, prefer="threads")

        scores = _out_of_fold_scores(candidates, values, codes, folds, parallel)
        calibrators = {name: _calibrate(scores[name], codes, weights) for name in candidates}
        outputs = {name: calibrators[name].predict_proba(scores[name]) for name in candidates}
        self.scores_ = _rank(outputs, codes, weights)
        kept = self.scores_.index[: self.n_members or _n_near_best(self.scores_, len(values))]

        fitted = parallel(delayed(fit_member)(candidates[name], values, codes) for name in kept)
        self.members_ = dict(zip(kept, fitted, strict=True))
        self.calibrators_ = {name: calibrators[name] for name in kept}
        self.scaler_ = Standardizer().fit(values)
        kept_outputs = np.stack([outputs[name] for name in kept], axis=1)
        evidence = Evidence(kept_outputs, self.scaler_.transform(values), codes, weights, seed)
        self.rule_ = RULES[self.rule](evidence)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the rule's probability of each class, of shape (n_samples, n_classes)."""
        check_is_fitted(self, "rule_")
        values = validate_data(self, X, dtype=np.float64, reset=False)
        outputs = [
            self.calibrators_[name].predict_proba(member_scores(member, values))
            for name, member in self.members_.items()
        ]
        return self.rule_(np.stack(outputs, axis=1), self.scaler_.transform(values))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]


def _fold_scores(
    member: BaseEstimator, X: Array, codes: Indices, train: Indices, test: Indices
) -> Array:
    return member_scores(fit_member(member, X[train], codes[train]), X[test])


def _out_of_fold_scores(
    candidates: dict[str, BaseEstimator], X: Array, codes: Indices, folds: Folds, parallel: Parallel
) -> dict[str, Array]:
    pieces = iter(
        parallel(
            delayed(_fold_scores)(candidate, X, codes, *fold)
            for candidate in candidates.values()
            for fold in folds
        )
    )
    row_order = np.concatenate([test for _, test in folds]).argsort()
    return {name: np.vstack([next(pieces) for _ in folds])[row_order] for name in candidates}


def _calibrate(scores: Array, codes: Indices, weights: Array) -> Pipeline:
    calibrator = make_pipeline(Standardizer(), LogisticRegression(max_iter=1000))
    return calibrator.fit(scores, codes, logisticregression__sample_weight=weights)


def _rank(outputs: dict[str, Array], codes: Indices, weights: Array) -> pd.Series:
    """Return the accuracies, best first. The probability given to the truth breaks ties."""

    def merit(output: Array) -> tuple[np.floating, np.floating]:
        is_right, belief = output.argmax(axis=1) == codes, output[np.arange(len(codes)), codes]
        return np.average(is_right, weights=weights).round(12), np.average(belief, weights=weights)

    merits = {name: merit(output) for name, output in outputs.items()}
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    return pd.Series({name: merits[name][0] for name in ranked}, name="accuracy")


def _n_near_best(accuracies: pd.Series, n_samples: int) -> int:
    best = accuracies.max()
    standard_error = np.sqrt(best * (1 - best) / n_samples)
    return max(2, int((accuracies >= best - standard_error).sum()))
