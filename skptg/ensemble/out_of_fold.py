"""The one loop that fits on each fold's training rows and predicts its test rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from skptg._support.parallel import Workers, run_all
from skptg._support.types import Fold, Indices

Result = TypeVar("Result")
FitPredict = Callable[[Indices, Indices], Result]


def out_of_fold(
    models: Mapping[str, FitPredict[Result]],
    folds: Sequence[Fold],
    n_jobs: int | None,
    progress: str | None = None,
    prefer: Workers = "threads",
) -> dict[str, list[Result]]:
    """Return each model's result on each fold.

    A model is a function of the training and test positions. Every pair of a model and a fold is
    one job, so that all the workers stay busy however few the folds are.
    """
    calls = [(model, *fold) for model in models.values() for fold in folds]
    results = iter(run_all(_fit_predict, calls, n_jobs, progress, prefer))
    return {name: [next(results) for _ in folds] for name in models}


def _fit_predict(model: FitPredict[Result], train: Indices, test: Indices) -> Result:
    return model(train, test)
