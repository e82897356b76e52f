"""A column's cells as text, numbers or class labels, in a Series indexed by row in the file."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg.chemistry.elements import SYMBOLS
from skptg.cli.messages import first_few, note, quoted
from skptg.cli.reading import Rows

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
MAYBE_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
DATE = r"^(\d{4}-\d\d-\d\d|\d\d?[-.] ?(Feb|Sep|Nov)|(Feb|Sep|Nov)[- ]\d\d$|\d+/\d+/\d+$)"
MISSING = ("", "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null")


def as_strings(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Spell out a column of any type that has a spelling, with "" for a missing value."""
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise ValueError(
            f"The column {quoted(name)} holds {column.type}, which only Parquet can store and "
            "which cannot be read as text."
        ) from None


def texts(rows: Rows, column: int) -> pd.Series:
    """Return the cells as they are written. "NaN" stays text: it is a compound."""
    name = rows.names[column]
    cells = as_strings(rows.table[column], name).to_numpy()
    index = pd.Index(rows.row_numbers, name="row")
    return pd.Series(cells, index=index, name=name.strip(), dtype=object)


def formulas(rows: Rows, column: int) -> pd.Series:
    """Return the cells as they are written, and explain a date, which the parser will refuse."""
    cells = texts(rows, column)
    dates = pc.match_substring_regex(as_strings(rows.table[column], rows.names[column]), DATE)
    if len(mangled := cells[dates.to_numpy()]):
        note(
            f"{rows.file}, row {mangled.index[0]}: {quoted(mangled.iloc[0])} is a date. Excel "
            "makes dates of formulas such as FeB2 and SeP2, unless their column is set to Text."
        )
    return cells


@contextmanager
def naming_the_file(rows: Rows, remedy: str) -> Iterator[None]:
    """Add the file, the rows that were examined and a remedy to the report of bad formulas."""
    try:
        yield
    except ValueError as error:
        first, last = rows.row_numbers[[0, -1]]
        raise ValueError(f"{rows.file}, rows {first} to {last}: {error}\n{remedy}") from None


def symbols(rows: Rows, column: int) -> pd.Series:
    """Return the cells as distinct element symbols."""
    cells = texts(rows, column).str.strip()
    _refuse(rows, cells[~cells.isin(SYMBOLS)], "element symbols, such as 'Fe'")
    _refuse(rows, cells[cells.duplicated(keep=False)], "each element once")
    return cells


def numbers(rows: Rows, column: int, *, allow_missing: bool = False) -> pd.Series:
    """Return the cells as floats, refusing any that is not a finite number or has two readings."""
    cells = texts(rows, column).str.strip()
    plain = cells.str.replace("−", "-")
    valid = plain.str.fullmatch(NUMBER)
    if not pa.types.is_floating(rows.table[column].type):
        _check_decimal_mark(rows, plain[valid])
    values = plain.where(valid, "nan").str.replace(",", ".").astype(float)
    bad = ~np.isfinite(values) & ~(_is_missing(cells) & allow_missing)
    _refuse(rows, cells[bad], "a finite number, with no unit or thousands separator")
    return values


def labels(rows: Rows, column: int, *, allow_missing: bool = False) -> pd.Series:
    """Return the cells as the names of classes."""
    cells = texts(rows, column).str.strip()
    missing = _is_missing(cells)
    if not allow_missing:
        _refuse(rows, cells[missing], "a class")
    classes = cells[~missing].drop_duplicates()
    folded = classes.str.normalize("NFKC").str.casefold()
    # Case alone can tell short symbols apart, such as Pm and pm.
    twins = classes[folded.duplicated(keep=False) & (folded.str.len() > 2)]
    _refuse(rows, twins, "one spelling for each class")
    return cells.mask(missing)


def share_of_numbers(rows: Rows, column: int) -> float:
    """Return the share of a column's values that look like numbers, even if badly written."""
    if pa.types.is_temporal(rows.table[column].type):
        return 0.0
    try:
        cells = texts(rows, column).str.strip()
    except ValueError:  # Lists, bytes and the like.
        return 0.0
    cells = cells[~_is_missing(cells)]
    return float(cells.str.match(r"[-+−–(<>~≈ ]*[.,]?\d").sum() / max(len(cells), 1))


def _is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.casefold().isin(MISSING)


def _check_decimal_mark(rows: Rows, cells: pd.Series) -> None:
    """Refuse a column in which a point or a comma might separate thousands."""
    marked = {mark: cells[cells.str.contains(mark, regex=False)] for mark in ".,"}
    if rows.file.decimal:
        other = marked["," if rows.file.decimal == "." else "."]
        wanted = f"--decimal '{rows.file.decimal}' as its mark, and no thousands separator"
        _refuse(rows, other, wanted)
        return
    if len(marked["."]) and len(marked[","]):
        _refuse(rows, min(marked.values(), key=len), "one decimal mark, and no thousands separator")
    # Semicolons come from the countries that write a thousand as 1.000.
    for mark in ".," if rows.separator == ";" else ",":
        if len(marked[mark]) and marked[mark].str.fullmatch(MAYBE_THOUSANDS).all():
            row, text = next(marked[mark].items())
            raise ValueError(
                f"{rows.file}, row {row}: {quoted(text)} in {quoted(cells.name)} has two readings. "
                f"Give --decimal '{mark}' if that is a decimal mark, or else remove the thousands "
                "separators."
            )


def _refuse(rows: Rows, bad: pd.Series, wanted: str) -> None:
    if len(bad):
        found = first_few((f"row {row} has {quoted(text)}" for row, text in bad.items()), 3)
        raise ValueError(f"{rows.file}: the column {quoted(bad.name)} needs {wanted}, but {found}.")
