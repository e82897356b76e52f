"""The amounts of a batch as a list of terms, on their way to or from a sparse matrix."""

from typing import NamedTuple, Self, cast

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices, Mask

from .elements import SYMBOLS


class Terms(NamedTuple):
    """Amounts of elements in a batch: for each, its row and its atomic number less one."""

    rows: Indices
    elements: Indices
    amounts: Array

    @classmethod
    def of(cls, fractions: csr_array) -> Self:
        """Return the terms of a sparse matrix."""
        counts = np.diff(fractions.indptr)
        return cls(np.arange(len(counts)).repeat(counts), fractions.indices, fractions.data)

    def only(self, chosen: Indices | Mask) -> "Terms":
        """Return some of the terms."""
        return Terms(self.rows[chosen], self.elements[chosen], self.amounts[chosen])

    def merged(self) -> "Terms":
        """Sort the terms by row and element, and add up those of the same element."""
        keys = self.rows * len(SYMBOLS) + self.elements
        order = keys.argsort(kind="stable")
        keys, terms = keys[order], self.only(order)
        is_repeat = keys[1:] == keys[:-1]
        if not np.count_nonzero(is_repeat):
            return terms
        is_first = np.append(True, ~is_repeat)
        amounts = _sums(is_first.cumsum() - 1, terms.amounts, 0)
        return Terms(terms.rows[is_first], terms.elements[is_first], amounts)

    def totals(self, n_rows: int) -> Array:
        """Return the sum of each row's amounts."""
        return _sums(self.rows, self.amounts, n_rows)

    def matrix(self, n_rows: int) -> csr_array:
        """Return terms that are sorted by row as a matrix of shape (n_rows, 118)."""
        starts = self.rows.searchsorted(np.arange(n_rows + 1))
        # Some of scikit-learn's estimators take only 32-bit indices.
        arrays = self.amounts, self.elements.astype(np.int32), starts.astype(np.int32)
        return csr_array(arrays, (n_rows, len(SYMBOLS)))


def _sums(groups: Indices, values: Array, n_groups: int) -> Array:
    """Add each group's values strictly in order, so that rounding cannot depend on the batch."""
    return cast(Array, np.bincount(groups, values, n_groups))
