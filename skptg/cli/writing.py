"""Writing rows as CSV, TSV or Parquet: to a file, whole or not at all, or to standard output."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skptg._support.atomic import whole_file
from skptg.cli.messages import first_few, quoted
from skptg.cli.reading import Rows
from skptg.cli.values import as_strings

ROW_GROUP_BYTES = 2**27
TEXT_CELLS_AT_ONCE = 2**20
RUNS_IN_A_SPREADSHEET = r"^\s*[=+\-@＝＋－＠]"
SIGNED_NUMBER = r"(?i)^\s*[+-]([.,]?\d[\d.,\x{a0}\x{202f} ]*(e[+-]?\d+)?%?|inf|infinity|nan|)\s*$"


def check_new_names(rows: Rows, names: Iterable[str]) -> None:
    """Refuse to add columns under names that the file already has."""
    existing = {name.strip() for name in rows.names}
    if clashes := [quoted(name) for name in names if name in existing]:
        raise ValueError(
            f"{rows.file} already has the column(s) {first_few(clashes, 3)}. "
            "Use --prefix to give the new ones other names."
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
    if path is None:
        _write_text(iter(tables), sys.stdout.buffer, ",")
        return
    with whole_file(path) as draft, draft.open("wb") as stream:
        if path.suffix.lower() == ".parquet":
            _write_parquet(iter(tables), stream)
        else:
            _write_text(iter(tables), stream, "\t" if path.suffix.lower() == ".tsv" else ",")


def _write_parquet(tables: Iterator[pa.Table], stream: BinaryIO) -> None:
    group = [next(tables)]
    schema, n_bytes = group[0].schema, group[0].nbytes
    if repeated := [quoted(name) for name, n in Counter(schema.names).items() if n > 1]:
        raise ValueError(f"Parquet needs distinct column names: rename {first_few(repeated)}.")
    # Dictionaries and statistics of descriptors cost much time and memory, and save little.
    others = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(stream, schema, use_dictionary=others, write_statistics=others) as writer:
        for table in tables:
            # The writer keeps a record of each column of each row group, so groups must be large.
            if n_bytes >= ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, n_bytes = [], 0
            group.append(table)
            n_bytes += table.nbytes
        writer.write_table(pa.concat_tables(group))


def _write_text(tables: Iterator[pa.Table], stream: BinaryIO, separator: str) -> None:
    # Arrow's own writer quotes every text cell, which would turn the input's 1.5 into "1.5".
    for position, table in enumerate(tables):
        if position == 0:
            names = _cells(pa.chunked_array([table.column_names]), "header", separator)
            stream.write((separator.join(names.to_pylist()) + "\n").encode())
        step = max(TEXT_CELLS_AT_ONCE // table.num_columns, 1)
        for start in range(0, len(table), step):
            part = table.slice(start, step)
            named = zip(part.columns, part.column_names, strict=True)
            lines = _join(separator, *(_cells(*column, separator) for column in named))
            stream.write(("\n".join(lines.to_pylist()) + "\n").encode())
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
