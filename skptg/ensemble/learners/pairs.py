"""The member that learns each element's coordinates for the property."""

from numbers import Integral
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed
from skptg.networks.pairs import initial_pair_network, pair_network, pair_outputs
from skptg.networks.training import train

from .base import Learner, Role
from .network import input_scaling


class PairNetwork(Learner):
    """A network that learns each element's coordinates, and pools the elements pair by pair.

    The first columns of X are the fractions of the elements, one for each row of `properties`. A
    stacker puts them there. Of the other columns it reads the conditions and the summaries.

    Parameters
    ----------
    properties : ndarray of shape (n_elements, n_properties), optional
        What the coordinates start from, in rows about 1 long. It is all that the network knows of
        an element that is not in training. By default, it knows nothing of 118 elements.
    width : int, default=64
        The number of coordinates.
    n_rounds : int, default=2
        How often the elements of a row exchange messages.
    n_epochs : int, default=20
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    networks_ : list
        The layers of each network, with the centre and scale of its context. Their mean is the
        prediction. There is one, until `pool` adds more.
    """

    def __init__(
        self,
        properties: Array | None = None,
        *,
        width: int = 64,
        n_rounds: int = 2,
        n_epochs: int = 20,
        random_state: Seed = None,
    ) -> None:
        self.properties = properties
        self.width = width
        self.n_rounds = n_rounds
        self.n_epochs = n_epochs
        self.random_state = random_state

    def pool(self, other: "PairNetwork") -> None:
        """Add the networks of a copy that was fitted to other rows of the same columns."""
        self.networks_ += other.networks_

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        for name in "width", "n_rounds", "n_epochs":
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        # Copies that share a seed should still start apart, or pooling them would gain little.
        random = np.random.default_rng([int(random.integers(2**31)), crc32(X[::16].tobytes())])
        self.columns_ = np.flatnonzero(np.isin(roles, [Role.SUMMARY, Role.CONDITION]))
        properties, shares, context = self._inputs(X)
        centre, scale = input_scaling(context, roles[self.columns_])
        context = (context - centre) / scale
        mean, unit = y.mean(axis=0), y.std() or 1
        size = {"width": self.width, "n_rounds": self.n_rounds}
        layers = initial_pair_network(properties, len(centre), y.shape[1], random, **size)
        train(
            layers,
            lambda rows: pair_network(layers, properties, shares[rows], context[rows]),
            (y - mean) / unit,
            weights[:, None],
            random,
            n_epochs=self.n_epochs,
            batch_size=int(np.clip(2.5 * len(X) ** 0.5, 16, 256)),
            rate=0.01,
        )
        layers[-2:] = layers[-2] * unit, layers[-1] * unit + mean
        self.networks_ = [(layers, centre, scale)]

    def _predict(self, X: Features) -> dict[str, Array]:
        properties, shares, context = self._inputs(X)
        outputs = [
            pair_outputs(layers, properties, shares, (context - centre) / scale)
            for layers, centre, scale in self.networks_
        ]
        return {"": np.mean(outputs, axis=0)}

    def _inputs(self, X: Features) -> tuple[Array, csr_array, Array]:
        properties = np.empty((118, 0)) if self.properties is None else np.asarray(self.properties)
        shares = X[:, : len(properties)]
        if shares.shape[1] < len(properties) or shares.min() < 0 or shares.max() > 1:
            raise ValueError(f"The first {len(properties)} columns of X must be fractions.")
        return properties, csr_array(shares), X[:, self.columns_]
