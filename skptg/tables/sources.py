"""The one place where anything becomes a table: a name, a file, coordinates or an estimator."""

import os
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skptg import tables
from skptg._support.targets import targets_beside
from skptg.chemistry.compositions import Compositions, OnError, read_batch, reading_atoms
from skptg.chemistry.formula import Amounts
from skptg.datasets.properties import element_properties, standardized

from .builtin import load_table
from .table import PeriodicTable


def as_table(source: Any) -> PeriodicTable:
    """Return the table that `source` stands for.

    Parameters
    ----------
    source : str, path, DataFrame or PeriodicTable
        A built-in table's name, a .json file that `save` wrote, coordinates indexed by symbol,
        or a table.

    Returns
    -------
    PeriodicTable
    """
    if isinstance(source, PeriodicTable):
        return source
    if isinstance(source, pd.DataFrame):
        return PeriodicTable(source)
    if is_table_file(source):
        if not Path(source).is_file():
            raise FileNotFoundError(f"The table file {source} does not exist.")
        return PeriodicTable.load(source)
    if isinstance(source, str):
        return load_table(source)
    raise ValueError(
        "table must be a PeriodicTable, a built-in table's name, a .json file or a DataFrame of "
        f"coordinates, not {type(source).__name__}. A fitted generator's is its table_."
    )


def is_table(source: Any) -> bool:
    """Return whether `source` is a table, coordinates or a table's file. A name is none of them."""
    return isinstance(source, PeriodicTable | pd.DataFrame) or is_table_file(source)


def is_table_file(source: Any) -> bool:
    """Return whether `source` is the path of a table, rather than a name."""
    is_json = isinstance(source, str) and source.lower().endswith(".json")
    return is_json or isinstance(source, os.PathLike)


def is_learned(source: Any) -> bool:
    """Return whether `source` is an estimator, which must be fitted."""
    return not isinstance(source, pd.DataFrame | type) and hasattr(source, "fit")


def needs_targets(source: Any) -> bool:
    """Return whether `source` is an estimator that learns from formulas and their targets."""
    return (
        is_learned(source)
        and hasattr(source, "__sklearn_tags__")
        and get_tags(source).target_tags.required
    )


def fit_table(
    source: Any,
    elements: pd.DataFrame | None = None,
    X: Compositions = (),
    y: Any = None,
    *,
    amounts: Amounts = "atoms",
    on_error: OnError = "raise",
) -> PeriodicTable:
    """Return what `as_table` does or, if `source` is an estimator, the table that a clone learns.

    One that requires y is fitted to the compositions `X` and to `y`, and any other to `elements`.
    """
    if needs_targets(source):
        return _from_targets(clone(source), elements, X, y, amounts, on_error)
    if is_learned(source):
        return _from_properties(clone(source), element_properties(elements))
    return as_table(source)


def _from_properties(estimator: Any, properties: pd.DataFrame) -> PeriodicTable:
    if hasattr(estimator, "fit_transform"):
        points = np.asarray(estimator.fit_transform(standardized(properties)))
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        name = type(last).__name__.removesuffix("Transformer").lower()
        frame = pd.DataFrame(points, properties.index)
        return PeriodicTable(frame, name=name, properties=properties)
    if isinstance(estimator, tables.PeriodicTableGenerator):
        # It standardises for itself, and so its landscapes keep the properties' units.
        return estimator.fit(properties).table_
    return _table_of(estimator.fit(standardized(properties), None))


def _from_targets(
    estimator: Any,
    elements: pd.DataFrame | None,
    X: Compositions,
    y: Any,
    amounts: Amounts,
    on_error: OnError,
) -> PeriodicTable:
    symbols = None
    if "elements" in estimator.get_params(deep=False):
        if estimator.elements is None:
            estimator.set_params(elements=elements)
        symbols = list(element_properties(estimator.elements).index)
    batch = read_batch(X, amounts=amounts, allowed=symbols)
    batch.report(on_error)
    rows = batch.good_rows()
    target = targets_beside(y, batch.labels).iloc[rows].squeeze(axis="columns")
    takes_a_batch = type(estimator).fit is tables.SupervisedTableGenerator.fit
    reading_atoms(estimator, batch.amounts)
    estimator.fit(batch[rows] if takes_a_batch else batch.in_atoms(), target)
    table = copy(_table_of(estimator))
    table.supervised = True
    return table


def _table_of(fitted: Any) -> PeriodicTable:
    if not hasattr(fitted, "table_"):
        raise ValueError(
            f"{type(fitted).__name__} gives no table: it needs a table_ after fit or, if it takes "
            "no targets, a fit_transform method."
        )
    return as_table(fitted.table_)
