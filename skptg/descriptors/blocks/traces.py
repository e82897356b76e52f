"""Letting an element fade out of a column as its amount goes to zero.

A minimum, a count or a choice of anion would jump at the first atom of a new element. So a
composition with traces is taken as a blend of simpler ones: its main elements alone, those and
the largest trace, and so on. An element is in a share of that blend which grows with its amount.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices
from skptg.chemistry.elements import SYMBOLS

from .base import Pool

#: From this atomic fraction up, an element counts in full.
FULL = 0.02
#: Up to this one it does not count at all, since trees split on exact values.
NEGLIGIBLE = 1e-5


class _Parts(NamedTuple):
    """The simpler compositions of a batch: the simplest of each row, and then all the others."""

    kept: csr_array
    left_out: csr_array
    #: The row that each of the others belongs to.
    rows: Indices
    #: The rows that have others, and the share of each other part in each of those.
    blended: Indices
    shares: csr_array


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
    layout = (np.asarray(each, np.intp).tobytes() for each in (fractions.indices, fractions.indptr))
    parts = _simpler_compositions(np.asarray(fractions.data, float).tobytes(), *layout)
    columns, others = np.split(rule(parts.kept, parts.left_out), [fractions.shape[0]])
    # Adding changes to the simplest part keeps a value exact where all the parts agree on it.
    columns[parts.blended] += parts.shares @ (others - columns[parts.rows])
    return columns


# Five blocks ask in turn for the same batch, which comes as bytes so that it can be the key.
@lru_cache(maxsize=1)
def _simpler_compositions(data: bytes, indices: bytes, indptr: bytes) -> _Parts:
    """Split the rows of a sparse matrix. One without traces is its own only part."""
    fractions, starts = np.frombuffer(data), np.frombuffer(indptr, np.intp)
    n_rows = len(starts) - 1
    whole = csr_array((fractions, np.frombuffer(indices, np.intp), starts), (n_rows, len(SYMBOLS)))
    has_traces = np.minimum.reduceat(fractions, starts[:-1]) < FULL
    rows, least, shares = _steps(whole[has_traces])
    rows = np.flatnonzero(has_traces)[rows]
    is_other = np.diff(rows, prepend=-1) == 0
    least_of_simplest = np.zeros(n_rows)
    least_of_simplest[has_traces] = least[~is_other]
    rows, least = rows[is_other], np.concatenate([least_of_simplest, least[is_other]])

    parts = whole[np.concatenate([np.arange(n_rows), rows])]
    part_of_term = _row_of_each_term(parts)
    is_kept = parts.data >= least[part_of_term]
    totals = np.where(least > 0, np.bincount(part_of_term, parts.data * is_kept), 1)
    parts.data /= totals[part_of_term]
    blended, firsts = np.unique(rows, return_index=True)
    layout = np.arange(len(rows)), np.append(firsts, len(rows))
    blend = csr_array((shares[is_other], *layout), (len(blended), len(rows)))
    return _Parts(_only(parts, is_kept), _only(parts, ~is_kept), rows, blended, blend)


def _steps(fractions: csr_array) -> tuple[Indices, Array, Array]:
    """Return each simpler composition's row, the least amount that it keeps, and its share."""
    rows = _row_of_each_term(fractions)
    amounts = fractions.data[np.lexsort([-fractions.data, rows])]
    # Of over fifty elements, even the commonest may be below FULL.
    full = np.minimum(amounts[fractions.indptr[:-1]], FULL)[rows]
    presence = ((amounts - NEGLIGIBLE) / (full - NEGLIGIBLE)).clip(0, 1)
    of_next = np.roll(presence, -1)
    of_next[fractions.indptr[1:] - 1] = 0
    steps = presence > of_next
    return rows[steps], amounts[steps], (presence - of_next)[steps]


def _row_of_each_term(matrix: csr_array) -> Indices:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _only(matrix: csr_array, terms: np.ndarray) -> csr_array:
    part = matrix.copy()
    part.data *= terms
    part.eliminate_zeros()
    return part
