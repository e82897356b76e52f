"""Drawing each row's node, compiled.

This is the work that grows with the rows, so it is done in single precision, with the rows along
the inner loops, where they fill SIMD registers.
"""

import numpy as np
from numpy.random import Generator

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices


@compiled
def draw_nodes(logits: Array, rng: Generator) -> tuple[Indices, float]:
    """Draw a node for each column of `logits`, (K, n), in proportion to exp(logit).

    Returns the nodes, and the sum of their log-probabilities.
    """
    K, n = logits.shape
    top, total = logits[0].copy(), np.zeros(n, np.float32)
    for k in range(K):
        for i in range(n):
            # Without the added 0, the compiler makes this a conditional store, which is slow.
            top[i] = max(top[i], logits[k, i]) + np.float32(0)
    cumulative = np.empty((K, n), np.float32)
    for k in range(K):
        for i in range(n):
            total[i] += decay(top[i] - logits[k, i])
            cumulative[k, i] = total[i]
    thresholds, nodes = np.empty(n, np.float32), np.zeros(n, np.intp)
    for i in range(n):
        thresholds[i] = (1 - rng.random()) * total[i]
    for k in range(K - 1):
        for i in range(n):
            nodes[i] += cumulative[k, i] < thresholds[i]
    log_probability = 0.0
    for i in range(n):
        log_probability += logits[nodes[i], i] - top[i] - np.log(total[i])
    return nodes, log_probability


@compiled
def decay(x: np.float32) -> np.float32:
    """Return exp(−x) for x ≥ 0, to within 2e-6. Unlike `np.exp`, this compiles to SIMD."""
    # Taylor's series for exp(x / 16), squared four times. The cap keeps the result finite.
    y, one = min(x, np.float32(60)) * np.float32(1 / 16), np.float32(1)
    series = one
    for order in range(7, 0, -1):
        series = one + y * np.float32(1 / order) * series
    for _ in range(4):
        series *= series
    return one / series


@compiled
def tally(X: Array, nodes: Indices, weight: float, counts: Array, sums: Array) -> None:
    """Add each row, times `weight`, to its node's count and sum."""
    for i in range(len(X)):
        node = nodes[i]
        counts[node] += weight
        for d in range(X.shape[1]):
            sums[node, d] += weight * X[i, d]
