"""Rows of atomic fractions, in the layouts that the blocks share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices

from .traces import FULL, Blend, has_traces, split_traces

# The work on a row grows as the square of its number of elements, plus this much.
_EXTRA_ELEMENTS = 4
# About 4,500 simple compounds, or 900 steels, whose temporary arrays take some megabytes.
_WORK_PER_STEP = 2**18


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
            rows = (counts == count).nonzero()[0]
            terms = np.arange(count)[:, None] + starts[rows]
            self.stacks.append(Stack(rows, elements[terms], fractions.data[terms]))

    @cached_property
    def parts(self) -> tuple["Rows", Blend] | None:
        """The simpler compositions and how to blend them, or None if no row has a trace."""
        if not np.count_nonzero(self.fractions.data < FULL):
            return None
        parts, blend = split_traces(self.fractions)
        return Rows(parts), blend


def in_steps(fractions: csr_array) -> Iterator[tuple[Indices, Rows]]:
    """Yield a batch's rows and their positions, in steps that need little memory."""
    # Cutting up a short batch would take longer than pooling it.
    if 0 < len(fractions.data) ** 2 <= _WORK_PER_STEP:
        yield np.arange(fractions.shape[0]), Rows(fractions)
        return
    counts = np.diff(fractions.indptr).astype(np.intp)
    # Like rows go together, so that most steps have one stack and no traces.
    order = np.where(has_traces(fractions), 0, counts).astype(np.uint8).argsort(kind="stable")
    step_of_row = np.cumsum((counts[order] + _EXTRA_ELEMENTS) ** 2) // _WORK_PER_STEP
    starts = np.flatnonzero(np.diff(step_of_row, prepend=-1))
    for start, stop in pairwise([*starts, len(order)]):
        yield order[start:stop], Rows(fractions[order[start:stop]])
