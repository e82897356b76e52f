"""Splitting rows into folds that keep equal compositions together."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.model_selection import check_cv

from skptg._support.types import Indices
from skptg.chemistry.compositions import composition_keys

Fold = tuple[Indices, Indices]


def deal_groups(groups: Indices, strata: Indices, n_folds: int, seed: int) -> Indices:
    """Return a fold for each row. Shuffled groups are dealt out by stratum, largest first."""
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    if not 2 <= n_folds <= len(sizes):
        raise ValueError(
            f"Cannot make cv={n_folds} folds: there must be at least 2, and no more than the "
            f"{len(sizes):,} distinct compositions or groups."
        )
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = np.lexsort((shuffled, -sizes, strata[first_rows]))
    return (np.argsort(order) % n_folds)[groups]


def make_folds(
    cv: Any,
    fractions: csr_array,
    y: np.ndarray,
    groups: np.ndarray | None,
    *,
    stratify: bool,
    seed: int,
) -> list[Fold]:
    """Return the training and test positions of a number of folds, a splitter or given pairs."""
    compositions = pd.factorize(composition_keys(fractions))[0]
    kept_together = compositions if groups is None else pd.factorize(groups)[0]
    rows = np.arange(len(y))
    if isinstance(cv, Integral):
        strata = pd.factorize(y)[0] if stratify else np.zeros_like(rows)
        fold_of = deal_groups(kept_together, strata, int(cv), seed)
        splits = [(fold_of != fold, fold_of == fold) for fold in range(cv)]
    else:
        splitter = check_cv(cv)
        routing = getattr(splitter, "get_metadata_routing", None)
        wants_groups = routing is None or routing().consumes("split", ["groups"])
        if groups is None and wants_groups:
            groups = compositions
        splits = list(splitter.split(fractions, y, groups))
    folds = [(rows[train], rows[test]) for train, test in splits]
    _check_folds(folds, compositions)
    return folds


def _check_folds(folds: list[Fold], compositions: Indices) -> None:
    if not folds:
        raise ValueError("cv gave no folds.")
    leaky = np.zeros(len(compositions), bool)
    for number, (train, test) in enumerate(folds):
        if not (len(train) and len(test)) or np.isin(test, train).any():
            raise ValueError(f"Fold {number} needs training rows, and test rows apart from them.")
        leaky[test] |= np.isin(compositions[test], compositions[train])
    if leaky.any():
        warnings.warn(
            f"{leaky.sum():,} rows are tested while a row of the same composition is in training, "
            "which flatters the scores. With a number as cv and no groups, they stay together.",
            stacklevel=4,
        )
