"""Writing .xlsx, in which numbers are numbers and text is never run."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .cells import MAYBE_THOUSANDS
from .messages import quoted
from .values import as_strings

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1

# Only what Excel can hold and would not respell as another name: not 007, 2E3 or a long ID.
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+([eE][+-]?\d\d?)?|[eE][+-]\d\d?)?"


@contextmanager
def xlsx_writer(draft: Path, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that adds rows to an .xlsx file."""
    n_rows = 1

    def write(table: pa.Table) -> None:
        nonlocal n_rows
        if n_rows + len(table) > MAX_ROWS or table.num_columns > MAX_COLUMNS:
            raise ValueError(
                f"A sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. Write .csv or "
                ".parquet instead."
            )
        columns = map(_written_values, table.columns, table.column_names)
        for row in zip(*columns, strict=True):
            sheet.write_row(n_rows, 0, row)
            n_rows += 1

    with _new_workbook(draft) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.add_write_handler(str, _write_text)
        sheet.write_row(0, 0, schema.names)
        for column, pattern in enumerate(map(_date_pattern, schema.types)):
            if pattern:
                # Excel shows #### for a date that is wider than its column.
                style = workbook.add_format({"num_format": pattern})
                sheet.set_column(column, column, len(pattern) + 1, style)
        yield write


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Write text as it is, where XlsxWriter would make a formula of =A1 or {=A1}."""
    return int(sheet.write_string(row, column, text)) if text else 0


@contextmanager
def _new_workbook(draft: Path) -> Iterator[Any]:
    # Imported late, since most runs write another format.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # Its working files go in the draft's folder, so that they are removed with it.
    options = {"constant_memory": True, "use_zip64": True, "tmpdir": draft.parent}
    try:
        with Workbook(draft, options) as workbook:
            yield workbook
    except FileCreateError as error:
        raise error.args[0] from None  # The OSError that it wraps.


def _date_pattern(kind: pa.DataType) -> str | None:
    """Return the format of a type that Excel holds as a date. It knows no time zones."""
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return "yyyy-mm-dd hh:mm:ss"
    return "yyyy-mm-dd" if pa.types.is_date(kind) else None


def _written_values(column: pa.ChunkedArray, name: str) -> list[Any]:
    if pa.types.is_floating(column.type):
        return [x if x is None or math.isfinite(x) else str(x) for x in column.to_pylist()]
    if pa.types.is_boolean(column.type) or _date_pattern(column.type):
        return list(column.to_pylist())
    cells = as_strings(column, name)
    if (pc.max(pc.utf8_length(cells)).as_py() or 0) > MAX_CELL_CHARACTERS:
        raise ValueError(
            f"The column {quoted(name)} has a cell of over {MAX_CELL_CHARACTERS:,} characters, "
            "which Excel cannot hold. Write .csv or .parquet instead."
        )
    if _holds_plain_numbers(cells):
        return [float(cell) if cell else None for cell in cells.to_pylist()]
    return list(cells.to_pylist())


def _holds_plain_numbers(cells: pa.ChunkedArray) -> bool:
    """Say whether a column of text, as from CSV, is numbers that have only one reading."""

    def all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(cells, f"^({pattern})$")).as_py())

    with_point = cells.filter(pc.match_substring(cells, "."))
    return all_match(cells, f"{_PLAIN_NUMBER}|") and not all_match(with_point, MAYBE_THOUSANDS)
