"""A Gaussian process that says how much each candidate could still surprise. Numbers only.

A ready model predicts a median, and seldom strays beyond what was measured. A search must go there,
so this process carries trends on, and knows which candidates one measurement would settle.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import euclidean_distances

from skptg._support.types import Array, Features, Indices
from skptg.ensemble.learners.base import candidate_columns

# The kernel, for points whose mean squared distance is 1 and a target of unit variance.
_LENGTH_SCALE = 3
_TREND_VARIANCE = 0.6
_NOISE_VARIANCE = 0.05
# One rare element's column must not make its few rows look infinitely far.
_MOST_DEVIATIONS = 4


class GaussianProcess:
    """The posterior at some candidates, with the `mean` and `deviation` of each.

    Its kernel is a constant, a linear term and an exponential term. The linear term and half of the
    distance weigh each column by its correlation with the target. The other half weighs them all
    alike, so that a candidate which differs in a way that has not yet mattered is still uncertain.
    """

    def __init__(self, known: Features, y: Array, candidates: Features, roles: Indices) -> None:
        self._n_known = len(known)
        self._points, self._trends = _embedded(np.vstack([known, candidates]), y, roles)
        kernel = self._kernel(slice(len(y)))
        factor = cholesky(kernel[:, : len(y)] + _NOISE_VARIANCE * np.eye(len(y)), lower=True)
        factor = factor.astype(kernel.dtype)
        #: The candidates' covariance is their kernel less the Gram matrix of these rows.
        self._explained = solve_triangular(factor, kernel[:, len(y) :], lower=True)
        whitened = solve_triangular(factor, y, lower=True)
        self._amplitude = np.sqrt(np.mean(whitened**2)) or 1
        self.mean = whitened @ self._explained
        prior = 2 + _TREND_VARIANCE * (self._trends[len(y) :] ** 2).sum(axis=1)
        self._variance = prior - (self._explained**2).sum(axis=0)

    @property
    def deviation(self) -> Array:
        """The standard deviation at each candidate."""
        return self._amplitude * np.sqrt(self._variance.clip(0))

    def assume_measured(self, candidate: int) -> None:
        """Lower the deviations as a measurement of one candidate will, whatever its result."""
        row = self._n_known + candidate
        covariance = self._kernel(slice(row, row + 1))[0, self._n_known :]
        covariance -= self._explained[:, candidate] @ self._explained
        explained = covariance / np.sqrt(covariance[candidate] + _NOISE_VARIANCE)
        self._explained = np.vstack([self._explained, explained])
        self._variance -= explained**2

    def _kernel(self, rows: slice) -> Array:
        distances = euclidean_distances(self._points[rows], self._points)
        products = self._trends[rows] @ self._trends.T
        return 1 + _TREND_VARIANCE * products + np.exp(-distances / _LENGTH_SCALE)


def _embedded(X: Features, y: Array, roles: Indices) -> tuple[Array, Array]:
    """Return the points for the kernel's exponential and linear terms. `y` is of the first rows."""
    scores = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-6)
    scores = scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    variances = scores.var(axis=0) + 1e-9
    # Estimates and conditions get the shares that trees give them, however few their columns.
    # A column that is nearly always zero has a low mean deviation, and counts for little.
    prior = np.bincount(candidate_columns(roles, "estimates"), minlength=len(roles))
    prior = prior * (np.abs(scores).mean(axis=0) ** 2 / variances) ** 2 + 1e-12
    known = scores[: len(y)] - scores[: len(y)].mean(axis=0)
    r_squared = (y @ known) ** 2 / ((known**2).sum(axis=0) + 1e-3 * len(y)) / len(y)
    even, telling = (one / (2 * one @ variances) for one in (prior, prior * (r_squared**2 + 1e-12)))
    factors = np.sqrt([(even + telling) / 2, telling]).astype(X.dtype)
    return scores * factors[0], scores * factors[1]
