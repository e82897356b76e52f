"""What the learners share: scikit-learn's contract, the count of votes, and explanations."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.targets import check_same_rows, encode_classes
from skptg._support.types import Array, Indices

#: The answer where models or patterns contradict each other.
UNCERTAIN = "uncertain"


def vote_shares(votes: Array, class_sizes: Indices) -> Array:
    """Return each class's share of a row's votes or, if it has none, of the training rows."""
    votes = np.where(votes.any(axis=1, keepdims=True), votes, class_sizes)
    return votes / votes.sum(axis=1, keepdims=True)


class VotingLearner(ClassifierMixin, BaseEstimator):
    """A classifier in which patterns vote for classes, and are the reasons for its decisions."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the patterns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The attributes, in any units.
        y : array-like of shape (n_samples,)
            The classes.

        Returns
        -------
        self
        """
        check_same_rows(X, y)
        values, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = encode_classes(y)
        self.class_sizes_ = np.bincount(codes)
        self._fit(values, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's share of the votes, of shape (n_samples, n_classes)."""
        return vote_shares(self._votes(self._read(X)), self.class_sizes_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the most votes. A tie goes to the larger class."""
        winners = self._winners(self.predict_proba(X))
        return self.classes_[winners]

    def explain(
        self, X: ArrayLike, feature_names: Sequence[str] | None = None, *, top: int = 3
    ) -> pd.DataFrame:
        """Say why each row gets its class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The attributes. The result keeps a DataFrame's index.
        feature_names : sequence of str, default=None
            The attributes' names. None means those seen in `fit`, or x0, x1 and so on.
        top : int, default=3
            The most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            The "predicted" class, and the "reason": the strongest patterns that voted for it.
        """
        names, winners = self._names(feature_names), self._winners(self.predict_proba(X))
        reasons = [
            "; ".join(islice(self._reasons(x, code, names), top)) or "no pattern votes for it"
            for x, code in zip(self._read(X), winners, strict=True)
        ]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"predicted": self.classes_[winners], "reason": reasons}, index)

    def _fit(self, X: Array, codes: Indices) -> None:
        raise NotImplementedError

    def _votes(self, X: Array) -> Array:
        """Return each row's votes for each class."""
        raise NotImplementedError

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        """Yield the patterns that give one row's votes to a class, strongest first."""
        raise NotImplementedError

    def _read(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "class_sizes_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _winners(self, shares: Array) -> Indices:
        return ((shares == shares.max(axis=1, keepdims=True)) * self.class_sizes_).argmax(axis=1)

    def _names(self, given: Sequence[str] | None) -> list[str]:
        check_is_fitted(self, "class_sizes_")
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered) if given is None else given)
        if len(names) != self.n_features_in_:
            raise ValueError(f"Expected {self.n_features_in_} names, not {len(names)}.")
        return names

    def _tally(self, counts: Indices, code: int) -> str:
        """Say how many training rows of a class, and of the others, a pattern holds."""
        own, others = counts[code], counts.sum() - counts[code]
        return f"[covers {own} of {self.class_sizes_[code]}, and {others} of other classes]"
