"""The plain network of a regressor that was converted from release 0.1.0."""

from skptg._support.types import Array, Features
from skptg.networks.perceptron import Layers, forward

from .base import Learner


class StoredPerceptron(Learner):
    """Dense layers with rectifiers between them. It only predicts."""

    layers_: Layers

    def _predict(self, X: Features) -> dict[str, Array]:
        return {"": forward(self.layers_, X)[-1]}
