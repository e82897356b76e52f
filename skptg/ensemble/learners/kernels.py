"""Kernel models on a distance that is learned for the property."""

from numbers import Integral

import numpy as np
from scipy.linalg import lapack
from sklearn.svm import SVR
from sklearn.utils import check_scalar, gen_batches

from skptg._support.types import Array, Features, Indices, Seed

from .base import Learner
from .forest import Forest

_N_STEPS = 6
_ROWS_PER_STEP = 256
# The columns beyond this share of the trees' importance cost time and change nothing.
_KEPT_IMPORTANCE = 0.995
_SMOOTH_NOISE = 1e-4
# The descriptors overlap so much that this many principal axes hold over 99% of their variance.
_N_AXES = 96
_FEWEST_ROWS_FOR_AXES = 500
_ENTRIES_IN_CACHE = 2**17


class KernelModels(Learner):
    """Kernel ridge models and support vector machines, on a smooth and on a rough kernel.

    The kernels are Matérn's, of order 3/2 and 1/2. Each column's length scale starts from its
    importance to a small forest, and then follows the marginal likelihood of the rough kernel.
    From 500 rows, distances are measured along the 96 principal axes of the scaled columns.

    Parameters
    ----------
    max_rows : int, default=6000
        With more rows it takes a sample, since its cost grows as their cube.
    random_state : int, RandomState or None, default=None
    """

    def __init__(self, max_rows: int = 6000, *, random_state: Seed = None) -> None:
        self.max_rows = max_rows
        self.random_state = random_state

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return self.columns_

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
        kept = X.take(self.columns_, axis=1)
        self.scales_, noise = _fit_scales(kept, y, importance[self.columns_], random)
        self.axes_ = _principal_axes(kept * self.scales_)
        self.points_ = self._points(X).astype(np.float32)

        smooth, rough = _kernels(_squared_distances(self.points_, _with_norms(self.points_)))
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
        dtype, known = self.points_.dtype, _with_norms(self.points_)
        new = self._points(X).astype(dtype)
        outputs: dict[str, list[Array]] = {name: [] for name in self.models_}
        for rows in gen_batches(len(X), max(32, _ENTRIES_IN_CACHE // len(self.points_))):
            pair = _kernels(_squared_distances(new[rows], known).astype(dtype))
            kernels = {"smooth": pair[0].astype(float), "rough": pair[1].astype(float)}
            for name, (kernel, coefficients, intercepts) in self.models_.items():
                outputs[name].append(kernels[kernel] @ coefficients + intercepts)
        return {name: np.vstack(parts) for name, parts in outputs.items()}

    def _points(self, X: Features) -> Array:
        scaled = X.take(self.columns_, axis=1) * self.scales_
        return scaled if self.axes_ is None else scaled @ self.axes_


def _principal_axes(points: Array) -> Array | None:
    """Return the axes of greatest variance, or None where they would save little time."""
    if len(points) < _FEWEST_ROWS_FOR_AXES or points.shape[1] < 2 * _N_AXES:
        return None
    return np.linalg.eigh(np.cov(points.T))[1][:, -_N_AXES:].copy()


def _with_norms(points: Features) -> Array:
    """Return the matrix that `_squared_distances` multiplies by: a column for each point."""
    doubles = points.astype(float)
    return np.vstack([-2 * doubles.T, np.square(doubles).sum(axis=1), np.ones(len(points))])


def _squared_distances(new: Features, known: Array) -> Array:
    """Return |a|² − 2 a·b + |b|² as one product, in double precision since the terms cancel."""
    doubles = new.astype(float)
    return np.column_stack([doubles, np.ones(len(new)), np.square(doubles).sum(axis=1)]) @ known


def _kernels(squares: Array) -> tuple[Array, Array]:
    """Return (1 + d) exp(−d) and exp(−d/2). This overwrites the squares of the distances d."""
    # Between equal rows the distance is a rounding error, which would vary with the batch.
    smooth = np.sqrt(squares.clip(1e-12, np.inf, out=squares), out=squares)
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
