"""The forms that a featurizer's ``table`` may take, and how each becomes a PeriodicTable."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skptg import tables
from skptg._support.targets import beside_compositions
from skptg.chemistry.compositions import Batch
from skptg.chemistry.formula import Amounts
from skptg.gtm.scaling import Scaling
from skptg.tables import PeriodicTable, load_table
from skptg.tables.validation import element_properties

from .blocks import PRESETS


def is_learned(table: Any) -> bool:
    """Return whether `table` is an estimator, which must be fitted."""
    return not isinstance(table, pd.DataFrame | type) and hasattr(table, "fit")


def needs_targets(table: Any) -> bool:
    """Return whether `table` is an estimator that learns from formulas and their targets."""
    return (
        is_learned(table)
        and hasattr(table, "__sklearn_tags__")
        and get_tags(table).target_tags.required
    )


def fixed_table(table: Any) -> PeriodicTable:
    """Return the table that a name, a frame of coordinates or a table stands for."""
    if isinstance(table, str):
        if table in PRESETS:
            raise ValueError(f"{table!r} is a preset, and not a table: use from_preset({table!r}).")
        return load_table(table)
    if isinstance(table, pd.DataFrame):
        return PeriodicTable(table)
    if isinstance(table, PeriodicTable):
        return table
    raise ValueError(
        "table must be a name, a PeriodicTable, a DataFrame of coordinates or an instance of an "
        f"estimator, not {table!r}."
    )


def table_from_properties(estimator: Any, elements: pd.DataFrame | None) -> PeriodicTable:
    """Fit a clone of an unsupervised estimator to the element properties."""
    estimator, properties = clone(estimator), element_properties(elements)
    embeds = hasattr(estimator, "fit_transform")
    if not embeds and isinstance(estimator, tables.PeriodicTableGenerator):
        # It standardises for itself, and so its landscapes keep the properties' units.
        return estimator.fit(properties).table_
    scaling = Scaling.of(properties.to_numpy())
    columns = properties.columns[scaling.scale > 0]
    standardised = pd.DataFrame(scaling.apply(properties.to_numpy()), properties.index, columns)
    if not embeds:
        return _table_of(estimator.fit(standardised, None))
    points = pd.DataFrame(np.asarray(estimator.fit_transform(standardised)), properties.index)
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    name = type(last).__name__.removesuffix("Transformer").lower()
    return PeriodicTable(points, name=name, properties=properties)


def with_elements(estimator: Any, elements: pd.DataFrame | None) -> tuple[Any, list[str] | None]:
    """Return a clone that has `elements` unless it has its own, and the symbols that it knows."""
    estimator = clone(estimator)
    if "elements" not in estimator.get_params(deep=False):
        return estimator, None
    if estimator.elements is None:
        estimator.set_params(elements=elements)
    return estimator, list(element_properties(estimator.elements).index)


def reading_atoms(estimator: Any, amounts: Amounts) -> Any:
    """Set an estimator to take compositions whose `amounts` have been turned into atoms."""
    by_weight = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "amounts" and isinstance(value, str) and value == "weight"
    ]
    if by_weight and amounts == "atoms":
        raise ValueError(
            f"{type(estimator).__name__} has amounts='weight', but the featurizer or comparison "
            "that holds it reads atoms. Give amounts='weight' there."
        )
    return estimator.set_params(**dict.fromkeys(by_weight, "atoms")) if by_weight else estimator


def table_from_targets(estimator: Any, batch: Batch, y: Any) -> PeriodicTable:
    """Fit a supervised estimator to the rows of a batch that could be read."""
    target = beside_compositions(y, "y", batch.labels)
    estimator = reading_atoms(estimator, batch.amounts)
    rows = batch.good_rows()
    ours = type(estimator).fit is tables.SupervisedTableGenerator.fit
    return _table_of(estimator.fit(batch[rows] if ours else batch.in_atoms(), target.iloc[rows]))


def _table_of(fitted: Any) -> PeriodicTable:
    if not hasattr(fitted, "table_"):
        raise ValueError(
            f"{type(fitted).__name__} gives no table: it needs a table_ after fit or, if it takes "
            "no targets, a fit_transform method."
        )
    return fixed_table(fitted.table_)
