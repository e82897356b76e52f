"""Ways to pool the values of a composition's elements into one row.

Every sum in a pool adds a row's terms in order, so that its rounding cannot depend on the batch.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from skptg._support.types import Array

from .rows import Rows, Stack

Rule = Callable[[Rows, Any], Array]

_TINY = np.finfo(float).tiny


class Pool(NamedTuple):
    """How a block turns its values and some rows into columns."""

    #: Takes the rows and the prepared values, and returns an array of shape (n_rows, n_columns).
    #: Without a rule, the columns are the weighted means of the prepared values.
    rule: Rule | None = None
    #: Takes the block's values, and does the work that is the same for all rows.
    prepare: Callable[[Any], Any] = np.asarray


def stacked(rule: Callable[[Stack, Any], Array]) -> Rule:
    """Make a rule for any rows from a rule for one stack."""

    @wraps(rule)
    def by_stack(rows: Rows, values: Any) -> Array:
        if len(rows.stacks) == 1:
            return rule(rows.stacks[0], values)
        results = [rule(stack, values) for stack in rows.stacks]
        columns = np.empty((rows.n_rows, results[0].shape[1]))
        for stack, result in zip(rows.stacks, results, strict=True):
            columns[stack.rows] = result
        return columns

    return by_stack


def fading(rule: Rule) -> Rule:
    """Return a rule out of whose columns the traces fade."""

    @wraps(rule)
    def faded(rows: Rows, values: Any) -> Array:
        if rows.parts is None:
            return rule(rows, values)
        parts, blend = rows.parts
        return blend(rule(parts, values))

    return faded


def weighted_sum(weights: Array, terms: Array) -> Array:
    """Add terms of shape (n_terms, n_rows, n_columns) over their first axis."""
    # With one row and one column, NumPy would add the terms out of order.
    if terms.shape[2] == 1:
        return weighted_sum(weights, terms.repeat(2, axis=2))[:, :1]
    return np.einsum("tr,trc->rc", weights, terms)


@fading
@stacked
def _extremes(stack: Stack, values: Array) -> Array:
    v = values.take(stack.elements, axis=0)
    return np.concatenate([np.minimum.reduce(v), np.maximum.reduce(v)], axis=1)


@stacked
def _contrasts(stack: Stack, values: Array) -> Array:
    elements, weights = stack.pairs
    gaps = values.take(elements[0], axis=0)
    gaps -= values.take(elements[1], axis=0)
    return weighted_sum(weights, np.abs(gaps, out=gaps))


@fading
@stacked
def _subset_means(stack: Stack, values_and_marks: Array) -> Array:
    sums = weighted_sum(stack.w, values_and_marks.take(stack.elements, axis=0))
    n_values = sums.shape[1] // 2
    return sums[:, :n_values] / np.maximum(sums[:, n_values:], _TINY)


def _with_marks(values: Array) -> Array:
    """Return the values with 0 for NaN, and beside them 1 for each that is present."""
    return np.hstack([np.nan_to_num(values), ~np.isnan(values)])


#: Σ wᵢ vᵢ.
MEAN = Pool()
#: The least values among the elements, then the greatest.
EXTREMES = Pool(_extremes)
#: Σ wᵢ wⱼ |vᵢ − vⱼ| over the pairs of elements.
CONTRASTS = Pool(_contrasts)
#: The mean of each value over the elements that have it (not NaN), or else 0.
SUBSET_MEANS = Pool(_subset_means, _with_marks)
