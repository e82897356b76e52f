"""Positive definite systems inside compiled code, for which Numba has no triangular solve.

A system is one array [A | B], of shape (K, K + D). Rows are subtracted four at a time, which takes
about half as long as one at a time.
"""

import numpy as np

from skptg._support.jit import compiled
from skptg._support.types import Array


@compiled
def eliminate(system: Array) -> tuple[float, float]:
    """Turn [A | B] into [U | U⁻ᵀB] in place, where A = UᵀU; return log |A| and tr(BᵀA⁻¹B).

    U is upper triangular, and what lies below it is left as it was.
    """
    K, width = system.shape
    line, factors, log_determinant, trace = np.zeros(width), np.empty(K), 0.0, 0.0
    for k in range(K):
        for i in range(k):
            factors[i] = system[i, k]
        _reduce_row(system, k, factors, 0, k, width - k, line)
        log_determinant += np.log(line[k])
        scale = 1 / np.sqrt(line[k])
        for j in range(np.uintp(k), np.uintp(width)):
            system[k, j] = line[j] * scale
        for d in range(width - K):
            trace += system[k, K + d] ** 2
    return log_determinant, trace


@compiled
def back_substitute(system: Array) -> None:
    """Turn [U | B] into [U | U⁻¹B] in place."""
    K, width = system.shape
    line, factors = np.empty(width), np.empty(K)
    for k in range(K - 1, -1, -1):
        for i in range(k + 1, K):
            factors[i] = system[k, i]
        _reduce_row(system, k, factors, k + 1, K, width - K, line)
        scale = 1 / system[k, k]
        for d in range(width - K):
            system[k, K + d] = line[K + d] * scale


@compiled
def invert(matrix: Array) -> tuple[Array, float]:
    """Return the inverse of a positive definite matrix, and the log of the matrix's determinant."""
    K = len(matrix)
    system = np.zeros((K, 2 * K))
    for k in range(K):
        for j in range(K):
            system[k, j] = matrix[k, j]
        system[k, K + k] = 1
    log_determinant, _ = eliminate(system)
    whitener = system[:, K:].copy()
    return whitener.T @ whitener, log_determinant


@compiled
def _reduce_row(
    system: Array, row: int, factors: Array, first: int, stop: int, n_columns: int, line: Array
) -> None:
    """Write to `line` the row less factors[i] × row i, for first ≤ i < stop.

    At least the last `n_columns` are computed.
    """
    # Whole SIMD registers are quicker than a remainder. Unsigned indices need no check for a sign.
    width = system.shape[1]
    n = np.uintp(min(width, (n_columns + 7) // 8 * 8))
    start = np.uintp(width) - n
    for j in range(n):
        line[start + j] = system[row, start + j]
    last_few = stop - (stop - first) % 4
    for i in range(first, last_few, 4):
        a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(n):
            at = start + j
            line[at] -= (
                a * system[i, at]
                + b * system[i + 1, at]
                + c * system[i + 2, at]
                + d * system[i + 3, at]
            )
    for i in range(last_few, stop):
        a = factors[i]
        for j in range(n):
            line[start + j] -= a * system[i, start + j]
