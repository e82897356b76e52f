"""The member that learns each element's coordinates for the property."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.base import clone
from sklearn.utils import check_scalar

from skptg._support.types import Array, Features, Indices, Seed
from skptg.networks.pairs import initial_pair_network, pair_network, pair_outputs
from skptg.networks.perceptron import Layers
from skptg.networks.training import train

from .base import PoolingLearner, Role
from .shares import formula_size, has_whole_formula, swapped

_MANY_ROWS = 10_000
_MOST_ROWS_SHOWN = 1_300_000
_LEAST_WHOLE = 0.9
# For each row, distillation makes up this many others, and goes through them all this often.
_MADE_UP_ROWS, _DISTILLING_EPOCHS = 5, 3


class PairNetwork(PoolingLearner):
    """A network that learns each element's coordinates, and pools the elements pair by pair.

    The first columns of X are the fractions of the elements, one for each row of `properties`. A
    stacker puts them there. Of the other columns it reads the conditions and the summaries. If most
    rows are compounds with whole formulas, it also reads the number of atoms in the formula.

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
    distil : bool, default=True
        Whether `pool` teaches one network to predict as the mean of all the networks does. That
        takes about as long as two fits, and makes prediction several times faster.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    networks_ : list
        The layers of each network, with the centre and scale of its context. Their mean is the
        prediction. There is one, unless `pool` added more and did not distil them.
    """

    takes_fractions = True

    def __init__(
        self,
        properties: Array | None = None,
        *,
        width: int | None = None,
        n_rounds: int | None = None,
        epoch_factor: float = 1,
        distil: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.properties = properties
        self.width = width
        self.n_rounds = n_rounds
        self.epoch_factor = epoch_factor
        self.distil = distil
        self.random_state = random_state

    def shortened(self) -> Self:
        """Return an unfitted copy that trains for half of the epochs."""
        return clone(self).set_params(epoch_factor=self.epoch_factor / 2)

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return np.union1d(np.arange(len(self._properties())), self.columns_)

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        # Copies that share a seed should still start apart, or pooling them would gain little.
        random = np.random.default_rng([int(random.integers(2**31)), crc32(X[::16].tobytes())])
        self.columns_ = np.flatnonzero(np.isin(roles, [Role.SUMMARY, Role.CONDITION]))
        properties, shares, context = self._inputs(X)
        centre, scale = _input_scaling(context)
        # Among alloys and doped compounds, a formula's size is noise, and must never count.
        if has_whole_formula(shares).mean() < _LEAST_WHOLE:
            scale[-1] = np.inf
        size, mean, unit = self._size(len(X)), y.mean(axis=0), y.std() or 1
        layers = initial_pair_network(properties, len(centre), y.shape[1], random, **size)
        _train(
            layers,
            (properties, shares, (context - centre) / scale),
            (y - mean) / unit,
            weights,
            random,
            n_epochs=self._n_epochs(len(X)),
            batch_size=int(np.clip(2.5 * len(X) ** 0.5, 16, 256)),
            decay=0.1 if len(X) > _MANY_ROWS else 0.05,
            huber_width=_huber_width(y),
        )
        self.networks_ = [(_rescaled(layers, unit, mean), centre, scale)]

    def _pool(
        self,
        others: Sequence[Self],
        X: Features,
        y: Array,
        weights: Array,
        random: np.random.Generator,
    ) -> None:
        self.networks_ += [network for other in others for network in other.networks_]
        if not self.distil:
            return
        # The networks agree on the training rows, so their mean is taught on rows like them.
        properties, shares, context = self._inputs(X)
        sources = np.tile(np.arange(len(X)), _MADE_UP_ROWS)
        made_up = swapped(shares[sources], properties, random)
        targets = np.vstack([self._mean(properties, made_up, context[sources]), y, y])
        sources = np.r_[sources, 0 : len(X), 0 : len(X)]

        (first, centre, scale), mean, unit = self.networks_[0], y.mean(axis=0), y.std() or 1
        layers = _rescaled(first, 1 / unit, -mean / unit)
        _train(
            layers,
            (properties, vstack([made_up, shares, shares]), (context[sources] - centre) / scale),
            (targets - mean) / unit,
            weights[sources],
            random,
            n_epochs=max(1, round(_DISTILLING_EPOCHS * min(self.epoch_factor, 1))),
            batch_size=256,
            decay=0.05,
            huber_width=_huber_width(y),
        )
        self.networks_ = [(_rescaled(layers, unit, mean), centre, scale)]

    def _predict(self, X: Features) -> dict[str, Array]:
        return {"": self._mean(*self._inputs(X))}

    def _mean(self, properties: Array, shares: csr_array, context: Array) -> Array:
        outputs = [
            pair_outputs(layers, properties, shares, (context - centre) / scale)
            for layers, centre, scale in self.networks_
        ]
        return np.mean(outputs, axis=0, dtype=float)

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

    def _properties(self) -> Array:
        return np.empty((118, 0)) if self.properties is None else np.asarray(self.properties)

    def _inputs(self, X: Features) -> tuple[Array, csr_array, Array]:
        properties = self._properties()
        shares = X[:, : len(properties)]
        if shares.shape[1] < len(properties) or shares.min() < 0 or shares.max() > 1:
            raise ValueError(f"The first {len(properties)} columns of X must be fractions.")
        sparse = csr_array(shares)
        context = np.column_stack([X[:, self.columns_], formula_size(sparse)])
        return properties, sparse, context.astype(np.float32)


def _train(
    layers: Layers,
    inputs: tuple[Array, csr_array, Array],
    y: Array,
    weights: Array,
    random: np.random.Generator,
    **options: Any,
) -> None:
    properties, shares, context = inputs
    train(
        layers,
        lambda rows: pair_network(layers, properties, shares[rows], context[rows]),
        y,
        weights[:, None],
        random,
        rate=0.01,
        **options,
    )


def _input_scaling(X: Features) -> tuple[Array, Array]:
    """Return the centre and the scale of columns that run from 0 to 1."""
    # Halfway between range and standard deviation: the latter would blow up a rare category.
    scale = np.sqrt(X.std(axis=0) + 0.01) / 2
    # A column that is constant in a fold keeps its random weights, so it must never count.
    return X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, scale, np.inf)


def _rescaled(layers: Layers, factor: float, shift: Array) -> Layers:
    """Return a copy whose outputs are multiplied by `factor`, and then shifted."""
    parts = [*layers[:-2], layers[-2] * factor, layers[-1] * factor + shift]
    return [part.astype(np.float32) for part in parts]


def _huber_width(y: Array) -> float:
    # The median of zeros and ones says little, so classes get a squared loss.
    return 2 if np.isin(y, [0, 1]).all() else 0.02
