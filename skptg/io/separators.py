"""Finding what separates the cells of a text file."""

import re
from itertools import pairwise
from statistics import mode

from .cells import looks_like_formula, looks_like_number, names_formulas
from .header import is_comment
from .rows import InputFile

RARE_SEPARATORS = "\t;|"
SAMPLE_LINES = 40

_LABEL_NAME = r"(?i)samples?|id|no\.?|name|label"


def find_separator(file: InputFile, head: list[str]) -> str:
    """Return the separator of a text that starts with these lines; a comma if it has none."""
    if {".tsv", ".tab"} & {suffix.lower() for suffix in file.path.suffixes[-2:]}:
        return "\t"
    lines = [line for line in head if line.strip()]
    lines = [line for line in lines if not is_comment([line])] or lines
    # Titles would mislead, so start at a header that is plain to see, or else take the last lines.
    named = (i for i, line in enumerate(lines) if any(map(names_formulas, _split_anywhere(line))))
    start = next(named, None)
    lines = lines[start:]
    sample = lines[-SAMPLE_LINES:] if start is None else lines[:SAMPLE_LINES]
    # Commas and spaces are common within cells, so they yield to a rarer mark in every line.
    rare = [mark for mark in RARE_SEPARATORS if all(mark in line for line in lines)]
    has_only_decimal_commas = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines)
    if not rare and has_only_decimal_commas and _spaces_are_separators(lines):
        return " "
    # Spaces that align columns count as one, and CleverCSV refuses a NUL.
    text = "\n".join(re.sub("[ \0]+", " ", line.strip(" \r\n"))[:2048] for line in sample)
    from clevercsv import Detector  # It takes a fifth of a second, which a workbook is spared.

    dialect = Detector().detect(text, rare or f"{RARE_SEPARATORS}, ") if text else None
    if dialect and dialect.delimiter not in (None, "", " "):
        return str(dialect.delimiter)
    return rare[0] if rare else " " if _spaces_are_separators(lines) else ","


def _split_anywhere(line: str) -> list[str]:
    return [cell.strip('"') for cell in re.split(f"[{RARE_SEPARATORS},]", line.strip())]


def _spaces_are_separators(lines: list[str]) -> bool:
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


def has_space_after(separator: str, head: list[str]) -> bool:
    """Say whether most lines have a space after each separator, which is then no part of a cell."""
    lines = [line for line in head if separator in line]
    padded = [line.count(separator) == line.count(f"{separator} ") for line in lines]
    return sum(padded) > len(lines) / 2
