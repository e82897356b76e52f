"""Two rules that move one array of weights down its gradient, in place."""

import numpy as np

from skptg._support.jit import compiled
from skptg._support.types import Array

# Keeps the moments of an unused weight from becoming denormal numbers, which are slow.
_TINY = 1e-20
# A polynomial that takes small singular values towards 1 in few steps, from Jordan et al.
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_N_ITERATIONS = 4


class AdamW:
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

    def __init__(self, values: Array, decay: float) -> None:
        self.values, self.decay = values, decay
        self.moments = np.zeros((2, values.size), np.float32)
        self.n_steps = 0

    def step(self, gradient: Array, rate: float) -> None:
        """Take one step."""
        self.n_steps += 1
        length = rate * (1 - 0.99**self.n_steps) ** 0.5
        _adamw(self.values.ravel(), gradient.ravel(), self.moments, length, 1 - rate * self.decay)


class Muon:
    """Momentum whose step has nearly equal singular values (Jordan et al., 2024), for matrices.

    It learns the weak directions as fast as the strong ones, so it needs far fewer epochs than
    AdamW. Its steps are scaled to about the size of AdamW's, so that the two can share a rate.
    """

    def __init__(self, values: Array, decay: float) -> None:
        self.values, self.decay = values, decay
        self.momentum = np.zeros_like(values)

    def step(self, gradient: Array, rate: float) -> None:
        """Take one step."""
        self.momentum *= 0.9
        self.momentum += gradient + _TINY
        direction = orthogonalized(gradient + 0.9 * self.momentum)
        self.values *= 1 - rate * self.decay
        self.values -= 0.2 * rate * max(direction.shape) ** 0.5 * direction


def orthogonalized(matrix: Array) -> Array:
    """Return the matrix with the same singular vectors, and all but tiny singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for iteration in range(_N_ITERATIONS):
        gram = matrix @ matrix.T
        if not iteration:
            # This bounds the largest singular value more tightly, which saves an iteration.
            bound = np.linalg.norm(gram) + 1e-12
            matrix, gram = matrix / np.sqrt(bound), gram / bound
        factor = quintic * gram @ gram + cubic * gram
        factor.flat[:: len(factor) + 1] += linear
        matrix = factor @ matrix
    return matrix


@compiled
def _adamw(values: Array, gradient: Array, moments: Array, length: float, kept: float) -> None:
    mean, square, f = moments[0], moments[1], np.float32
    for i in range(len(values)):
        mean[i] = f(0.9) * mean[i] + f(0.1) * gradient[i] + f(_TINY)
        square[i] = f(0.99) * square[i] + f(0.01) * gradient[i] * gradient[i] + f(_TINY)
        values[i] = f(kept) * values[i] - f(length) * mean[i] / (np.sqrt(square[i]) + f(1e-8))
