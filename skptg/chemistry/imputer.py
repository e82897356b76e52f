"""Filling the gaps in a table of element properties."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.parallel import one_thread
from skptg._support.types import Array, Indices

from .elements import ATOMIC_NUMBER, SYMBOLS, check_symbols
from .periodicity import regress_on_elements

# How far past the known range an estimate may go, as a share of that range.
_OVERSHOOT = 0.1


class PeriodicImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill gaps in element properties by following groups, periods and related properties.

    Each gap is the mean of a Gaussian process over the standard table, fitted to the known values
    of its column, with the element's known properties as linear terms. A positive column is
    modelled in logarithms if that makes it less skewed. Known values are returned unchanged, and
    a column without negative values gets none.

    Parameters
    ----------
    atomic_number : str or int, optional
        The name or position of a column of atomic numbers, which tells the rows' elements.
        By default X must be a pandas DataFrame indexed by symbol.

    Attributes
    ----------
    places_ : ndarray of shape (n_elements,)
        The training rows' atomic numbers, less one.
    known_ : ndarray of shape (n_elements, n_features)
        Which training values were given.
    scores_ : ndarray of shape (n_elements, n_features)
        The standardised training values, with gaps filled from positions alone.
    logarithmic_ : ndarray of shape (n_features,)
        Which columns are modelled in logarithms.
    center_, scale_ : ndarray of shape (n_features,)
        The midpoint and a quarter of the range of each column, after any logarithm.
    minimum_ : ndarray of shape (n_features,)
        The smallest known value of each column.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Examples
    --------
    Potassium melts at 337 K. The mean of the other alkali metals would say 360 K.

    >>> import pandas as pd
    >>> from skptg import PeriodicImputer
    >>> melting = pd.DataFrame({"K": [454, 371, None, 312, 302]}, ["Li", "Na", "K", "Rb", "Cs"])
    >>> PeriodicImputer().fit_transform(melting).round(-1).ravel()
    array([450., 370., 340., 310., 300.])
    """

    def __init__(self, *, atomic_number: str | int | None = None) -> None:
        self.atomic_number = atomic_number

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn from the known values.

        Parameters
        ----------
        X : array-like of shape (n_elements, n_features)
            A row for each element, with NaN in the gaps.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        values, elements = self._read(X, reset=True)
        check_symbols(SYMBOLS[element] for element in elements)
        known = ~np.isnan(values)
        if not known.any(axis=0).all():
            empty = self.get_feature_names_out()[~known.any(axis=0)]
            raise ValueError(f"These columns have no known value: {', '.join(empty)}.")

        self.places_, self.known_ = elements, known
        self.minimum_ = np.nanmin(values, axis=0)
        self.logarithmic_ = np.array([_suits_logarithm(column) for column in values.T])
        values = self._take_logarithms(values)
        low, high = np.nanmin(values, axis=0) / 2, np.nanmax(values, axis=0) / 2
        self.center_, self.scale_ = low + high, (high - low) / 2
        self.scores_ = self._standardize(values)
        no_covariates = np.empty((len(elements), 0))
        with one_thread():
            for column in np.flatnonzero(~known.all(axis=0)).tolist():
                gaps = ~known[:, column]
                self.scores_[gaps, column] = self._estimate(
                    column, no_covariates, elements[gaps], no_covariates[gaps]
                )
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Fill the gaps. The elements need not be those seen in `fit`.

        Parameters
        ----------
        X : array-like of shape (n_elements, n_features)

        Returns
        -------
        ndarray of shape (n_elements, n_features)
        """
        check_is_fitted(self)
        values, elements = self._read(X, reset=False)
        scores = self._standardize(self._take_logarithms(values))
        # Rows with the same gaps have the same covariates, so they share their regressions.
        patterns, pattern_of_row = np.unique(np.isnan(scores), axis=0, return_inverse=True)
        with one_thread():
            for index, gaps in enumerate(patterns):
                rows = pattern_of_row == index
                covariates, new_covariates = self.scores_[:, ~gaps], scores[rows][:, ~gaps]
                for column in np.flatnonzero(gaps).tolist():
                    scores[rows, column] = self._estimate(
                        column, covariates, elements[rows], new_covariates
                    )

        limit = 2 + 4 * _OVERSHOOT
        estimates = self.center_ + self.scale_ * np.clip(scores, -limit, limit)
        np.exp(estimates, out=estimates, where=self.logarithmic_)
        np.maximum(estimates, 0, out=estimates, where=self.minimum_ >= 0)
        return np.where(np.isnan(values), estimates, values)

    def _estimate(
        self, column: int, covariates: Array, elements: Indices, new_covariates: Array
    ) -> Array:
        known = self.known_[:, column]
        scores = self.scores_[known, column]
        mean, means = scores.mean(), covariates[known].mean(axis=0)
        return mean + regress_on_elements(
            self.places_[known],
            scores - mean,
            covariates[known] - means,
            elements,
            new_covariates - means,
        )

    def _take_logarithms(self, values: Array) -> Array:
        # A new value that has no logarithm counts as a gap.
        logarithms = np.log(np.where(values > 0, values, np.nan))
        return np.where(self.logarithmic_, logarithms, values)

    def _standardize(self, values: Array) -> Array:
        return (values - self.center_) / np.where(self.scale_ > 0, self.scale_, np.inf)

    def _read(self, X: ArrayLike, *, reset: bool) -> tuple[Array, Indices]:
        values = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
        if self.atomic_number is None:
            if not isinstance(X, pd.DataFrame) or pd.api.types.is_numeric_dtype(X.index):
                raise ValueError(
                    "The rows' elements are unknown. Pass a pandas DataFrame indexed by symbol, "
                    "or name a column of atomic numbers with atomic_number=."
                )
            symbols = check_symbols(X.index, unique=False)
            return values, np.array([ATOMIC_NUMBER[symbol] - 1 for symbol in symbols])

        positions: dict[str | int, int] = {i: i for i in range(self.n_features_in_)}
        positions |= {name: i for i, name in enumerate(getattr(self, "feature_names_in_", ()))}
        if self.atomic_number not in positions:
            raise ValueError(f"atomic_number={self.atomic_number!r} is not a column of X.")
        numbers = values[:, positions[self.atomic_number]]
        if (bad := ~np.isin(numbers, list(ATOMIC_NUMBER.values()))).any():
            raise ValueError(
                f"Row {bad.argmax()} has the atomic number {numbers[bad][0]:g}, "
                f"which is not a whole number from 1 to {len(SYMBOLS)}."
            )
        return values, numbers.astype(np.intp) - 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _suits_logarithm(column: Array) -> bool:
    known = pd.Series(column).dropna()
    if known.min() <= 0:
        return False
    known /= known.max()
    return bool(abs(np.log(known).skew()) < abs(known.skew()))
