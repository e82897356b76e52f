"""Columns of conditions: reading them, and spotting those that nobody named."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from .cells import NUMBER, names_formulas, plain_name
from .columns import other_columns
from .rows import BadRows, Rows
from .values import are_missing, labels, texts

_MOST_CATEGORIES = 40
_LONGEST_CATEGORY = 40
# A unit may follow, as in "300 K", but no more digits, as in a date or a DOI.
_QUANTITY = rf"[<>≤≥~≈−]?\s*{NUMBER}\D*"
_ZERO = re.compile(r"0[.,]?0*")
_COUNTED = "sample|specimen|serial|row|run|entry|record|item|ref|reference"
_SERIAL = rf".*\b(id|identifier)\b.*|({_COUNTED})?\.? ?(no\.?|nr\.?|num|number|index|#|id|code)?"
_NOTE = (
    r".*\b(name|note|comment|remark|description|doi|url|author|title|citation|ref|reference)s?\b.*"
    "|source"
)


def categories(rows: Rows, column: int, bad: BadRows, known: Sequence[str] = ()) -> pd.Series:
    """Return a column as categories with gaps, even if it holds numbers.

    One that differs from a `known` one only in its letter case takes that spelling.
    """
    # Case alone can tell short symbols apart, such as Pm and pm.
    spellings = {name.casefold(): name for name in known if len(name) > 2}

    def spelled(cell: str) -> str:
        # pandas saves the space group 225 as 225.0 if its column has a gap.
        plain = re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
        return cell if cell in known else spellings.get(cell.casefold(), plain)

    cells = labels(rows, column, bad, allow_missing=True).astype(object)
    return cells.map({cell: spelled(cell) for cell in cells.dropna().unique()}).astype("category")


def possible_conditions(rows: Rows, taken: Iterable[int]) -> list[int]:
    """List the columns that vary and hold numbers or a few categories.

    Serial numbers, names and notes are not among them.
    """
    return [i for i in other_columns(rows, taken) if _may_be_condition(rows, i)]


def filled_cells(rows: Rows, column: int) -> pd.Series:
    """Return the cells that hold a value, and none of a column of lists, bytes or the like."""
    try:
        cells = texts(rows, column, strip=True)
    except ValueError:
        return pd.Series([], dtype=object)
    return cells[~are_missing(cells)]


def used_columns(rows: Rows) -> list[int]:
    """List the columns that hold anything but gaps and zeros."""
    return [
        i for i in other_columns(rows, []) if not all(map(_ZERO.fullmatch, filled_cells(rows, i)))
    ]


def _may_be_condition(rows: Rows, column: int) -> bool:
    name, cells = plain_name(rows.names[column]), filled_cells(rows, column)
    if cells.nunique() < 2 or re.fullmatch(_SERIAL, name):
        return False
    if cells.str.fullmatch(_QUANTITY).mean() > 0.5:
        return not _counts_rows(cells)
    is_few = cells.nunique() <= min(_MOST_CATEGORIES, len(cells) / 2)
    is_note = re.fullmatch(_NOTE, name) or cells.str.len().mean() > _LONGEST_CATEGORY
    return is_few and not is_note and not names_formulas(name)


def _counts_rows(cells: pd.Series) -> bool:
    """Spot whole numbers that never repeat and skip few values, in whatever order."""
    if not (cells.is_unique and cells.str.fullmatch(r"\d{1,15}").all()):
        return False
    numbers = cells.astype("int64")
    return bool(numbers.max() - numbers.min() < 1.5 * len(numbers))
