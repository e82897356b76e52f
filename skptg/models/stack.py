"""What both ready models fit for each target: featurizer and conditions, then the stacker."""

from collections.abc import Iterator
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
from skptg.ensemble.learners.base import Role
from skptg.ensemble.members import Examples
from skptg.ensemble.novelty import Novelty
from skptg.ensemble.stacker import Stacker, output_label
from skptg.model_selection.groups import compositions

from .conditions import Conditions
from .domain import Domain
from .features import ROWS_PER_STEP, FeatureMap
from .members import Effort, default_members
from .training import TrainingRows
from .validation import Split, far_splits, validation_splits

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
    #: The columns that the blend depends on. The evidence needs them all.
    blend_columns: Indices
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
        stacker = clone(recipe.stacker)
        if stacker.estimators is None:
            n_compositions = compositions(rows.inputs.batch.fractions).max() + 1
            task: Task = "regression" if is_regression else "classification"
            stacker.estimators = default_members(task, n_compositions, recipe.effort)

        featurize = partial(featurize_fold, recipe, conditions, rows, truth)
        features, examples = featurize(np.arange(len(truth)))
        in_fold = None if ignores_the_sample(recipe.featurizer) else lambda on: featurize(on)[1]
        options = {"stratify": not is_regression, "is_quick": recipe.effort == "quick"}
        near = validation_splits(rows, recipe.seed, **options)
        far = far_splits(rows, recipe.seed, **options)
        combined = stacker.cross_fit(
            examples,
            [split.fold for split in near],
            fold_weights=[split.blend_weight for split in near],
            fold_examples=in_fold,
        )
        combined += stacker.cross_predict(examples, [split.fold for split in far], in_fold)

        used = stacker.blend_columns(len(features.columns))
        # Where the blend relies on the estimates, a row whose estimates are unusual is far off.
        with_estimates = Role.ESTIMATE in features.roles[used]
        with one_thread():
            novelty = Novelty.of(examples, recipe.seed, with_estimates=with_estimates)
            predictions = [
                Prediction(predicted, spread, novelty.of_held_out(examples.X, *split.fold))
                for split, (predicted, spread) in zip(near + far, combined, strict=True)
            ]
        held_out = _held_out(near + far, predictions, merged)
        limit = held_out.usual_distance(_SHARE_IN_DOMAIN)
        return cls(features, stacker, used, domain, novelty, limit), held_out

    def predict(self, inputs: Inputs) -> Prediction:
        """Return predictions, spreads and distances for rows whose conditions have been read."""
        if not len(inputs):
            return Prediction(self.predict_blend(inputs), np.empty(0), np.empty(0))
        with one_thread():
            return _joined([self._predict(step) for step in _steps(inputs)])

    def predict_blend(self, inputs: Inputs) -> Array:
        """Return the predictions alone, which takes less time."""
        if not len(inputs):
            calibrators = self.stacker.calibrators_.values()
            return np.empty((0, max((len(one.intercepts) for one in calibrators), default=1)))
        features = self.features.only_for(self.blend_columns)
        with one_thread():
            parts = [
                self.stacker.predict_blend(features.transform(step), step.batch.fractions)
                for step in _steps(inputs)
            ]
        return np.vstack(parts)

    def _predict(self, inputs: Inputs) -> Prediction:
        X, distance = self.features.transform(inputs), np.zeros(len(inputs))
        if self.novelty is not None:
            # An unknown condition is as far off as two training rows are from each other in it.
            unknown = self.features.conditions.unknown(inputs.conditions).to_numpy()
            shares = self.features.condition_shares(self.novelty.importance)
            distance = np.hypot(self.novelty.of_new(X), np.sqrt(unknown @ shares))
        return Prediction(*self.stacker.combine(X, inputs.batch.fractions), distance)


def _steps(inputs: Inputs) -> Iterator[Inputs]:
    return (inputs[rows] for rows in gen_batches(len(inputs), ROWS_PER_STEP))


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


def _joined(parts: list[Prediction]) -> Prediction:
    return Prediction(*map(np.concatenate, zip(*parts, strict=True)))


def _held_out(splits: list[Split], predictions: list[Prediction], merged: Indices) -> HeldOut:
    """Join the folds, with an entry for every measurement of a row and not only their median."""
    kinds, rows, parts = [], [], []
    for split, prediction in zip(splits, predictions, strict=True):
        positions = pd.Index(split.fold[1]).get_indexer(merged)
        tested = np.flatnonzero(positions >= 0)
        for kind in split.kinds:
            kinds.append(np.full(len(tested), kind))
            rows.append(tested)
            parts.append(prediction.take(positions[tested]))
    return HeldOut(np.concatenate(kinds), np.concatenate(rows), _joined(parts))
