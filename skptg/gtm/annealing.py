"""Improving a one-to-one matching by annealed swaps and moves.

The paper's step 3 barely moves a row, because each prototype hugs the row that is on it. Here H is
integrated out, so a row is judged by how well the other rows predict it.

The sweep operator keeps that cheap. Once the nodes' covariance is swept on the occupied nodes, it
holds minus their precision, and the regression and variance of each empty node given them. The data
are swept along as further columns. A proposal then costs O(D), and only an accepted one costs more.
"""

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices

from .evidence import fit_smoothness, table_covariance
from .kernels import squared_distances
from .matching import Matching

# Temperatures and the neighbour weight are per feature, as the likelihood grows with their number.
_HOT, _COLD, _NEIGHBOUR_WEIGHT = 0.7, 0.04, 4.0
_N_NEIGHBOURS = 5
# An empty neighbour costs a little, or strangers would simply keep apart.
_GAP_COST = 0.05
# Each stage sweeps afresh, so rounding errors cannot pile up, and returns to Python for Ctrl-C.
_PROPOSALS_PER_ROW_AND_STAGE = 500


def anneal(X: Array, nodes: Array, start: Indices, n_swaps: int, rng: Generator) -> Matching:
    """Return the matching reached from `start` after `n_swaps` proposals per row.

    Its cost is the negative log posterior plus the penalty of `neighbour_penalty`.
    """
    (N, D), node_index = X.shape, start.copy()
    strangeness, closeness = neighbour_penalty(X, nodes)
    n_stages = max(2, n_swaps // _PROPOSALS_PER_ROW_AND_STAGE)
    for temperatures in np.array_split(D * np.geomspace(_HOT, _COLD, n_stages), 2):
        covariance = table_covariance(fit_smoothness(nodes, node_index, X)[0], nodes)
        for temperature in temperatures:
            swept = np.hstack([covariance, np.zeros((len(nodes), D))])
            n_proposals = N * n_swaps // n_stages
            walk(X, swept, node_index, strangeness, closeness, temperature, n_proposals, rng)
    smoothness, cost = fit_smoothness(nodes, node_index, X)
    row_on = np.full(len(nodes), N)
    row_on[node_index] = range(N)
    penalty = np.vdot(strangeness[np.ix_(row_on, row_on)], closeness) / 2
    return Matching(node_index, smoothness, cost + penalty)


def neighbour_penalty(X: Array, nodes: Array) -> tuple[Array, Array]:
    """Return how strange each pair of rows is, and how close each pair of nodes.

    The likelihood asks only for a smooth map, which may be steep enough to put unlike rows side by
    side. So each pair also pays strangeness × closeness. Row N stands for an empty node.
    """
    N, D = X.shape
    n_neighbours = min(_N_NEIGHBOURS, max(1, N // 4))
    row_rank = rankdata(squared_distances(X, X).round(9), axis=1) - 1
    excess = np.maximum(row_rank - n_neighbours, 0) / N
    strangeness = np.pad(excess + excess.T, (0, 1), constant_values=_GAP_COST)
    strangeness[N, N] = 0
    node_rank = rankdata(squared_distances(nodes, nodes).round(9), axis=1) - 1
    closeness = np.exp(-((node_rank / (n_neighbours + 1)) ** 2)) - np.eye(len(nodes))
    closeness /= closeness.sum(axis=1, keepdims=True)
    return _NEIGHBOUR_WEIGHT * D * strangeness, (closeness + closeness.T) / 2


@compiled
def walk(
    X: Array,
    swept: Array,
    node_index: Indices,
    strangeness: Array,
    closeness: Array,
    temperature: float,
    n_proposals: int,
    rng: Generator,
) -> float:
    """Take Metropolis steps on `node_index`, in place, and return the change in cost.

    On entry, `swept` is the nodes' covariance followed by D columns of zeros.
    """
    N, K = len(X), len(swept)
    row_on, total = np.full(K, N), 0.0
    for row in range(N):
        row_on[node_index[row]] = row
        _occupy(swept, node_index[row], X[row], 1.0)
    for _ in range(n_proposals):
        row, b = int(rng.random() * N), int(rng.random() * K)
        a, other = node_index[row], row_on[b]
        if a == b:
            continue
        if other == N:
            change = _move_cost(swept, a, b, X[row])
        else:
            change = _swap_cost(swept, a, b, X[row], X[other])
        mine, theirs, to_a, to_b = strangeness[row], strangeness[other], closeness[a], closeness[b]
        for k in range(K):
            change += (to_b[k] - to_a[k]) * (mine[row_on[k]] - theirs[row_on[k]])
        change += 2 * to_a[b] * mine[other]  # the pair itself stays as close as it was
        if not rng.random() < np.exp(-change / temperature):
            continue
        if other == N:
            _occupy(swept, a, X[row], -1.0)
            _occupy(swept, b, X[row], 1.0)
        else:
            _swap(swept, a, b, X[row], X[other])
            node_index[other] = a
        node_index[row], row_on[a], row_on[b] = b, other, row
        total += change
    return total


@compiled
def _swap_cost(swept: Array, a: int, b: int, x_a: Array, x_b: Array) -> float:
    K, cost = len(swept), 0.0
    curvature = swept[a, b] - (swept[a, a] + swept[b, b]) / 2
    weights_a, weights_b = swept[a, K:], swept[b, K:]
    for d in range(len(x_a)):
        step = x_b[d] - x_a[d]
        cost += step * (weights_a[d] - weights_b[d] + curvature * step)
    return cost


@compiled
def _swap(swept: Array, a: int, b: int, x_a: Array, x_b: Array) -> None:
    K = len(swept)
    for k in range(K):
        factor, data = swept[k, b] - swept[k, a], swept[k, K:]
        for d in range(len(x_a)):
            data[d] += factor * (x_b[d] - x_a[d])


@compiled
def _move_cost(swept: Array, a: int, b: int, x: Array) -> float:
    """Compare how well the other rows predict x on the empty node b, and on its own node a."""
    K, variance_a = len(swept), -1 / swept[a, a]
    variance_b = swept[b, b] + swept[a, b] ** 2 * variance_a
    weights, minus_mean, error_a, error_b = swept[a, K:], swept[b, K:], 0.0, 0.0
    for d in range(len(x)):
        residual = weights[d] * variance_a
        error_a += residual**2
        error_b += (x[d] + minus_mean[d] + swept[a, b] * residual) ** 2
    return (
        error_b / variance_b - error_a / variance_a + len(x) * np.log(variance_b / variance_a)
    ) / 2


@compiled
def _occupy(swept: Array, node: int, x: Array, sign: float) -> None:
    """Put x on a node (`sign` 1) or take it off (`sign` -1)."""
    K, pivot, inverse = len(swept), swept[node].copy(), 1 / swept[node, node]
    if sign > 0:
        for d in range(len(x)):
            pivot[K + d] += x[d]
    for k in range(K):
        factor, line = pivot[k] * inverse, swept[k]
        for j in range(len(pivot)):
            line[j] -= factor * pivot[j]
        line[node] = sign * factor
    for j in range(len(pivot)):
        swept[node, j] = sign * pivot[j] * inverse
    swept[node, node] = -inverse
    if sign < 0:
        for d in range(len(x)):
            swept[node, K + d] -= x[d]
