"""Parquet, which keeps its types and what pandas recorded of them."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .messages import first_few, quoted
from .rows import PIECE_ROWS, InputFile, Rows

ROW_GROUP_BYTES = 2**27


def read_parquet(file: InputFile) -> Iterator[Rows]:
    """Read Parquet, with a named index as a column."""
    # pandas teaches Arrow its periods and intervals on first use. Until then they are bare numbers.
    pa.array(pd.array([], dtype="period[D]"))
    try:
        # Without these settings Arrow holds on to whole row groups.
        with pq.ParquetFile(file.path, pre_buffer=False, buffer_size=2**16) as parquet:
            n_rows, done = parquet.metadata.num_rows, 0
            for batch in parquet.iter_batches(PIECE_ROWS, use_threads=False):
                positions, done = np.arange(done, done + len(batch)), done + len(batch)
                table = _with_portable_metadata(_without_views(pa.table(batch)), positions, n_rows)
                yield Rows(file, table, positions + 1, done / n_rows)
    except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"{file} cannot be read as Parquet: {reason}") from None


def _without_views(table: pa.Table) -> pa.Table:
    """Hold text and bytes in types that Arrow can filter. Parquet stores them all alike."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    for i, field in enumerate(table.schema):
        if not isinstance(field.type, pa.BaseExtensionType) and field.type in plain:
            kind = plain[field.type]
            table = table.set_column(i, field.with_type(kind), table[i].cast(kind))
    return table


def _with_portable_metadata(table: pa.Table, positions: np.ndarray, n_rows: int) -> pa.Table:
    """Make pandas's metadata stay true when rows are dropped and columns added."""
    if not (pandas := table.schema.pandas_metadata):
        return table
    indexes = [index for index in pandas["index_columns"] if isinstance(index, str)]
    # An evenly spaced index is stored in the metadata alone.
    for index in (index for index in pandas["index_columns"] if isinstance(index, dict)):
        name, labels = index["name"], range(index["start"], index["stop"], index["step"])
        if len(labels) == n_rows and (name is not None or labels != range(n_rows)):
            is_free = name is not None and str(name) not in table.column_names
            field = str(name) if is_free else "__index_level_0__"
            table = table.append_column(field, [labels.start + labels.step * positions])
            kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            pandas["columns"].append({"name": name, "field_name": field, **kinds})
            indexes.append(field)
    pandas["index_columns"] = indexes
    # pandas would try to turn our labels too into numbers or tuples.
    if [level["pandas_type"] for level in pandas.get("column_indexes", [])] != ["unicode"]:
        pandas["column_indexes"] = []
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(pandas)})


@contextmanager
def parquet_writer(draft: Path, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that adds rows to a Parquet file."""
    if repeated := [quoted(name) for name, n in Counter(schema.names).items() if n > 1]:
        raise ValueError(f"Parquet needs distinct column names: rename {first_few(repeated)}.")
    group: list[pa.Table] = []
    n_bytes = 0

    def write(table: pa.Table) -> None:
        nonlocal n_bytes
        # The writer keeps a record of each column of each row group, so groups must be large.
        if n_bytes >= ROW_GROUP_BYTES:
            writer.write_table(pa.concat_tables(group))
            group.clear()
            n_bytes = 0
        group.append(table)
        n_bytes += table.nbytes

    # Dictionaries and statistics of descriptors cost much time and memory, and save little.
    others = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        draft.open("wb") as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=others, write_statistics=others) as writer,
    ):
        yield write
        writer.write_table(pa.concat_tables(group))
