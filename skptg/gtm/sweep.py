"""One sweep of the exact sampler, compiled.

The names are the paper's: N rows x of D features, K nodes, and prototypes y = g·h. Given the
assignments, the rows matter only through each node's count and sum.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from skptg._support.jit import compiled
from skptg._support.types import Array

from .assignments import draw_nodes, tally
from .elimination import back_substitute, eliminate, invert
from .kernels import Prior, h_covariance
from .normals import normal_excess, standard_normals

# Rows are taken in blocks, so that memory does not grow with N × K.
_BLOCK = 128


class State(NamedTuple):
    """A point of the chain, which a sweep changes in place."""

    H: Array  # (K, D)
    g: Array
    r: Array
    beta: Array  # (1,)
    precision: Array  # C⁻¹, where C is the prior covariance of H given r
    log_determinant: Array  # (1,), of C

    @classmethod
    def at(cls, prior: Prior, H: Array, g: Array, r: Array, beta: float) -> "State":
        """Return the state that has these parameters."""
        precision, log_determinant = invert(h_covariance(prior.squared, r, prior.n_dimensions))
        H, scalars = np.array(H, order="C"), np.array([[beta], [log_determinant]])
        return cls(H, g.copy(), r.copy(), scalars[0], precision, scalars[1])


@compiled
def sweep(
    X: Array,
    prior: Prior,
    state: State,
    beta_rate: float,
    step: float,
    rng: Generator,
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
    (K, D), H, g, beta = state.H.shape, state.H, state.g, state.beta[0]
    # Up to a term in x alone, −β‖x − y‖²/2 is βy·x − β‖y‖²/2.
    slopes, norms = np.empty((K, D), np.float32), np.empty(K)
    for k in range(K):
        norms[k] = g[k] * g[k] * _row_dot(H, H, k)
        for d in range(D):
            slopes[k, d] = beta * g[k] * H[k, d]
    error = log_probability = 0.0
    for start in range(0, len(X), _BLOCK):
        rows = X[start : start + _BLOCK]
        logits = slopes @ rows.T
        for k in range(K):
            offset = np.float32(beta * norms[k] / 2)
            for i in range(len(rows)):
                logits[k, i] -= offset
        nodes, of_block = draw_nodes(logits, rng)
        tally(rows, nodes, 1.0, counts, sums)
        log_probability += of_block
        values = rows.ravel()
        for i in range(len(values)):
            error += np.float64(values[i]) * values[i]
    for k in range(K):
        error += counts[k] * norms[k] - 2 * g[k] * _row_dot(sums, H, k)
    # p(x) = p(x, z) / p(z | x), whichever z was drawn.
    constant = D / 2 * np.log(beta / (2 * np.pi)) - np.log(K)
    return error, constant - (beta * error / 2 + log_probability) / len(X)


@compiled
def _draw_g(prior: Prior, state: State, counts: Array, sums: Array, rng: Generator) -> None:
    H, g, beta, coupling = state.H, state.g, state.beta[0], prior.field_precision
    for k in range(len(g)):
        precision = coupling[k, k] + beta * counts[k] * _row_dot(H, H, k)
        linear = beta * _row_dot(sums, H, k) + coupling[k, k] * g[k]
        for j in range(len(g)):
            linear -= coupling[k, j] * g[j]
        spread = 1 / np.sqrt(precision)
        g[k] = spread * normal_excess(-linear * spread, rng)


@compiled
def _draw_r_and_h(
    prior: Prior,
    state: State,
    counts: Array,
    sums: Array,
    step: float,
    rng: Generator,
) -> bool:
    """Move r with H integrated out, then draw H given r.

    Scaled by the root of its precision, a node's mean is t = w·h + unit noise, where
    w = g·√(β·count). So each column of t has covariance B = I + w C w, and the cost
    −2 log p(t) is D log |B| + tr(tᵀB⁻¹t) up to a constant.
    """
    K, D = state.H.shape
    w, t, total = np.empty(K), np.empty((K, D)), 0.0
    for k in range(K):
        root_precision = np.sqrt(state.beta[0] * counts[k])
        w[k], scale = state.g[k] * root_precision, root_precision / max(counts[k], 1.0)
        for d in range(D):
            t[k, d] = sums[k, d] * scale
        total += _row_dot(t, t, k)
    # By Woodbury's identity, the system that gives H also gives the cost of the present r.
    system = _system_of_h(state.precision, w, t)
    log_determinant, explained = eliminate(system)
    cost = D * (log_determinant + state.log_determinant[0]) + total - explained

    # A Crank–Nicolson proposal keeps r's prior invariant, so only p(t) decides.
    r, noise = np.empty(K), standard_normals(K, rng)
    for k in range(K):
        kick = 0.0
        for j in range(k + 1):
            kick += prior.field_root[k, j] * noise[j]
        r[k] = np.sqrt(1 - step * step) * state.r[k] + step * kick
    covariance = h_covariance(prior.squared, r, prior.n_dimensions)
    log_determinant, misfit = eliminate(_system_of_t(covariance, w, t))
    moved = 2 * np.log(rng.random()) < cost - (D * log_determinant + misfit)
    if moved:
        precision, state.log_determinant[0] = invert(covariance)
        for k in range(K):
            state.r[k] = r[k]
            for j in range(K):
                state.precision[k, j] = precision[k, j]
        system = _system_of_h(precision, w, t)
        eliminate(system)

    # With precision UᵀU and linear term b, U⁻¹(U⁻ᵀb + noise) is a draw of H.
    noise = standard_normals(K * D, rng).reshape(K, D)
    for k in range(K):
        for d in range(D):
            system[k, K + d] += noise[k, d]
    back_substitute(system)
    for k in range(K):
        for d in range(D):
            state.H[k, d] = system[k, K + d]
    return moved


@compiled
def _system_of_h(precision: Array, w: Array, t: Array) -> Array:
    """Return [C⁻¹ + w² | w·t], the precision and linear term of H's conditional."""
    K, D = t.shape
    system = np.empty((K, K + D))
    for k in range(K):
        for j in range(K):
            system[k, j] = precision[k, j]
        system[k, k] += w[k] * w[k]
        for d in range(D):
            system[k, K + d] = w[k] * t[k, d]
    return system


@compiled
def _system_of_t(covariance: Array, w: Array, t: Array) -> Array:
    """Return [B | t] on the occupied nodes. The empty ones add nothing to the cost."""
    occupied, D = np.flatnonzero(w), t.shape[1]
    n = len(occupied)
    system = np.empty((n, n + D))
    for i, k in enumerate(occupied):
        for j in range(n):
            system[i, j] = w[k] * covariance[k, occupied[j]] * w[occupied[j]]
        system[i, i] += 1
        for d in range(D):
            system[i, n + d] = t[k, d]
    return system


@compiled
def _row_dot(a: Array, b: Array, row: int) -> float:
    """Return a[row]·b[row]. For vectors this short, calling BLAS costs more than the sum."""
    total = 0.0
    for j in range(a.shape[1]):
        total += a[row, j] * b[row, j]
    return total
