"""A user's file, and rows of it that know where in the file they stand."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

#: The reason for each row that cannot be used, by its number in the file. A function that is
#: given one adds to it and carries on. Given None, it raises a ValueError.
BadRows = dict[int, str]

#: How many rows a reader hands over at a time.
PIECE_ROWS = 2048


@dataclass(frozen=True)
class InputFile:
    """A file with the options that say how to read it, which `read_frame` describes."""

    path: Path
    sep: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    sheet: str | None = None
    limit_as_value: bool = False

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Rows:
    """Rows of a file, unchanged, with their numbers as a spreadsheet would show them."""

    file: InputFile
    table: pa.Table
    row_numbers: np.ndarray
    progress: float  # The share of the file read so far, or 0 if that is unknown.
    separator: str | None = None
    ragged: BadRows = field(default_factory=dict)  # Rows whose cells do not match the header.

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def names(self) -> list[str]:
        """The columns' names, as the file spells them."""
        return self.table.column_names
