"""What a model is given: compositions, with or without the conditions of each measurement."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skptg._support.types import Indices

from .compositions import Batch, read_batch
from .formula import Amounts

_FORMULA_NAMES = ("formula", "composition")


@dataclass(frozen=True)
class Inputs:
    """A batch of compositions, and a frame of their conditions that may have no columns."""

    batch: Batch
    conditions: pd.DataFrame
    #: The name of the column that held the compositions, if they came in a frame.
    formula: Any = None

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, rows: Indices | slice) -> "Inputs":
        return Inputs(self.batch[rows], self.conditions.iloc[rows], self.formula)


def read_inputs(
    X: Any, formula: Any = None, amounts: Amounts = "atoms", allowed: Collection[str] | None = None
) -> Inputs:
    """Read compositions, or a frame whose other columns are conditions. Bad rows raise.

    `formula` names a frame's column of compositions. It is needed only if there are several
    columns, and not exactly one is called "formula" or "composition", in any case.
    """
    if isinstance(X, Inputs):
        X, conditions, formula = X.batch, X.conditions, X.formula
    elif hasattr(X, "columns") and len(X.columns) > 1:
        is_pandas = isinstance(X, pd.DataFrame)
        frame = X if is_pandas else pd.DataFrame({name: np.asarray(X[name]) for name in X.columns})
        formula = _formula_column(frame, formula)
        X = frame[formula] if is_pandas else frame[formula].tolist()
        conditions = frame.drop(columns=[formula])
    else:
        conditions, formula = None, None
    batch = read_batch(X, amounts=amounts, allowed=allowed)
    batch.report("raise")
    conditions = pd.DataFrame(index=batch.labels) if conditions is None else conditions
    return Inputs(batch, conditions, formula)


def _formula_column(frame: pd.DataFrame, formula: Any) -> Any:
    if frame.columns.has_duplicates:
        raise ValueError(
            f"X has two columns named {frame.columns[frame.columns.duplicated()][0]!r}."
        )
    usual = [name for name in frame if str(name).strip().lower() in _FORMULA_NAMES]
    if formula is None and len(usual) == 1:
        return usual[0]
    if formula is None or formula not in frame:
        lack = "no one column of compositions" if formula is None else f"no column {formula!r}"
        raise ValueError(
            f"X has {lack} among {frame.columns[:12].tolist()}. Name it with formula=, or make it "
            "from a column for each element with compositions_from_columns."
        )
    return formula
