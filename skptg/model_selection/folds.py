"""Dealing groups of rows into folds, and checking the folds that a user gives."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from skptg._support.types import Fold, Indices


def identical_rows(rows: pd.DataFrame | pd.Series) -> Indices:
    """Return a group for each row, which it shares with its exact copies."""
    return pd.util.hash_pandas_object(rows, index=False).factorize()[0]


def deal(groups: Indices, n_folds: int, seed: int, labels: np.ndarray | None = None) -> list[Fold]:
    """Return shuffled folds that keep each group whole, and share out each class of `labels`."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if not 2 <= n_folds <= len(sizes):
        raise ValueError(
            f"Cannot make cv={n_folds} folds: there must be at least 2, and no more than the "
            f"{len(sizes):,} distinct compositions or groups."
        )
    # StratifiedGroupKFold is slow on many groups, and GroupKFold cannot both shuffle and balance.
    strata = np.zeros_like(sizes) if labels is None else _rarest_class(groups, labels, n_folds)
    order = np.lexsort((np.random.default_rng(seed).permutation(len(sizes)), -sizes, strata))
    fold_of = (np.argsort(order) % n_folds)[groups]
    return [
        (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
        for fold in range(n_folds)
    ]


def _rarest_class(groups: Indices, labels: np.ndarray, n_folds: int) -> Indices:
    """Return, for each group, the rank by rarity of the rarest class in it."""
    counts = pd.Series(groups).groupby(labels).nunique().sort_values(kind="stable")
    if counts.iloc[0] < n_folds:
        raise ValueError(
            f"Class {counts.index.tolist()[0]!r} is too small for {n_folds} folds: it has "
            f"{counts.iloc[0]} distinct example(s) or group(s), and each fold needs one. Add "
            "examples, merge it with another class, or use fewer folds."
        )
    return pd.Series(counts.index.get_indexer(labels)).groupby(groups).min().to_numpy()


def make_folds(
    cv: Any, X: Any, y: np.ndarray, groups: Indices, *, stratify: bool, seed: int
) -> list[Fold]:
    """Return checked folds from a number of folds, a splitter or pairs of positions.

    A number keeps the rows of a group together, and a splitter gets the groups if it takes any.
    With `stratify`, `y` holds classes, and every training set must have them all.
    """
    if isinstance(cv, Integral):
        splits = deal(groups, int(cv), seed, y if stratify else None)
    else:
        splitter = check_cv(cv)
        routing = getattr(splitter, "get_metadata_routing", None)
        takes_groups = routing is None or routing().consumes("split", ["groups"])
        splits = list(splitter.split(X, y, groups if takes_groups else None))
    if not splits:
        raise ValueError("cv gave no folds.")
    rows = np.arange(len(y))
    folds = [(rows[train], rows[test]) for train, test in splits]
    for number, (train, test) in enumerate(folds):
        if not (len(train) and len(test)) or np.isin(test, train).any():
            raise ValueError(f"Fold {number} needs training rows, and test rows apart from them.")
        if stratify:
            require_every_class(y, train)
    return folds


def require_every_class(labels: np.ndarray, rows: Indices) -> None:
    """Raise a ValueError if one side of a fold lacks a class."""
    if absent := np.setdiff1d(pd.unique(labels), pd.unique(labels[rows])).tolist():
        raise ValueError(f"Class {absent[0]!r} is too small for the folds: one has none of it.")


def row_order(folds: list[Fold], n_rows: int) -> Indices:
    """Return what puts the folds' test rows, end to end, back in order. Each must come once."""
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(n_rows)):
        raise ValueError("cv must hold each row out exactly once.")
    return tested.argsort()
