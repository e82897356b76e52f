"""Class labels: their checks, weights and folds."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from skptg._support.types import Indices, Seed

Folds = list[tuple[Indices, Indices]]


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


def class_folds(
    cv: Any, classes: np.ndarray, codes: Indices, seed: Seed, groups: Indices | None = None
) -> Folds:
    """Return folds that hold each row out once, and train on every class.

    A number of folds is shuffled and stratified, and keeps the rows of a group together.
    """
    if isinstance(cv, Integral):
        n_folds = check_scalar(cv, "cv", Integral, min_val=2)
        groups = np.arange(len(codes)) if groups is None else groups
        return _stratified_folds(n_folds, classes, codes, groups, seed)
    folds = list(check_cv(cv, codes, classifier=True).split(codes, codes))
    if not np.array_equal(np.sort(np.concatenate([test for _, test in folds])), range(len(codes))):
        raise ValueError("cv must hold each row out exactly once.")
    for train, _ in folds:
        if absent := np.delete(classes, codes[train]).tolist():
            raise ValueError(f"Class {absent[0]!r} is too small for the folds: one has none of it.")
    return folds


def _stratified_folds(
    n_folds: int, classes: np.ndarray, codes: Indices, groups: Indices, seed: Seed
) -> Folds:
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    group_codes = codes[first_rows]
    sizes = np.bincount(group_codes, minlength=len(classes))
    if sizes.min() < n_folds:
        raise ValueError(
            f"Class {classes.tolist()[sizes.argmin()]!r} is too small for {n_folds} folds: it has "
            f"{sizes.min()} example(s), and each fold needs one. Add examples, merge it with "
            "another class, or use fewer folds."
        )
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
    held_out = [np.isin(groups, test) for _, test in splitter.split(group_codes, group_codes)]
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out]
