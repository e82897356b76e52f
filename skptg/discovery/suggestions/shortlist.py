"""Keeping the best rows of a stream, in bounded memory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from skptg._support.types import Array, Indices
from skptg.chemistry.compositions import Batch
from skptg.chemistry.inputs import Inputs


class Shortlist:
    """The `size` best rows so far by each column of scores, best first by the first column.

    Of equal scores the earlier row wins.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.inputs: Inputs | None = None
        self._scores: list[Array] = []
        self._keys: list[np.ndarray] = []

    def __len__(self) -> int:
        return 0 if self.inputs is None else len(self.inputs)

    def add(self, inputs: Inputs, scores: Array, keys: np.ndarray) -> Indices:
        """Take more rows, of which those with equal `keys` count as one.

        Returns the positions of the rows that are now kept, among those that were kept before and
        then the new ones. So the caller can keep whatever else belongs to the rows.
        """
        scores, keys = np.vstack([*self._scores, scores]), np.concatenate([*self._keys, keys])
        distinct = np.flatnonzero(~pd.Index(keys).duplicated())
        best = np.argsort(-scores[distinct], axis=0, kind="stable")[: self.size]
        kept = distinct[pd.unique(best.T.ravel())]
        self.inputs = (inputs if self.inputs is None else joined([self.inputs, inputs]))[kept]
        self._scores, self._keys = [scores[kept]], [keys[kept]]
        return kept


def joined(parts: Sequence[Inputs]) -> Inputs:
    """Return inputs one below the other, with the conditions that they all have."""
    fractions = vstack([part.batch.fractions for part in parts], format="csr")
    entries = [entry for part in parts for entry in part.batch.entries]
    # As objects, the cells stay as they are whatever types the parts have.
    conditions = pd.concat([part.conditions.astype(object) for part in parts], join="inner")
    batch = Batch(fractions, {}, entries, conditions.index, parts[0].batch.amounts)
    return Inputs(batch, conditions)
