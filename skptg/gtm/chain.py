"""One Markov chain: its burn-in, its averages and its diagnostic."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import SFC64, Generator
from tqdm.auto import tqdm

from skptg._support.jit import compiled
from skptg._support.types import Array

from .kernels import Prior
from .smoothness import Smoothness
from .sweep import State, sweep

# Multiplications between two returns to Python, where Ctrl-C is seen: about 50 ms.
_WORK_PER_CALL = 1e8
_TARGET_ACCEPTANCE = 0.234  # the best for a Metropolis step in many dimensions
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
    X: Array,
    prior: Prior,
    state: State,
    beta_rate: float,
    n_sweeps: int,
    verbose: bool,
    rng: Generator,
) -> Chain:
    """Sample the posterior, and average over the second half of the sweeps.

    Parameters
    ----------
    X : ndarray of shape (N, D)
        Rows on the unit scale.
    prior : Prior
        The prior on the nodes.
    state : State
        The start, which is changed in place.
    beta_rate : float
        The rate of the prior on β.
    n_sweeps : int
        The length of the chain, burn-in included.
    verbose : bool
        Whether to show a progress bar.
    rng : Generator
        The source of randomness.
    """
    (N, D), K, burn_in = X.shape, len(state.g), n_sweeps // 2
    X = np.ascontiguousarray(X, np.float32)
    rng = Generator(SFC64(rng.integers(2**63)))  # NumPy's fastest source of bits
    trace, totals, step = np.empty((n_sweeps, 2)), np.zeros((K, D + 2)), np.array([0.1])
    stride = int(max(1, _WORK_PER_CALL / sweep_work(N, D, K)))
    with tqdm(total=n_sweeps, desc="Sampling", disable=not verbose, leave=False) as bar:
        for start in range(0, n_sweeps, stride):
            stop = min(start + stride, n_sweeps)
            _advance(X, prior, state, beta_rate, burn_in, start, stop, step, trace, totals, rng)
            bar.update(stop - start)
    means, (beta, log_likelihood) = totals / (n_sweeps - burn_in), trace[burn_in:].mean(axis=0)
    smoothness = Smoothness(means[:, D].copy(), means[:, D + 1].copy(), float(beta))
    return Chain(means[:, :D].copy(), smoothness, float(log_likelihood), trace)


@compiled
def _advance(
    X: Array,
    prior: Prior,
    state: State,
    beta_rate: float,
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
        trace[i, 1], moved = sweep(X, prior, state, beta_rate, step[0], rng)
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
