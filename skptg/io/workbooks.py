"""Excel and OpenDocument workbooks. A sheet is read whole: a column's type depends on all of it."""

import datetime
import io
import warnings
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from .cells import UNSAVED
from .header import HEAD_ROWS, find_header
from .lost_markup import merged_cells_of_ods, raised_cells_of_xls, spelled_out
from .messages import first_few, logger, quoted
from .rows import PIECE_ROWS, InputFile, Rows


def read_workbook(file: InputFile) -> Iterator[Rows]:
    """Read the chosen sheet, or else the first visible one with values."""
    skipped = file.skip_rows or 0
    cells = _sheet_cells(file)[skipped:]
    names, n_above = find_header(file, [list(map(_text, row)) for row in cells[:HEAD_ROWS]])
    if not (body := cells[n_above:]):
        return
    table = pa.table([_column(column) for column in zip(*body, strict=True)], names=names)
    numbers = skipped + n_above + 1 + np.arange(len(table))
    _warn_of_unsaved_results(file, body, numbers)
    for start in range(0, len(table), PIECE_ROWS):
        piece = table.slice(start, PIECE_ROWS)
        end = start + len(piece)
        yield Rows(file, piece, numbers[start:end], end / len(table))


def _sheet_cells(file: InputFile) -> list[list[Any]]:
    """Return the sheet's values, from its first row and its first column with any."""
    content = file.path.read_bytes()
    # An .xls file may hold a zipped theme, so only the start tells the formats apart.
    is_xml = content.startswith(b"PK")
    try:
        source = spelled_out(file, content) if is_xml else content
        sheet = _choose_sheet(file, CalamineWorkbook.from_filelike(io.BytesIO(source)))
    except (CalamineError, BadZipFile, zlib.error, EOFError, SyntaxError) as error:
        raise ValueError(
            f"{file} is damaged, locked by a password, or not a workbook ({error}). If it is "
            "text, end its name in .txt."
        ) from None
    top, left = sheet.start or (0, 0)
    cells: list[list[Any]] = [[] for _ in range(top)]
    cells += [list(map(_value, row)) for row in sheet.to_python(preserve_errors=True)]
    if not is_xml:
        for (row, column), text in raised_cells_of_xls(file, content, sheet.name).items():
            cells[row][column - left] = text
    merged = merged_cells_of_ods(content, sheet.name) if _is_ods(file) else sheet.merged_cell_ranges
    # A cell merged down several rows holds for each of them.
    for (first, column), (last, _) in merged:
        if top <= first < len(cells) and 0 <= column - left < sheet.width:
            for below in cells[first + 1 : last + 1]:
                if any(cell is not None for cell in below):
                    below[column - left] = cells[first][column - left]
    return [row or [None] * sheet.width for row in cells]


def _is_ods(file: InputFile) -> bool:
    return file.path.suffix.lower() == ".ods"


def _choose_sheet(file: InputFile, workbook: CalamineWorkbook) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    load = partial(workbook.get_sheet_by_name, load_merged_cells=not _is_ods(file))
    if file.sheet is not None:
        for sheet in sheets:
            if sheet.name.strip().casefold() == file.sheet.strip().casefold():
                return load(sheet.name)
        titles = first_few(quoted(sheet.name) for sheet in sheets)
        raise ValueError(f"{file} has no sheet {quoted(file.sheet)}. Give `sheet` one of {titles}.")
    visible = (load(sheet.name) for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
    filled = (sheet for sheet in visible if sheet.start is not None)
    if (first := next(filled, None)) is None:
        raise ValueError(f"{file} has no visible sheet with values in it.")
    if others := first_few(quoted(sheet.name) for sheet in filled):
        logger.info(f"{file}: reading the sheet {quoted(first.name)}. Use `sheet` for {others}.")
    return first


def _value(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    return None if cell == "" else cell


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _column(cells: Sequence[Any]) -> pa.Array:
    """Keep a column's type if it has just one, and otherwise make it text."""
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {datetime.date, datetime.datetime}:  # calamine gives midnight as a date.
        return pa.array(np.array(cells, "datetime64[us]"))
    if kinds == {int, float} or (len(kinds) == 1 and kinds != {str}):
        return pa.array(cells)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())


def _warn_of_unsaved_results(file: InputFile, body: list[list[Any]], numbers: np.ndarray) -> None:
    if unsaved := [number for number, row in zip(numbers, body, strict=True) if UNSAVED in row]:
        warnings.warn(
            f"{file}: a cell formula has no saved result in row {first_few(unsaved, 5)}, and is "
            f"read as {UNSAVED!r}. Open the file in a spreadsheet and save it.",
            stacklevel=2,
        )
