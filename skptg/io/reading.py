"""Reading a file of any format, whole or in batches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .parquet import read_parquet
from .rows import BadRows, InputFile, Rows
from .text import read_text
from .workbooks import read_workbook

READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
UNREADABLE = (".xlsb", ".numbers", ".json", ".zip", ".zst")
BATCH_BYTES = 2**25


def read_rows(file: InputFile, bad: BadRows | None = None) -> Rows:
    """Read every row that is not wholly empty. One with too many or too few cells is `bad`."""
    return _joined(list(_filled_pieces(file, bad)))


def read_batches(file: InputFile, size: int, bad: BadRows | None = None) -> Iterator[Rows]:
    """Read the same rows about `size` at a time, or fewer if they are large.

    `bad` is never ahead of the batch, so the caller can report and clear it after each.
    """
    waiting: list[Rows] = []
    n_rows = n_bytes = 0
    for rows in _filled_pieces(file, bad):
        waiting.append(rows)
        n_rows, n_bytes = n_rows + len(rows), n_bytes + rows.table.nbytes
        if n_rows >= size or n_bytes >= BATCH_BYTES:
            yield _joined(waiting)
            waiting, n_rows, n_bytes = [], 0, 0
    if waiting:
        yield _joined(waiting)


def _filled_pieces(file: InputFile, bad: BadRows | None) -> Iterator[Rows]:
    """Drop empty rows, and the nameless empty columns that spreadsheets leave."""
    suffix = file.path.suffix.lower()
    if suffix in UNREADABLE:
        raise ValueError(f"{file}: {suffix} is not read. Save it as .csv, .xlsx or .parquet.")
    unused = None
    for rows in map(_without_empty_rows, READERS.get(suffix, read_text)(file)):
        if bad is not None:
            bad.update(rows.ragged)
        elif rows.ragged:
            row = min(rows.ragged)
            raise ValueError(f"{file}, row {row}: {rows.ragged[row]}")
        if not len(rows):
            continue
        table = rows.table
        if unused is None:
            nameless = [i for i, name in enumerate(table.column_names) if not name.strip()]
            unused = [i for i in nameless if _is_blank(table[i]).all()]
            used = [i for i in range(table.num_columns) if i not in unused]
        for i in unused:
            if len(stray := rows.row_numbers[~_is_blank(table[i])]):
                raise ValueError(f"{file}, row {stray[0]}: column {i + 1} needs a name.")
        yield replace(rows, table=table.select(used))
    if unused is None:
        raise ValueError(f"{file} has no rows below its header.")


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    """Mark the cells that hold nothing, or only spaces."""
    if column.type in (pa.string(), pa.large_string()):
        trimmed = pc.utf8_trim_whitespace(column)
        return pc.equal(trimmed, "").fill_null(True).to_numpy()
    return column.is_null().to_numpy()


def _without_empty_rows(rows: Rows) -> Rows:
    empty = np.ones(len(rows), dtype=bool)
    for column in rows.table.columns:
        empty &= _is_blank(column)
        if not empty.any():
            return rows
    return replace(rows, table=rows.table.filter(~empty), row_numbers=rows.row_numbers[~empty])


def _joined(parts: list[Rows]) -> Rows:
    return replace(
        parts[-1],
        table=pa.concat_tables([part.table for part in parts]),
        row_numbers=np.concatenate([part.row_numbers for part in parts]),
        ragged={row: reason for part in parts for row, reason in part.ragged.items()},
    )
