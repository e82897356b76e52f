"""The paper's step 3: one row to a node, alternating with the conditional modes."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve, solve_triangular
from scipy.optimize import linear_sum_assignment, minimize, nnls

from skptg._support.types import Array, Indices

from .evidence import gaussian_cost
from .interpolation import SMALLEST_G
from .kernels import Prior, h_covariance, pull_back_to_r, squared_distances
from .smoothness import Smoothness


class Matching(NamedTuple):
    """Each row's node, the map's smoothness, and a cost by which to choose among matchings."""

    node_index: Indices
    smoothness: Smoothness
    cost: float


def match_rows(
    X: Array, nodes: Array, prototypes: Array, smoothness: Smoothness, n_rounds: int
) -> Matching:
    """Return the round of highest likelihood. Its cost is the mean squared error per value."""
    prior, (g, r, _) = Prior.on(nodes), smoothness
    H: Array = prototypes / g[:, None]
    rounds = []
    for _ in range(n_rounds):
        distances = squared_distances(X, g[:, None] * H)
        rows, occupied = linear_sum_assignment(distances)
        beta = X.size / (2 + distances[rows, occupied].sum())  # the mode, under Gamma(1, 1)
        g = _mode_of_g(X, occupied, H, beta, prior)
        H = _mode_of_h(X, occupied, g, r, beta, prior)
        r = _mode_of_r(H, r, prior)
        error = np.mean((X - g[occupied, None] * H[occupied]) ** 2)
        rounds.append(Matching(occupied, Smoothness(g, r, beta), error))
    return min(rounds, key=_minus_log_likelihood)


def _minus_log_likelihood(matching: Matching) -> float:
    beta = matching.smoothness.beta
    return beta * matching.cost - np.log(beta)


def _mode_of_g(X: Array, occupied: Indices, H: Array, beta: float, prior: Prior) -> Array:
    precision, linear = prior.field_precision.copy(), np.zeros(len(H))
    precision[occupied, occupied] += beta * (H[occupied] ** 2).sum(axis=1)
    linear[occupied] = beta * (H[occupied] * X).sum(axis=1)
    root = cholesky(precision)
    return np.maximum(nnls(root, solve_triangular(root, linear, trans="T"))[0], SMALLEST_G)


def _mode_of_h(X: Array, occupied: Indices, g: Array, r: Array, beta: float, prior: Prior) -> Array:
    with_rows = h_covariance(prior.squared, r, prior.n_dimensions)[:, occupied] * g[occupied]
    among_rows = g[occupied, None] * with_rows[occupied] + np.eye(len(X)) / beta
    return with_rows @ solve(among_rows, X, assume_a="pos")


def _mode_of_r(H: Array, r: Array, prior: Prior) -> Array:
    # Each round goes on from the last one's r, so a few steps are enough.
    start = solve_triangular(prior.field_root, r, lower=True)
    best = minimize(r_cost, start, (H, prior), "L-BFGS-B", jac=True, options={"maxiter": 10})
    return prior.field_root @ best.x


def r_cost(white: Array, H: Array, prior: Prior) -> tuple[float, Array]:
    """Return −log p(r | H) and its gradient, in the coordinates where r's prior is standard."""
    r = prior.field_root @ white
    covariance = h_covariance(prior.squared, r, prior.n_dimensions)
    cost, slope = gaussian_cost(covariance, H)
    by_r = pull_back_to_r(slope * covariance, prior.squared, r, prior.n_dimensions)
    return cost + float(white @ white) / 2, by_r @ prior.field_root + white
