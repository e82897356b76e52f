"""Files to and from pandas, for Python users."""

import os
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from . import values
from .cells import LIMIT_SIGN, is_missing, looks_like_number
from .reading import read_rows
from .rows import InputFile, Rows
from .writing import write_tables

# A leading zero, or more digits than a float keeps, marks a label.
_LABEL = re.compile(r"0\d+|\d{16,}")
_LIMIT = re.compile(LIMIT_SIGN)


def read_frame(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    limit_as_value: bool = False,
) -> pd.DataFrame:
    """Read a text file, a workbook or a Parquet file, as the commands do.

    The encoding, the separator and the header are found, and what was taken is logged to
    ``skptg.io``.

    Parameters
    ----------
    path : str or path
        Its suffix gives the format. Any but a workbook's or Parquet's means text.
    sep : str, optional
        The separator of a text file.
    decimal : {".", ","}, optional
        The decimal mark, for a column such as ``1,234`` that has two readings.
    skip_rows : int, optional
        The number of rows above the header.
    encoding : str, optional
        The encoding of a text file, if it is not UTF-8, UTF-16 or cp1252.
    sheet : str, optional
        The sheet of a workbook. By default, the first visible one with values.
    limit_as_value : bool, default=False
        Whether to read a limit such as ``<1E-10`` as that number. Otherwise its column is text.

    Returns
    -------
    DataFrame
        A column of text whose values are all numbers becomes floats, with NaN for its gaps. Other
        text stays as it is written, so ``NaN`` is still a compound and ``007`` a label.

    Raises
    ------
    ValueError
        If the file cannot be read, or has two readings.
    """
    rows = read_rows(
        InputFile(Path(path), sep, decimal, skip_rows, encoding, sheet, limit_as_value)
    )
    table = rows.table
    if table.schema.pandas_metadata:
        return table.to_pandas()
    columns = [
        pa.array(values.numbers(rows, i, allow_missing=True).to_numpy(), from_pandas=True)
        if column.type == pa.string() and _holds_numbers(rows, i)
        else column
        for i, column in enumerate(table.columns)
    ]
    return pa.table(columns, names=[name.strip() for name in rows.names]).to_pandas()


def write_frame(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame, whole or not at all, so that a spreadsheet runs none of its text.

    Parameters
    ----------
    frame : DataFrame
        Its index is written too, if it has a name.
    path : str or path
        A name that ends in ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet``.
    """
    is_named = any(name is not None for name in frame.index.names)
    table = pa.Table.from_pandas(frame, preserve_index=is_named)
    # Arrow puts the index after the columns, and a reader expects it first.
    columns, index = range(frame.shape[1]), range(frame.shape[1], table.num_columns)
    write_tables([table.select([*index, *columns])], Path(path))


def _holds_numbers(rows: Rows, column: int) -> bool:
    cells = values.texts(rows, column, strip=True).unique().tolist()
    if cells == ["NaN"]:  # With no number beside it, this may be sodium nitride.
        return False
    return all(
        looks_like_number(cell)
        and not _LABEL.fullmatch(cell)
        and (rows.file.limit_as_value or not _LIMIT.match(cell))
        for cell in cells
        if not is_missing(cell)
    )
