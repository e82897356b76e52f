"""The member that learns each element's coordinates for the property."""

from numbers import Integral, Real
from typing import Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed
from skptg.networks.pairs import initial_pair_network, pair_network, pair_outputs
from skptg.networks.training import train

from .base import PoolingLearner, Role
from .network import input_scaling

_MANY_ROWS = 10_000
_MOST_ROWS_SHOWN = 1_300_000


class PairNetwork(PoolingLearner):
    """A network that learns each element's coordinates, and pools the elements pair by pair.

    The first columns of X are the fractions of the elements, one for each row of `properties`. A
    stacker puts them there. Of the other columns it reads the conditions and the summaries.

    Parameters
    ----------
    properties : ndarray of shape (n_elements, n_properties), optional
        What the coordinates start from, in rows about 1 long. It is all that the network knows of
        an element that is not in training. By default, it knows nothing of 118 elements.
    width : int, optional
        The number of coordinates: by default 64, or 96 above 10,000 rows.
    n_rounds : int, optional
        How often the elements of a row exchange messages: by default twice, or thrice above 10,000.
    epoch_factor : float, default=1
        A factor on the number of epochs. They are a third of the root of the number of rows, from
        10 to 40, but no more than show the network 1.3 million rows.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    networks_ : list
        The layers of each network, with the centre and scale of its context. Their mean is the
        prediction. There is one, until `pool` adds more.
    """

    takes_fractions = True

    def __init__(
        self,
        properties: Array | None = None,
        *,
        width: int | None = None,
        n_rounds: int | None = None,
        epoch_factor: float = 1,
        random_state: Seed = None,
    ) -> None:
        self.properties = properties
        self.width = width
        self.n_rounds = n_rounds
        self.epoch_factor = epoch_factor
        self.random_state = random_state

    def pool(self, other: Self) -> None:
        """Add the networks of a copy that was fitted to other rows of the same columns."""
        self.networks_ += other.networks_

    def shortened(self) -> Self:
        """Return an unfitted copy that trains for half of the epochs."""
        return clone(self).set_params(epoch_factor=self.epoch_factor / 2)

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        # Copies that share a seed should still start apart, or pooling them would gain little.
        random = np.random.default_rng([int(random.integers(2**31)), crc32(X[::16].tobytes())])
        self.columns_ = np.flatnonzero(np.isin(roles, [Role.SUMMARY, Role.CONDITION]))
        properties, shares, context = self._inputs(X)
        centre, scale = input_scaling(context)
        context = (context - centre) / scale
        mean, unit = y.mean(axis=0), y.std() or 1
        size = self._size(len(X))
        layers = initial_pair_network(properties, len(centre), y.shape[1], random, **size)
        train(
            layers,
            lambda rows: pair_network(layers, properties, shares[rows], context[rows]),
            (y - mean) / unit,
            weights[:, None],
            random,
            n_epochs=self._n_epochs(len(X)),
            batch_size=int(np.clip(2.5 * len(X) ** 0.5, 16, 256)),
            rate=0.01,
            decay=0.1 if len(X) > _MANY_ROWS else 0.05,
            # The median of zeros and ones says little, so classes get a squared loss.
            huber_width=2 if np.isin(y, [0, 1]).all() else 0.02,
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

    def _size(self, n_rows: int) -> dict[str, int]:
        size = {"width": 96, "n_rounds": 3} if n_rows > _MANY_ROWS else {"width": 64, "n_rounds": 2}
        for name in size:
            if (given := getattr(self, name)) is not None:
                size[name] = check_scalar(given, name, Integral, min_val=1)
        return size

    def _n_epochs(self, n_rows: int) -> int:
        factor = check_scalar(self.epoch_factor, "epoch_factor", Real, min_val=0)
        usual = min(np.clip(n_rows**0.5 / 3, 10, 40), _MOST_ROWS_SHOWN / n_rows)
        return max(1, round(factor * usual))

    def _inputs(self, X: Features) -> tuple[Array, csr_array, Array]:
        properties = np.empty((118, 0)) if self.properties is None else np.asarray(self.properties)
        shares = X[:, : len(properties)]
        if shares.shape[1] < len(properties) or shares.min() < 0 or shares.max() > 1:
            raise ValueError(f"The first {len(properties)} columns of X must be fractions.")
        return properties, csr_array(shares), X[:, self.columns_]
