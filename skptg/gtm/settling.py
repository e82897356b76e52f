"""Bringing a map close to equilibrium before its chain starts.

In the sampler, each prototype is drawn close to its own rows, which then seldom leave it, and r
takes tiny steps. So a chain would go on improving for thousands of sweeps. Here H is integrated
out, so a row is judged by the other rows alone, and g and r go straight to their mode. These steps
are not exact, and nothing is averaged over them.
"""

import numpy as np
from numpy.random import Generator
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import gen_batches
from tqdm.auto import tqdm

from skptg._support.types import Array, Indices

from .assignments import draw_nodes, tally
from .evidence import inverse_root, refit_fields
from .kernels import Prior
from .smoothness import Smoothness
from .sweep import State

# Rows that all moved at once would chase each other, so each step redraws only a share of them.
_SHARE = 0.4
# The draws cool from the model's own temperature to this, which leaves the chain less to improve.
# Hotter ones would raise the noise at each step, until a map of few features shrank to a point.
_COLD = 0.75
# When g and r are refitted, as shares of the steps. They change most at first.
_REFITS = np.geomspace(0.1, 0.9, 8)
_BATCH = 512


def settle(
    X: Array, prior: Prior, state: State, beta_rates: Array, verbose: bool, rng: Generator
) -> State:
    """Return the state reached from `state` by a step for each rate of the prior on β."""
    (N, D), K, n_steps = X.shape, len(state.g), len(beta_rates)
    X = np.ascontiguousarray(X, np.float32)
    sum_of_squares = np.einsum("nd,nd->", X, X, dtype=float)
    g, r, Y = state.g, state.r, state.g[:, None] * state.H
    node_of, counts, sums = pairwise_distances_argmin(X, Y), np.zeros(K), np.zeros((K, D))
    tally(X, node_of, 1.0, counts, sums)
    beta = (2 + X.size) / (2 * beta_rates[0] + _squared_error(sum_of_squares, counts, sums, Y))
    precision = state.precision / np.outer(g, g)  # of each column of Y, before the data
    temperatures = np.geomspace(1, _COLD, n_steps)
    refits = (n_steps * _REFITS).astype(int)
    for step in tqdm(range(n_steps), "Settling", disable=not verbose, leave=False):
        if step in refits:
            g, r, _ = refit_fields(Smoothness(g, r, beta), prior, counts, sums)
            precision = State.at(prior, Y, g, r, beta).precision / np.outer(g, g)
        root = inverse_root(precision + np.diag(beta * counts))
        Y, leverage = root.T @ (root @ (beta * sums)), beta * (root**2).sum(axis=0)
        error = _squared_error(sum_of_squares, counts, sums, Y)
        # The prototypes use up some of the rows' degrees of freedom, as in any regression.
        new_beta = (2 + D * (N - counts @ leverage)) / (2 * beta_rates[step] + error)
        chosen = rng.permutation(N)[: int(np.ceil(_SHARE * N))]
        for batch in gen_batches(len(chosen), _BATCH):
            rows, before = X[chosen[batch]], node_of[chosen[batch]]
            logits = left_out_logits(rows, before, Y, leverage, beta, temperatures[step])
            node_of[chosen[batch]] = after = draw_nodes(logits, rng)[0]
            tally(rows, before, -1.0, counts, sums)
            tally(rows, after, 1.0, counts, sums)
        beta = new_beta
    return State.at(prior, Y / g[:, None], g, r, beta)


def _squared_error(sum_of_squares: float, counts: Array, sums: Array, Y: Array) -> float:
    return float(sum_of_squares - 2 * np.vdot(sums, Y) + counts @ (Y**2).sum(axis=1))


def left_out_logits(
    rows: Array, own: Indices, Y: Array, leverage: Array, beta: float, temperature: float
) -> Array:
    """Return each row's log-density on each node, (K, n), over `temperature`, up to a constant.

    `Y` is the prototypes' posterior mean, and `leverage` their variance times β. A row's own node
    is judged without that row; its slight pull on the other nodes is ignored.
    """
    D, weight = rows.shape[1], beta / (1 + leverage)
    # The log-density is linear in x, ‖x‖² and 1, so one product gives all of it.
    constant = D * np.log1p(leverage) + weight * (Y**2).sum(axis=1)
    slopes = np.column_stack([weight[:, None] * Y, -weight / 2, -constant / 2]) / temperature
    terms = np.column_stack([rows, (rows**2).sum(axis=1), np.ones(len(rows), rows.dtype)])
    logits = slopes.astype(rows.dtype) @ terms.T
    rest, error = 1 - leverage[own], ((rows - Y[own]) ** 2).sum(axis=1)
    logits[own, np.arange(len(rows))] = (D * np.log(rest) - beta * error / rest) / (2 * temperature)
    return logits
