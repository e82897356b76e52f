"""The likelihood of rows on their nodes with H integrated out, and the g, r and β that suit it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize

from skptg._support.types import Array, Indices

from .interpolation import SMALLEST_G
from .kernels import Prior, field_covariance, h_covariance, pull_back_to_r
from .smoothness import Smoothness

# Keeps the optimiser's trial steps from overflowing.
_BOUND = 20.0


def inverse_root(matrix: Array) -> Array:
    """Return the lower triangular V for which VᵀV is the inverse of a positive definite matrix."""
    # The transpose is the same matrix, in the order that LAPACK wants.
    root = cholesky(matrix.T, lower=True, check_finite=False)
    return lapack.dtrtri(root, lower=True, overwrite_c=True)[0]


def gaussian_cost(covariance: Array, X: Array) -> tuple[float, Array]:
    """Return −log p of X's columns, up to a constant, and its gradient in their covariance."""
    root = inverse_root(covariance)
    precision = root.T @ root
    weights, D = precision @ X, X.shape[1]
    cost = np.vdot(weights, X) / 2 - D * np.log(np.diag(root)).sum()
    return float(cost), (D * precision - weights @ weights.T) / 2


class NodeMeans(NamedTuple):
    """The mean and the number of the rows on each occupied node."""

    occupied: Indices
    means: Array
    counts: Array


def smoothness_cost(
    smoothness: Smoothness, prior: Prior, data: NodeMeans
) -> tuple[float, Array, float]:
    """Return the negative log posterior, its gradient in g and r, (2, K), and that in log β."""
    fields, beta = np.array(smoothness[:2]), smoothness.beta
    g, r = fields.take(data.occupied, axis=1)
    squared = prior.squared[data.occupied].take(data.occupied, axis=1)
    signal = np.outer(g, g) * h_covariance(squared, r, prior.n_dimensions)
    noise = 1 / (beta * data.counts)
    cost, slope = gaussian_cost(signal + np.diag(noise), data.means)
    by_fields = fields @ prior.field_precision
    cost += float(np.vdot(by_fields, fields)) / 2 + beta
    by_log_signal = slope * signal
    by_fields[0, data.occupied] += 2 * by_log_signal.sum(axis=1) / g
    by_fields[1, data.occupied] += pull_back_to_r(by_log_signal, squared, r, prior.n_dimensions)
    return cost, by_fields, beta - float(np.diag(slope) @ noise)


def fit_smoothness(nodes: Array, occupied: Indices, X: Array) -> Smoothness:
    """Return the most probable g, r and β for a table that has rows X on the occupied nodes."""
    values, vectors = np.linalg.eigh(field_covariance(nodes))
    # Without the directions that only the nugget supports, g and r describe a region, rather
    # than the row that happens to sit on a node.
    smooth = values > 2 * values.min() if len(nodes) > 2 else values > 0
    basis = (vectors * np.sqrt(values))[:, smooth].T
    flat = vectors[:, smooth] @ vectors[:, smooth].sum(axis=0)
    start, data = Smoothness(flat, -0.3 * flat, 5.0), NodeMeans(occupied, X, np.ones(len(X)))
    # Noise may take at most half of the variance: with more, a rough table has flat landscapes.
    return _descend(start, basis, (np.log(2), _BOUND), Prior.on(nodes), data, n_iterations=40)


def refit_fields(smoothness: Smoothness, prior: Prior, counts: Array, sums: Array) -> Smoothness:
    """Move g and r a few steps towards their mode, given β and each node's count and sum."""
    occupied, log_beta = np.flatnonzero(counts), np.log(smoothness.beta)
    data = NodeMeans(occupied, sums[occupied] / counts[occupied, None], counts[occupied])
    fixed = (log_beta, log_beta)
    return _descend(smoothness, prior.field_root.T, fixed, prior, data, n_iterations=4)


def _descend(
    start: Smoothness,
    basis: Array,
    log_beta_range: tuple[float, float],
    prior: Prior,
    data: NodeMeans,
    n_iterations: int,
) -> Smoothness:
    """Lower `smoothness_cost` from `start`, moving g and r along the rows of `basis`.

    The search is quickest if each row is one standard deviation of their prior.
    """

    def at(steps: Array) -> Smoothness:
        g, r = np.array(start[:2]) + steps[:-1].reshape(2, -1) @ basis
        return Smoothness(g, r, float(np.exp(steps[-1])))

    def cost(steps: Array) -> tuple[float, Array]:
        value, by_fields, by_log_beta = smoothness_cost(at(steps), prior, data)
        return value, np.append(by_fields @ basis.T, by_log_beta)

    best = minimize(
        cost,
        np.append(np.zeros(2 * len(basis)), np.log(start.beta)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_BOUND, _BOUND)] * (2 * len(basis)) + [log_beta_range],
        options={"maxiter": n_iterations},
    )
    g, r, beta = at(best.x)
    return Smoothness(np.maximum(np.abs(g), SMALLEST_G), r, beta)
