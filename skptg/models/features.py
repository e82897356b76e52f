"""Formula and conditions to the numbers that a model's members see."""

from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import gen_batches

from skptg._support.types import Array, Features, Indices
from skptg.chemistry.inputs import Inputs
from skptg.descriptors import PeriodicTableFeaturizer
from skptg.descriptors.any_featurizer import featurize_with, fit_featurize
from skptg.descriptors.blocks import Block, covered, featurize
from skptg.ensemble.learners.base import Role

from .conditions import Conditions

ROWS_PER_STEP = 1024
# How far a column may go beyond its range in training, in units of that range. A descriptor that
# hardly varied must not swamp the rest, but a trend in an amount or a condition is carried on.
_OVERSHOOT = dict.fromkeys(Role, 1) | {Role.AMOUNT: 4, Role.CONDITION: 4}
_SUMMARIES = (
    "net charge ",
    "imbalance ",
    "anion ",
    "electrons per anion",
    "mixing ",
    "unlike pair ",
)


class FeatureMap(NamedTuple):
    """The descriptors and conditions that vary in training, each mapped from its range to [0, 1].

    That comes before the cast to single precision, so that trace amounts survive it.
    """

    #: The blocks of our own featurizer, which hold all its element values, or anyone else's.
    featurizer: list[Block] | Any
    n_descriptors: int
    conditions: Conditions
    #: The positions of the columns that vary, and for each its role, range and overshoot.
    columns: Indices
    roles: Indices
    low: Array
    width: Array
    overshoot: Array

    @classmethod
    def fit_transform(
        cls, featurizer: Any, conditions: Conditions, inputs: Inputs, y: np.ndarray
    ) -> tuple[Self, Features]:
        """Fit the featurizer in place, and return the map with the training rows' features."""
        if type(featurizer) is PeriodicTableFeaturizer:
            source = featurizer.fit(inputs.batch, y).get_blocks()
            labels = featurizer.feature_labels()
            # All the descriptors at once, in double precision, could fill the memory.
            descriptors = lambda rows: featurize(source, inputs.batch.fractions[rows])  # noqa: E731
        else:
            source, values = featurizer, fit_featurize(featurizer, inputs.batch, y)
            labels, descriptors = [""] * values.shape[1], values.__getitem__
        roles = [_role(label) for label in labels]
        roles += [Role.CONDITION] * len(conditions.labels)
        encoded = conditions.encode(inputs.conditions)
        steps = list(gen_batches(len(inputs), ROWS_PER_STEP))
        parts = (np.hstack([descriptors(rows), encoded[rows]]) for rows in steps)
        ends = [(part.min(axis=0), part.max(axis=0)) for part in parts]
        low, high = np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))
        columns = np.flatnonzero(high - low > 1e-9 * (1 + np.abs(low)))
        if not len(columns):
            raise ValueError(
                "The rows differ too little, as the featurizer sees them, to learn from."
            )
        overshoot = np.array([_OVERSHOOT[role] for role in roles], float)
        by_column = (one[columns] for one in (np.array(roles), low, high - low, overshoot))
        fitted = cls(source, len(labels), conditions, columns, *by_column)
        return fitted, np.vstack(
            [fitted._scale(descriptors(rows), encoded[rows]) for rows in steps]
        )

    @property
    def elements(self) -> frozenset[str] | None:
        """The elements that can be featurized, if that is known."""
        return covered(self.featurizer) if isinstance(self.featurizer, list) else None

    def condition_shares(self, importance: Array) -> Array:
        """Add up the columns' importances by condition. One that never varied could be all."""
        sizes = [len(condition.labels) for condition in self.conditions.columns]
        is_condition = self.roles == Role.CONDITION
        positions = self.columns[is_condition] - self.n_descriptors
        owners = np.repeat(np.arange(len(sizes)), sizes)[positions]
        shares = np.bincount(owners, importance[is_condition], len(sizes))
        return np.where(np.isin(np.arange(len(sizes)), owners), shares, 1)

    def only_for(self, used: Indices) -> Self:
        """Return a map that is right in the `used` columns, and skips the blocks that have none."""
        if not isinstance(self.featurizer, list):
            return self
        sizes = [*(len(block.labels) for block in self.featurizer), len(self.conditions.labels)]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        # The conditions stay, and so does the first block, so that there is always one.
        is_kept = np.isin(np.arange(len(sizes)), [0, len(sizes) - 1, *owners[self.columns[used]]])
        positions = np.cumsum(is_kept[owners]) - 1
        return self._replace(
            featurizer=list(compress(self.featurizer, is_kept)),
            n_descriptors=positions[self.n_descriptors - 1] + 1,
            columns=positions[self.columns],
        )

    def transform(self, inputs: Inputs) -> Features:
        """Return the features of one or more rows, whose conditions have been read."""
        if isinstance(self.featurizer, list):
            descriptors = featurize(self.featurizer, inputs.batch.fractions)
        else:
            descriptors = featurize_with(self.featurizer, inputs.batch)
        return self._scale(descriptors, self.conditions.encode(inputs.conditions))

    def _scale(self, descriptors: Array, conditions: Array) -> Features:
        values = np.hstack([descriptors, conditions]).take(self.columns, axis=1)
        values -= self.low
        values /= self.width
        return values.clip(-self.overshoot, 1 + self.overshoot).astype(np.float32)


def _role(label: str) -> Role:
    if label.startswith("fraction "):
        return Role.AMOUNT
    if label.startswith("estimated "):
        return Role.ESTIMATE
    return Role.SUMMARY if label.startswith(_SUMMARIES) else Role.DESCRIPTOR
