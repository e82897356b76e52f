"""What a model knows of its training rows, and how far a new row is from them."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skptg._support.types import Mask
from skptg.chemistry.elements import SYMBOLS
from skptg.chemistry.inputs import Inputs

from .training import TrainingRows, row_keys


class Domain(NamedTuple):
    """The training rows' elements, and a hash of each row."""

    elements: list[str]
    keys: NDArray[np.uint64]

    @classmethod
    def of(cls, rows: TrainingRows) -> Self:
        """Return the domain of rows whose conditions have been read."""
        elements = [SYMBOLS[column] for column in np.unique(rows.inputs.batch.fractions.indices)]
        return cls(elements, np.unique(row_keys(rows.inputs)))

    def in_training(self, inputs: Inputs) -> Mask:
        """Return whether each row's composition was measured under the same conditions."""
        return np.isin(row_keys(inputs), self.keys)


def elements_outside(fractions: csr_array, known: Collection[str]) -> list[list[str]]:
    """Return, for each composition, its elements that are not `known`."""
    terms = np.flatnonzero(np.isin(SYMBOLS, list(known), invert=True)[fractions.indices])
    outside: list[list[str]] = [[] for _ in range(fractions.shape[0])]
    for term, row in zip(terms, fractions.indptr.searchsorted(terms, "right") - 1, strict=True):
        outside[row].append(SYMBOLS[fractions.indices[term]])
    return outside
