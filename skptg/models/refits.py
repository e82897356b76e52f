"""What only fitting again can tell: which properties matter, and whether more rows would help.

The members that a model chose are fitted to folds that hold out whole families. The weights of the
blend stay as they are.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from skptg._support.parallel import run_all
from skptg._support.types import Array, Indices
from skptg.descriptors.any_featurizer import ignores_the_sample
from skptg.ensemble import Stacker
from skptg.ensemble.learners.base import Role
from skptg.ensemble.members import Examples, fit_member
from skptg.model_selection.groups import compositions, families

from .features import FeatureMap
from .property_groups import column_groups
from .shapley import refuse_structures
from .stack import Recipe, featurize_fold
from .validation import validation_splits

_SEED = 0
#: How many of a fold's held-out rows are scored. Where it has fewer, each is shuffled more often.
_ROWS_SCORED = 400
_MOST_SHUFFLES = 8
_FEWEST_FAMILIES = 8
_SHARES = (1 / 8, 1 / 4, 1 / 2)
_FEWEST_COMPOSITIONS = 10
_ROWS_ALONE = 2000


class _Fold(NamedTuple):
    """Members that were fitted to the rows `train`, and the features of all the rows."""

    train: Indices
    test: Indices
    features: FeatureMap
    examples: Examples
    stacker: Stacker


class Refits:
    """One target's model, fitted again without some of its rows."""

    def __init__(self, model: Any, recipe: Recipe) -> None:
        refuse_structures(model.stack)
        self.rows = rows = model.stack.domain.training_rows(model.name)
        self.model, self.recipe, self.observed = model, recipe, rows.target.to_numpy()
        self.is_class = hasattr(model, "classes")
        if self.is_class:
            self.truth = (self.observed[:, None] == model.classes).astype(float)
        else:
            self.truth = model.transform.apply(self.observed)[:, None]
        self.weights = np.ones(len(self.truth)) if rows.weights is None else rows.weights
        splits = validation_splits(self.rows, _SEED, stratify=self.is_class)
        self._split = splits[0].kinds[0]
        self._plan = [fold for kinds, fold in splits if self._split in kinds]

    @property
    def metric(self) -> str:
        """The name of the error that is measured."""
        if self.is_class:
            return "Brier score"
        return "MAE of log10" if self.model.transform.is_log else "MAE"

    def importances(self) -> pd.DataFrame:
        """Return each group's "importance", its "standard_error", and its worth "alone"."""
        random, fractions = np.random.default_rng(_SEED), self.rows.inputs.batch.fractions
        # The rows of a family are no independent evidence, so the standard error is over families.
        units, parts = self._units(partial(families, n_needed=_FEWEST_FAMILIES)), []
        for fold in self._folds:
            X, test = fold.examples.X, fold.test
            errors = self._held_out_errors(fold, X[test], fractions[test], test)
            guess = np.mean if self.is_class else np.median
            guessed = np.tile(guess(self.truth[fold.train], axis=0), (len(test), 1))
            n_shuffles = min(_ROWS_SCORED // len(test), _MOST_SHUFFLES)
            repeated = np.tile(test, n_shuffles)
            # Members know the training rows by heart, so the values come from held-out ones,
            # unless those are so alike that a shuffle would change little.
            is_varied = len(np.unique(families(fractions[test]))) >= _FEWEST_FAMILIES
            donors = random.choice(test if is_varied else len(X), len(repeated))
            for group, columns in column_groups(fold.features).items():
                shuffled = X[repeated]
                shuffled[:, columns] = X[np.ix_(donors, columns)]
                # A pair network reads the amounts from beside X.
                amounts = fractions[
                    donors if Role.AMOUNT in fold.features.roles[columns] else repeated
                ]
                after = self._held_out_errors(fold, shuffled, amounts, repeated)
                after = after.reshape(n_shuffles, -1)
                by_row = {
                    "rise": after.mean(axis=0) - errors,
                    "alone": self._errors(self._from_alone(fold, columns), test),
                    "guessed": self._errors(guessed, test),
                }
                frame = pd.DataFrame(by_row).mul(self.weights[test], axis=0)
                parts.append(frame.assign(group=group, unit=units[test], n=self.weights[test]))
        by_unit = pd.concat(parts).groupby(["group", "unit"], sort=False).sum()
        scores = by_unit.groupby("group", sort=False).apply(_importance)
        return scores.sort_values("importance", ascending=False, kind="stable")

    def learning_curve(self) -> pd.Series:
        """Return the held-out error by the mean number of training rows."""
        units = self._units(compositions)
        turns = np.random.default_rng(_SEED).permutation(units.max() + 1)[units]
        n_units = min(len(np.unique(turns[fold.train])) for fold in self._folds)
        sizes = [
            size for share in _SHARES if (size := int(share * n_units)) >= _FEWEST_COMPOSITIONS
        ]
        points = [
            self._point(
                [self._fit(self._first(train, turns, size), test) for train, test in self._plan]
            )
            for size in sizes
        ]
        curve = dict([*points, self._point(self._folds)])
        return pd.Series(curve, name=self.metric).rename_axis("n_rows")

    @cached_property
    def _folds(self) -> list[_Fold]:
        return [self._fit(train, test) for train, test in self._plan]

    @cached_property
    def _fixed_features(self) -> tuple[FeatureMap, Examples]:
        features = self.model.stack.features
        steps = np.array_split(np.arange(len(self.truth)), len(self.truth) // 4096 + 1)
        X = np.vstack([features.transform(self.rows.inputs[rows]) for rows in steps])
        fractions = self.rows.inputs.batch.fractions
        return features, Examples(X, self.truth, self.rows.weights, features.roles, fractions)

    def _units(self, grouping: Callable[[csr_array], Indices]) -> Indices:
        """Return which rows count as one: those of a group or, with few compositions, copies."""
        if self._split == "conditions":
            return self.rows.copies()
        return grouping(self.rows.inputs.batch.fractions)

    def _fit(self, train: Indices, test: Indices) -> _Fold:
        if ignores_the_sample(self.recipe.featurizer):
            features, examples = self._fixed_features
        else:
            conditions = self.model.stack.features.conditions
            features, examples = featurize_fold(
                self.recipe, conditions, self.rows, self.truth, train
            )
        stacker, training = copy(self.model.stack.stacker), examples.take(train)
        calls = [(member, training) for member in stacker.members_.values()]
        fitted = run_all(fit_member, calls, self.recipe.stacker.n_jobs)
        stacker.members_ = dict(zip(stacker.members_, fitted, strict=True))
        test = np.random.default_rng(_SEED).permutation(test)[:_ROWS_SCORED]
        return _Fold(train, test, features, examples, stacker)

    def _first(self, train: Indices, turns: Indices, n_units: int) -> Indices:
        """Return the rows of the units whose turn comes first, and a row of any class they lack."""
        is_kept = turns[train] <= np.unique(turns[train])[n_units - 1]
        for in_class in self.truth[train].T if self.is_class else ():
            is_kept[in_class.argmax()] |= not in_class[is_kept].any()
        return train[is_kept]

    def _point(self, folds: list[_Fold]) -> tuple[int, float]:
        held_out = [(one, one.examples.take(one.test)) for one in folds]
        errors = [
            self._held_out_errors(one, new.X, new.fractions, one.test) for one, new in held_out
        ]
        weights = np.concatenate([self.weights[fold.test] for fold in folds])
        n_rows = round(np.mean([len(fold.train) for fold in folds]))
        return n_rows, np.average(np.concatenate(errors), weights=weights)

    def _from_alone(self, fold: _Fold, columns: Indices) -> Array:
        """Return the held-out predictions of a small forest that sees only these columns."""
        train = np.random.default_rng(_SEED).permutation(fold.train)[:_ROWS_ALONE]
        X, new = (fold.examples.X[np.ix_(rows, columns)] for rows in (train, fold.test))
        # To one group, all other causes are noise, which leaves of single rows would follow.
        forest = ExtraTreesRegressor(16, min_samples_leaf=4, max_features=0.3, random_state=_SEED)
        forest.fit(X, self.truth[train].squeeze(), self.weights[train])
        return forest.predict(new).reshape(len(new), -1)

    def _held_out_errors(self, fold: _Fold, X: Array, fractions: csr_array, rows: Indices) -> Array:
        blend = fold.stacker.predict_blend(X, fractions)
        return self._errors(self.model.calibrator(blend) if self.is_class else blend, rows)

    def _errors(self, predicted: Array, rows: Indices) -> Array:
        """Return the errors of probabilities, or of predictions on the members' scale."""
        if self.is_class:
            return np.square(predicted - self.truth[rows]).sum(axis=1) / 2
        transform, observed = self.model.transform, self.observed[rows]
        values = transform.invert(transform.clip(predicted[:, 0]))
        return np.abs(np.log10(values / observed) if transform.is_log else values - observed)


def _importance(by_unit: pd.DataFrame) -> pd.Series:
    """Return a group's scores from the weighted sums of each unit's rows."""
    total = by_unit.sum()
    rise = total["rise"] / total["n"]
    return pd.Series(
        {
            "importance": rise,
            "standard_error": np.linalg.norm(by_unit["rise"] - rise * by_unit["n"]) / total["n"],
            "alone": 1 - total["alone"] / total["guessed"] if total["guessed"] else 0.0,
        }
    )
