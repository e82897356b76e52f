"""A multilayer perceptron under a nearly absolute loss.

scikit-learn's has neither that loss nor a falling rate with Adam, and both lower the error.
"""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from skptg._support.jit import compiled
from skptg._support.types import Array, Features, Indices, Seed

from .base import Learner, Role

_BATCH_SIZE = 256
_PEAK_RATE = 3e-3
_WEIGHT_DECAY = 0.1
# Errors below this many standard deviations of the target count as squared.
_HUBER_WIDTH = 0.02
_MOST_SAMPLES = 8_000_000


class Network(Learner):
    """A perceptron, fitted by AdamW with a rate that warms up and then falls to zero.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(384, 256, 128)
    n_epochs : int, default=80
        Passes over the rows. Training stops at 8 million rows in all.
    random_state : int, RandomState or None, default=None
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (384, 256, 128),
        *,
        n_epochs: int = 80,
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_epochs = n_epochs
        self.random_state = random_state

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        sample = X[random.permutation(len(X))[:8192]]
        # Halfway between range and standard deviation: the latter would blow up rare elements.
        centre, scale = sample.mean(axis=0), np.sqrt(sample.std(axis=0) + 0.01) / 2
        scale[roles == Role.CONDITION] /= 4
        mean, unit = y.mean(axis=0), y.std() or 1
        targets = ((y - mean) / unit).astype(np.float32)
        layers = _initial_layers([X.shape[1], *self.hidden_layer_sizes, y.shape[1]], random)
        moments = [np.zeros((2, part.size), np.float32) for part in layers]

        n_samples = min(self.n_epochs * len(X), _MOST_SAMPLES)
        order = np.concatenate([random.permutation(len(X)) for _ in range(-(-n_samples // len(X)))])
        batches = np.array_split(order, -(-len(order) // min(_BATCH_SIZE, len(X))))
        for step, rows in enumerate(batches, 1):
            gradients = _gradients(layers, (X[rows] - centre) / scale, targets[rows], weights[rows])
            rate = _PEAK_RATE * min(20 * step / len(batches), 1 - (step - 1) / len(batches))
            for part, gradient, moment in zip(layers, gradients, moments, strict=True):
                _adamw(part.reshape(-1), gradient.reshape(-1), moment, rate, 1 - 0.99**step)

        # The first and last layers take over the scaling of the inputs and the outputs.
        first, first_bias, *others = (part.astype(float) for part in layers)
        first /= scale[:, None]
        self.layers_ = [first, first_bias - centre @ first, *others]
        self.layers_[-2:] = self.layers_[-2] * unit, self.layers_[-1] * unit + mean

    def _predict(self, X: Features) -> dict[str, Array]:
        return {"": _signals(self.layers_, X)[-1]}


def _initial_layers(sizes: list[int], random: np.random.Generator) -> list[Array]:
    """Return the weights and the biases of each layer in turn."""
    layers: list[Array] = []
    for n_in, n_out in pairwise(sizes):
        weights = random.normal(0, n_in**-0.5, (n_in, n_out))
        layers += [weights.astype(np.float32), np.zeros(n_out, np.float32)]
    return layers


def _signals(layers: list[Array], X: Array) -> list[Array]:
    """Return the input of each layer, and then the outputs."""
    signals = [X]
    for position in range(0, len(layers), 2):
        signal = signals[-1] @ layers[position] + layers[position + 1]
        signals.append(signal if position + 2 == len(layers) else np.maximum(signal, 0))
    return signals


def _gradients(layers: list[Array], X: Array, y: Array, weights: Array) -> list[Array]:
    *inputs, outputs = _signals(layers, X)
    slope = ((outputs - y) / _HUBER_WIDTH).clip(-1, 1) * (weights / len(X)).astype("f4")[:, None]
    gradients: list[Array] = []
    for depth, signal in reversed(list(enumerate(inputs))):
        gradients[:0] = signal.T @ slope, slope.sum(axis=0)
        if depth:
            slope = (slope @ layers[2 * depth].T) * (signal > 0)
    return gradients


@compiled
def _adamw(values: Array, gradient: Array, moments: Array, rate: float, correction: float) -> None:
    mean, square, f = moments[0], moments[1], np.float32
    step, kept = f(rate * np.sqrt(correction)), f(1 - rate * _WEIGHT_DECAY)
    for i in range(len(values)):
        # The tiny terms keep an unused weight's moments from becoming denormal, which is slow.
        mean[i] = f(0.9) * mean[i] + f(0.1) * gradient[i] + f(1e-20)
        square[i] = f(0.99) * square[i] + f(0.01) * gradient[i] * gradient[i] + f(1e-20)
        values[i] = kept * values[i] - step * mean[i] / (np.sqrt(square[i]) + f(1e-8))
