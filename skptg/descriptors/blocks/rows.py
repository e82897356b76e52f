"""Rows of atomic fractions, in the layouts that the blocks share."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices

from .traces import FULL, Blend, split_traces

# Keeps a stack's temporary arrays small, however many elements its rows have.
_PAIRS_PER_STACK = 2**16


@dataclass
class Stack:
    """Rows that have equally many elements, k, so that they need no padding or masks."""

    #: The rows' positions.
    rows: Indices
    #: Atomic numbers less one, and atomic fractions. Both have shape (k, n_rows).
    elements: Indices
    w: Array

    @cached_property
    def pairs(self) -> tuple[Indices, Array]:
        """The two elements of each pair i < j, along a new first axis, and wᵢ wⱼ."""
        pairs = _pairs(len(self.w))
        w = self.w.take(pairs, axis=0)
        return self.elements.take(pairs, axis=0), w[0] * w[1]


@cache
def _column(count: int) -> Indices:
    return np.arange(count)[:, None]


@cache
def _pairs(count: int) -> Indices:
    return np.array(np.triu_indices(count, 1))


class Rows:
    """Rows of atomic fractions, none of them empty, grouped into stacks once for all the blocks."""

    def __init__(self, fractions: csr_array) -> None:
        self.fractions = fractions
        self.stacks: list[Stack] = []
        starts, elements = fractions.indptr.astype(np.intp), fractions.indices.astype(np.intp)
        counts = starts[1:] - starts[:-1]
        self.n_rows = len(counts)
        for count in set(counts.tolist()):
            alike = (counts == count).nonzero()[0]
            step = 1 + _PAIRS_PER_STACK // count**2
            for first in range(0, len(alike), step):
                rows = alike[first : first + step]
                terms = _column(count) + starts[rows]
                self.stacks.append(Stack(rows, elements[terms], fractions.data[terms]))

    @cached_property
    def without_traces(self) -> tuple["Rows", Blend] | None:
        """The simpler compositions and how to blend them, or None if no row has a trace."""
        if not np.count_nonzero(self.fractions.data < FULL):
            return None
        parts, blend = split_traces(self.fractions)
        return Rows(parts), blend
