"""Stopping at the rows that cannot be used, or else counting and listing them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from skptg.cli.messages import note, with_flags
from skptg.io.rows import BadRows, Rows
from skptg.io.writing import table_writer

ROWS_SHOWN = 5
LIST_SCHEMA = pa.schema({"file": pa.string(), "row": pa.int64(), "reason": pa.string()})

ListWriter = Callable[[pa.Table], None]


@contextmanager
def bad_row_list(path: Path | None) -> Iterator[ListWriter | None]:
    """Open the file that ``--bad-rows`` names, if it names one."""
    if path is None:
        yield None
        return
    with table_writer(path, LIST_SCHEMA) as write:
        write(LIST_SCHEMA.empty_table())
        yield write


class BadRowReport:
    """One file's bad rows. Only the first few are kept, so a huge file may have any number.

    Unless `is_allowed`, a bad row is an error that ends with `remedy`.
    """

    def __init__(self, is_allowed: bool, remedy: str, write_list: ListWriter | None) -> None:
        self.is_allowed, self.remedy, self.write_list = is_allowed, remedy, write_list
        self.file = ""
        self.n_rows = self.n_bad = 0
        self.first: list[tuple[int, str]] = []

    def add(self, rows: Rows, bad: BadRows) -> None:
        """Take account of the file's next rows, of which some are `bad`."""
        found = sorted(bad.items())
        self.file = str(rows.file)
        self.n_rows, self.n_bad = self.n_rows + len(rows), self.n_bad + len(found)
        self.first = (self.first + found)[:ROWS_SHOWN]
        if found and not self.is_allowed:
            so_far = "" if rows.progress == 1 else " read so far"
            raise ValueError(f"{self._summary(f'{so_far} cannot be used')}\n{self.remedy}")
        if found and self.write_list:
            records = [
                {"file": self.file, "row": row, "reason": with_flags(reason)}
                for row, reason in found
            ]
            self.write_list(pa.Table.from_pylist(records, LIST_SCHEMA))

    def close(self, consequence: str) -> None:
        """Say how many rows were bad, and what became of them."""
        if self.n_bad:
            has_more = self.n_bad > ROWS_SHOWN and not self.write_list
            hint = "\n--bad-rows FILE lists them all." if has_more else ""
            note(f"Warning: {self._summary(f' {consequence}')}{hint}")

    def _summary(self, consequence: str) -> str:
        lines = [f"{self.file}: {self.n_bad:,} of {self.n_rows:,} rows{consequence}:"]
        lines += [f"  row {row}, {reason}" for row, reason in self.first]
        if self.n_bad > ROWS_SHOWN:
            lines.append(f"  and {self.n_bad - ROWS_SHOWN:,} more.")
        return "\n".join(lines)
