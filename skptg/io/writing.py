"""Writing rows in any format: to a file, whole or not at all, or to standard output."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg._support.atomic import whole_file

from .messages import first_few, quoted
from .parquet import parquet_writer
from .rows import Rows
from .values import as_strings
from .workbook_writer import xlsx_writer

TEXT_CELLS_AT_ONCE = 2**20
RUNS_IN_A_SPREADSHEET = r"^\s*[=+\-@＝＋－＠]"
SIGNED_NUMBER = r"(?i)^\s*[+-]([.,]?\d[\d.,\x{a0}\x{202f} ]*(e[+-]?\d+)?%?|inf|infinity|nan|)\s*$"


def check_new_names(rows: Rows, names: Iterable[str]) -> None:
    """Refuse to add columns under names that the file already has."""
    existing = {name.strip() for name in rows.names}
    if clashes := [quoted(name) for name in names if name in existing]:
        raise ValueError(
            f"{rows.file} already has the column(s) {first_few(clashes, 3)}. "
            "Use `prefix` to give the new ones other names."
        )


def with_columns(rows: Rows, new: pd.DataFrame) -> pa.Table:
    """Return the rows as they were read, followed by the columns of `new`."""
    check_new_names(rows, new.columns)
    added = from_frame(new)
    schema = pa.schema([*rows.table.schema, *added.schema], rows.table.schema.metadata)
    return pa.table([*rows.table.columns, *added.columns], schema=schema)


def from_frame(frame: pd.DataFrame) -> pa.Table:
    """Convert a frame's columns, without its index. NaN becomes an empty cell."""
    columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def write_tables(tables: Iterable[pa.Table], path: Path | None) -> None:
    """Write tables that have the same columns one below the other; as CSV if `path` is None."""
    tables = iter(tables)
    first = next(tables)
    with table_writer(path, first.schema) as write:
        write(first)
        del first  # It may be large.
        for table in tables:
            write(table)


@contextmanager
def table_writer(path: Path | None, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that adds rows to a file, which appears only if the block succeeds."""
    if path is None:
        if sys.__stdout__ is None:  # The process was started without one.
            raise OSError("Standard output is closed. Name a file with `output`.")
        with _text_writer(sys.stdout.buffer, schema, ",") as write:
            yield write
        return
    writers: dict[str, Any] = {
        ".csv": partial(_text_file_writer, separator=","),
        ".tsv": partial(_text_file_writer, separator="\t"),
        ".xlsx": xlsx_writer,
        ".parquet": parquet_writer,
    }
    if (writer := writers.get(path.suffix.lower())) is None:
        raise ValueError(f"Cannot write {path}: end its name in {' or '.join(writers)}.")
    with whole_file(path) as draft, writer(draft, schema) as write:
        yield write


@contextmanager
def _text_file_writer(
    draft: Path, schema: pa.Schema, separator: str
) -> Iterator[Callable[[pa.Table], None]]:
    with draft.open("wb") as stream, _text_writer(stream, schema, separator) as write:
        yield write


@contextmanager
def _text_writer(
    stream: BinaryIO, schema: pa.Schema, separator: str
) -> Iterator[Callable[[pa.Table], None]]:
    # Arrow's own writer quotes every text cell, which would turn the input's 1.5 into "1.5".
    def write(table: pa.Table) -> None:
        step = max(TEXT_CELLS_AT_ONCE // table.num_columns, 1)
        for start in range(0, len(table), step):
            part = table.slice(start, step)
            named = zip(part.columns, part.column_names, strict=True)
            lines = _join(separator, *(_cells(*column, separator) for column in named))
            stream.write(("\n".join(lines.to_pylist()) + "\n").encode())

    write(pa.table([[name] for name in schema.names], names=schema.names))
    yield write
    stream.flush()


def _cells(column: pa.ChunkedArray, name: str, separator: str) -> pa.ChunkedArray:
    """Spell a column, escape what a spreadsheet would run, and quote where CSV needs it."""
    cells = as_strings(column, name)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return cells
    runs = pc.match_substring_regex(cells, RUNS_IN_A_SPREADSHEET)
    if pc.any(runs).as_py():
        runs = pc.and_not(runs, pc.match_substring_regex(cells, SIGNED_NUMBER))
        cells = pc.if_else(runs, _join("", "'", cells), cells)
    needs_quotes = pc.match_substring_regex(cells, f'["\r\n;{separator}]')
    if pc.any(needs_quotes).as_py():
        in_quotes = _join("", '"', pc.replace_substring(cells, '"', '""'), '"')
        cells = pc.if_else(needs_quotes, in_quotes, cells)
    return cells


def _join(separator: str, *parts: str | pa.ChunkedArray) -> pa.ChunkedArray:
    strings = (
        pa.scalar(part, pa.large_string()) if isinstance(part, str) else part
        for part in (*parts, separator)
    )
    return pc.binary_join_element_wise(*strings)
