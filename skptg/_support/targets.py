"""Checking the values that go with the rows of X: targets, classes, groups and weights."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .types import Indices

Task = Literal["regression", "classification"]

_FEW_VALUES = 10
_NINES = np.array([999, 9999, 99_999, 999_999, 9_999_999, 999.9, 999.99, 9999.9, 9999.99])
#: What people and instruments write where they have no value.
MISSING_CODES = np.array([*_NINES, *-_NINES, -99, -99.9, -99.99, -999.25, -32768, 1e30, -1e30])


def check_same_rows(X: Any, values: Any, name: str = "y") -> None:
    """Raise a ValueError if `X`, or its index, and `values` carry different pandas indexes."""
    index = X.index if isinstance(X, pd.Series | pd.DataFrame) else X
    both_indexed = isinstance(index, pd.Index) and isinstance(values, pd.Series | pd.DataFrame)
    if both_indexed and len(index) == len(values) and not values.index.equals(index):
        raise ValueError(
            f"X and {name} have different indexes, so their rows may not match. "
            f"Reindex {name}, or pass {name}.to_numpy() to pair them by position."
        )


def columns_beside(values: Any, name: str, labels: Sequence[Any]) -> pd.DataFrame:
    """Return one or more columns as a frame on `labels`, the index of the compositions.

    Masked entries become gaps.
    """
    if values is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    array = np.array(values, dtype=object)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ValueError(f"{name} must be columns of values, not data of shape {array.shape}.")
    if len(array) != len(labels):
        raise ValueError(f"There are {len(labels):,} compositions, but {name} has {len(array):,}.")
    check_same_rows(labels, values, name)
    if np.ma.isMaskedArray(values):
        array[np.ma.getmaskarray(values)] = np.nan
    if isinstance(values, pd.Series | pd.DataFrame | pd.Categorical):
        frame = pd.DataFrame(values).set_axis(labels).infer_objects()
    else:
        frame = pd.DataFrame(array, labels, getattr(values, "columns", None)).infer_objects()
    return frame.set_axis([getattr(values, "name", None)], axis=1) if array.ndim == 1 else frame


def column_beside(values: Any, name: str, labels: Sequence[Any]) -> pd.Series:
    """Return one column as a Series on `labels`, with its gaps."""
    frame = columns_beside(values, name, labels)
    if frame.shape[1] != 1:
        raise ValueError(f"{name} must be one column of values, not data of shape {frame.shape}.")
    return frame.iloc[:, 0]


def beside_compositions(values: Any, name: str, labels: Sequence[Any]) -> pd.Series:
    """Return `values` as a Series without gaps, on the index `labels` of the compositions."""
    series = column_beside(values, name, labels)
    if (bad := series.isna() | series.isin([np.inf, -np.inf])).any():
        raise ValueError(
            f"{name} is missing or infinite in {bad.sum():,} rows, first in row {bad.idxmax()}."
        )
    return series


def targets_beside(y: Any, labels: Sequence[Any]) -> pd.DataFrame:
    """Return one or more targets as a frame on `labels`. It may have gaps, but no empty row."""
    targets = columns_beside(y, "y", labels)
    if (empty := targets.isna().all(axis=1)).any():
        raise ValueError(
            f"y is missing in {empty.sum():,} rows, first in row {empty.idxmax()}. Leave them out."
        )
    if targets.columns.has_duplicates:
        raise ValueError(f"y has two columns of one name: {targets.columns.tolist()}.")
    return targets


@contextmanager
def naming_target(name: Any, n_targets: int) -> Iterator[None]:
    """Say which of several targets a ValueError is about."""
    try:
        yield
    except ValueError as error:
        if n_targets == 1:
            raise
        raise ValueError(f"For the target {name!r}: {error}") from error


def check_target(
    y: Any, labels: Sequence[Any], task: str, estimator: Any = None
) -> tuple[pd.Series, Task]:
    """Return the target as floats or as class labels, and the task that it poses."""
    if task not in ("auto", "regression", "classification"):
        raise ValueError(f"task must be 'auto', 'regression' or 'classification', not {task!r}.")
    target = beside_compositions(y, "y", labels)
    if target.nunique() < 2:
        raise ValueError("y needs at least two different values, or there is nothing to predict.")
    if estimator is not None:
        task = _task_of_estimator(estimator, task)
    elif task == "auto":
        task = guess_task(target)
    if task == "regression":
        return as_numbers(target), "regression"
    return as_classes(target), "classification"


def _task_of_estimator(estimator: Any, asked: str) -> str:
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_instance and (is_classifier(estimator) or is_regressor(estimator))):
        raise TypeError(f"estimator must be a regressor or classifier instance, not {estimator!r}.")
    task = "classification" if is_classifier(estimator) else "regression"
    if asked not in ("auto", task):
        raise ValueError(f"task is {asked!r}, but {type(estimator).__name__} is for {task}.")
    return task


def holds_classes(target: pd.Series) -> bool:
    """Return whether a target is plainly classes: categories, text, or two whole numbers."""
    distinct = target.dropna().drop_duplicates().astype(object)
    numbers = pd.to_numeric(distinct, errors="coerce").dropna().astype(float)
    # Numbers with a stray "n/a" among them are a damaged property, and not classes.
    is_text = len(numbers) <= len(distinct) / 2
    return target.dtype == "category" or is_text or (len(distinct) == 2 and _are_whole(numbers))


def guess_task(target: pd.Series) -> Task:
    """Return the task that a target poses, and warn if a few whole numbers leave it in doubt."""
    if holds_classes(target):
        return "classification"
    numbers = pd.to_numeric(target, errors="coerce").dropna().astype(float)
    if numbers.nunique() <= _FEW_VALUES and _are_whole(numbers):
        warnings.warn(
            f"y holds only {numbers.nunique()} different whole numbers, which are taken as "
            "quantities. Say task='regression' or task='classification' to settle it.",
            stacklevel=4,
        )
    return "regression"


def _are_whole(numbers: pd.Series) -> bool:
    return bool((numbers % 1 == 0).all())


def as_numbers(column: pd.Series, name: str = "y") -> pd.Series:
    """Return a column as floats with its gaps, or raise a ValueError that names a bad row."""
    cells = column if column.dtype.kind in "iufb" else column.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if (bad := ~np.isfinite(numbers) & column.notna()).any():
        raise ValueError(
            f"{name} must be finite numbers, but row {bad.idxmax()} holds "
            f"{column[bad].tolist()[0]!r}."
        )
    return numbers


def refuse_missing_codes(numbers: pd.Series, name: str = "y") -> None:
    """Raise a ValueError if a customary code for "no value" lies far from all the other values."""
    is_code = np.isclose(numbers.to_numpy()[:, None], MISSING_CODES, rtol=1e-7).any(axis=1)
    others = numbers[~is_code].dropna()
    if others.empty:
        return
    gap = np.maximum(others.min() - numbers, numbers - others.max())
    is_far = gap > 1.5 * np.ptp(others.quantile([0.05, 0.95]).to_numpy())
    # A negative code among values that are never negative is suspect at any distance.
    is_far |= (gap > 0) & (numbers < 0) & (others.min() >= 0)
    if len(found := numbers[is_code & is_far]):
        rows = ", ".join(map(str, found.index[:5])) + (", …" if len(found) > 5 else "")
        raise ValueError(
            f"{name} is {found.iloc[0]:g} or the like in {len(found):,} row(s) ({rows}), while its "
            f"other values lie between {others.min():.4g} and {others.max():.4g}. That looks like "
            "a code for a missing value: empty those cells or, if they were measured, give "
            "allow_codes=True (--allow-codes)."
        )


def as_classes(target: pd.Series, name: str = "y") -> pd.Series:
    """Return class labels, none of them missing, in a type that scikit-learn takes."""
    if target.nunique() > max(_FEW_VALUES, len(target) / 2):
        raise ValueError(
            f"{name} has {target.nunique():,} different values in {len(target):,} rows, such as "
            f"{target.iloc[0]!r}: too many to be classes."
        )
    # scikit-learn refuses labels of mixed types, and fractions.
    target = target.astype(object).infer_objects()
    whole = pd.api.types.is_numeric_dtype(target) and _are_whole(target.astype(float))
    return target if whole else target.astype(str)


def encode_classes(y: ArrayLike) -> tuple[np.ndarray, Indices]:
    """Return the sorted classes and each row's index among them. There must be two or more."""
    labels = column_or_1d(y, warn=True)
    if len(missing := np.flatnonzero(pd.isna(labels))):
        raise ValueError(f"Row {missing[0]} has no class: y contains NaN or None.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"The examples hold only one class, {classes.tolist()}. At least two are needed, "
            "such as combinations that form a compound and combinations that do not."
        )
    return classes, codes
