"""The folds on which a ready model is validated, by kind of split."""

import math

import numpy as np

from skptg._support.types import Fold, Indices
from skptg.model_selection import groups as grouping
from skptg.model_selection.folds import deal

from .training import FEWEST_ROWS, TrainingRows

#: A new family's errors are the larger and the noisier, and would otherwise decide the blend.
BLEND_WEIGHTS = {"family": 1 / 3}
_N_FOLDS = 5
_FEWEST_FOLDS = 3
# With many rows, each fold holds out about this many, and only the first few folds are used.
_ROWS_PER_FOLD = 2500
_ROWS_FITTED = 10_000


def validation_folds(rows: TrainingRows, seed: int, *, stratify: bool) -> dict[str, list[Fold]]:
    """Return folds that hold out whole families, and then folds that hold out compositions.

    The user's groups stay whole in every fold. With too few compositions to hold any out, the only
    kind of split is by "conditions".
    """
    fractions, copies, groups = rows.inputs.batch.fractions, rows.copies(), rows.groups
    labels = rows.target.to_numpy() if stratify else None
    compositions = grouping.compositions(fractions)
    if compositions.max() + 1 < FEWEST_ROWS:
        kinds = {"conditions": copies}
    else:
        families = grouping.families(fractions, _FEWEST_FOLDS, labels)
        kinds = {"family": families, "composition": compositions}
    if groups is not None:
        kinds = {kind: _within(groups, related, labels) for kind, related in kinds.items()}
    if len(kinds) == 2 and len(np.unique(kinds["family"])) == len(np.unique(kinds["composition"])):
        return dict.fromkeys(kinds, _folds(kinds["composition"], labels, seed, fewest=2))
    return {kind: _folds(related, labels, seed, 3 - len(kinds)) for kind, related in kinds.items()}


def _within(groups: Indices, related: Indices, labels: np.ndarray | None) -> Indices:
    """Join related rows with the user's groups, unless that would chain most rows together."""
    both = grouping.joined(related, groups)
    is_usable = (
        np.bincount(both).max() <= len(both) / 2 and _n_groups(both, labels) >= _FEWEST_FOLDS
    )
    return both if is_usable else groups


def _n_groups(groups: Indices, labels: np.ndarray | None) -> int:
    """Count the groups, or those of the class that is in fewest."""
    parts = [groups] if labels is None else [groups[labels == one] for one in np.unique(labels)]
    return min(len(np.unique(part)) for part in parts)


def _folds(groups: Indices, labels: np.ndarray | None, seed: int, fewest: int) -> list[Fold]:
    wanted = max(_N_FOLDS, len(groups) // _ROWS_PER_FOLD)
    n_folds = max(min(wanted, _n_groups(groups, labels)), _FEWEST_FOLDS)
    folds = deal(groups, n_folds, seed, labels)
    return folds[: max(fewest, math.ceil(_ROWS_FITTED / len(groups)))]
