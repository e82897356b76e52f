"""One Markov chain: its start, its burn-in, its averages and its diagnostic."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd
from tqdm.auto import tqdm

from skptg._support.jit import compiled
from skptg._support.types import Array

from .smoothness import Smoothness
from .sweep import Prior, State, sweep

# Multiplications between two returns to Python, where Ctrl-C is seen: about 50 ms.
_WORK_PER_CALL = 1e8
_TARGET_ACCEPTANCE = 0.3
#: The paper's rate for β's prior, per value of its 54 × 39 matrix. It holds β near 1.2, where
#: assignments are soft enough for the map to organise.
SOFT_RATE = 500 / (54 * 39)


class Chain(NamedTuple):
    """A chain's averages after burn-in, and its trace of β and the log-likelihood."""

    prototypes: Array
    smoothness: Smoothness
    log_likelihood: float
    trace: Array  # (n_sweeps, 2)


def sweep_work(n_rows: int, n_features: int, n_nodes: int) -> float:
    """Return roughly how many multiplications one sweep takes."""
    return n_nodes * ((n_rows + n_nodes) * (n_features + 20) + n_nodes**2) + 1e5


def run_chain(
    X: Array, nodes: Array, beta_rates: Array, init: str, verbose: bool, rng: Generator
) -> Chain:
    """Sample the posterior, and average over the second half of the sweeps.

    Parameters
    ----------
    X : ndarray of shape (N, D)
        Rows on the unit scale.
    nodes : ndarray of shape (K, L)
        The latent points.
    beta_rates : ndarray of shape (n_sweeps,)
        The rate of the prior on β in each sweep. It may change during burn-in only.
    init : {"pca", "prior"}
        How the chain starts.
    verbose : bool
        Whether to show a progress bar.
    rng : Generator
        The source of randomness.
    """
    (N, D), K, n_sweeps = X.shape, len(nodes), len(beta_rates)
    prior, burn_in = Prior.on(nodes), n_sweeps // 2
    beta = (2 + X.size) / (2 * beta_rates[0] + X.size / 2)
    state = _on_components(X, nodes, prior, beta) if init == "pca" else _from_prior(prior, D, rng)
    trace, totals, step = np.empty((n_sweeps, 2)), np.zeros((K, D + 2)), np.array([0.1])
    stride = int(max(1, _WORK_PER_CALL / sweep_work(N, D, K)))
    with tqdm(total=n_sweeps, desc="Sampling", disable=not verbose, leave=False) as bar:
        for start in range(0, n_sweeps, stride):
            stop = min(start + stride, n_sweeps)
            _advance(X, prior, state, beta_rates, burn_in, start, stop, step, trace, totals, rng)
            bar.update(stop - start)
    means, (beta, log_likelihood) = totals / (n_sweeps - burn_in), trace[burn_in:].mean(axis=0)
    smoothness = Smoothness(means[:, D].copy(), means[:, D + 1].copy(), float(beta))
    return Chain(means[:, :D].copy(), smoothness, float(log_likelihood), trace)


@compiled
def _advance(
    X: Array,
    prior: Prior,
    state: State,
    beta_rates: Array,
    burn_in: int,
    start: int,
    stop: int,
    step: Array,
    trace: Array,
    totals: Array,
    rng: Generator,
) -> None:
    K, D = state.H.shape
    for i in range(start, stop):
        trace[i, 0] = state.beta[0]
        trace[i, 1], moved = sweep(X, prior, state, beta_rates[i], step[0], rng)
        if i < burn_in:
            # The step is frozen after burn-in, so that the kept sweeps are exact.
            change = ((1.0 if moved else 0.0) - _TARGET_ACCEPTANCE) / np.sqrt(1 + i)
            step[0] = min(1.0, step[0] * np.exp(change))
            continue
        for k in range(K):
            for d in range(D):
                totals[k, d] += state.g[k] * state.H[k, d]
            totals[k, D] += state.g[k]
            totals[k, D + 1] += state.r[k]


def _from_prior(prior: Prior, n_features: int, rng: Generator) -> State:
    """Draw g, r and H from their Gaussian processes, folding g to make it positive."""
    K = len(prior.squared)
    g, r = rng.normal(size=(2, K)) @ prior.field_root.T
    state = State.at(prior, np.zeros((K, n_features)), np.abs(g), r, 1.0)
    state.H[:] = state.root @ rng.normal(size=(K, n_features))
    return state


def _on_components(X: Array, nodes: Array, prior: Prior, beta: float) -> State:
    """Lay the nodes, widest axis first, on the leading principal components."""
    n_axes = min(*X.shape, nodes.shape[1])
    _, singular_values, components = randomized_svd(X, n_axes, random_state=0)
    spread = nodes.std(axis=0)
    widest = np.argsort(-spread.round(9), kind="stable")[:n_axes]
    axes = ((nodes - nodes.mean(axis=0)) / np.where(spread > 0, spread, 1))[:, widest]
    H = axes * singular_values / np.sqrt(len(X)) @ components
    return State.at(prior, H, np.ones(len(nodes)), np.zeros(len(nodes)), beta)


def trace_frame(traces: Array) -> pd.DataFrame:
    """Lay out the chains' traces, (n_chains, n_sweeps, 2), with a row per chain and sweep."""
    index = pd.MultiIndex.from_product(
        [range(n) for n in traces.shape[:2]], names=["chain", "sweep"]
    )
    return pd.DataFrame(traces.reshape(-1, 2), index, ["beta", "log_likelihood"]).reset_index()


def split_rhat(draws: Array) -> float:
    """Return Gelman and Rubin's R̂ over the halves of chains, given as (n_chains, n_draws)."""
    half = draws.shape[1] // 2
    if half < 2:
        return np.nan
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    within, between = halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    return float(np.sqrt((half - 1) / half + between / within))
