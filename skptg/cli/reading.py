"""A user's file, as batches of rows that know where in the file they stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skptg.cli.formats import Piece, read_excel, read_parquet, read_text

READERS = {".xlsx": read_excel, ".xlsm": read_excel, ".parquet": read_parquet, ".pq": read_parquet}
UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".gz", ".bz2", ".xz", ".zip", ".zst")
BATCH_BYTES = 2**25


@dataclass(frozen=True)
class InputFile:
    """A CSV, TSV, Excel or Parquet file, with the options that say how to read it."""

    path: Path
    sep: str | None = None
    decimal: str | None = None
    skip_rows: int = 0
    encoding: str = "utf-8"
    sheet: str | None = None

    def __str__(self) -> str:
        return str(self.path)

    def read(self) -> "Rows":
        """Read every row that is not wholly empty."""
        return _joined(list(self._filled_pieces()))

    def batches(self, size: int) -> Iterator["Rows"]:
        """Read the same rows about `size` at a time, or fewer if they are large."""
        waiting: list[Rows] = []
        n_rows = n_bytes = 0
        for rows in self._filled_pieces():
            waiting.append(rows)
            n_rows, n_bytes = n_rows + len(rows), n_bytes + rows.table.nbytes
            if n_rows >= size or n_bytes >= BATCH_BYTES:
                yield _joined(waiting)
                waiting, n_rows, n_bytes = [], 0, 0
        if waiting:
            yield _joined(waiting)

    def _filled_pieces(self) -> Iterator["Rows"]:
        """Drop empty rows, and the nameless empty columns that spreadsheets leave."""
        suffix = self.path.suffix.lower()
        if suffix in UNREADABLE:
            raise ValueError(f"{self}: {suffix} is not read. Save it as .csv, .xlsx or .parquet.")
        unused = None
        for piece in READERS.get(suffix, read_text)(self):
            rows = _without_empty_rows(self, piece)
            if not len(rows):
                continue
            table = rows.table
            if unused is None:
                nameless = [i for i, name in enumerate(table.column_names) if not name.strip()]
                unused = [i for i in nameless if _is_blank(table[i]).all()]
                used = [i for i in range(table.num_columns) if i not in unused]
            for i in unused:
                if len(stray := rows.row_numbers[~_is_blank(table[i])]):
                    raise ValueError(f"{self}, row {stray[0]}: column {i + 1} needs a name.")
            yield Rows(self, table.select(used), rows.row_numbers, rows.progress, rows.separator)
        if unused is None:
            raise ValueError(f"{self} has no rows below its header.")


@dataclass(frozen=True)
class Rows:
    """Rows of a file, unchanged, with their numbers as a spreadsheet would show them."""

    file: InputFile
    table: pa.Table
    row_numbers: np.ndarray
    progress: float
    separator: str | None

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        """The columns' names, as the file spells them."""
        return self.table.column_names


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    """Mark the cells that hold nothing, or only spaces."""
    if column.type in (pa.string(), pa.large_string()):
        trimmed = pc.utf8_trim_whitespace(column)
        return pc.equal(trimmed, "").fill_null(True).to_numpy()
    return column.is_null().to_numpy()


def _without_empty_rows(file: InputFile, piece: Piece) -> Rows:
    table, numbers = piece.table, piece.first_row + np.arange(len(piece.table))
    empty = np.ones(len(table), dtype=bool)
    for column in table.columns:
        empty &= _is_blank(column)
        if not empty.any():
            break
    else:
        table, numbers = table.filter(~empty), numbers[~empty]
    return Rows(file, table, numbers, piece.progress, piece.separator)


def _joined(parts: list[Rows]) -> Rows:
    table = pa.concat_tables([part.table for part in parts])
    numbers = np.concatenate([part.row_numbers for part in parts])
    return Rows(parts[-1].file, table, numbers, parts[-1].progress, parts[-1].separator)
