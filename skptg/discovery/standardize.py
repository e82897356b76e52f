"""Standardisation that holds at any scale."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from skptg._support.types import Array
from skptg.gtm.scaling import Scaling


class Standardizer(TransformerMixin, BaseEstimator):
    """Like StandardScaler, whose variances overflow or vanish for huge and tiny values."""

    def fit(self, X: Array, y: object = None) -> Self:
        """Measure each column."""
        self.centre_, scale = Scaling.of(np.asarray(X, dtype=float))
        self.scale_ = np.where(scale > 0, scale, np.inf)
        return self

    def transform(self, X: Array) -> Array:
        """Return the columns on the unit scale. One that was constant becomes zero."""
        return (np.asarray(X) - self.centre_) / self.scale_
