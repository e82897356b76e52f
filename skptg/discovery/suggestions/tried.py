"""Recognising the candidates that have been tried: the known ones, and those excluded."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from skptg._support.types import Array, Mask
from skptg.chemistry.inputs import Inputs

from .goals import TargetModel

# An alloy that was given by weight and then written in atoms differs by about this share.
_ROUNDING = 2e-5
_N_PROJECTIONS = 6


class Tried:
    """Rows that have been tried. Unless `by_conditions`, they count under any conditions."""

    def __init__(self, rows: Inputs, model: TargetModel, *, by_conditions: bool) -> None:
        self.conditions = model.stack.features.conditions if by_conditions else None
        self.tree = KDTree(np.unique(_fingerprints(rows.batch.fractions).round(6), axis=0))
        self.keys = self._keys(rows)

    def holds(self, inputs: Inputs) -> Mask:
        """Return whether each row is among the tried ones."""
        return np.isin(self._keys(inputs), self.keys)

    def _keys(self, inputs: Inputs) -> np.ndarray:
        """Return a hash of which tried composition each row has, and of its conditions."""
        points = _fingerprints(inputs.batch.fractions)
        # A composition that is none of them gets a position past the end.
        _, positions = self.tree.query(points, distance_upper_bound=_ROUNDING)
        if self.conditions is None:
            return positions
        read = self.conditions.read_frame(inputs.conditions[self.conditions.names])
        return pd.util.hash_pandas_object(read.set_axis(positions)).to_numpy()


def _fingerprints(fractions: csr_array) -> Array:
    """Return points that lie about as far apart as the logarithms of the fractions do."""
    logarithms = fractions.copy()
    logarithms.data = 1 - np.log(fractions.data)
    directions = np.random.default_rng(0).normal(size=(fractions.shape[1], _N_PROJECTIONS))
    return logarithms @ directions / np.sqrt(_N_PROJECTIONS)
