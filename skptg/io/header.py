"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from statistics import median_low
from typing import NamedTuple

from .cells import (
    is_missing,
    is_miswritten_formula,
    looks_like_formula,
    looks_like_number,
    names_formulas,
)
from .messages import logger, quoted
from .rows import InputFile

#: How many rows are examined. Titles and comments may fill the first half.
HEAD_ROWS = 400
BODY_ROWS = 20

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
    if file.skip_rows is not None:
        return Header(list(head[first]), first + 1)

    shape = _Shape(list(rows.values()))
    named = next((i for i, row in rows.items() if shape.is_named(row)), -1)
    # A lone formula above a header is a title, and Nacl at the top of a bare list is no header.
    data = (
        i
        for i, row in rows.items()
        if (i > named or shape.is_wide(row)) and shape.fits(row, any_case=named < 0)
    )
    start = next(data, None)
    above = {
        i: row for i, row in rows.items() if (start is None or i < start) and shape.may_head(row)
    }
    if not above:
        logger.info(f"{file} has no header: its first row is taken as data.")
        n_columns = max(len(row) for row in [rows[start or first], *shape.body])
        names = ["formula"] if n_columns == 1 else [f"column {i + 1}" for i in range(n_columns)]
        return Header(names, start or first)

    if start is None:  # No numbers or formulas mark the data, so any later row may be data.
        wide = (i for i, row in above.items() if shape.is_wide(row) and not is_comment(row))
        best = next(wide, min(above))
    else:
        # An empty row usually separates the titles from the table.
        last_gap = max((i for i in range(max(above)) if i not in rows), default=-1)
        best = max(above, key=lambda i: (*shape.likeness_to_header(rows[i]), i > last_gap))
    if best > first:
        title = quoted(next(filter(None, rows[first])))
        logger.info(f"{file}: taking row {best + 1} as the header, below {title}.")
    names = list(head[best])
    if start is not None and _is_lower_half(rows[best], above.get(best + 1, [])):
        best += 1
        pairs = zip_longest(names, head[best], fillvalue="")
        names = [lower if lower.strip() else upper for upper, lower in pairs]
    return Header([names[0].removeprefix("# ") or names[0], *names[1:]], best + 1)


def is_comment(row: Row) -> bool:
    """Say whether a row starts as comment lines do."""
    return bool(row) and row[0].lstrip().startswith(("#", "//", "% ", "```"))


def _is_lower_half(upper: Row, lower: Row) -> bool:
    """Say whether `lower` names the columns that share a heading, such as "Composition"."""
    fills_gap = any(below and not name for name, below in zip(upper[1:], lower[1:], strict=False))
    return fills_gap and not any(map(looks_like_number, lower))


def _n_filled(row: Row) -> int:
    """Count the cells with text, and the empty corner that pandas leaves above an index."""
    return sum(map(bool, row)) + (len(row) > 1 and not row[0] and bool(row[1]))


class _Shape:
    """The table's width, and its columns of numbers and of formulas, judged from its last rows."""

    def __init__(self, rows: list[Row]) -> None:
        rows = [row for row in rows if not is_comment(row)] or rows
        named = (i + 1 for i, row in enumerate(rows[:-1]) if "formula" in map(str.casefold, row))
        self.body = rows[max(len(rows) // 2, next(named, 0)) :][-BODY_ROWS:]
        self.width = median_low(map(_n_filled, self.body))
        self.tests: dict[int, CellTest] = {}
        for column, cells in enumerate(zip_longest(*self.body, fillvalue="")):
            filled = list(filter(_has_value, cells))
            for test in looks_like_number, looks_like_formula:
                if sum(map(test, filled)) > len(filled) / 2:
                    self.tests[column] = test
                    break

    def is_wide(self, row: Row) -> bool:
        return _n_filled(row) > self.width / 2

    def is_named(self, row: Row) -> bool:
        """Say whether a row has a usual name above a column of formulas."""
        # If every formula is bad, their column looks like any other text.
        wanted = looks_like_formula if looks_like_formula in self.tests.values() else None
        cells = [cell for i, cell in enumerate(row) if self.tests.get(i) is wanted]
        return self.is_wide(row) and any(map(names_formulas, cells))

    def may_head(self, row: Row) -> bool:
        """Rule out comments, but for the likes of "# formula,gap" and "#,formula,gap"."""
        spans = _n_filled(row) >= self.width > 1 and not any(map(looks_like_number, row))
        return not is_comment(row) or spans or row[0].lstrip("# ").casefold() == "formula"

    def likeness_to_header(self, row: Row) -> tuple[bool, ...]:
        """Return the signs of a header, the strongest first."""
        return (
            self.is_named(row),
            self.is_wide(row),
            not is_comment(row) and not row[0].endswith(":"),
            not any(map(looks_like_number, row)),
            _n_filled(row) >= self.width,
        )

    def fits(self, row: Row, *, any_case: bool) -> bool:
        """Say whether a row is data: it fits every column, or has a formula and a number."""
        results = []
        for column, cell in enumerate(row):
            if (test := self.tests.get(column)) and _has_value(cell):
                is_slip = any_case and test is looks_like_formula and is_miswritten_formula(cell)
                results.append((test, test(cell) or is_slip))
        passed = {test for test, is_fit in results if is_fit}
        is_lone_number = passed == {looks_like_number} and not self.is_wide(row)
        if not passed or is_lone_number or is_comment(row):
            return False
        return len(passed) == 2 or all(is_fit for _, is_fit in results)


def _has_value(cell: str) -> bool:
    return cell == "NaN" or not is_missing(cell)
