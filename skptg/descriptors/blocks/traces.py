"""Letting an element fade out of a column as its amount goes to zero.

A minimum, a count or a choice of anion would jump at the first atom of a new element. So a
composition with traces is taken as a blend of simpler ones: its main elements alone, those and
the largest trace, and so on. An element is in a share of that blend which grows with its amount.
"""

from collections.abc import Callable
from functools import wraps

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices

from .base import Pool

#: From this atomic fraction up, an element counts in full.
FULL = 0.02
#: Up to this one it does not count at all, since trees split on exact values.
NEGLIGIBLE = 1e-5


def fading(pool: Pool) -> Pool:
    """Return a pool out of whose columns the traces fade."""

    @wraps(pool)
    def faded(fractions: csr_array, values: Array) -> Array:
        return blend_over_traces(fractions, lambda kept, _: pool(kept, values))

    return faded


def blend_over_traces(
    fractions: csr_array, rule: Callable[[csr_array, csr_array | None], Array]
) -> Array:
    """Return ``rule(kept, left_out)``, blended over each row's simpler compositions.

    The rows of `kept` add up to 1. `left_out` has the other elements on the same scale, or is None
    if there are none. A row without traces gets exactly what the rule gives for it.
    """
    if fractions.data.min(initial=FULL) >= FULL:
        return rule(fractions, None)
    has_traces = np.minimum.reduceat(fractions.data, fractions.indptr[:-1]) < FULL
    rows, shares, kept, left_out = _simpler_compositions(fractions[has_traces])
    parts = rule(kept, left_out)
    # Adding changes to the first part keeps a value exact where all the parts agree on it.
    first = parts[np.unique(rows, return_index=True)[1]]
    blend = csr_array((shares, (rows, np.arange(len(rows)))))
    blended = first + blend @ (parts - first[rows])
    if has_traces.all():
        return blended
    columns = rule(fractions, None)
    columns[has_traces] = blended
    return columns


def _simpler_compositions(fractions: csr_array) -> tuple[Indices, Array, csr_array, csr_array]:
    """Return each simpler composition's row, its share, its elements, and those left out."""
    rows = _row_of_each_term(fractions)
    amounts = fractions.data[np.lexsort([-fractions.data, rows])]
    # Of over fifty elements, even the commonest may be below FULL.
    full = np.minimum(amounts[fractions.indptr[:-1]], FULL)[rows]
    presence = ((amounts - NEGLIGIBLE) / (full - NEGLIGIBLE)).clip(0, 1)
    of_next = np.roll(presence, -1)
    of_next[fractions.indptr[1:] - 1] = 0
    steps = presence > of_next

    whole = fractions[rows[steps]]
    part_of_term = _row_of_each_term(whole)
    is_kept = whole.data >= amounts[steps][part_of_term]
    whole.data /= np.bincount(part_of_term, whole.data * is_kept)[part_of_term]
    return rows[steps], (presence - of_next)[steps], _only(whole, is_kept), _only(whole, ~is_kept)


def _row_of_each_term(matrix: csr_array) -> Indices:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _only(matrix: csr_array, terms: np.ndarray) -> csr_array:
    part = matrix.copy()
    part.data *= terms
    part.eliminate_zeros()
    return part
