"""Reading a column of element symbols per site."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from skptg._support.types import Indices
from skptg.chemistry.elements import ATOMIC_NUMBER


def as_frame(X: Any) -> pd.DataFrame:
    """Return a table of any library as a pandas DataFrame, with its column names if it has any."""
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) != 2:
        raise ValueError(f"X must be a table of rows and columns, but it has shape {np.shape(X)}.")
    return pd.DataFrame(np.asarray(X), columns=getattr(X, "columns", None))


def element_indices(rows: pd.DataFrame) -> Indices:
    """Return the atomic number, less one, of each symbol."""
    return np.column_stack([column.map(ATOMIC_NUMBER) for _, column in rows.items()]) - 1


def read_symbols(rows: pd.DataFrame, covered: Collection[str] = ATOMIC_NUMBER) -> pd.DataFrame:
    """Return the symbols without stray spaces, or raise an error that names the first bad one."""
    if rows.columns.has_duplicates:
        raise ValueError(f"Each site needs a name of its own, but they are {list(rows)}.")
    symbols = rows.astype(object).map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    for site, column in symbols.items():
        if len(bad := column[~column.isin(list(covered))]):
            cell = bad.iloc[0]
            if isinstance(cell, str) and cell in ATOMIC_NUMBER:
                cause = f"there are no properties or table coordinates for {cell}"
            elif pd.isna(cell) or cell == "":
                cause = "the symbol is missing"
            else:
                cause = f"unknown element symbol {str(cell)!r}. Write one symbol, as in 'H' or 'Fe'"
            raise ValueError(f"Row {bad.index[0]}, site {site}: {cause}.")
    return symbols
