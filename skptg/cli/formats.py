"""Text, Excel and Parquet files, each read as a stream of small pieces."""

from __future__ import annotations

import csv
import datetime
import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO
from zipfile import BadZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from skptg.cli.messages import first_few, note, quoted

if TYPE_CHECKING:
    from skptg.cli.reading import InputFile

PIECE_ROWS = 2048
MAX_CELL_CHARACTERS = 2**24


class Piece(NamedTuple):
    """Consecutive rows of a file, empty ones included."""

    table: pa.Table
    first_row: int
    progress: float  # The share of the file read so far, or 0 if that is unknown.
    separator: str | None = None


def read_text(file: InputFile) -> Iterator[Piece]:
    """Read delimited text. Every cell stays text, so that nothing in it changes."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with file.path.open(encoding=file.encoding, newline="") as stream:
        try:
            yield from _text_pieces(file, stream)
        except UnicodeError:
            raise ValueError(
                f"{file} is not {file.encoding} text. Give its --encoding: Excel saves CSV as "
                "cp1252 in Western Europe and America, and Unicode text as utf-16."
            ) from None


def _text_pieces(file: InputFile, stream: TextIO) -> Iterator[Piece]:
    # Python's reader, unlike Arrow's, refuses an unclosed quote, which would swallow later rows.
    records, separator, first_row = _open_records(file, stream)
    rows: list[list[str]] = []
    try:
        header = next(records)
        size = file.path.stat().st_size if stream.seekable() else 0
        first_row += 1
        while True:
            # Unlike list(), extend() keeps the rows before a bad one, and so tells which it is.
            rows.extend(islice(records, PIECE_ROWS))
            if not rows:
                return
            if set(map(len, rows)) != {len(header)}:
                rows = [
                    _full_row(file, *numbered, header) for numbered in enumerate(rows, first_row)
                ]
            columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            progress = stream.buffer.tell() / size if size else 0
            yield Piece(pa.table(columns, names=header), first_row, progress, separator)
            first_row, rows = first_row + len(rows), []
    except csv.Error as error:
        raise ValueError(
            f"{file}, row {first_row + len(rows)}: a quotation mark is unclosed or out of place "
            f"({error}). Correct it, or check --sep."
        ) from None


def _open_records(file: InputFile, stream: TextIO) -> tuple[Iterator[list[str]], str, int]:
    """Return the records from the header on, their separator, and the header's row."""
    separator = file.sep or ("\t" if file.path.suffix.lower() in (".tsv", ".tab") else None)
    lines = chain([stream.readline().removeprefix("\ufeff")], stream)
    for row, line in islice(enumerate(lines, 1), file.skip_rows, None):
        if declared := re.fullmatch(r'"?sep=(.)"?\s*', line):  # Excel's way to name the separator.
            separator = file.sep or declared[1]
        elif line.strip(',;\t "\r\n'):
            try:
                dialect = csv.Sniffer().sniff(line[:4096], separator or ",;\t|")
            except csv.Error:  # A single column has no separator.
                dialect = csv.excel
            separator = separator or dialect.delimiter
            records = csv.reader(
                chain([line], lines),
                delimiter=separator,
                skipinitialspace=dialect.skipinitialspace,
                strict=True,
            )
            return records, separator, row
    raise ValueError(f"{file} has no header and no rows.")


def _full_row(file: InputFile, number: int, row: list[str], header: list[str]) -> list[str]:
    if len(row) == len(header):
        return row
    if not "".join(row).strip():
        return [""] * len(header)
    # Padding or cutting the row could put its values under the wrong names.
    raise ValueError(
        f"{file}, row {number} has {len(row)} cell(s) ({first_few(map(quoted, row), 4)}) but the "
        f"header has {len(header)} ({first_few(map(quoted, header), 4)}). Use --skip-rows for a "
        "title, --sep for another separator, and quotes around a cell that holds the separator."
    )


def read_excel(file: InputFile) -> Iterator[Piece]:
    """Read one sheet, whole, since a column's type depends on all of its cells."""
    rows = _sheet_rows(file)[file.skip_rows :]
    top = next((i for i, row in enumerate(rows) if _has_values(row)), None)
    if top is None:
        raise ValueError(f"{file} has no header and no rows.")
    width = max(map(len, rows))
    columns = list(zip(*((*row, *[None] * (width - len(row))) for row in rows[top:]), strict=True))
    names = ["" if cells[0] is None else str(cells[0]) for cells in columns]
    table = pa.table([_excel_column(cells[1:]) for cells in columns], names=names)
    for start in range(0, len(table), PIECE_ROWS):
        piece = table.slice(start, PIECE_ROWS)
        yield Piece(piece, file.skip_rows + top + 2 + start, (start + len(piece)) / len(table))


def _sheet_rows(file: InputFile) -> list[Sequence[Any]]:
    from openpyxl import load_workbook

    try:
        # Its warnings are of styles and extensions that would be lost on saving.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(file.path, read_only=True, data_only=True)) as workbook,
        ):
            return list(_choose_sheet(file, workbook.worksheets).values)
    except (BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, TypeError) as error:
        raise ValueError(
            f"{file} is damaged, locked by a password, or not an Excel workbook ({error})."
        ) from None


def _choose_sheet(file: InputFile, sheets: list[Any]) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    if file.sheet is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == file.sheet.strip().casefold():
                return sheet
        titles = first_few(quoted(sheet.title) for sheet in sheets)
        raise ValueError(f"{file} has no sheet {quoted(file.sheet)}. Give --sheet one of {titles}.")
    filled = [s for s in sheets if s.sheet_state == "visible" and any(map(_has_values, s.values))]
    if not filled:
        raise ValueError(f"{file} has no visible sheet with values in it.")
    if len(filled) > 1:
        first, *others = (quoted(sheet.title) for sheet in filled)
        note(f"{file}: reading the sheet {first}. Use --sheet for {first_few(others)}.")
    return filled[0]


def _has_values(row: Sequence[Any]) -> bool:
    return any(cell is not None and str(cell).strip() for cell in row)


def _excel_column(cells: Sequence[Any]) -> pa.Array:
    """Keep a column's type if it has just one, and otherwise make it text."""
    if all(c.time() == datetime.time() for c in cells if isinstance(c, datetime.datetime)):
        # Excel has no dates without times.
        cells = [c.date() if isinstance(c, datetime.datetime) else c for c in cells]
    kinds = {type(cell) for cell in cells if cell is not None}
    uniform = kinds in ({bool}, {datetime.date}, {datetime.datetime}) or kinds <= {int, float}
    if kinds and uniform and all(abs(cell) <= 2**53 for cell in cells if type(cell) is int):
        return pa.array(cells)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())


def read_parquet(file: InputFile) -> Iterator[Piece]:
    """Read Parquet, keeping its types."""
    try:
        # Without these settings Arrow holds on to whole row groups.
        with pq.ParquetFile(file.path, pre_buffer=False, buffer_size=2**16) as parquet:
            batches = parquet.iter_batches(PIECE_ROWS, use_threads=False)
            done = 0
            for batch in batches:
                first_row, done = done + 1, done + len(batch)
                yield Piece(
                    _without_views(pa.table(batch)), first_row, done / parquet.metadata.num_rows
                )
    except (pa.ArrowException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"{file} cannot be read as Parquet: {reason}") from None


def _without_views(table: pa.Table) -> pa.Table:
    """Hold text and bytes in types that Arrow can filter. Parquet stores them all alike."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    for i, field in enumerate(table.schema):
        if (kind := plain.get(field.type)) is not None:
            table = table.set_column(i, field.with_type(kind), table[i].cast(kind))
    return table
