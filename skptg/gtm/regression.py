"""A Gaussian process on a table's nodes, kept up to date as rows swap and move.

The sweep operator makes that cheap. Once the nodes' covariance is swept on the
occupied nodes, it holds minus their precision, and the regression and variance of each empty node
given them. The data are swept along as D further columns. The change in −log p(X) then costs O(D)
for any proposal, and only an accepted one costs more. All is in single precision.
"""

import numpy as np

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices


def swept_matrix(covariance: Array, X: Array, node_index: Indices) -> Array:
    """Return the nodes' covariance and the data, (K, K + D), swept on the occupied nodes."""
    K = len(covariance)
    precision = np.linalg.inv(covariance[np.ix_(node_index, node_index)])
    matrix = np.hstack([covariance, np.zeros((K, X.shape[1]))])
    matrix[node_index, K:] = X
    regression = precision @ matrix[node_index]
    matrix -= covariance[:, node_index] @ regression
    matrix[node_index] = regression
    matrix[:, node_index] = regression[:, :K].T
    matrix[np.ix_(node_index, node_index)] = -precision
    return matrix.astype(np.float32)


def left_out_residuals(swept: Array, node_index: Indices) -> Array:
    """Return each row less its prediction from all the others."""
    return -swept[node_index, len(swept) :] / swept[node_index, node_index][:, None]


@compiled
def swap_cost(swept: Array, a: int, b: int, X: Array, row: int, other: int) -> float:
    """Return the change in cost if `row`, on node a, and `other`, on node b, change places."""
    K, cost = len(swept), np.float32(0)
    curvature = swept[a, b] - (swept[a, a] + swept[b, b]) * np.float32(0.5)
    for d in range(X.shape[1]):
        step = X[other, d] - X[row, d]
        cost += step * (swept[a, K + d] - swept[b, K + d] + curvature * step)
    return float(cost)


@compiled
def swap(swept: Array, a: int, b: int, X: Array, row: int, other: int) -> None:
    """Let `row`, on node a, and `other`, on node b, change places."""
    K = len(swept)
    for k in range(K):
        factor = swept[k, b] - swept[k, a]
        for d in range(X.shape[1]):
            swept[k, K + d] += factor * (X[other, d] - X[row, d])


@compiled
def move_cost(swept: Array, a: int, b: int, X: Array, row: int, D: int) -> float:
    """Return the change in cost if `row` moves from node a to the empty node b.

    It compares how well the other rows predict this one on each of the two nodes. `D` is the
    number of features, without any columns of zeros that pad `X`.
    """
    K, variance_a = len(swept), np.float32(-1) / swept[a, a]
    variance_b = swept[b, b] + swept[a, b] * swept[a, b] * variance_a
    error_a = error_b = np.float32(0)
    for d in range(X.shape[1]):
        residual_a = swept[a, K + d] * variance_a
        residual_b = X[row, d] + swept[b, K + d] + swept[a, b] * residual_a
        error_a += residual_a * residual_a
        error_b += residual_b * residual_b
    return (error_b / variance_b - error_a / variance_a + D * np.log(variance_b / variance_a)) / 2


@compiled
def move(swept: Array, a: int, b: int, X: Array, row: int) -> None:
    """Move `row` from node a to the empty node b.

    Sweeping a node in subtracts p pᵀ / d from the matrix, where d is its diagonal entry and p its
    line with d − 1 in place of d, and then 2 from that entry. Sweeping it out has d + 1, and
    adds 2. Here one pass over the matrix does both.
    """
    (K, width), one = swept.shape, np.float32(1)
    for d in range(width - K):
        swept[b, K + d] += X[row, d]
    leaving, arriving, inverse_a = swept[a].copy(), swept[b].copy(), one / swept[a, a]
    leaving[a] += one
    factor = leaving[b] * inverse_a
    for j in range(width):
        arriving[j] -= factor * leaving[j]
    inverse_b = one / arriving[b]
    arriving[b] -= one
    for k in range(K):
        first, second = leaving[k] * inverse_a, arriving[k] * inverse_b
        for j in range(width):
            swept[k, j] -= first * leaving[j] + second * arriving[j]
    swept[a, a] += 2
    swept[b, b] -= 2
    for d in range(width - K):
        swept[a, K + d] -= X[row, d]
