"""Bringing a matrix to the unit scale that the model's priors assume."""

from typing import NamedTuple

import numpy as np

from skptg._support.types import Array


class Scaling(NamedTuple):
    """Each column's centre and scale. A constant column has scale 0: the model never sees it."""

    centre: Array
    scale: Array

    @classmethod
    def of(cls, X: Array, *, standardize: bool = True) -> "Scaling":
        """Measure `X`. Without `standardize`, all columns get one scale and keep their ratios."""
        # Dividing first keeps the squares of huge and tiny values within range.
        size = np.abs(X).max(axis=0)
        shrunk = X / np.where(size > 0, size, 1)
        varies = np.ptp(shrunk, axis=0) > 8 * np.finfo(float).eps
        scale = shrunk.std(axis=0) * size * varies
        if not standardize and varies.any():
            scale = varies * scale.max() * np.sqrt(np.mean((scale[varies] / scale.max()) ** 2))
        return cls(shrunk.mean(axis=0) * size, scale)

    def apply(self, X: Array) -> Array:
        """Return the varying columns of `X` on the unit scale."""
        varies = self.scale > 0
        return np.ascontiguousarray((X - self.centre)[:, varies] / self.scale[varies])

    def undo(self, Y: Array) -> Array:
        """Return rows of the unit scale in the original columns and units."""
        X = np.zeros((len(Y), len(self.scale)))
        X[:, self.scale > 0] = Y
        return X * self.scale + self.centre
