"""Kernel models on a distance that is learned for the property."""

from numbers import Integral

import numpy as np
from scipy.linalg import lapack
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVR
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed

from .base import Learner
from .forest import Forest

_N_STEPS = 6
_ROWS_PER_STEP = 256
# The columns beyond this share of the trees' importance cost time and change nothing.
_KEPT_IMPORTANCE = 0.995
_SMOOTH_NOISE = 1e-4


class KernelModels(Learner):
    """Kernel ridge models and support vector machines, on a smooth and on a rough kernel.

    The kernels are Matérn's, of order 3/2 and 1/2. Each column's length scale starts from its
    importance to a small forest, and then follows the marginal likelihood of the rough kernel.

    Parameters
    ----------
    max_rows : int, default=6000
        With more rows it takes a sample, since its cost grows as their cube.
    random_state : int, RandomState or None, default=None
    """

    def __init__(self, max_rows: int = 6000, *, random_state: Seed = None) -> None:
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        check_scalar(self.max_rows, "max_rows", Integral, min_val=1)
        rows = random.permutation(len(X))[: self.max_rows]
        X, y, weights = X[rows], y[rows], weights[rows]
        centre, unit = y.mean(axis=0), y.std() or 1
        y = (y - centre) / unit
        importance = _importance(X, y, weights, roles, int(random.integers(2**31)))
        order = np.argsort(-importance, kind="stable")
        self.columns_ = order[: 1 + importance[order].cumsum().searchsorted(_KEPT_IMPORTANCE)]
        self.points_ = X.take(self.columns_, axis=1)
        self.scales_, noise = _fit_scales(self.points_, y, importance[self.columns_], random)

        smooth, rough = _kernels(self.points_ * self.scales_)
        fits = {
            ("rough", "support vectors"): _support_vectors(rough, y, weights, 5),
            ("smooth", "support vectors"): _support_vectors(smooth, y, weights, 8),
            ("rough", "ridge"): _ridge(rough, y, noise / weights),
            ("smooth", "ridge"): _ridge(smooth, y, _SMOOTH_NOISE / weights),
        }
        #: Each output's kernel, dual coefficients and intercepts.
        self.models_ = {
            f"{kernel} {model}": (kernel, unit * coefficients, centre + unit * intercepts)
            for (kernel, model), (coefficients, intercepts) in fits.items()
        }

    def _predict(self, X: Features) -> dict[str, Array]:
        pair = _kernels(X.take(self.columns_, axis=1) * self.scales_, self.points_ * self.scales_)
        kernels = dict(zip(("smooth", "rough"), pair, strict=True))
        return {
            name: kernels[kernel] @ coefficients + intercepts
            for name, (kernel, coefficients, intercepts) in self.models_.items()
        }


def _kernels(first: Array, second: Array | None = None) -> tuple[Array, Array]:
    """Return (1 + d) exp(−d) and exp(−d/2), for the distances d between the rows."""
    smooth = euclidean_distances(first, second)
    # Between equal rows the distance is a rounding error, which would vary with the batch.
    np.maximum(smooth, 1e-6, out=smooth)
    rough = smooth * -0.5
    np.exp(rough, out=rough)
    smooth += 1
    smooth *= rough
    smooth *= rough
    return smooth, rough


def _importance(X: Features, y: Array, weights: Array, roles: Indices, seed: int) -> Array:
    """Return shares that sum to 1, from trees on all the columns and trees on the amounts.

    The forest that predicts the last fifth of the rows better counts for much more.
    """
    known, total = max(1, 4 * len(X) // 5), np.full(X.shape[1], 1e-12)
    for forest in Forest(32, random_state=seed), Forest(16, columns="amounts", random_state=seed):
        forest.fit(X[:known], y[:known], weights[:known], roles)
        error = np.abs(forest.predict(X[known - 1 :]) - y[known - 1 :]).mean()
        total += forest.feature_importances_ / (error + 1e-3) ** 6
    return total / total.sum()


def _fit_scales(
    X: Features, y: Array, importance: Array, random: np.random.Generator
) -> tuple[Array, float]:
    """Return a factor for each column, and the ratio of noise to signal.

    A few steps of Adam, each on a sample of rows, raise the marginal likelihood. Stopping early
    keeps hundreds of length scales from fitting the noise.
    """
    # The logarithms of each column's weight, a common factor, the signal and the noise.
    start = importance / (2 * importance @ X.var(axis=0) or 1)
    logs = np.log([*start, 1, 1, 0.03])
    rates = 0.3 * np.array([*np.ones_like(start), 1.5, 1.5, 2])
    mean, square = np.zeros((2, len(logs)))
    for step in range(1, _N_STEPS + 1):
        rows = random.permutation(len(X))[:_ROWS_PER_STEP]
        points = (X[rows] - X[rows].mean(axis=0)) * np.exp((logs[:-3] + logs[-3]) / 2, dtype="f4")
        gradient = _likelihood_gradient(points, y[rows], *np.exp(logs[-2:]))
        mean += 0.3 * (gradient - mean)
        square += 0.05 * (gradient**2 - square)
        logs += rates * mean / (1 - 0.7**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-3)
    return np.exp((logs[:-3] + logs[-3]) / 2), float(np.exp(logs[-1] - logs[-2]))


def _likelihood_gradient(points: Features, y: Array, signal: float, noise: float) -> Array:
    """Return the gradient of twice the log marginal likelihood, in the order of `_fit_scales`."""
    squares = points**2
    norms = squares.sum(axis=1)
    distances = np.sqrt(np.maximum(norms + norms[:, None] - 2 * points @ points.T, 0))
    kernel = np.float32(signal) * np.exp(-distances / 2)
    # The added 1 lets the process find the mean of the sample.
    factor, _ = lapack.dpotrf(kernel + 1 + (noise + 1e-3 * signal) * np.eye(len(y)))
    inverse, _ = lapack.dpotri(factor)
    inverse += np.triu(inverse, 1).T
    dual = inverse @ y
    by_entry = (dual @ dual.T - y.shape[1] * inverse).astype(np.float32)
    by_square = by_entry * kernel / np.where(distances > 1e-2, -4 * distances, np.inf)
    by_column = 2 * (by_square.sum(axis=1) @ squares - (points * (by_square @ points)).sum(axis=0))
    return np.r_[by_column, by_column.sum(), (by_entry * kernel).sum(), noise * by_entry.trace()]


def _ridge(kernel: Array, y: Array, noise: Array) -> tuple[Array, Array]:
    """Return a ridge model's dual coefficients and intercepts. This overwrites `kernel`."""
    kernel[np.diag_indices(len(y))] += noise
    _, coefficients, failed = lapack.dposv(kernel.T, y, lower=True, overwrite_a=True)
    if failed:
        raise ValueError("The kernel cannot be solved: do the sample weights span many decades?")
    return coefficients, np.zeros(y.shape[1])


def _support_vectors(kernel: Array, y: Array, weights: Array, C: float) -> tuple[Array, Array]:
    coefficients, intercepts = np.zeros_like(y), np.zeros(y.shape[1])
    for output, column in enumerate(y.T):
        machine = SVR(kernel="precomputed", C=C, epsilon=0.02, tol=0.01).fit(
            kernel, column, weights
        )
        coefficients[machine.support_, output] = machine.dual_coef_[0]
        intercepts[output] = machine.intercept_[0]
    return coefficients, intercepts
