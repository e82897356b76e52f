"""The best that is known: the measured rows that no other beats in every aim."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skptg._support.types import Array, Mask
from skptg.chemistry.inputs import Inputs
from skptg.models.regressor import PropertyModel
from skptg.models.training import row_keys

from .goals import Aim, Limit, read_for


def known_front(aims: Sequence[Aim], limits: Sequence[Limit], options: pd.DataFrame) -> Array:
    """Return the values of the best training rows within the limits, with a column for each aim.

    With one aim that is one row. It has none if nothing that was measured keeps the limits.
    """
    measured = pd.concat([_measured(aim.model, options) for aim in aims], axis=1)
    for limit in limits:
        limited = _measured(limit.model).reindex(measured.index)
        measured = measured[limit.allows(limited.to_numpy())]
    # A row that lacks one of two values still holds the record for the other.
    values = np.column_stack(
        [measured.iloc[:, i].fillna(worst_known(aim)) for i, aim in enumerate(aims)]
    )
    merits = _merits(aims, values)
    order = np.lexsort(-merits.T[::-1])
    _, first = np.unique(np.maximum.accumulate(merits[order, -1]), return_index=True)
    return values[order[first]]


def worst_known(aim: Aim) -> float:
    """Return the worst value in training."""
    values = aim.model.stack.domain.values
    return values[aim.merit(values).argmin()]


def margins(scores: Array, front: Array) -> Array:
    """Return how far each row lies beyond a front: its lead in some aim over every point of it."""
    least = np.full(len(scores), np.inf)
    for point in front:
        leads = scores - point
        # The other aim counts a little, so that of two rows with one lead the better comes first.
        least = np.minimum(least, 0.9 * leads.max(axis=1) + 0.1 * leads.min(axis=1))
    return least


def chance_of_beating(aims: Sequence[Aim], front: Array, inputs: Inputs) -> Array:
    """Return the probability that no point of the front is as good as a row in every aim.

    The errors of two targets are taken to be independent.
    """
    first, *second = (aim.merit(aim.model.quantiles(read_for(aim.model, inputs))) for aim in aims)
    merits = _merits(aims, front)
    if not second:
        return (first > merits.max(initial=-np.inf)).mean(axis=1)
    # Along the front the first merit falls and the second rises, so the bar is set by the last
    # point that is as good in the first.
    bars = np.r_[-np.inf, merits[:, 1]][np.searchsorted(-merits[:, 0], -first, "right")]
    return (second[0][:, :, None] > bars[:, None]).mean(axis=(1, 2))


def _merits(aims: Sequence[Aim], values: Array) -> Array:
    return np.column_stack([aim.merit(column) for aim, column in zip(aims, values.T, strict=True)])


def _measured(model: PropertyModel, options: pd.DataFrame | None = None) -> pd.Series:
    """Return a target's training values, on an index that matches them with another target's."""
    rows = model.stack.domain.training_rows()
    keys = pd.Series(row_keys(rows.inputs))
    values = rows.target.set_axis(pd.MultiIndex.from_arrays([keys, keys.groupby(keys).cumcount()]))
    return values if options is None else values[_under(model, options)]


def _under(model: PropertyModel, options: pd.DataFrame) -> Mask:
    """Return the training rows whose conditions lie among those on offer, or all if none do."""
    known = model.stack.domain.conditions
    is_under = np.ones(len(known), bool)
    for condition in model.stack.features.conditions.columns:
        if condition.name in options:
            offered, values = condition.read(options[condition.name]), known[condition.name]
            if offered.dtype == float:
                is_under &= values.between(offered.min(), offered.max()).to_numpy()
            else:
                is_under &= values.isin(offered).to_numpy()
    return is_under if is_under.any() else ~is_under
