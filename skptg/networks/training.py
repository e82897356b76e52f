"""The loop that trains any of the networks."""

from collections.abc import Callable

import numpy as np

from skptg._support.types import Array, Indices

from .optimizers import AdamW, Muon
from .perceptron import Backward, Layers

_WARM_UP = 0.05
# Muon is for the matrices between two hidden layers, and its cost grows as the cube of their side.
_MUON_SIDES = range(32, 257)


def train(
    layers: Layers,
    network: Callable[[Indices], tuple[Array, Backward]],
    targets: Array,
    weights: Array,
    random: np.random.Generator,
    *,
    n_epochs: int,
    batch_size: int,
    rate: float,
    decay: float = 0.1,
    huber_width: float = 0.02,
) -> None:
    """Lower the weighted, nearly absolute error, with a rate that warms up and then falls to zero.

    Parameters
    ----------
    layers : list of ndarray
        In single precision. They change in place.
    network : callable
        Returns the outputs of `layers` for the given rows, and the backward pass.
    targets : ndarray of shape (n_rows, n_outputs)
        With a spread of about 1, and NaN where a value is unknown.
    weights : ndarray of shape (n_rows, 1) or (n_rows, n_outputs)
    random : Generator
    n_epochs, batch_size : int
    rate : float
        The highest learning rate.
    decay : float, default=0.1
        The weight decay, as a share of the rate.
    huber_width : float, default=0.02
        Errors below this count as squared, and the others as absolute.
    """
    optimizers = [
        (Muon if part.ndim == 2 and min(part.shape) in _MUON_SIDES else AdamW)(part, decay)
        for part in layers
    ]
    weights = np.where(np.isnan(targets), 0, weights).astype(np.float32)
    targets = np.nan_to_num(targets).astype(np.float32)
    n_batches = max(1, round(len(targets) / batch_size))
    n_steps = n_epochs * n_batches
    epochs = (np.array_split(random.permutation(len(targets)), n_batches) for _ in range(n_epochs))
    for step, rows in enumerate(rows for batches in epochs for rows in batches):
        outputs, backward = network(rows)
        slope = ((outputs - targets[rows]) / huber_width).clip(-1, 1) * weights[rows] / len(rows)
        share = min((step + 1) / (_WARM_UP * n_steps), 1 - step / n_steps)
        for optimizer, gradient in zip(optimizers, backward(slope), strict=True):
            optimizer.step(gradient, rate * share)
