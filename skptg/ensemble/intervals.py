"""Conformal intervals from held-out errors."""

import math
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skptg._support.types import Array, Indices, Mask

_FEWEST_REPEATS = 20


class Intervals(NamedTuple):
    """Sorted errors, from which an interval of any coverage can be read.

    `scores` are the held-out errors, each divided by its row's spread plus `least_spread`.
    They say nothing of a row that was in training: the trees all recall its value, but another
    measurement will differ. `repeat_errors` say by how much.
    """

    scores: Array
    least_spread: float
    repeat_errors: Array

    @classmethod
    def of(cls, errors: Array, spread: Array, repeat_errors: Array) -> Self:
        """Return the calibration. With few repeats, the held-out errors stand in for theirs."""
        # Trees that all agree can still be wrong.
        least = float(0.25 * spread.mean() + 1e-6)
        repeat_errors = repeat_errors if len(repeat_errors) >= _FEWEST_REPEATS else errors
        return cls(np.sort(errors / (spread + least)), least, np.sort(repeat_errors))

    def half_widths(self, spread: Array, in_training: Mask, coverage: float) -> Array:
        """Return the half-widths of the intervals."""
        check_scalar(coverage, "coverage", Real)
        most = len(self.scores) / (len(self.scores) + 1)
        if not 0 < coverage <= most:
            raise ValueError(
                f"coverage must be above 0 and, with {len(self.scores):,} validation rows, at most "
                f"{math.floor(1e4 * most) / 1e4}, not {coverage}."
            )
        half_widths = _quantile(self.scores, coverage) * (spread + self.least_spread)
        return np.maximum(half_widths, in_training * _quantile(self.repeat_errors, coverage))


def _quantile(ordered: Array, coverage: float) -> float:
    """Return the value that one more draw stays within, with probability `coverage` or more."""
    rank = math.ceil((len(ordered) + 1) * coverage * (1 - 1e-12))
    return ordered[min(rank, len(ordered)) - 1]


def repeat_errors(y: Array, groups: Indices) -> Array:
    """Return how far each value lies from the mean of the others in its group, if it has any."""
    by_group = pd.Series(y).groupby(groups)
    size, mean = by_group.transform("size"), by_group.transform("mean")
    return ((y - mean).abs() * size / (size - 1))[size > 1].to_numpy()
