"""The scales on which the regressor's learners see descriptors and targets."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

from skptg._support.types import Array, Indices
from skptg.descriptors.blocks import Block, featurize

Features = NDArray[np.float32]

_ROWS_PER_STEP = 1024


class Inputs(NamedTuple):
    """The descriptors that vary in training, each mapped from its range there to [0, 1].

    This comes before the cast to single precision, so that trace amounts survive it.
    """

    blocks: list[Block]
    varies: NDArray[np.bool_]
    low: Array
    width: Array

    @classmethod
    def of(cls, blocks: list[Block], fractions: csr_array) -> Self:
        """Return the scale of the training compositions."""
        ends = [(part.min(axis=0), part.max(axis=0)) for part in _described(blocks, fractions)]
        low, high = np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))
        varies = high - low > 1e-9 * (1 + np.abs(low))
        inputs = cls(blocks, varies, low[varies], (high - low)[varies])
        if not len(inputs.fraction_columns):
            raise ValueError("The compositions differ too little to learn from.")
        return inputs

    @property
    def fraction_columns(self) -> Indices:
        """The positions of the features that are an element's atomic fraction."""
        labels = np.concatenate([block.labels for block in self.blocks])[self.varies]
        return np.flatnonzero(np.strings.startswith(labels, "fraction "))

    def parts(self, fractions: csr_array) -> Iterator[Features]:
        """Yield the features of successive rows, a few at a time."""
        for part in _described(self.blocks, fractions):
            scaled = (part.compress(self.varies, axis=1) - self.low) / self.width
            # A column that hardly varied in training must not swamp the rest in a new row.
            yield scaled.astype(np.float32).clip(-1, 2)


def _described(blocks: list[Block], fractions: csr_array) -> Iterator[Array]:
    for rows in gen_batches(fractions.shape[0], _ROWS_PER_STEP):
        yield featurize(blocks, fractions[rows])


class Warp(NamedTuple):
    """The map asinh((y − centre) / width): linear for most values, logarithmic in the tails.

    It removes the target's unit, and keeps outliers and long tails from ruling a fit.
    """

    centre: float
    width: float
    low: float
    high: float

    @classmethod
    def of(cls, y: Array) -> Self:
        """Return the warp of the training targets."""
        centre = float(np.median(y))
        # Ties are left out, or a target that is mostly zeros would have no width.
        offsets = np.abs(y - centre)[y != centre]
        usual, far = np.quantile(offsets, [0.5, 0.95]) if len(offsets) else (1, 1)
        # A strong warp bends a linear trend, so it is kept for targets with a long tail.
        width = usual * (2.5 if far > 10 * usual else 7.5)
        # Undoing the warp is exponential, so a wild guess is held to one range beyond the data.
        # A property that never changed sign in training is taken to keep it.
        low, high = y.min() - np.ptp(y), y.max() + np.ptp(y)
        low, high = max(low, 0) if y.min() >= 0 else low, min(high, 0) if y.max() <= 0 else high
        return cls(centre, width, low, high)

    def apply(self, y: Array) -> Array:
        """Return the warped values."""
        return np.arcsinh((y - self.centre) / self.width)

    def clip(self, warped: Array) -> Array:
        """Hold warped values within the bounds."""
        return warped.clip(*self.apply(np.array([self.low, self.high])))

    def undo(self, warped: Array) -> Array:
        """Return values in the target's unit, within the bounds."""
        y = self.centre + self.width * np.sinh(self.clip(warped))
        # The trees hold single precision, which would turn an exact zero into a tiny number.
        return np.where(np.abs(y) < 1e-6 * abs(self.centre), 0, y).clip(self.low, self.high)
