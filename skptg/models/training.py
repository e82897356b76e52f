"""The rows that a model learns one target from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skptg._support.targets import as_numbers, beside_compositions, targets_beside
from skptg._support.types import Array, Indices
from skptg.chemistry.compositions import composition_keys
from skptg.chemistry.inputs import Inputs

FEWEST_ROWS = 5


@dataclass(frozen=True)
class TrainingRows:
    """Inputs, with their measured values and any weights and groups."""

    inputs: Inputs
    target: pd.Series
    weights: Array | None
    groups: Indices | None

    def __getitem__(self, rows: Indices) -> "TrainingRows":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return TrainingRows(self.inputs[rows], self.target.iloc[rows], weights, groups)

    def copies(self) -> Indices:
        """Return a number for each row, which those of equal composition and conditions share."""
        return np.unique(row_keys(self.inputs), return_inverse=True)[1]

    def check_size(self) -> None:
        """Raise a ValueError if there are too few rows to validate on."""
        if (n_distinct := len(np.unique(row_keys(self.inputs)))) < FEWEST_ROWS:
            raise ValueError(
                f"Training needs at least {FEWEST_ROWS} different compositions (or sets of "
                f"conditions), but there are {n_distinct}."
            )

    def merged(self, values: Array) -> tuple["TrainingRows", Array, Indices]:
        """Return a row for each set of copies, the medians of `values`, and where each row went."""
        copies = self.copies()
        if self.groups is not None:
            copies = copies * (self.groups.max() + 1) + self.groups
        _, first, merged = np.unique(copies, return_index=True, return_inverse=True)
        weights = np.ones(len(values)) if self.weights is None else self.weights
        rows = self[first]
        if self.weights is not None:
            rows = replace(rows, weights=np.bincount(merged, weights) / np.bincount(merged))
        return rows, _weighted_medians(values, weights, merged), merged


def row_keys(inputs: Inputs) -> NDArray[np.uint64]:
    """Return a hash of each row's reduced composition and conditions."""
    keys = composition_keys(inputs.batch.fractions)
    if not inputs.conditions.shape[1]:
        return keys
    return keys ^ pd.util.hash_pandas_object(inputs.conditions, index=False).to_numpy()


def _weighted_medians(values: Array, weights: Array, groups: Indices) -> Array:
    order = np.lexsort((values, groups))
    # Each group's weights add up to 1, so group g is half done where the running sum is g + 1/2.
    running = np.cumsum((weights / np.bincount(groups, weights)[groups])[order])
    halves = np.arange(groups.max() + 1) + 0.5
    below, above = (values[order[running.searchsorted(halves + slack)]] for slack in (-1e-6, 1e-6))
    return (below + above) / 2


def rows_by_target(inputs: Inputs, y: Any, groups: Any, sample_weight: Any) -> list[TrainingRows]:
    """Return, for each column of `y`, the rows that have a value and a weight above zero."""
    labels = inputs.batch.labels
    targets = targets_beside(y, labels)
    if leaked := [name for name in targets if name in inputs.conditions]:
        raise ValueError(f"X holds the target {leaked[0]!r} as a condition. Leave it out of X.")
    if groups is not None:
        groups = pd.factorize(beside_compositions(groups, "groups", labels))[0]
    weights = None if sample_weight is None else _weights(sample_weight, labels)
    counts = np.ones(len(inputs), bool) if weights is None else weights > 0
    return [
        TrainingRows(inputs, target, weights, groups)[np.flatnonzero(counts & target.notna())]
        for _, target in targets.items()
    ]


def _weights(sample_weight: Any, labels: Any) -> Array:
    name = "sample_weight"
    weights = as_numbers(beside_compositions(sample_weight, name, labels), name)
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must not be negative, nor zero in every row.")
    return (weights / weights[weights > 0].mean()).to_numpy()
