"""Conditions of measurement as numbers: a temperature as it is, a process as a column for each."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from skptg._support.targets import as_numbers, refuse_missing_codes
from skptg._support.types import Array
from skptg.chemistry.inputs import Inputs

_MOST_CATEGORIES = 40
_MOST_CONDITIONS = 1000
# A value is in the domain up to this share of the training range beyond it.
_MARGIN = 0.05


class NumericCondition(NamedTuple):
    """A condition that is a quantity. A gap counts as the median, with a column that marks gaps.

    A positive one that spans three decades or more is taken on a logarithmic scale.
    """

    name: Any
    low: float
    median: float
    high: float
    has_gaps: bool

    @property
    def labels(self) -> list[str]:
        """A name for each column."""
        return [str(self.name), f"{self.name} is missing"][: 1 + self.has_gaps]

    def read(self, column: pd.Series) -> pd.Series:
        """Return the values as floats, with NaN for gaps."""
        return as_numbers(_without_blanks(column), f"The condition {self.name!r}")

    def encode(self, values: pd.Series) -> Array:
        """Return the columns, on which the training values run from 0 to 1."""
        numbers = np.r_[self.low, self.high, values.fillna(self.median)]
        if self.high >= 1000 * self.low > 0:
            numbers = np.log(np.maximum(numbers, self.low / 1000))
        scaled = (numbers[2:] - numbers[0]) / (numbers[1] - numbers[0] or abs(numbers[0]) or 1)
        return np.column_stack([scaled, values.isna()][: 1 + self.has_gaps])

    def is_unknown(self, values: pd.Series) -> pd.Series:
        """Return where training says nothing: a first gap, or a change in what was constant."""
        differs = ~np.isclose(values, self.low) & (self.low == self.high)
        return values.isna() & (not self.has_gaps) | values.notna() & differs

    def doubts(self, values: pd.Series) -> np.ndarray:
        """Return why each value is outside what training covers, or "" if it is not."""
        scaled = self.encode(values)[:, 0]
        is_outside = (np.abs(scaled - 0.5) > 0.5 + _MARGIN) | self.is_unknown(values).to_numpy()
        span = f"{self.low:g}" + f" to {self.high:g}" * (self.low < self.high)
        doubts = np.full(len(values), "", object)
        doubts[is_outside] = [
            f"{self.name} is missing"
            if np.isnan(value)
            else f"{self.name} is {value:g}, and {span} in training"
            for value in values[is_outside]
        ]
        return doubts


class CategoricalCondition(NamedTuple):
    """A condition that is one of several kinds. A gap is a kind of its own, named "".

    The `n_common` first categories have a column each. A rare or an unseen one has none, and so
    is predicted as something between the others.
    """

    name: Any
    categories: list[str]
    n_common: int

    @property
    def labels(self) -> list[str]:
        """A name for each column."""
        return [f"{self.name} is {one or 'missing'}" for one in self.categories[: self.n_common]]

    def read(self, column: pd.Series) -> pd.Series:
        """Return the values as text, with "" for gaps."""
        codes, distinct = pd.factorize(column)
        # The space group 225 is the same whether a gap made its column floats or not.
        texts = [int(one) if isinstance(one, float) and one % 1 == 0 else one for one in distinct]
        return pd.Series(np.array([*(str(one).strip() for one in texts), ""])[codes], column.index)

    def encode(self, values: pd.Series) -> Array:
        """Return a column of 0 and 1 for each common category."""
        codes = pd.Index(self.categories).get_indexer(values)
        return (codes[:, None] == np.arange(self.n_common)).astype(float)

    def is_unknown(self, values: pd.Series) -> pd.Series:
        """Return where the category was never in training."""
        return ~values.isin(self.categories)

    def doubts(self, values: pd.Series) -> np.ndarray:
        """Return why each value is outside what training covers, or "" if it is not."""
        doubts, is_unknown = np.full(len(values), "", object), self.is_unknown(values).to_numpy()
        doubts[is_unknown] = [
            f"{self.name} is never {value!r} in training" if value else f"{self.name} is missing"
            for value in values[is_unknown]
        ]
        return doubts


Condition = NumericCondition | CategoricalCondition


class Conditions(NamedTuple):
    """The conditions of the training rows, and how each becomes numbers."""

    columns: list[Condition]

    @classmethod
    def of(cls, frame: pd.DataFrame, *, allow_codes: bool = False) -> Self:
        """Learn each column's kind and range. Numbers are quantities, unless of dtype category."""
        if frame.shape[1] > _MOST_CONDITIONS:
            raise ValueError(
                f"X has {frame.shape[1]:,} conditions; the limit is {_MOST_CONDITIONS:,}."
            )
        return cls([_condition(name, column, allow_codes) for name, column in frame.items()])

    @property
    def names(self) -> list[Any]:
        """The conditions' names."""
        return [condition.name for condition in self.columns]

    @property
    def labels(self) -> list[str]:
        """A name for each column of `encode`."""
        return [label for condition in self.columns for label in condition.labels]

    def read(self, inputs: Inputs) -> Inputs:
        """Return the inputs with their conditions read."""
        return replace(inputs, conditions=self.read_frame(inputs.conditions))

    def read_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the conditions as floats or text, in the order of training."""
        if absent := [name for name in self.names if name not in frame]:
            raise ValueError(
                f"The model was fitted with the conditions {self.names}, but X lacks {absent}. "
                "Give a frame with the formulas and those columns; a cell may be empty."
            )
        if extra := [name for name in frame if name not in self.names]:
            raise ValueError(
                f"X has the columns {extra}, which the model was not fitted with and would ignore. "
                "Leave them out, or fit with them."
            )
        columns = {one.name: one.read(frame[one.name]).to_numpy() for one in self.columns}
        return pd.DataFrame(columns, frame.index)

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the conditions read, in types that say their kind in any subset of the rows."""
        is_text = [one.name for one in self.columns if isinstance(one, CategoricalCondition)]
        return self.read_frame(frame).astype(dict.fromkeys(is_text, "category"))

    def encode(self, frame: pd.DataFrame) -> Array:
        """Return the columns of numbers for conditions that have been read."""
        parts = [condition.encode(frame[condition.name]) for condition in self.columns]
        return np.hstack([np.empty((len(frame), 0)), *parts])

    def unknown(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return, for each cell that has been read, whether training is silent on it."""
        columns = {one.name: one.is_unknown(frame[one.name]).to_numpy() for one in self.columns}
        return pd.DataFrame(columns, frame.index, dtype=bool)


def _condition(name: Any, column: pd.Series, allow_codes: bool) -> Condition:
    if column.dtype.kind in "mMc":
        raise ValueError(f"The condition {name!r} holds {column.dtype}. Make it numbers or text.")
    cells = _without_blanks(column).dropna().astype(object)
    # Numbers with a stray "RT" among them are a damaged quantity, which `read` will refuse.
    if column.dtype != "category" and pd.to_numeric(cells, errors="coerce").notna().mean() > 0.5:
        values = NumericCondition(name, 0, 0, 0, False).read(column)
        if not allow_codes:
            refuse_missing_codes(values, f"The condition {name!r}")
        low, median, high = values.quantile([0, 0.5, 1]).tolist()
        return NumericCondition(name, low, median, high, bool(values.isna().any()))
    counts = CategoricalCondition(name, [], 0).read(column).value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    return CategoricalCondition(
        name, list(counts.index), min(int((counts > 1).sum()), _MOST_CATEGORIES)
    )


def _without_blanks(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufb":
        return column
    return column.astype(object).mask(column.astype(str).str.strip() == "")
