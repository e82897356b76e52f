"""What both ready models fit for each target: featurizer and conditions, then the stacker."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import gen_batches

from skptg._support.targets import Task
from skptg._support.types import Array, Fold, Indices
from skptg.chemistry.inputs import Inputs
from skptg.descriptors import PeriodicTableFeaturizer
from skptg.descriptors.any_featurizer import fresh, ignores_the_sample, tell_task
from skptg.ensemble.members import Examples
from skptg.ensemble.stacker import Combined, Stacker, output_label

from .conditions import Conditions
from .domain import Domain
from .features import ROWS_PER_STEP, FeatureMap
from .members import default_members
from .training import TrainingRows
from .validation import BLEND_WEIGHTS, validation_folds


@dataclass(frozen=True)
class Recipe:
    """The unfitted parts of a model. A stacker without members gets the default ones."""

    featurizer: Any
    stacker: Stacker
    allow_codes: bool
    seed: int


class HeldOut(NamedTuple):
    """The positions of the rows that were held out, by kind of split, and their predictions."""

    kinds: np.ndarray
    rows: Indices
    predicted: Array
    spread: Array


class Stack(NamedTuple):
    """A fitted featurizer and stacker, and what they were fitted to."""

    features: FeatureMap
    stacker: Stacker
    domain: Domain

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each member's output in the blend."""
        labels = [output_label(*key) for key in self.stacker.outputs_]
        return dict(zip(labels, self.stacker.rule_.weights.tolist(), strict=True))

    @classmethod
    def fit(cls, recipe: Recipe, rows: TrainingRows, truth: Array) -> tuple[Self, HeldOut]:
        """Fit to `truth`, which is a column of numbers or one for each class, and validate."""
        conditions = Conditions.of(rows.inputs.conditions, allow_codes=recipe.allow_codes)
        rows = replace(rows, inputs=conditions.read(rows.inputs))
        domain = Domain.of(rows)
        is_regression, merged = truth.shape[1] == 1, np.arange(len(truth))
        # Another featurizer may tell equal compositions apart by their structures.
        if is_regression and isinstance(recipe.featurizer, PeriodicTableFeaturizer):
            rows, medians, merged = rows.merged(truth[:, 0])
            truth = medians[:, None]
        plan = validation_folds(rows, recipe.seed, stratify=not is_regression)

        stacker = clone(recipe.stacker)
        if stacker.estimators is None:
            task: Task = "regression" if is_regression else "classification"
            stacker.estimators = default_members(task, len(truth))
        featurize = partial(_featurize, recipe, conditions, rows, truth)
        features, examples = featurize(np.arange(len(truth)))
        in_fold = None if ignores_the_sample(recipe.featurizer) else partial(_second, featurize)
        # Two kinds of split have the same folds where every family is one composition.
        folds = {id(fold): fold for folds in plan.values() for fold in folds}
        shares = {id(fold): BLEND_WEIGHTS.get(kind, 1) for kind in plan for fold in plan[kind]}
        combined = stacker.cross_fit(
            examples, [*folds.values()], fold_weights=[*shares.values()], fold_examples=in_fold
        )
        results = dict(zip(folds, combined, strict=True))
        parts = [
            _unmerged(kind, fold, results[id(fold)], merged) for kind in plan for fold in plan[kind]
        ]
        held_out = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(features, stacker, domain), held_out

    def predict(self, inputs: Inputs) -> Combined:
        """Return the predictions for rows whose conditions have been read."""
        if not len(inputs):
            calibrators = self.stacker.calibrators_.values()
            width = max((len(one.intercepts) for one in calibrators), default=1)
            return Combined(np.empty((0, width)), np.empty(0))
        steps = gen_batches(len(inputs), ROWS_PER_STEP)
        parts = [self.stacker.combine(self.features.transform(inputs[rows])) for rows in steps]
        return Combined(*map(np.concatenate, zip(*parts, strict=True)))


def _featurize(
    recipe: Recipe, conditions: Conditions, rows: TrainingRows, truth: Array, train: Indices
) -> tuple[FeatureMap, Examples]:
    """Fit the features to the training rows alone, and return those of all the rows."""
    featurizer, y = fresh(recipe.featurizer, recipe.seed), rows.target.to_numpy()[train]
    tell_task(featurizer, "regression" if truth.shape[1] == 1 else "classification")
    features, X = FeatureMap.fit_transform(featurizer, conditions, rows.inputs[train], y)
    if len(others := np.setdiff1d(np.arange(len(truth)), train)):
        X = np.vstack([X, features.transform(rows.inputs[others])])[np.r_[train, others].argsort()]
    return features, Examples(X, truth, rows.weights, features.roles)


def _second(function: Any, train: Indices) -> Examples:
    return function(train)[1]


def _unmerged(kind: str, fold: Fold, combined: Combined, merged: Indices) -> HeldOut:
    """Score every measurement of a held-out row, and not only their median."""
    positions = pd.Index(fold[1]).get_indexer(merged)
    rows = np.flatnonzero(positions >= 0)
    return HeldOut(np.full(len(rows), kind), rows, *(part[positions[rows]] for part in combined))
