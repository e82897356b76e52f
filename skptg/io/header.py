"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Callable, Sequence
from statistics import median_low
from typing import NamedTuple

from .cells import is_missing, looks_like_formula, looks_like_number, names_formulas
from .messages import logger, quoted
from .rows import InputFile

#: How many rows are examined. Titles and comments may fill the first half.
HEAD_ROWS = 400

Row = Sequence[str]
CellTest = Callable[[str], bool]


class Header(NamedTuple):
    """The columns' names, and how many rows stand above the data."""

    names: list[str]
    n_rows: int


def find_header(file: InputFile, head: Sequence[Row]) -> Header:
    """Find the header in `head`, the first rows after any that the user skips.

    It is the likeliest row above the first row of data, so no data is ever passed over. A file
    that starts with data has no header, and its columns get names.
    """
    rows = {i: [cell.strip() for cell in row] for i, row in enumerate(head) if "".join(row).strip()}
    if not rows:
        raise ValueError(f"{file} has no header and no rows.")
    first = min(rows)
    uncommented = [row for row in rows.values() if not is_comment(row)] or list(rows.values())
    body = uncommented[len(uncommented) // 2 :][-20:]
    width = median_low(map(_n_filled, body))
    tests = _column_tests(body)

    start = next((i for i, row in rows.items() if _is_data(row, tests, width)), len(head))
    above = [i for i in rows if i < start and (not is_comment(rows[i]) or _spans(rows[i], width))]
    if not above:
        logger.info(f"{file} has no header: its first row is taken as data.")
        n_columns = max(len(row) for row in [rows[start], *body])
        names = ["formula"] if n_columns == 1 else [f"column {i + 1}" for i in range(n_columns)]
        return Header(names, start)

    def likelihood(i: int) -> tuple[bool, ...]:
        row = rows[i]
        is_named = any(map(names_formulas, row)) and not row[0].endswith(":")
        return (
            is_named and _n_filled(row) > width / 2,
            _n_filled(row) > width / 2,
            not is_comment(row) and not row[0].endswith(":"),
            not any(map(looks_like_number, row)),
            _n_filled(row) >= width,
            # An empty row usually parts the titles from the table.
            start < len(head) and all(j in rows for j in range(i, above[-1])),
        )

    # Without numbers or formulas to mark the data, any later row may be data.
    wide = (i for i in above if _n_filled(rows[i]) > width / 2 and not is_comment(rows[i]))
    last = above[-1] if start < len(head) else next(wide, above[-1])
    best = max((i for i in above if i <= last), key=likelihood)
    best = best if file.skip_rows is None else first
    if best > first:
        title = quoted(next(filter(None, rows[first])))
        logger.info(f"{file}: taking row {best + 1} as the header, below {title}.")
    names = list(head[best])
    return Header([names[0].removeprefix("# ") or names[0], *names[1:]], best + 1)


def is_comment(row: Row) -> bool:
    """Say whether a row starts as comment lines do."""
    return bool(row) and row[0].lstrip().startswith(("#", "//", "% ", "```"))


def _n_filled(row: Row) -> int:
    """Count the cells with text, and the empty corner that pandas leaves above an index."""
    return sum(map(bool, row)) + (len(row) > 1 and not row[0] and bool(row[1]))


def _spans(comment: Row, width: int) -> bool:
    """Say whether a comment may be the header, as in "# formula,gap" or "#,formula,gap"."""
    return _n_filled(comment) >= width > 1 or comment[0].lstrip("# ").casefold() == "formula"


def _column_tests(body: Sequence[Row]) -> dict[int, CellTest]:
    """Return the test that most cells pass, for each column of numbers or of formulas."""
    tests: dict[int, CellTest] = {}
    for column in range(max(map(len, body))):
        cells = [row[column] for row in body if column < len(row) and not is_missing(row[column])]
        for test in looks_like_number, looks_like_formula:
            if sum(map(test, cells)) > len(cells) / 2:
                tests[column] = test
                break
    return tests


def _is_data(row: Row, tests: dict[int, CellTest], width: int) -> bool:
    """Say whether a row fits the columns: all of them, or both a formula and a number."""
    fits = [
        (test, test(row[column]))
        for column, test in tests.items()
        if column < len(row) and (row[column] == "NaN" or not is_missing(row[column]))
    ]
    passed = {test for test, is_fit in fits if is_fit}
    if not passed or is_comment(row):
        return False
    has_lone_number = passed == {looks_like_number} and _n_filled(row) <= width / 2
    return len(passed) == 2 or (all(is_fit for _, is_fit in fits) and not has_lone_number)
