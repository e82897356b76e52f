"""The likelihood of a one-to-one table with H integrated out, and the g, r and β that suit it."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from skptg._support.types import Array, Indices

from .interpolation import SMALLEST_G
from .kernels import field_covariance, h_covariance, pull_back_to_r, squared_distances
from .smoothness import Smoothness


def gaussian_cost(covariance: Array, X: Array) -> tuple[float, Array]:
    """Return −log p of X's columns, up to a constant, and its gradient in their covariance."""
    factor = cho_factor(covariance, lower=True, check_finite=False)
    precision = cho_solve(factor, np.eye(len(X)), check_finite=False)
    weights, D = precision @ X, X.shape[1]
    cost = np.vdot(weights, X) / 2 + D * np.log(np.diag(factor[0])).sum()
    return float(cost), (D * precision - weights @ weights.T) / 2


def table_covariance(smoothness: Smoothness, nodes: Array) -> Array:
    """Return the covariance of a column that is observed once on every node."""
    g, r, beta = smoothness
    prior = np.outer(g, g) * h_covariance(squared_distances(nodes, nodes), r, nodes.shape[1])
    return prior + np.eye(len(g)) / beta


def smoothness_cost(parameters: Array, root: Array, points: Array, X: Array) -> tuple[float, Array]:
    """Return the negative log posterior and its gradient.

    `parameters` holds g and r in the coordinates that `root` maps to the points, where their
    priors are standard normal, and then log β.
    """
    white = parameters[:-1].reshape(2, -1)
    (g, r), beta = white @ root.T, np.exp(parameters[-1])
    covariance = table_covariance(Smoothness(g, r, beta), points)
    cost, slope = gaussian_cost(covariance, X)
    by_log_signal = slope * (covariance - np.eye(len(g)) / beta)
    by_g = 2 * by_log_signal.sum(axis=1) / g
    by_r = pull_back_to_r(by_log_signal, squared_distances(points, points), r, points.shape[1])
    gradient = np.append(np.array([by_g, by_r]) @ root + white, beta - np.trace(slope) / beta)
    return cost + np.vdot(white, white) / 2 + beta, gradient


def fit_smoothness(nodes: Array, occupied: Indices, X: Array) -> tuple[Smoothness, float]:
    """Return the most probable g, r and β for rows X on the occupied nodes, and their cost."""
    values, vectors = np.linalg.eigh(field_covariance(nodes))
    # Without the directions that only the nugget supports, g and r describe a region, rather
    # than the row that happens to sit on a node.
    smooth = values > 2 * values.min() if len(nodes) > 2 else values > 0
    root = (vectors * np.sqrt(values))[:, smooth]
    flat = np.linalg.lstsq(root, np.ones(len(nodes)))[0]
    start = np.concatenate([flat, -0.3 * flat, [np.log(5)]])
    # Noise may take at most half of the variance, or a disordered start would flatten the map.
    bounds = [(-20.0, 20.0)] * (len(start) - 1) + [(np.log(2), 20.0)]
    best = minimize(
        smoothness_cost,
        start,
        args=(root[occupied], nodes[occupied], X),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": 40},
    )
    g, r = best.x[:-1].reshape(2, -1) @ root.T
    return Smoothness(np.maximum(np.abs(g), SMALLEST_G), r, float(np.exp(best.x[-1]))), best.fun
