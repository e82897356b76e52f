"""Letting an element fade out of a column as its amount goes to zero.

A minimum, a count or a choice of anion would jump at the first atom of a new element. So a
composition with traces is taken as a blend of simpler ones, its parts: its main elements alone,
those and the largest trace, and so on. An element is in a share of that blend which grows with its
amount.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices, Mask
from skptg.chemistry.sparse import Terms

#: From this atomic fraction up, an element counts in full.
FULL = 0.02
#: Up to this one it does not count at all, since trees split on exact values.
NEGLIGIBLE = 1e-5


class Blend(NamedTuple):
    """How parts make up rows. The simplest part of each row comes first, and then the others."""

    #: For each part, the elements that it leaves out, on the scale of those that it keeps.
    left_out: csr_array
    #: The row that each of the other parts belongs to.
    owners: Indices
    #: The rows that have other parts, and the share of each other part in each of those rows.
    blended: Indices
    shares: csr_array

    def __call__(self, of_parts: Array) -> Array:
        """Return the rows' columns. A row without traces keeps those of its only part."""
        n_rows = len(of_parts) - len(self.owners)
        columns, others = of_parts[:n_rows], of_parts[n_rows:]
        # Adding changes to the simplest part keeps a value exact where all the parts agree on it.
        columns[self.blended] += self.shares @ (others - columns[self.owners])
        return columns


def has_traces(fractions: csr_array) -> Mask:
    """Return whether each row has an element that does not count in full."""
    return np.minimum.reduceat(fractions.data, fractions.indptr[:-1]) < FULL


def split_traces(fractions: csr_array) -> tuple[csr_array, Blend]:
    """Return the parts of all rows, each of which adds up to 1, and their blend."""
    n_rows = fractions.shape[0]
    with_traces = np.flatnonzero(has_traces(fractions))
    owners, least, shares = _steps(fractions[with_traces])
    is_other = np.diff(owners, prepend=-1) == 0
    least_of_simplest = np.zeros(n_rows)
    least_of_simplest[with_traces] = least[~is_other]
    least = np.concatenate([least_of_simplest, least[is_other]])
    owners = with_traces[owners[is_other]]

    kept = fractions[np.append(np.arange(n_rows), owners)]
    parts, _, amounts = Terms.of(kept)
    is_kept = amounts >= least[parts]
    kept.data /= np.where(least > 0, np.bincount(parts, amounts * is_kept), 1)[parts]
    left_out = kept.copy()
    left_out.data *= ~is_kept
    kept.data *= is_kept
    kept.eliminate_zeros()

    blended, firsts = np.unique(owners, return_index=True)
    layout = np.arange(len(owners)), np.append(firsts, len(owners))
    by_row = csr_array((shares[is_other], *layout), (len(blended), len(owners)))
    return kept, Blend(left_out, owners, blended, by_row)


def _steps(fractions: csr_array) -> tuple[Indices, Array, Array]:
    """Return each part's row, the least amount that it keeps, and its share."""
    rows = Terms.of(fractions).rows
    amounts = fractions.data[np.lexsort([-fractions.data, rows])]
    # Of over fifty elements, even the commonest may be below FULL.
    full = np.minimum(amounts[fractions.indptr[:-1]], FULL)[rows]
    presence = ((amounts - NEGLIGIBLE) / (full - NEGLIGIBLE)).clip(0, 1)
    of_next = np.append(presence[1:], 0)
    of_next[fractions.indptr[1:] - 1] = 0
    steps = presence > of_next
    return rows[steps], amounts[steps], (presence - of_next)[steps]
