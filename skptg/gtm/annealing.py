"""Improving a one-to-one matching by annealed swaps and moves.

The paper's step 3 barely moves a row, because each prototype lies close to the row that is on it.
The cost here has two parts, in which a row is judged by the other rows alone:

- −log p(X) under a Gaussian process on the nodes, which asks for a smooth table.
- A penalty on each row's nearest rows on the table, by how far they are from being its nearest in
  the features. Without it, a smooth table may be steep enough to put unlike rows side by side.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import rankdata

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices, Mask

from .kernels import squared_distances
from .regression import left_out_residuals, move, move_cost, swap, swap_cost, swept_matrix

# Temperatures and the penalty's weight are per feature, as the likelihood grows with their number.
_HOT, _COLD, _LAST, _PENALTY_WEIGHT = 3.0, 0.18, 0.04, 1.8
# How much the penalty counts beside the squared error, when matchings are compared.
_PENALTY_IN_ERROR = 0.17
_N_NEIGHBOURS = 5
# The process's length scale is the radius that holds this many rows, on an evenly filled table.
_ROWS_IN_RANGE = 8
# Its noise, as a share of its variance, and the precision with which it expects to predict a row.
_NOISE, _PRECISION = 0.02, 30
# A row is offered one of the nodes nearest to one of the rows most like it.
_ALIKE_ROWS, _NEAR_NODES = 12, 24
# A proposal is dropped early if it is too costly by this many temperatures for each part of the
# penalty that is still uncounted: that of its own nodes, and that of their neighbours.
_MARGIN = 3.5
# Each stage starts afresh, so rounding errors cannot pile up, and returns to Python for Ctrl-C.
_SWAPS_PER_STAGE = 700
# A move costs the square of the number of nodes, so a stage draws a sample of the empty ones.
_EMPTY_NODES_PER_STAGE = 50


class Rows(NamedTuple):
    """What a walk needs to know about the N rows. Row N stands for an empty node."""

    X: Array  # with columns of zeros, to fill whole SIMD registers
    alike: Indices  # each row's nearest in the features, itself first
    penalties: Array  # (N, N + 1): what a row pays for having another as its neighbour
    n_features: int
    n_neighbours: int

    @classmethod
    def of(cls, X: Array) -> "Rows":
        """Rank the rows' distances."""
        (N, D), squared = X.shape, squared_distances(X, X).round(9)
        n_neighbours = min(_N_NEIGHBOURS, max(1, N // 4))
        excess = np.maximum(rankdata(squared, axis=1) - 1 - n_neighbours, 0) / N
        penalties = np.pad(_PENALTY_WEIGHT * D * excess, [(0, 0), (0, 1)])
        alike = squared.argsort(axis=1, kind="stable")[:, :_ALIKE_ROWS].copy()
        padded = np.pad(X, [(0, 0), (0, -D % 8)]).astype(np.float32, order="C")
        return cls(padded, alike, penalties, D, n_neighbours)


class Nodes(NamedTuple):
    """What a walk needs to know about the K nodes."""

    squared: Array  # (K, K) squared distances
    nearest: NDArray[np.uintp]  # (K, K − 1): each node's others, nearest first
    ends_tie: Mask  # (K, K − 1): whether the next of those is farther

    @classmethod
    def of(cls, points: Array) -> "Nodes":
        """Sort the nodes' distances."""
        squared = squared_distances(points, points).round(9)
        nearest = (squared - np.eye(len(points))).argsort(axis=1, kind="stable")[:, 1:]
        in_order = np.take_along_axis(squared, nearest, axis=1)
        # Unsigned indices spare a check in the inner loop.
        return cls(squared, nearest.astype(np.uintp), np.diff(in_order, append=np.inf) > 0)


def anneal(
    X: Array, points: Array, start: Indices, n_swaps: int, rng: Generator
) -> tuple[Indices, float]:
    """Return the best matching met in `n_swaps` proposals per row from `start`, and its error.

    The matching is each row's node. Its error is the mean squared error of predicting each row
    from the others, plus a share of the penalty.
    """
    (N, D), node_index, stages = X.shape, start, []
    rows, covariance = Rows.of(X), process_covariance(points, N)
    n_stages = max(10, n_swaps // _SWAPS_PER_STAGE)
    for temperature in D * np.append(np.geomspace(_HOT, _COLD, n_stages - 1), _LAST):
        empty = rng.permutation(np.setdiff1d(range(len(points)), node_index))
        in_use = np.concatenate([node_index, empty[:_EMPTY_NODES_PER_STAGE]])
        nodes, among_them = Nodes.of(points[in_use]), np.arange(N)
        swept = swept_matrix(covariance[np.ix_(in_use, in_use)], rows.X, among_them)
        n_proposals = N * n_swaps // n_stages
        _, penalty = walk(rows, nodes, swept, among_them, temperature, n_proposals, rng)
        node_index = in_use[among_them]
        # The walk follows the likelihood, which is quick to update; cross-validation then chooses.
        error = np.square(left_out_residuals(swept, among_them)).sum() + _PENALTY_IN_ERROR * penalty
        stages.append((node_index, error / X.size))
    return min(stages, key=lambda stage: stage[1])


def process_covariance(points: Array, n_rows: int) -> Array:
    """Return the covariance of each feature on the nodes."""
    K, squared = len(points), squared_distances(points, points)
    n_in_range = min(round(_ROWS_IN_RANGE * K / n_rows), K - 1)
    length_scale = np.sqrt(np.sort(squared, axis=1)[:, n_in_range]).mean()
    covariance = np.exp(-squared / (2 * length_scale**2)) + _NOISE * np.eye(K)
    typical = np.random.default_rng(0).permutation(K)[:n_rows]
    precision = np.diag(np.linalg.inv(covariance[np.ix_(typical, typical)])).mean()
    return covariance * precision / _PRECISION


@compiled
def walk(
    rows: Rows,
    nodes: Nodes,
    swept: Array,
    node_index: Indices,
    temperature: float,
    n_proposals: int,
    rng: Generator,
) -> tuple[float, float]:
    """Propose swaps and moves, and make them in place by Metropolis's rule.

    Returns the change in cost, and the penalty at the end.
    """
    X, alike, squared, nearest = rows.X, rows.alike, nodes.squared, nodes.nearest
    N, K, margin = len(node_index), len(swept), _MARGIN * temperature
    # By node: its row, that row's penalty, and the squared distance of its farthest neighbour.
    row_on, penalty, radius = np.full(K, N, np.uintp), np.zeros(K), np.full(K, -1.0)
    for row in range(N):
        row_on[node_index[row]] = row
    for node in node_index:
        penalty[node], radius[node] = _penalty(rows, nodes, row_on, node)
    # The nodes whose penalties a proposal may change, and their new values.
    touched, new_penalty, new_radius = np.empty(K + 1, np.intp), np.empty(K), np.empty(K)
    total = 0.0

    for _ in range(n_proposals):
        row, like, near = _choose(N, alike.shape[1], min(_NEAR_NODES, K - 1), rng.random())
        a: int = node_index[row]
        b: int = np.intp(nearest[node_index[alike[row, like]], near])  # type: ignore[assignment]
        if a == b:
            continue
        other: int = np.intp(row_on[b])  # type: ignore[assignment]
        allowed = temperature * rng.standard_exponential()
        if other == N:
            change = move_cost(swept, a, b, X, row, rows.n_features)
        else:
            change = swap_cost(swept, a, b, X, row, other)
        if change > allowed + 2 * margin:
            continue

        # The two nodes' own penalties come first, and rule out most proposals.
        row_on[a], row_on[b] = other, row
        touched[0], touched[1], n_touched, i = a, b, 2, 0
        while i < n_touched:
            new_penalty[i], new_radius[i] = _penalty(rows, nodes, row_on, touched[i])
            change += new_penalty[i] - penalty[touched[i]]
            i += 1
            if i == 2 and change < allowed + margin:
                for k in range(K):
                    touched[n_touched] = k
                    in_range = min(squared[a, k], squared[b, k]) <= radius[k]
                    n_touched += in_range & (k != a) & (k != b)
        if change >= allowed:
            row_on[a], row_on[b] = row, other
            continue

        for i in range(n_touched):
            penalty[touched[i]], radius[touched[i]] = new_penalty[i], new_radius[i]
        node_index[row] = b
        if other == N:
            move(swept, a, b, X, row)
        else:
            node_index[other] = a
            swap(swept, a, b, X, row, other)
        total += change
    return total, penalty.sum()


@compiled
def _choose(n_rows: int, n_alike: int, n_near: int, uniform: float) -> tuple[int, int, int]:
    """Split one uniform draw into a row, the rank of a row like it, and the rank of a near node."""
    row = int(uniform * n_rows)
    uniform = uniform * n_rows - row
    like = int(uniform * n_alike)
    uniform = uniform * n_alike - like
    return row, like, int(uniform * uniform * n_near)  # nearer nodes are likelier to suit


@compiled
def _penalty(rows: Rows, nodes: Nodes, row_on: NDArray[np.uintp], node: int) -> tuple[float, float]:
    """Return what a node's row pays for its neighbours, and the farthest one's squared distance.

    Rows that tie for the last places share them. An empty node pays nothing.
    """
    row, N = row_on[node], len(rows.X)
    if row == N:
        return 0.0, -1.0
    places, paid, n_tied, of_tied, rank = rows.n_neighbours, 0.0, 0, 0.0, 0
    while True:
        neighbour = row_on[nodes.nearest[node, rank]]
        n_tied += neighbour < N
        of_tied += rows.penalties[row, neighbour]
        if nodes.ends_tie[node, rank]:
            if n_tied >= places:
                break
            places, paid, n_tied, of_tied = places - n_tied, paid + of_tied, 0, 0.0
        rank += 1
    return paid + of_tied * places / n_tied, nodes.squared[node, nodes.nearest[node, rank]]
