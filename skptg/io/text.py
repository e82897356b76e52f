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
import clevercsv
import numpy as np
import pyarrow as pa

from .cells import looks_like_formula, looks_like_number, names_formulas
from .header import HEAD_ROWS, find_header, is_comment
from .messages import first_few, logger, quoted
from .rows import PIECE_ROWS, BadRows, InputFile, Rows

DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]
ENCODING_SAMPLE_BYTES = 2**22
RARE_SEPARATORS = "\t;|"
SEPARATOR_SAMPLE_LINES = 40
MAX_CELL_CHARACTERS = 2**24

_LABEL_NAME = r"(?i)samples?|id|no\.?|name|label"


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
        self.separator = file.sep or declared or _separator(file, head)
        self.is_padded = self.separator == " " or _has_space_after(self.separator, head)

        # A stray quotation mark in a title is no error, so only the data are read strictly.
        reader = self._reader(iter(head), strict=False)
        rows, ends = [], [0]
        for row in reader:
            rows.append(row[1:] if self.separator == " " and row[:1] == ["#"] else row)
            if self.separator == " " and row[:1] == ["#"] and rows[-1]:
                rows[-1][0] = f"# {rows[-1][0]}"
            ends.append(reader.line_num)
        self.names, n_above = find_header(file, rows)
        self.usual_length = mode([len(row) for row in rows[n_above:] if row] or [0])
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


def _separator(file: InputFile, head: list[str]) -> str:
    if {".tsv", ".tab"} & {suffix.lower() for suffix in file.path.suffixes[-2:]}:
        return "\t"
    lines = [line for line in head if line.strip()]
    lines = [line for line in lines if not is_comment([line])] or lines
    # Titles would mislead, so start at a header that is plain to see, or else take the last lines.
    named = (i for i, line in enumerate(lines) if any(map(names_formulas, _split_anywhere(line))))
    start = next(named, None)
    lines = lines[start:]
    sample = lines[-SEPARATOR_SAMPLE_LINES:] if start is None else lines[:SEPARATOR_SAMPLE_LINES]
    # Commas and spaces are common within cells, so they yield to a rarer mark in every line.
    rare = [mark for mark in RARE_SEPARATORS if all(mark in line for line in lines)]
    has_only_decimal_commas = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines)
    if not rare and has_only_decimal_commas and _spaces_part_columns(lines):
        return " "
    # Spaces that align columns count as one, and CleverCSV refuses a NUL.
    text = "\n".join(re.sub("[ \0]+", " ", line.strip(" \r\n"))[:2048] for line in sample)
    dialect = clevercsv.Detector().detect(text, rare or f"{RARE_SEPARATORS}, ") if text else None
    if dialect and dialect.delimiter not in (None, "", " "):
        return str(dialect.delimiter)
    return rare[0] if rare else " " if _spaces_part_columns(lines) else ","


def _split_anywhere(line: str) -> list[str]:
    return [cell.strip('"') for cell in re.split(f"[{RARE_SEPARATORS},]", line.strip())]


def _spaces_part_columns(lines: list[str]) -> bool:
    """Tell "NaCl 8.5", which is two cells, from "Fe2 O3", which is one."""
    rows = [line.split() for line in lines]
    body = rows[len(rows) // 2 :]
    header = next((row for row in reversed(rows) if any(map(names_formulas, row))), None)
    if not rows or (header and len(header) == 1 and _starts_with_formula(rows, header)):
        return False
    n_with_numbers = sum(len(row) > 1 and any(map(looks_like_number, row)) for row in body)
    if n_with_numbers >= len(body) / 2:
        return True
    # Otherwise only a header can show that words are cells, and "chemical formula" does not.
    header = header or rows[0]
    is_one_name = names_formulas(" ".join(header)) and not re.fullmatch(_LABEL_NAME, header[0])
    is_header = any(word.isalpha() and not looks_like_formula(word) for word in header)
    is_matched = n_with_numbers > 0 or len(header) == mode(map(len, body))
    return len(header) > 1 and is_header and is_matched and not is_one_name


def _starts_with_formula(rows: list[list[str]], header: list[str]) -> bool:
    """Say whether formulas follow `header` at once, so that it is no title."""
    return any(row == header and looks_like_formula(below[0]) for row, below in pairwise(rows))


def _has_space_after(separator: str, head: list[str]) -> bool:
    """Say whether most lines have a space after each separator, which is then no part of a cell."""
    lines = [line for line in head if separator in line]
    padded = [line.count(separator) == line.count(f"{separator} ") for line in lines]
    return sum(padded) > len(lines) / 2
