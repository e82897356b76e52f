"""Dense layers with rectifiers between them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from skptg._support.types import Array

#: The weights and the biases of each layer in turn, or their gradients.
Layers = list[Array]
#: Takes the loss's slope at the outputs, and returns the layers' gradients.
Backward = Callable[[Array], Layers]
#: Multiplies rows by a layer's weights.
Product = Callable[[Array, Array], Array]

_ROWS_PER_TILE = 8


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


def steady_product(X: Array, weights: Array) -> Array:
    """Return ``X @ weights``, rounded alike for a row wherever it stands and whatever is beside it.

    BLAS adds in an order that depends on a matrix's shape, and on a row's place in a tall one. So
    this gives it only short tiles of one shape, which takes about half as long again.
    """
    (n_rows, n_in), n_out = X.shape, weights.shape[1]
    n_whole, n_left = divmod(n_rows, _ROWS_PER_TILE)
    last = np.zeros((_ROWS_PER_TILE, n_in), X.dtype)
    last[:n_left] = X[n_rows - n_left :]
    products = np.empty((n_whole + 1, _ROWS_PER_TILE, n_out), X.dtype)
    np.matmul(X[: n_rows - n_left].reshape(n_whole, *last.shape), weights, out=products[:-1])
    np.matmul(last, weights, out=products[-1])
    return products.reshape(-1, n_out)[:n_rows]


def rectify(signal: Array) -> None:
    """Set the negative values to zero, in place."""
    signal.clip(0, np.inf, out=signal)  # This is three times as quick as np.maximum with a scalar.


def forward(layers: Layers, X: Array, product: Product = np.matmul) -> list[Array]:
    """Return the input of each layer, and then the outputs."""
    signals = [X]
    for weights, biases in zip(layers[::2], layers[1::2], strict=True):
        if len(signals) > 1:
            rectify(signals[-1])
        signals.append(product(signals[-1], weights))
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
