"""The folds on which a ready model is validated, by kind of split."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from skptg._support.types import Array, Fold, Indices
from skptg.model_selection import CompositionKFold
from skptg.model_selection import groups as grouping
from skptg.model_selection.folds import deal

from .training import FEWEST_ROWS, TrainingRows

_N_FOLDS = 5
_FEWEST_FOLDS = 3
# With many rows, each fold holds out about this many, and only the first few folds are used.
_ROWS_PER_FOLD = 2500
_ROWS_FITTED = 6000
_FAR_ROWS = 1500
_FEWEST_FOR_FAR = 20


class Split(NamedTuple):
    """A fold, and its kinds of split: two, where every family is one composition."""

    kinds: tuple[str, ...]
    fold: Fold

    @property
    def blend_weight(self) -> float:
        """A new family's errors are the larger and the noisier, so they count for less."""
        return 1 / 3 if self.kinds == ("family",) else 1


def validation_splits(
    rows: TrainingRows, seed: int, *, stratify: bool, is_quick: bool = False
) -> list[Split]:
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
    folds = partial(_folds, labels=labels, seed=seed, is_quick=is_quick)
    if len(kinds) == 2 and len(np.unique(kinds["family"])) == len(np.unique(kinds["composition"])):
        return [Split(tuple(kinds), fold) for fold in folds(kinds["composition"], fewest=2)]
    return [
        Split((kind,), fold)
        for kind, related in kinds.items()
        for fold in folds(related, fewest=3 - len(kinds))
    ]


def far_splits(
    rows: TrainingRows, seed: int, *, stratify: bool, is_quick: bool = False
) -> list[Split]:
    """Return folds that hold out clusters and elements, from a sample of the rows if they are many.

    A kind is left out where the rows are too few, or too much alike, for it.
    """
    sample = np.sort(np.random.default_rng(seed).permutation(len(rows.inputs))[:_FAR_ROWS])
    batch, labels = rows.inputs.batch[sample], rows.target.to_numpy()
    if grouping.compositions(batch.fractions).max() + 1 < _FEWEST_FOR_FAR:
        return []
    splits = []
    for kind, n_used in {"cluster": _N_FOLDS, "element": 3}.items():
        with suppress(ValueError):
            folds = list(CompositionKFold(_N_FOLDS, kind, random_state=seed).split(batch))
            splits += [
                Split((kind,), (sample[train], sample[test]))
                for train, test in folds[: n_used // (1 + is_quick)]
                if len(train) >= FEWEST_ROWS
                and (not stratify or {*labels[sample[train]]} == {*labels})
            ]
    return splits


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


def _folds(
    groups: Indices, labels: np.ndarray | None, seed: int, fewest: int, is_quick: bool
) -> list[Fold]:
    wanted = max(_FEWEST_FOLDS if is_quick else _N_FOLDS, len(groups) // _ROWS_PER_FOLD)
    n_folds = max(min(wanted, _n_groups(groups, labels)), _FEWEST_FOLDS)
    folds = deal(groups, n_folds, seed, labels)
    return folds[: max(fewest, math.ceil(_ROWS_FITTED / (1 + 2 * is_quick) / len(groups)))]


def summarize(
    results: pd.DataFrame, rows: TrainingRows, score: Callable[[pd.DataFrame, Array], dict]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the scores of each kind of split, and the first kind's rows under their own labels.

    `results` has a column "split", and is indexed by the rows' positions.
    """
    weights = np.ones(len(rows.target)) if rows.weights is None else rows.weights
    parts = dict(iter(results.groupby("split", sort=False)))
    scores = {
        kind: {"n_rows": len(own), **score(own, weights[own.index])} for kind, own in parts.items()
    }
    first = next(iter(parts.values())).drop(columns="split").sort_index()
    summary = pd.DataFrame.from_dict(scores, orient="index").rename_axis("split")
    return summary, first.set_axis(rows.target.index[first.index])
