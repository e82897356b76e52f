"""Reaching into a model that may be a pipeline."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline


def last_step(model: BaseEstimator, X: Any) -> tuple[BaseEstimator, Any]:
    """Return a fitted model's last step, and the rows as that step gets them."""
    while isinstance(model, Pipeline):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
    return model, X
