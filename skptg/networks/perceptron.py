"""Dense layers with rectifiers between them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from skptg._support.types import Array

#: The weights and the biases of each layer in turn, or their gradients.
Layers = list[Array]
#: Takes the loss's slope at the outputs, and returns the layers' gradients.
Backward = Callable[[Array], Layers]


def initial_perceptron(
    sizes: Sequence[int], random: np.random.Generator, gain: float = 1
) -> Layers:
    """Return random layers from `sizes[0]` inputs to `sizes[-1]` outputs. `gain` scales those."""
    layers: Layers = []
    for n_in, n_out in pairwise(sizes):
        weights = random.normal(0, max(n_in, 1) ** -0.5, (n_in, n_out))
        layers += [weights.astype(np.float32), np.zeros(n_out, np.float32)]
    layers[-2] *= gain
    return layers


def perceptron(layers: Layers, X: Array) -> tuple[Array, Backward]:
    """Return the outputs for the rows of `X`, and the backward pass."""
    signals = forward(layers, X)
    return signals[-1], lambda slope: backward(layers, signals, slope)[0]


def forward(layers: Layers, X: Array) -> list[Array]:
    """Return the input of each layer, and then the outputs."""
    signals = [X]
    for weights, biases in zip(layers[::2], layers[1::2], strict=True):
        if len(signals) > 1:
            np.maximum(signals[-1], 0, out=signals[-1])
        signals.append(signals[-1] @ weights)
        signals[-1] += biases
    return signals


def backward(layers: Layers, signals: list[Array], slope: Array) -> tuple[Layers, Array]:
    """Return the gradients, and the slope at the first layer's outputs.

    The slope at the inputs is that times ``layers[0].T``. It is left to the callers that need it.
    """
    gradients: Layers = []
    for depth, signal in reversed(list(enumerate(signals[:-1]))):
        # A product sums the rows several times faster than `sum` does.
        gradients[:0] = signal.T @ slope, np.ones(len(slope), slope.dtype) @ slope
        if depth:
            slope = slope @ layers[2 * depth].T
            slope *= signal > 0
    return gradients, slope
