"""Multi-class prediction, checked against each class's one-against-the-rest split."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.seeding import draw_seed, seeded_clone
from skptg._support.targets import check_same_rows, encode_classes
from skptg._support.types import Array, Seed

from .committee import CommitteeClassifier
from .learners.voting import UNCERTAIN
from .pipelines import last_step


class DichotomyClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Predict among K classes, and answer "uncertain" where the K dichotomies disagree.

    An answer stands if its own class's dichotomy accepts the sample and every other rejects it.
    With two classes the dichotomies are the problem itself, so only `min_probability` applies.

    ``predict(X)`` always names a class, as scikit-learn's scorers need.
    ``predict(X, abstain=True)`` may answer "uncertain", also at the end of a Pipeline.

    Parameters
    ----------
    estimator : classifier, default=None
        The model to fit K + 1 times, which may be a pipeline. None means a
        :class:`CommitteeClassifier`.
    min_probability : float, default=0
        An answer to which the K-class model gives a lower probability is uncertain too.
    n_jobs : int, default=None
        How many fits run at once.
    random_state : int, RandomState or None, default=None
        Seeds the parts of `estimator` that have no seed of their own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    estimator_ : classifier
        The K-class model.
    dichotomies_ : list of classifiers
        For each class, a model that predicts 1 for it and 0 for the rest. Empty for two classes.
    n_features_in_ : int
        The number of attributes.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had them.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [4], [6], [7], [8]], list("aaabccc")
    >>> model = DichotomyClassifier(KNeighborsClassifier(3)).fit(X, y)
    >>> model.predict([[1], [4], [7]], abstain=True).tolist()
    ['a', 'uncertain', 'c']
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        min_probability: float = 0.0,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.min_probability = min_probability
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _template(self) -> BaseEstimator:
        return CommitteeClassifier() if self.estimator is None else self.estimator

    def _has_probabilities(self) -> bool:
        return hasattr(self._template(), "predict_proba")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the K-class model and the dichotomies.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever `estimator` takes.
        y : array-like of shape (n_samples,)
            The classes.

        Returns
        -------
        self
        """
        check_scalar(self.min_probability, "min_probability", Real, min_val=0, max_val=1)
        if self.min_probability and not self._has_probabilities():
            raise ValueError("min_probability needs an estimator that has predict_proba.")
        check_same_rows(X, y)
        validate_data(self, X, y, skip_check_array=True)
        self.classes_, codes = encode_classes(y)
        if UNCERTAIN in self.classes_.tolist():
            raise ValueError(f"A class may not be called {UNCERTAIN!r}. Rename it.")
        n_dichotomies = len(self.classes_) if len(self.classes_) > 2 else 0
        targets = [
            self.classes_[codes],
            *((codes == code).astype(int) for code in range(n_dichotomies)),
        ]
        seed = draw_seed(self.random_state)
        self.estimator_, *self.dichotomies_ = Parallel(self.n_jobs)(
            delayed(seeded_clone(self._template(), seed).fit)(X, target) for target in targets
        )
        return self

    def predict(self, X: ArrayLike, *, abstain: bool = False) -> np.ndarray:
        """Return each row's class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever `estimator` takes.
        abstain : bool, default=False
            Whether to answer "uncertain" where the models contradict each other or the
            probability is too low. The result then has dtype object.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        check_is_fitted(self, "estimator_")
        predicted = self.estimator_.predict(X)
        if not abstain:
            return predicted
        return self._answers(X, predicted, self.predict_proba(X) if self.min_probability else None)

    def _answers(
        self, X: ArrayLike, predicted: np.ndarray, probabilities: Array | None
    ) -> np.ndarray:
        answers = predicted.astype(object)
        for label, dichotomy in zip(self.classes_, self.dichotomies_, strict=False):
            answers[dichotomy.predict(X) != (predicted == label)] = UNCERTAIN
        if probabilities is not None:
            # A rare class may be predicted without being the likeliest.
            own = probabilities[predicted[:, None] == self.classes_]
            answers[own < self.min_probability] = UNCERTAIN
        return answers

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the K-class model's probabilities, of shape (n_samples, n_classes)."""
        check_is_fitted(self, "estimator_")
        return self.estimator_.predict_proba(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        return tags


def predict_answers(model: BaseEstimator, X: ArrayLike) -> tuple[np.ndarray, np.ndarray, Array]:
    """Return a fitted classifier's classes, answers (perhaps "uncertain") and probabilities."""
    model, X = last_step(model, X)
    classes, probabilities = np.asarray(model.predict(X)), model.predict_proba(X)
    if isinstance(model, DichotomyClassifier):
        return classes, model._answers(X, classes, probabilities), probabilities
    return classes, classes.astype(object), probabilities
