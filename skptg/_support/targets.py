"""Checking the values that go with a column of compositions."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

_FEW_VALUES = 10


def beside_compositions(values: Any, name: str, labels: Sequence[Any]) -> pd.Series:
    """Return `values` as a Series without gaps, on the index `labels` of the compositions."""
    if values is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    array = np.asarray(values, dtype=object)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one column of values, not data of shape {array.shape}.")
    if len(array) != len(labels):
        raise ValueError(f"There are {len(labels):,} compositions, but {name} has {len(array):,}.")
    if isinstance(values, pd.DataFrame):
        values = values.iloc[:, 0]
    both_indexed = isinstance(values, pd.Series) and isinstance(labels, pd.Index)
    if both_indexed and not values.index.equals(labels):
        raise ValueError(
            f"The compositions and {name} have different indexes, so their rows may not match. "
            f"Reindex {name}, or pass {name}.to_numpy() to pair them by position."
        )
    series = pd.Series(array.ravel(), labels, name=getattr(values, "name", None)).infer_objects()
    if (bad := series.isna() | series.isin([np.inf, -np.inf])).any():
        raise ValueError(
            f"{name} is missing or infinite in {bad.sum():,} rows, first in row {bad.idxmax()}."
        )
    is_categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    return series.astype("category") if is_categorical else series


def check_target(
    y: Any, labels: Sequence[Any], task: str, estimator: Any = None
) -> tuple[pd.Series, str]:
    """Return the target as floats or as class labels, and the task that it poses."""
    if task not in ("auto", "regression", "classification"):
        raise ValueError(f"task must be 'auto', 'regression' or 'classification', not {task!r}.")
    target = beside_compositions(y, "y", labels)
    if target.nunique() < 2:
        raise ValueError("y needs at least two different values, or there is nothing to predict.")
    if estimator is not None:
        task = _task_of_estimator(estimator, task)
    elif task == "auto":
        task = "classification" if target.dtype == "category" else _task_of_values(target)
    target = target.astype(object).infer_objects() if target.dtype == "category" else target
    return (as_numbers(target) if task == "regression" else _as_classes(target)), task


def _task_of_estimator(estimator: Any, asked: str) -> str:
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_instance and (is_classifier(estimator) or is_regressor(estimator))):
        raise TypeError(f"estimator must be a regressor or classifier instance, not {estimator!r}.")
    task = "classification" if is_classifier(estimator) else "regression"
    if asked not in ("auto", task):
        raise ValueError(f"task is {asked!r}, but {type(estimator).__name__} is for {task}.")
    return task


def _task_of_values(target: pd.Series) -> str:
    distinct = target.drop_duplicates()
    numbers = pd.to_numeric(distinct, errors="coerce").dropna().astype(float)
    # Numbers with a stray "n/a" among them are a damaged property, and not classes.
    if len(numbers) <= len(distinct) / 2:
        return "classification"
    if len(distinct) <= _FEW_VALUES and (numbers % 1 == 0).all():
        if len(distinct) == 2:
            return "classification"
        warnings.warn(
            f"y holds only {len(distinct)} different whole numbers, which are taken as "
            "quantities. Say task='regression' or task='classification' to settle it.",
            stacklevel=4,
        )
    return "regression"


def as_numbers(target: pd.Series) -> pd.Series:
    """Return a target as floats, or raise a ValueError that names a row which is no number."""
    numbers = pd.to_numeric(target, errors="coerce").astype(float)
    if (bad := ~np.isfinite(numbers)).any():
        raise ValueError(
            f"y must be numbers for regression, but row {bad.idxmax()} holds "
            f"{target[bad].iloc[0]!r}."
        )
    return numbers


def _as_classes(target: pd.Series) -> pd.Series:
    if target.nunique() > max(_FEW_VALUES, len(target) / 2):
        raise ValueError(
            f"y has {target.nunique():,} different values in {len(target):,} rows, such as "
            f"{target.iloc[0]!r}: too many to be classes."
        )
    # scikit-learn refuses labels of mixed types, and fractions.
    whole = pd.api.types.is_numeric_dtype(target) and (target.astype(float) % 1 == 0).all()
    return target if whole else target.astype(str)
