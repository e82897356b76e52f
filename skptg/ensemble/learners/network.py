"""A multilayer perceptron under a nearly absolute loss.

scikit-learn's has neither that loss nor a falling rate with Adam, and both lower the error.
"""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed
from skptg.networks.perceptron import initial_perceptron, perceptron
from skptg.networks.training import train

from .base import Learner, Role


class Network(Learner):
    """A perceptron, fitted with a rate that warms up and then falls to zero.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(384, 256, 128)
    n_epochs : int, default=80
        Passes over the rows.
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
        centre, scale = input_scaling(X)
        # A few conditions must be heard among hundreds of descriptors.
        scale[roles == Role.CONDITION] /= 4
        mean, unit = y.mean(axis=0), y.std() or 1
        layers = initial_perceptron([X.shape[1], *self.hidden_layer_sizes, y.shape[1]], random)
        train(
            layers,
            lambda rows: perceptron(layers, (X[rows] - centre) / scale),
            (y - mean) / unit,
            weights[:, None],
            random,
            n_epochs=self.n_epochs,
            batch_size=256,
            rate=3e-3,
        )

        # The first and last layers take over the scaling of the inputs and the outputs.
        first, first_bias, *others = (part.astype(float) for part in layers)
        first /= scale[:, None]
        self.layers_ = [first, first_bias - centre @ first, *others]
        self.layers_[-2:] = self.layers_[-2] * unit, self.layers_[-1] * unit + mean

    def _predict(self, X: Features) -> dict[str, Array]:
        return {"": perceptron(self.layers_, X)[0]}


def input_scaling(X: Features) -> tuple[Array, Array]:
    """Return the centre and the scale, for a network, of columns that run from 0 to 1."""
    # Halfway between range and standard deviation: the latter would blow up rare elements.
    scale = np.sqrt(X.std(axis=0) + 0.01) / 2
    # A column that is constant in a fold keeps its random weights, so it must never count.
    return X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, scale, np.inf)
