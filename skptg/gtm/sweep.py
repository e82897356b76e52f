"""One sweep of the exact sampler, compiled.

The names are the paper's: N rows x of D features, K nodes, and prototypes y = g·h. Given the
assignments, the rows matter only through each node's count and sum.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from skptg._support.jit import compiled
from skptg._support.types import Array

from .kernels import field_covariance, h_covariance, squared_distances

# Rows are taken in blocks, so that memory does not grow with N × K.
_BLOCK = 128
# A weight below exp(-37) of the largest is lost to rounding when it is added.
_NEGLIGIBLE = -37.0


class Prior(NamedTuple):
    """What the sampler needs to know about the nodes."""

    squared: Array  # (K, K) squared distances
    n_dimensions: int
    field_root: Array  # Cholesky factor of the covariance of g and of r
    field_precision: Array

    @classmethod
    def on(cls, nodes: Array) -> "Prior":
        """Return the prior on the given nodes."""
        covariance = field_covariance(nodes)
        root, precision = np.linalg.cholesky(covariance), np.linalg.inv(covariance)
        return cls(squared_distances(nodes, nodes), nodes.shape[1], root, precision)


class State(NamedTuple):
    """A point of the chain, which a sweep changes in place."""

    H: Array  # (K, D)
    g: Array
    r: Array
    beta: Array  # (1,)
    covariance: Array  # of H, given r
    root: Array  # its Cholesky factor

    @classmethod
    def at(cls, prior: Prior, H: Array, g: Array, r: Array, beta: float) -> "State":
        """Return the state that has these parameters."""
        covariance = h_covariance(prior.squared, r, prior.n_dimensions)
        root = np.linalg.cholesky(covariance)
        return cls(np.array(H, order="C"), g.copy(), r.copy(), np.array([beta]), covariance, root)


@compiled
def sweep(
    X: Array, prior: Prior, state: State, beta_rate: float, step: float, rng: Generator
) -> tuple[float, bool]:
    """Draw Z, β, g, r and H in turn, each by a step that keeps the posterior invariant.

    β has the prior Gamma(1, `beta_rate`), and `step`, in (0, 1], sizes the proposal for r.
    Returns the mean log-likelihood of the state on entry, and whether r moved.
    """
    counts, sums = np.zeros(len(state.g)), np.zeros(state.H.shape)
    error, log_likelihood = _draw_assignments(X, state, counts, sums, rng)
    state.beta[0] = rng.standard_gamma(1 + X.size / 2) / (beta_rate + error / 2)
    _draw_g(prior, state, counts, sums, rng)
    return log_likelihood, _draw_r_and_h(prior, state, counts, sums, step, rng)


@compiled
def _draw_assignments(
    X: Array, state: State, counts: Array, sums: Array, rng: Generator
) -> tuple[float, float]:
    """Fill `counts` and `sums`; return the squared error, and the mean log-likelihood."""
    (K, D), beta, g = state.H.shape, state.beta[0], state.g
    norms, distances, cumulative = np.empty(K), np.empty(K), np.empty(K)
    for k in range(K):
        norms[k] = g[k] * g[k] * _dot(state.H[k], state.H[k])
    error = log_likelihood = 0.0
    for start in range(0, len(X), _BLOCK):
        products = X[start : start + _BLOCK] @ state.H.T
        for n in range(len(products)):
            x, nearest, total = X[start + n], np.inf, 0.0
            norm = _dot(x, x)
            for k in range(K):
                distances[k] = norm + norms[k] - 2 * g[k] * products[n, k]
            for k in range(K):
                if distances[k] < nearest:
                    nearest = distances[k]
            for k in range(K):
                exponent = (nearest - distances[k]) * beta / 2
                if exponent > _NEGLIGIBLE:
                    total += np.exp(exponent)
                cumulative[k] = total
            node, threshold = 0, rng.random() * total
            while node < K - 1 and cumulative[node] <= threshold:
                node += 1
            counts[node] += 1
            for d in range(D):
                sums[node, d] += x[d]
            error += distances[node]
            log_likelihood += np.log(total) - nearest * beta / 2
    return error, log_likelihood / len(X) + D / 2 * np.log(beta / (2 * np.pi)) - np.log(K)


@compiled
def _draw_g(prior: Prior, state: State, counts: Array, sums: Array, rng: Generator) -> None:
    g, beta = state.g, state.beta[0]
    for k in range(len(g)):
        h, coupling = state.H[k], prior.field_precision[k]
        precision = coupling[k] + beta * counts[k] * _dot(h, h)
        linear = beta * _dot(sums[k], h) - _dot(coupling, g) + coupling[k] * g[k]
        spread = 1 / np.sqrt(precision)
        g[k] = spread * normal_excess(-linear * spread, rng)


@compiled
def normal_excess(bound: float, rng: Generator) -> float:
    """Draw a standard normal value above `bound`, and return by how much it is above."""
    while bound < 0:
        excess = rng.standard_normal() - bound
        if excess > 0:
            return excess
    # Far in the tail, plain rejection would never end: use Robert's (1995) exponential envelope.
    rate = (bound + np.sqrt(bound * bound + 4)) / 2
    while True:
        excess = -np.log(1 - rng.random()) / rate
        if not rng.random() > np.exp(-((bound + excess - rate) ** 2) / 2):
            return excess


@compiled
def _draw_r_and_h(
    prior: Prior, state: State, counts: Array, sums: Array, step: float, rng: Generator
) -> bool:
    """Move r with H integrated out, then draw H given r.

    Scaled by the root of its precision, a node's mean is t = w·h + unit noise, where
    w = g·√(β·count). So each column of t has covariance B = I + w C w, empty nodes included.
    """
    K, D = state.H.shape
    w, t = np.empty(K), np.empty((K, D))
    for k in range(K):
        root_precision = np.sqrt(state.beta[0] * counts[k])
        w[k] = state.g[k] * root_precision
        for d in range(D):
            t[k, d] = sums[k, d] * root_precision / max(counts[k], 1.0)
    whitener, evidence = _evidence(state.covariance, w, t)

    # A Crank–Nicolson proposal keeps r's prior invariant, so only the evidence decides.
    r, noise = np.empty(K), _normals(1, K, rng)[0]
    for k in range(K):
        r[k] = np.sqrt(1 - step * step) * state.r[k] + step * _dot(prior.field_root[k], noise)
    covariance = h_covariance(prior.squared, r, prior.n_dimensions)
    new_whitener, new_evidence = _evidence(covariance, w, t)
    moved = np.log(rng.random()) < new_evidence - evidence
    if moved:
        whitener, root = new_whitener, _cholesky(covariance)
        for k in range(K):
            state.r[k] = r[k]
            for j in range(K):
                state.covariance[k, j], state.root[k, j] = covariance[k, j], root[k, j]

    # Matheron's rule: correct a draw from the prior by C w B⁻¹ times its misfit to the data.
    drawn, misfit = state.root @ _normals(K, D, rng), _normals(K, D, rng)
    for k in range(K):
        for d in range(D):
            misfit[k, d] += t[k, d] - w[k] * drawn[k, d]
    solved = whitener.T @ (whitener @ misfit)
    for k in range(K):
        for d in range(D):
            solved[k, d] *= w[k]
    correction = state.covariance @ solved
    for k in range(K):
        for d in range(D):
            state.H[k, d] = drawn[k, d] + correction[k, d]
    return moved


@compiled
def _evidence(covariance: Array, w: Array, t: Array) -> tuple[Array, float]:
    """Return the inverse of B's Cholesky factor, and log p(t) up to a constant."""
    K, D = t.shape
    B = np.empty((K, K))
    for k in range(K):
        for j in range(K):
            B[k, j] = w[k] * covariance[k, j] * w[j]
        B[k, k] += 1
    root, transposed, evidence = _cholesky(B), np.zeros((K, K)), 0.0
    for k in range(K):
        transposed[k, k] = inverse = 1 / root[k, k]
        evidence += D * np.log(inverse)
        for j in range(k):
            transposed[j, k] = -_dot(root[k, j:k], transposed[j, j:k]) * inverse
    white = (transposed.T @ t).ravel()
    return transposed.T, evidence - _dot(white, white) / 2


@compiled
def _cholesky(matrix: Array) -> Array:
    return np.linalg.cholesky(matrix)


@compiled
def _normals(n_rows: int, n_columns: int, rng: Generator) -> Array:
    draws = np.empty((n_rows, n_columns))
    for i in range(n_rows):
        for j in range(n_columns):
            draws[i, j] = rng.standard_normal()
    return draws


@compiled
def _dot(a: Array, b: Array) -> float:
    """Return a·b. For vectors this short, calling BLAS costs more than the sum."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
