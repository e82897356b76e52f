"""Ways to pool the values of a composition's elements into one row.

The rules under `stacked` see rows that have equally many elements, k, as dense arrays: fractions
`w` of shape (k, n_rows, 1) and values `v` of shape (k, n_rows, n_values).
"""

from collections.abc import Callable
from functools import reduce, wraps

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array

from .base import Pool
from .traces import fading

# Keeps the temporary arrays in the processor's cache, however long the batch is.
_VALUES_PER_STACK = 2**16


def stacked(rule: Callable[[Array, Array], Array]) -> Pool:
    """Make a pool from a rule on dense stacks, which spares it any padding or masks."""

    @wraps(rule)
    def pool(fractions: csr_array, values: Array) -> Array:
        starts = fractions.indptr[:-1]
        counts = fractions.indptr[1:] - starts
        pooled = np.empty((0, 0))
        for count in np.bincount(counts).nonzero()[0].tolist():
            alike = (counts == count).nonzero()[0]
            step = 1 + _VALUES_PER_STACK // (count * (1 + values.shape[1]))
            for first in range(0, len(alike), step):
                rows = alike[first : first + step]
                terms = starts[rows] + np.arange(count)[:, None]
                part = rule(fractions.data[terms, None], values.take(fractions.indices[terms], 0))
                if not pooled.size:
                    pooled = np.empty((len(counts), part.shape[1]))
                pooled[rows] = part
        return pooled

    return pool


def total(terms: Array) -> Array:
    """Add along the first axis, in order. NumPy's own sum rounds differently for a lone row."""
    return reduce(np.add, terms)


def over_pairs(w: Array, v: Array, term: Callable[[Array, Array], Array]) -> Array:
    """Return Σ wᵢ wⱼ term(vᵢ, vⱼ) over the pairs i < j."""
    if len(w) == 1:
        return np.zeros_like(term(v[0], v[0]))
    return reduce(np.add, (w[j] * total(w[:j] * term(v[:j], v[j])) for j in range(1, len(w))))


def weighted_mean(fractions: csr_array, values: Array) -> Array:
    """Return Σ wᵢ vᵢ."""
    return fractions @ values


@fading
@stacked
def extremes(w: Array, v: Array) -> Array:
    """Return the least values among the elements, then the greatest."""
    return np.concatenate([v.min(axis=0), v.max(axis=0)], axis=1)


@stacked
def contrasts(w: Array, v: Array) -> Array:
    """Return Σ wᵢ wⱼ |vᵢ − vⱼ| over the pairs of elements."""
    return over_pairs(w, v, lambda first, second: np.abs(first - second))


@fading
def subset_means(fractions: csr_array, values: Array) -> Array:
    """Return the mean of each value over the elements that have it (not NaN), or else 0."""
    present = ~np.isnan(values)
    weight = fractions @ present.astype(float)
    return (fractions @ np.where(present, values, 0)) / np.where(weight > 0, weight, 1)
