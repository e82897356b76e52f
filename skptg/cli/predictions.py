"""The columns that ``skptg predict`` adds to each batch of rows, or to the best rows alone."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skptg._support.types import Indices
from skptg.chemistry.compositions import read_batch
from skptg.chemistry.inputs import Inputs
from skptg.cli.messages import note
from skptg.cli.new_rows import NewRows, kept_rows
from skptg.discovery.suggestions.goals import Aim, WantedClass
from skptg.discovery.suggestions.shortlist import Shortlist
from skptg.io.rows import Rows
from skptg.io.writing import check_new_names, with_columns

UNSEEN = "unseen elements"
# Types that can have gaps, so that a batch with bad rows has the same schema as one without.
_WITH_GAPS = {"b": "boolean", "i": "Int64", "f": "float64"}


def check_names(rows: Rows, prefix: str) -> None:
    """Refuse the output of an earlier prediction, without waiting for a model to name the rest."""
    check_new_names(rows, [prefix + "predicted", prefix + UNSEEN])


def best_rows(batches: Iterable[NewRows], wanted: Aim | WantedClass, n: int) -> NewRows:
    """Return the `n` rows that are predicted best, in order, without the costly evidence."""
    shortlist = Shortlist(n)

    def add(inputs: Inputs) -> Indices:
        row_numbers = inputs.conditions.index.to_numpy()
        return shortlist.add(inputs, wanted.predicted_merit(inputs)[:, None], row_numbers)

    rows = kept_rows(batches, add)
    assert shortlist.inputs is not None
    return rows, shortlist.inputs


def with_predictions(
    batches: Iterable[NewRows], model: Any, coverage: float, prefix: str
) -> Iterator[pa.Table]:
    """Yield each batch with its new columns, and then count the rows out of the model's domain."""
    n_rows = n_outside = 0
    for rows, inputs in batches:
        frame = _assessed(model, inputs, coverage)
        n_rows += len(rows)
        n_outside += (~frame.filter(regex="in_domain$").all(axis=1)).sum()
        yield with_columns(rows, frame.reindex(rows.row_numbers).add_prefix(prefix))
    if n_outside:
        note(
            f"Warning: {n_outside:,} of {n_rows:,} rows lie outside what the model has seen, and "
            "may err by more. Each has its reason beside it."
        )


def _assessed(model: Any, inputs: Inputs, coverage: float) -> pd.DataFrame:
    if not len(inputs):  # Any one row gives the columns and their types.
        gaps = pd.DataFrame(np.nan, [0], model.conditions_)
        return _assessed(model, Inputs(read_batch(["Fe"]), gaps), coverage).iloc[:0]
    frame = model.assess(inputs, coverage=coverage)
    unseen = [" ".join(symbols) for symbols in model.unseen_elements(inputs)]
    place = frame.columns.get_loc("upper") + 1 if "upper" in frame else frame.shape[1]
    frame.insert(place, UNSEEN, unseen)
    return frame.astype(
        {name: _WITH_GAPS.get(t.kind, "string") for name, t in frame.dtypes.items()}
    )
