"""What the pair network needs of atomic fractions: the formula's size, and made-up neighbours."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from skptg._support.types import Array, Mask
from skptg.networks.pairs import run_sums

_SIZES = np.arange(1, 65, dtype=np.float32)
# Amounts that miss whole numbers by this many atoms in all are no longer whole at all.
_MOST_MISFIT = 0.1


def formula_size(shares: csr_array) -> Array:
    """Return the logarithm of the atoms in each row's smallest whole formula, from 0 to 1.

    A property per formula unit or per cell grows with it. It is 1 beyond 64 atoms. Amounts that
    are nearly whole count in part, so it is continuous.
    """
    still_open = np.cumprod((_misfits(shares) / _MOST_MISFIT).clip(max=1), axis=1, dtype=float)
    steps = np.log1p(1 / _SIZES.astype(float))
    return (still_open * steps).sum(axis=1) / steps.sum()


def has_whole_formula(shares: csr_array) -> Mask:
    """Return whether each row's amounts are whole numbers in a formula of at most 64 atoms."""
    return _misfits(shares).min(axis=1) < 1e-3


def _misfits(shares: csr_array) -> Array:
    """Return how far each row's amounts are from whole numbers, in a formula of each size."""
    amounts = shares.data[:, None] * _SIZES
    by_term = np.abs(amounts - amounts.round())
    return run_sums(np.ones(shares.nnz, by_term.dtype), shares.indptr) @ by_term


def swapped(shares: csr_array, properties: Array, random: np.random.Generator) -> csr_array:
    """Return the rows with one element of each replaced, most often by a similar, common one."""
    counts = np.bincount(shares.indices, minlength=shares.shape[1])
    squares = cdist(properties, properties, "sqeuclidean")
    odds = np.exp(-8 * squares / (np.median(squares) or 1)) * np.sqrt(counts + 1) + 1e-300
    np.fill_diagonal(odds, 0)
    chances = (odds / odds.sum(axis=1, keepdims=True)).cumsum(axis=1)

    terms, elements = random.integers(shares.indptr[:-1], shares.indptr[1:]), shares.indices.copy()
    elements[terms] = (chances[elements[terms], :-1] < random.random((len(terms), 1))).sum(axis=1)
    result = csr_array((shares.data.copy(), elements, shares.indptr.copy()), shares.shape)
    result.sum_duplicates()
    return result
