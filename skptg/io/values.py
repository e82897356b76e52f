"""A column's cells as text, numbers or class labels, in a Series indexed by row in the file."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg.chemistry.elements import SYMBOLS

from .cells import LIMIT_SIGN, MAYBE_THOUSANDS, NUMBER, UNSAVED, is_missing, looks_like_number
from .messages import first_few, logger, quoted
from .rows import BadRows, Rows

_POWER_OF_TEN = r"\s*[×xX*·]\s*10(?:\^\{?([-+]?\d+)\}?|([⁻⁺]?[⁰¹²³⁴-⁹]+))$"
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_SPREADSHEET_ERROR = r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
# "300 K" and "1,234.5" are numbers that are badly written, but "2H" and "316L" are names.
_BADLY_WRITTEN_NUMBER = r"[-+−–~≈]?\s*\d[\d.,' ]*(?:[\s°%±×⁰¹²³⁴-⁹].*|K)?"


def as_strings(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Spell out a column of any type that has a spelling, with "" for a missing value."""
    # Arrow would give a duration or a period as a count of units that it does not name.
    if pa.types.is_duration(column.type) or isinstance(column.type, pa.ExtensionType):
        cells = [None if pd.isna(cell) else str(cell) for cell in column.to_pandas()]
        column = pa.chunked_array([cells], pa.string())
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise ValueError(
            f"The column {quoted(name)} holds {column.type}, which only Parquet can store and "
            "which cannot be read as text."
        ) from None


def texts(rows: Rows, column: int, *, strip: bool = False) -> pd.Series:
    """Return the cells as they are written, or without their padding. "NaN" stays text."""
    name = rows.names[column]
    cells = as_strings(rows.table[column], name)
    cells = pc.utf8_trim_whitespace(cells) if strip else cells
    index = pd.Index(rows.row_numbers, name="row")
    return pd.Series(cells.to_numpy(), index=index, name=name.strip(), dtype=object)


def are_missing(cells: pd.Series) -> pd.Series:
    """Mark the stripped cells that stand for no value."""
    return cells.isin(list(filter(is_missing, cells.unique())))


def symbols(rows: Rows, column: int) -> pd.Series:
    """Return the cells as distinct element symbols."""
    cells = texts(rows, column, strip=True)
    _refuse(rows, cells[~cells.isin(SYMBOLS)], "element symbols, such as 'Fe'")
    _refuse(rows, cells[cells.duplicated(keep=False)], "each element once")
    return cells


def numbers(
    rows: Rows, column: int, bad: BadRows | None = None, *, allow_missing: bool = False
) -> pd.Series:
    """Return the cells as floats. One that is no finite number is `bad`, and gives NaN."""
    cells = _aligned_cells(rows, column)
    # Measurements repeat, so each spelling is read once, under the first row that has it.
    distinct = cells.drop_duplicates()
    plain = distinct.str.replace("−", "-").str.replace(_POWER_OF_TEN, _as_exponent, regex=True)
    is_limit = plain.str.fullmatch(LIMIT_SIGN + NUMBER)
    if rows.file.limit_as_value:
        plain = plain.str.replace(f"^{LIMIT_SIGN}", "", regex=True)
    is_number = plain.str.fullmatch(NUMBER)

    def having(marked: pd.Series) -> pd.Series:
        return cells[cells.isin(distinct[marked])]

    if not pa.types.is_floating(rows.table[column].type):
        wrong_mark, wanted = _wrong_decimal_mark(rows, plain.where(is_number, ""), cells)
        _refuse(rows, having(wrong_mark), wanted, bad)
        is_number &= ~wrong_mark
    values = plain.where(is_number, "nan").str.replace(",", ".").astype(float)
    is_gap = distinct.map(is_missing)
    is_bad = ~np.isfinite(values) & ~(is_gap & allow_missing)
    if bad is not None:
        _refuse(rows, having(is_bad & is_gap), "a value", bad)
    advice = "That is a limit, and no measurement: `limit_as_value` takes the limit as the value."
    _refuse(rows, having(is_bad & is_limit), "a number", bad, advice)
    _refuse(rows, having(is_bad), "a finite number, with no unit or thousands separator", bad)
    if rows.file.limit_as_value and is_limit.any():
        n_limits = len(having(is_limit))
        logger.info(f"{rows.file}: taking {n_limits:,} limit(s) in {quoted(cells.name)} as values.")
    return cells.map(values.mask(is_bad).set_axis(distinct)).astype(float)


def labels(
    rows: Rows, column: int, bad: BadRows | None = None, *, allow_missing: bool = False
) -> pd.Series:
    """Return the cells as the names of classes, with NaN for a missing or `bad` one."""
    # An accent may be stored as a character of its own, as macOS does, and looks the same.
    cells = _aligned_cells(rows, column).str.normalize("NFC")
    # Beside a plus, a minus is a class.
    missing = are_missing(cells) & ~((cells == "-") & (cells == "+").any())
    is_error = cells.str.fullmatch(f"{_SPREADSHEET_ERROR}|{UNSAVED}")
    _refuse(rows, cells[is_error | (missing & (not allow_missing))], "a class", bad)
    classes = cells[~missing].drop_duplicates()
    folded = classes.str.normalize("NFKC").str.casefold().str.split().str.join(" ").str.rstrip(".")
    # Case alone can tell short symbols apart, such as Pm and pm.
    twins = classes[folded.duplicated(keep=False) & (folded.str.len() > 2)]
    _refuse(rows, twins, "one spelling for each class")
    return cells.mask(missing | is_error)


def condition(rows: Rows, column: int, bad: BadRows | None = None) -> pd.Series:
    """Return a column as floats if most of its values are numbers, and else as categories.

    Either may have gaps.
    """
    cells = _filled_cells(rows, column)
    is_number = cells.map(looks_like_number) | cells.str.fullmatch(_BADLY_WRITTEN_NUMBER)
    if is_number.sum() >= len(cells) / 2:
        return numbers(rows, column, bad, allow_missing=True)
    return labels(rows, column, bad, allow_missing=True).astype("category")


def target(
    rows: Rows,
    column: int,
    task: str = "auto",
    bad: BadRows | None = None,
    *,
    allow_missing: bool = False,
) -> pd.Series:
    """Return a property as floats or as class labels, as `task` asks or its cells suggest."""
    if task == "auto":
        # Numbers with a few words among them are a damaged property, and not classes.
        share = share_of_numbers(rows, column)
        task = "regression" if share > 0 else "classification"
        if 0 < share <= 0.5:
            cells = _filled_cells(rows, column)
            row, word = next(cells[~cells.map(looks_like_number)].items())
            raise ValueError(
                f"{rows.file}: the column {quoted(cells.name)} mixes numbers and words, as where "
                f"row {row} has {quoted(word)}. Give `task` regression or `task` classification."
            )
    read = numbers if task == "regression" else labels
    return read(rows, column, bad, allow_missing=allow_missing)


def share_of_numbers(rows: Rows, column: int) -> float:
    """Return the share of a column's values that start as numbers do, even if badly written."""
    if pa.types.is_temporal(rows.table[column].type):
        return 0.0
    try:
        cells = _filled_cells(rows, column)
    except ValueError:  # Lists, bytes and the like.
        return 0.0
    return float(cells.str.match(r"[-+−–(<>≤≥=~≈ ]*[.,]?\d").sum() / max(len(cells), 1))


def _aligned_cells(rows: Rows, column: int) -> pd.Series:
    """Return the cells without their padding, and blank where they may belong to another column."""
    cells = texts(rows, column, strip=True)
    return cells.mask(cells.index.isin(rows.ragged), "")


def _filled_cells(rows: Rows, column: int) -> pd.Series:
    cells = _aligned_cells(rows, column)
    return cells[~are_missing(cells) & (cells != UNSAVED)]


def _as_exponent(power: re.Match[str]) -> str:
    return "e" + (power[1] or power[2].translate(_LOWERED))


def _wrong_decimal_mark(rows: Rows, distinct: pd.Series, cells: pd.Series) -> tuple[pd.Series, str]:
    """Mark the numbers that lack the column's decimal mark, and refuse if it is unclear."""
    has = {mark: distinct.str.contains(mark, regex=False) for mark in ".,"}
    if mark := rows.file.decimal:
        wanted = f"`decimal` '{mark}' as its mark, and no thousands separator"
        return has["," if mark == "." else "."], wanted
    n_rows = cells[distinct.index].map(cells.value_counts())
    mark, other = sorted(".,", key=lambda mark: -n_rows[has[mark]].sum())
    # Semicolons come from the countries that write a thousand as 1.000.
    may_group = mark == "," or rows.separator == ";"
    if may_group and has[mark].any() and distinct[has[mark]].str.fullmatch(MAYBE_THOUSANDS).all():
        row, text = next(distinct[has[mark]].items())
        raise ValueError(
            f"{rows.file}, row {row}: {quoted(text)} in {quoted(cells.name)} has two readings. "
            f"Give `decimal` '{mark}' if that is a decimal mark, or else remove the thousands "
            "separators."
        )
    return has[other], "one decimal mark, and no thousands separator"


def _refuse(
    rows: Rows, cells: pd.Series, wanted: str, bad: BadRows | None = None, advice: str = ""
) -> None:
    """Record the rows of `cells` in `bad`, or raise if that is None."""
    needs = f"the column {quoted(cells.name)} needs {wanted}"
    if bad is not None:
        for row, text in cells.items():
            bad.setdefault(row, f"{quoted(text)}: {needs}. {advice}".rstrip())
    elif len(cells):
        found = first_few((f"row {row} has {quoted(text)}" for row, text in cells.items()), 3)
        raise ValueError(f"{rows.file}: {needs}, but {found}. {advice}".rstrip())
