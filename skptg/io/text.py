"""Delimited text, as a stream of small pieces. Every cell stays text, so that none changes."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from statistics import mode
from typing import Any, TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa

from .header import HEAD_ROWS, find_header, is_comment
from .messages import first_few, logger, quoted
from .rows import PIECE_ROWS, BadRows, InputFile, Rows
from .separators import find_separator, has_space_after

DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]
ENCODING_SAMPLE_BYTES = 2**22
MAX_CELL_CHARACTERS = 2**24


def read_text(file: InputFile) -> Iterator[Rows]:
    """Read delimited text, which may be compressed."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with file.path.open("rb") as raw, _decoded(file, raw) as stream:
        size = file.path.stat().st_size if raw.seekable() else 0
        lines = chain([stream.readline().removeprefix("\ufeff")], stream)
        records = _Records(file, islice(lines, file.skip_rows, None))
        while piece := records.take(PIECE_ROWS):
            numbers = np.arange(records.next_row - len(piece), records.next_row)
            ragged = records.fit_to_header(piece, int(numbers[0]))
            columns = [pa.array(cells, pa.string()) for cells in zip(*piece, strict=True)]
            table = pa.table(columns, names=records.names)
            progress = raw.tell() / size if size else 0
            yield Rows(file, table, numbers, progress, records.separator, ragged)


@contextmanager
def _decoded(file: InputFile, raw: io.BufferedReader) -> Iterator[TextIO]:
    decompress = DECOMPRESSORS.get(file.path.suffix.lower())
    buffered = io.BufferedReader(decompress(raw) if decompress else raw, ENCODING_SAMPLE_BYTES)
    try:
        encoding = file.encoding or _encoding(file, buffered.peek())
        with io.TextIOWrapper(buffered, encoding, newline="") as stream:
            yield stream
    except UnicodeError:
        raise ValueError(
            f"{file} is not all {file.encoding or 'UTF-8'} text. Give its `encoding`: Excel saves "
            "CSV as cp1252 in Western Europe and America, and Unicode text as utf-16."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{file} is damaged or cut short ({error}).") from None


def _encoding(file: InputFile, sample: bytes) -> str:
    if len(sample) == ENCODING_SAMPLE_BYTES:
        # Half a character would rule the right encoding out. Pairs of bytes keep UTF-16 whole.
        sample = sample[: next((n for n in range(len(sample), 0, -2) if sample[n - 1] < 128), 0)]
    allowed = UNMARKED_UTF_16 if 0 in sample[:2] else ENCODINGS
    # Its measure of mess is for prose: it would reject a table, or prefer cp1252 to valid UTF-8.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=allowed, threshold=100)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match and match.encoding == "cp1252" and not sample.isascii():
        logger.info(f"{file}: reading it as cp1252. Give `encoding` if its text looks wrong.")
    return match.encoding if match else "utf-8"


class _Records:
    """The rows below a text's header, as lists of cells."""

    def __init__(self, file: InputFile, lines: Iterator[str]) -> None:
        self.file = file
        head = list(islice(lines, HEAD_ROWS))
        declared = None
        # Excel's way to name the separator.
        if head and (match := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
            declared, head[0] = match[1], "\n"
        self.separator = file.sep or declared or find_separator(file, head)
        self.is_padded = self.separator == " " or has_space_after(self.separator, head)

        # A stray quotation mark in a title is no error, so only the data are read strictly.
        reader = self._reader(iter(head), strict=False)
        rows, ends = [], [0]
        for row in reader:
            if self.separator == " " and row[:1] == ["#"]:  # As in "# formula gap".
                row[:2] = [" ".join(row[:2])]
            rows.append(row)
            ends.append(reader.line_num)
        self.names, n_above = find_header(file, rows)
        self.usual_length = mode([len(row) for row in rows[n_above:] if row] or [0])
        if self.separator == " " and len(self.names) > self.usual_length > 1:
            # Above aligned columns, wide gaps separate the names, and "Band gap (eV)" is one.
            names = re.split(r"\s{2,}|\t", head[ends[n_above] - 1].strip().removeprefix("# "))
            self.names = names if len(names) == self.usual_length else self.names
        self.next_row = (file.skip_rows or 0) + n_above + 1
        # Python's reader, unlike Arrow's, refuses an unclosed quote, which would swallow rows.
        self.reader = self._reader(chain(head[ends[n_above] :], lines), strict=True)

    def _reader(self, lines: Iterator[str], *, strict: bool) -> Any:
        if self.separator == " ":
            lines = (line.strip().replace("\t", " ") for line in lines)
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.is_padded, strict=strict
        )

    def take(self, n_rows: int) -> list[list[str]]:
        """Return the next rows, and none at the end."""
        rows: list[list[str]] = []
        try:
            # Unlike list(), extend() keeps the rows before a bad one, and so tells which it is.
            rows.extend(islice(self.reader, n_rows))
        except csv.Error as error:
            raise ValueError(
                f"{self.file}, row {self.next_row + len(rows)}: a quotation mark is unclosed or "
                f"out of place ({error}). Correct it, or check `sep`."
            ) from None
        self.next_row += len(rows)
        return rows

    def fit_to_header(self, rows: list[list[str]], first_row: int) -> BadRows:
        """Give each row the header's length, and return those whose cells may be misplaced."""
        width, ragged = len(self.names), {}
        for position in np.flatnonzero(np.fromiter(map(len, rows), int) != width).tolist():
            row = rows[position]
            if not "".join(row).strip() or (len(row) < width and is_comment(row)):
                row.clear()
            elif self._lacks_or_adds_only_empty_cells(row):
                del row[width:]
            else:
                ragged[first_row + position] = (
                    f"it has {len(row)} cell(s) ({first_few(map(quoted, row), 4)}) but the header "
                    f"has {width} ({first_few(map(quoted, self.names), 4)}). Put quotes around a "
                    "cell that holds the separator, or check `sep` and `skip_rows`."
                )
                row[width - 1 :] = [self.separator.join(row[width - 1 :])]
            row.extend([""] * (width - len(row)))
        return ragged

    def _lacks_or_adds_only_empty_cells(self, row: list[str]) -> bool:
        width = len(self.names)
        if "".join(row[width:] + self.names[len(row) :]).strip():
            return False
        # In a row longer than the others, a decimal comma may have pushed an empty cell out.
        is_longer = self.separator == "," and len(row) > max(width, self.usual_length)
        return not (is_longer and any(a[-1:].isdigit() and b.isdigit() for a, b in pairwise(row)))
