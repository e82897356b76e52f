"""The k-nearest-neighbour classifier of Ferreira et al."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.targets import check_same_rows
from skptg._support.types import Array, Indices

from .lookup import as_symbols, look_up

_TIE_BREAK = 1e-9


def nearest(samples: Array, queries: Array | None, k: int) -> tuple[Array, Indices]:
    """Return the distances and positions of the k nearest samples, nearest first.

    Without `queries`, these are each sample's nearest others.
    """
    if queries is not None:
        return KDTree(samples).query(queries, range(1, k + 1))
    distances, positions = nearest(samples, samples, k + 1)
    # Among duplicates, a sample need not be its own first neighbour, nor be in the list at all.
    is_self = positions == np.arange(len(samples))[:, None]
    others = np.argsort(is_self, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, others, 1), np.take_along_axis(positions, others, 1)


def count_votes(
    distances: Array, votes: Indices, n_classes: int
) -> tuple[Indices, Array, np.ndarray]:
    """Return each row's winning class, its counts of votes, and whether the top count was tied.

    Of the classes with the most votes, the one with the smallest sum of distances wins.
    """
    counts, sums = np.zeros((2, len(votes), n_classes))
    cells = (np.arange(len(votes))[:, None], votes)
    np.add.at(counts, cells, 1)
    np.add.at(sums, cells, distances)
    leading = counts == counts.max(axis=1, keepdims=True)
    return np.where(leading, sums, np.inf).argmin(axis=1), counts, leading.sum(axis=1) > 1


class KNNElementClassifier(ClassifierMixin, BaseEstimator):
    """Classify by a vote of the nearest samples, as Ferreira et al. (2015) classify elements.

    Each column is autoscaled to mean 0 and standard deviation 1, and distances are Euclidean.
    A tied vote goes to the class whose voters have the smallest sum of distances.

    X is a numeric matrix, or element symbols whose properties are looked up.

    Parameters
    ----------
    n_neighbors : int, default=3
        The number of voters, k.
    elements : DataFrame, optional
        The properties of symbols, indexed by symbol. By default, the paper's four: those of
        `load_main_group` for its 38 elements, and their nearest equivalents in `load_elements`
        for the rest of H–Lr.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    samples_ : ndarray of shape (n_samples, n_features)
        The training rows, in their own units.
    codes_ : ndarray of shape (n_samples,)
        Their classes, as positions in `classes_`.
    names_ : ndarray of shape (n_samples,)
        Their symbols, index labels or positions.
    mean_, scale_ : ndarray of shape (n_features,)
        Each column's mean and standard deviation. A constant column has scale 0, and is ignored.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from skptg.datasets import load_main_group
    >>> X, y = load_main_group(return_X_y=True, as_frame=True)
    >>> knn = KNNElementClassifier(n_neighbors=3).fit(X, y)
    >>> knn.predict(["Fe", "Ar"]).tolist()
    ['Metal', 'Nonmetal']
    >>> knn.explain().loc["Si", ["neighbor", "vote"]].to_numpy().tolist()
    [['Ge', 'Metal'], ['Sn', 'Metal'], ['Sb', 'Metal']]
    """

    def __init__(self, n_neighbors: int = 3, *, elements: pd.DataFrame | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.elements = elements

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the samples and their classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or element symbols
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        symbols = as_symbols(X)
        is_by_symbol = isinstance(y, pd.Series) and symbols and y.index.isin(symbols).all()
        check_same_rows(pd.Index(symbols) if is_by_symbol else X, y)
        if symbols is not None:
            X = look_up(symbols, self.elements)
        samples, labels = validate_data(self, X, y, dtype=float, copy=True)
        check_classification_targets(labels)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        self.samples_, self.names_ = samples, _row_names(X, len(samples))
        scaler = StandardScaler().fit(samples)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_ * (np.ptp(samples, axis=0) > 0)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row or symbol. A training row is its own nearest neighbour."""
        winners = self._count_votes(*self._neighbors(self._read(X)[0], self.n_neighbors))[0]
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's share of the votes. The winner of a tie gets a billionth more."""
        winners, counts, tied = self._count_votes(
            *self._neighbors(self._read(X)[0], self.n_neighbors)
        )
        counts[tied, winners[tied]] += _TIE_BREAK * self.n_neighbors
        return counts / counts.sum(axis=1, keepdims=True)

    def leave_one_out(self, max_neighbors: int = 10) -> pd.DataFrame:
        """Classify each training row by the others, for each k up to `max_neighbors`.

        As in the paper, the scaling is that of all the rows.

        Returns
        -------
        DataFrame
            The predicted classes: a row for each sample, and a column for each k from 1.
        """
        distances, positions = self._neighbors(None, max_neighbors, "max_neighbors")
        verdicts = {
            k: self.classes_[self._count_votes(distances[:, :k], positions[:, :k])[0]]
            for k in range(1, max_neighbors + 1)
        }
        return pd.DataFrame(verdicts, self.names_).rename_axis(columns="k")

    def explain(self, X: ArrayLike | None = None) -> pd.DataFrame:
        """List the neighbours behind each verdict.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features), or element symbols, optional
            What to classify. By default, each training row, left out of its own vote.

        Returns
        -------
        DataFrame
            A row for each `sample` and `rank`, with the `neighbor`, its autoscaled `distance`
            and its `vote`; then the sample's `verdict`, and whether the vote was `tied`.
        """
        queries, names = (None, None) if X is None else self._read(X)
        distances, positions = self._neighbors(queries, self.n_neighbors)
        winners, _, tied = self._count_votes(distances, positions)
        columns = {
            "neighbor": self.names_[positions.ravel()],
            "distance": distances.ravel(),
            "vote": self.classes_[self.codes_[positions.ravel()]],
            "verdict": self.classes_[winners].repeat(self.n_neighbors),
            "tied": tied.repeat(self.n_neighbors),
        }
        levels = [self.names_ if names is None else names, range(1, self.n_neighbors + 1)]
        return pd.DataFrame(columns, pd.MultiIndex.from_product(levels, names=["sample", "rank"]))

    def _read(self, X: Any) -> tuple[Array, np.ndarray]:
        check_is_fitted(self)
        if (symbols := as_symbols(X)) is not None:
            if not hasattr(self, "feature_names_in_"):
                raise ValueError(
                    "To classify symbols, fit to symbols or to a frame whose columns name "
                    "element properties. An array does not say what to look up."
                )
            X = look_up(symbols, self.elements, list(self.feature_names_in_))
        queries = validate_data(self, X, dtype=float, reset=False)
        return queries, _row_names(X, len(queries))

    def _neighbors(
        self, queries: Array | None, k: int, name: str = "n_neighbors"
    ) -> tuple[Array, Indices]:
        check_is_fitted(self)
        check_scalar(k, name, Integral, min_val=1)
        if k > (n_voters := len(self.samples_) - (queries is None)):
            raise ValueError(f"{name} is {k}, but only {n_voters} training samples can vote.")
        if not self.scale_.any():
            raise ValueError("No training sample is nearer than another: they are all the same.")
        scaled = None if queries is None else self._autoscaled(queries)
        return nearest(self._autoscaled(self.samples_), scaled, k)

    def _autoscaled(self, rows: Array) -> Array:
        varies = self.scale_ > 0
        return (rows - self.mean_)[:, varies] / self.scale_[varies]

    def _count_votes(
        self, distances: Array, positions: Indices
    ) -> tuple[Indices, Array, np.ndarray]:
        return count_votes(distances, self.codes_[positions], len(self.classes_))


def _row_names(X: object, n_rows: int) -> np.ndarray:
    return X.index.to_numpy(copy=True) if isinstance(X, pd.DataFrame) else np.arange(n_rows)
