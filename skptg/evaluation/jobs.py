"""The pieces of a comparison that run in workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Self

import numpy as np
from joblib import parallel_config
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from skptg._support.parallel import one_blas_thread
from skptg._support.types import Array

from .featurizing import fit_and_describe, fresh
from .folds import Fold
from .metrics import classification_scores, regression_scores


@dataclass(frozen=True)
class Failure:
    """Why a descriptor has no values."""

    reason: str


@dataclass(frozen=True)
class Described:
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


def describe(
    featurizer: Any, train: Sequence[Any], y: np.ndarray | None = None, test: Sequence[Any] = ()
) -> Described | Failure:
    """Fit a featurizer and describe the rows. Whatever goes wrong is the descriptor's failure."""
    start = perf_counter()
    try:
        with one_blas_thread():
            values = fit_and_describe(featurizer, train, y, test)
    except Exception as error:
        return Failure(str(error) if isinstance(error, ValueError) else repr(error))
    return Described(values, perf_counter() - start)


def run_fold(
    source: Any, entries: Sequence[Any], y: np.ndarray, fold: Fold, model: Any, seed: int
) -> Tested | Failure:
    """Fit and score `model` on one fold. `source` is ready descriptors, or a featurizer to fit."""
    train, test = fold
    if isinstance(source, Described):
        described, rows = source, [train, test]
    else:
        train_entries, test_entries = ([entries[row] for row in side] for side in fold)
        outcome = describe(fresh(source, seed), train_entries, y[train], test_entries)
        if isinstance(outcome, Failure):
            return outcome
        described, rows = outcome, np.split(np.arange(len(outcome.values)), [len(train)])
    X_train, X_test = (described.values[side] for side in rows)

    start = perf_counter()
    # On Dask, a model's unset n_jobs would mean every core, and its sums would vary in order.
    with one_blas_thread(), parallel_config(backend="threading", n_jobs=1):
        model = fresh(model, seed).fit(X_train, y[train])
        predicted = np.ravel(model.predict(X_test))
        if is_classifier(model):
            scores = classification_scores(y[test], predicted, _evidence(model, X_test))
        elif np.isfinite(predicted).all():
            scores = regression_scores(y[test], predicted)
        else:
            return Failure("the estimator predicted NaN or infinity from it")
    costs = {
        "n_features": X_train.shape[1],
        "featurize_seconds": described.seconds,
        "model_seconds": perf_counter() - start,
    }
    return Tested(predicted, scores | costs)


def _evidence(classifier: Any, X: Array) -> dict[object, Array]:
    """Return, for each class, values that rise with its likelihood."""
    if hasattr(classifier, "predict_proba"):
        columns = classifier.predict_proba(X).T
    elif hasattr(classifier, "decision_function"):
        decision = classifier.decision_function(X)
        columns = decision.T if decision.ndim == 2 else [-decision, decision]
    else:
        return {}
    return dict(zip(classifier.classes_, columns, strict=True))
