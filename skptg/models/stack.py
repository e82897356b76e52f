"""What both ready models fit for each target: featurizer and conditions, then the stacker."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import gen_batches

from skptg._support.parallel import one_thread
from skptg._support.targets import Task
from skptg._support.types import Array, Indices
from skptg.chemistry.inputs import Inputs
from skptg.descriptors import PeriodicTableFeaturizer
from skptg.descriptors.any_featurizer import fresh, ignores_the_sample, tell_task
from skptg.ensemble.held_out import HeldOut, Prediction
from skptg.ensemble.members import Examples
from skptg.ensemble.novelty import Novelty
from skptg.ensemble.stacker import Stacker, output_label
from skptg.model_selection.groups import compositions

from .conditions import Conditions
from .domain import Domain
from .features import ROWS_PER_STEP, FeatureMap
from .members import Effort, default_members
from .training import TrainingRows
from .validation import BLEND_WEIGHTS, far_folds, validation_folds

_SHARE_IN_DOMAIN = 0.95


@dataclass(frozen=True)
class Recipe:
    """The unfitted parts of a model. A stacker without members gets the default ones."""

    featurizer: Any
    stacker: Stacker
    allow_codes: bool
    seed: int
    effort: Effort


class Stack(NamedTuple):
    """A fitted featurizer and stacker, and what they were fitted to."""

    features: FeatureMap
    stacker: Stacker
    domain: Domain
    #: None in a model that was migrated from a pickle.
    novelty: Novelty | None
    #: The distance beyond which a row is out of the domain.
    distance_limit: float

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
        options = {"stratify": not is_regression, "is_quick": recipe.effort == "quick"}
        plan = validation_folds(rows, recipe.seed, **options)

        stacker = clone(recipe.stacker)
        if stacker.estimators is None:
            task: Task = "regression" if is_regression else "classification"
            n_compositions = compositions(rows.inputs.batch.fractions).max() + 1
            stacker.estimators = default_members(task, n_compositions, recipe.effort)
        featurize = partial(featurize_fold, recipe, conditions, rows, truth)
        features, examples = featurize(np.arange(len(truth)))
        in_fold = None if ignores_the_sample(recipe.featurizer) else partial(_second, featurize)
        # Two kinds of split have the same folds where every family is one composition.
        folds = {id(fold): fold for folds in plan.values() for fold in folds}
        shares = {id(fold): BLEND_WEIGHTS.get(kind, 1) for kind in plan for fold in plan[kind]}
        combined = stacker.cross_fit(
            examples, [*folds.values()], fold_weights=[*shares.values()], fold_examples=in_fold
        )
        results = dict(zip(folds, combined, strict=True))
        far_plan = far_folds(rows, recipe.seed, **options)
        far = [fold for folds in far_plan.values() for fold in folds]
        results |= zip(map(id, far), stacker.cross_predict(examples, far, in_fold), strict=True)

        with one_thread():
            novelty = Novelty.of(examples, recipe.seed)
            parts = [
                (
                    kind,
                    fold[1],
                    Prediction(predicted, spread, novelty.of_held_out(examples.X, *fold)),
                )
                for kind, folds in (plan | far_plan).items()
                for fold in folds
                for predicted, spread in [results[id(fold)]]
            ]
        held_out = _unmerged(parts, merged)
        limit = held_out.usual_distance(_SHARE_IN_DOMAIN)
        return cls(features, stacker, domain, novelty, limit), held_out

    def predict(self, inputs: Inputs, *, measure: bool = True) -> Prediction:
        """Return the predictions for rows whose conditions have been read.

        Unless `measure`, the distances are left at zero, which saves time.
        """
        if not len(inputs):
            calibrators = self.stacker.calibrators_.values()
            width = max((len(one.intercepts) for one in calibrators), default=1)
            return Prediction(np.empty((0, width)), np.empty(0), np.empty(0))
        with one_thread():
            steps = gen_batches(len(inputs), ROWS_PER_STEP)
            return _joined([self._predict(inputs[rows], measure) for rows in steps])

    def _predict(self, inputs: Inputs, measure: bool) -> Prediction:
        X, distance = self.features.transform(inputs), np.zeros(len(inputs))
        if measure and self.novelty is not None:
            # An unknown condition is as far off as two training rows are from each other in it.
            unknown = self.features.conditions.unknown(inputs.conditions).to_numpy()
            shares = self.features.condition_shares(self.novelty.importance)
            distance = np.hypot(self.novelty.of_new(X), np.sqrt(unknown @ shares))
        return Prediction(*self.stacker.combine(X, inputs.batch.fractions), distance)


def featurize_fold(
    recipe: Recipe, conditions: Conditions, rows: TrainingRows, truth: Array, train: Indices
) -> tuple[FeatureMap, Examples]:
    """Fit the features to the training rows alone, and return those of all the rows."""
    featurizer, y = fresh(recipe.featurizer, recipe.seed), rows.target.to_numpy()[train]
    tell_task(featurizer, "regression" if truth.shape[1] == 1 else "classification")
    features, X = FeatureMap.fit_transform(featurizer, conditions, rows.inputs[train], y)
    if len(others := np.setdiff1d(np.arange(len(truth)), train)):
        X = np.vstack([X, features.transform(rows.inputs[others])])[np.r_[train, others].argsort()]
    return features, Examples(X, truth, rows.weights, features.roles, rows.inputs.batch.fractions)


def _second(function: Any, train: Indices) -> Examples:
    return function(train)[1]


def _joined(parts: list[Prediction]) -> Prediction:
    return Prediction(*map(np.concatenate, zip(*parts, strict=True)))


def _unmerged(parts: list[tuple[str, Indices, Prediction]], merged: Indices) -> HeldOut:
    """Join the folds, with an entry for every measurement of a row and not only their median."""
    kinds, rows, predictions = [], [], []
    for kind, test, prediction in parts:
        positions = pd.Index(test).get_indexer(merged)
        rows.append(np.flatnonzero(positions >= 0))
        kinds.append(np.full(len(rows[-1]), kind))
        predictions.append(prediction.take(positions[rows[-1]]))
    return HeldOut(np.concatenate(kinds), np.concatenate(rows), _joined(predictions))
