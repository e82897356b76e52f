"""The pieces of a comparison that run in workers."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.preprocessing import StandardScaler

from skptg._support.types import Array, Indices
from skptg.chemistry.compositions import Batch
from skptg.descriptors.any_featurizer import featurize_with, fit_featurize, fresh
from skptg.models.conditions import Conditions

from .metrics import fold_scores


@dataclass(frozen=True)
class Failure:
    """Why a descriptor has no values."""

    reason: str


@dataclass(frozen=True)
class Featurized:
    """Descriptors, and the time that they took."""

    values: Array
    seconds: float

    @classmethod
    def join(cls, parts: list[Self], n_uses: int) -> Self:
        """Stack consecutive rows, and share their time among the folds that use them."""
        seconds = sum(part.seconds for part in parts)
        return cls(np.concatenate([part.values for part in parts]), seconds / n_uses)


@dataclass(frozen=True)
class Tested:
    """One fold's predictions, and its row of `Comparison.scores`."""

    predicted: np.ndarray
    scores: dict[str, float]


def default_model(task: str) -> Any:
    """Return extra trees, which need no scaling and suit two columns as well as a thousand."""
    forest = ExtraTreesRegressor if task == "regression" else ExtraTreesClassifier
    return forest(n_estimators=50, max_features=0.25)


def in_any_unit(regressor: Any, y: Array) -> Any:
    """Standardise a target that is tiny or far from zero, which trees would take for a constant."""
    if y.std() > 1e-3 * max(1, abs(y.mean())):
        return regressor
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


def featurize(
    featurizer: Any, train: Batch, y: np.ndarray | None = None, test: Batch | None = None
) -> Featurized | Failure:
    """Fit a featurizer and apply it. Whatever goes wrong is the descriptor's failure."""
    start = perf_counter()
    try:
        parts = [fit_featurize(featurizer, train, y)]
        parts += [] if test is None else [featurize_with(featurizer, test)]
    except Exception as error:
        return Failure(str(error) if isinstance(error, ValueError) else repr(error))
    return Featurized(np.concatenate(parts), perf_counter() - start)


@dataclass(frozen=True)
class Trial:
    """One descriptor with the model. Call it on a fold to fit and score.

    `source` is ready descriptors, or a featurizer to fit to `batch`.
    """

    source: Any
    batch: Batch | None
    conditions: pd.DataFrame
    y: np.ndarray
    model: Any
    scorers: dict[str, Callable[..., float]]
    seed: int

    def __call__(self, train: Indices, test: Indices) -> Tested | Failure:
        """Return the fold's predictions and scores."""
        y, rows = self.y, np.concatenate([train, test])
        if self.batch is None:
            featurized = Featurized(self.source.values[rows], self.source.seconds)
        else:
            featurizer = fresh(self.source, self.seed)
            outcome = featurize(featurizer, self.batch[train], y[train], self.batch[test])
            if isinstance(outcome, Failure):
                return outcome
            featurized = outcome
        encoder = Conditions.of(self.conditions.iloc[train], allow_codes=True)
        conditions = encoder.encode(encoder.read_frame(self.conditions.iloc[rows]))
        X_train, X_test = np.split(np.hstack([featurized.values, conditions]), [len(train)])

        start = perf_counter()
        model = fresh(self.model, self.seed).fit(X_train, y[train])
        predicted = np.ravel(model.predict(X_test))
        if not (is_classifier(model) or np.isfinite(predicted).all()):
            return Failure("the estimator predicted NaN or infinity from it")
        scores = fold_scores(self.scorers, model, X_test, y[test])
        costs = {
            "n_features": featurized.values.shape[1],
            "featurize_seconds": featurized.seconds,
            "model_seconds": perf_counter() - start,
        }
        return Tested(predicted, scores | costs)
