"""A column's cells as text, numbers or class labels, in a Series indexed by row in the file."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg._support.types import Indices, Mask
from skptg.chemistry.elements import SYMBOLS

from .cells import LIMIT_SIGN, MAYBE_THOUSANDS, NUMBER, UNSAVED, is_missing, looks_like_number
from .messages import first_few, logger, quoted
from .rows import BadRows, Rows

_NUMBER, _LIMIT = re.compile(NUMBER), re.compile(LIMIT_SIGN + NUMBER)
_POWER_OF_TEN = re.compile(r"\s*[×xX*·]\s*10(?:\^\{?([-+]?\d+)\}?|([⁻⁺]?[⁰¹²³⁴-⁹]+))$")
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
    # Measurements repeat, so each spelling is read once.
    codes, distinct = pd.factorize(cells.to_numpy())
    plain = [_POWER_OF_TEN.sub(_as_exponent, cell.replace("−", "-")) for cell in distinct]
    is_limit = _marks(_LIMIT.fullmatch, plain)
    if rows.file.limit_as_value:
        plain = [re.sub(f"^{LIMIT_SIGN}", "", cell) for cell in plain]
    plain = [cell if _NUMBER.fullmatch(cell) else "nan" for cell in plain]
    values = np.array([float(cell.replace(",", ".")) for cell in plain])

    def refuse(marked: Mask, wanted: str, advice: str = "") -> None:
        if marked.any():
            _refuse(rows, cells[marked[codes]], wanted, bad, advice)

    if not pa.types.is_floating(rows.table[column].type):
        has_wrong_mark, wanted = _wrong_decimal_mark(rows, cells, plain, codes)
        refuse(has_wrong_mark, wanted)
        values[has_wrong_mark] = np.nan
    is_gap = _marks(is_missing, distinct)
    is_bad = ~np.isfinite(values) & ~(is_gap & allow_missing)
    if bad is not None:
        refuse(is_bad & is_gap, "a value")
    advice = "That is a limit, and no measurement: `limit_as_value` takes the limit as the value."
    refuse(is_bad & is_limit, "a number", advice)
    refuse(is_bad, "a finite number, with no unit or thousands separator")
    if rows.file.limit_as_value and (n_limits := is_limit[codes].sum()):
        logger.info(f"{rows.file}: taking {n_limits:,} limit(s) in {quoted(cells.name)} as values.")
    values[is_bad] = np.nan
    return pd.Series(values[codes], cells.index, name=cells.name)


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
    return cells.mask(cells.index.isin(rows.ragged), "") if rows.ragged else cells


def _filled_cells(rows: Rows, column: int) -> pd.Series:
    cells = _aligned_cells(rows, column)
    return cells[~are_missing(cells) & (cells != UNSAVED)]


def _as_exponent(power: re.Match[str]) -> str:
    return "e" + (power[1] or power[2].translate(_LOWERED))


def _marks(test: Callable[[str], object], cells: Iterable[str]) -> Mask:
    return np.fromiter(map(bool, map(test, cells)), bool)


def _wrong_decimal_mark(
    rows: Rows, cells: pd.Series, spellings: list[str], codes: Indices
) -> tuple[Mask, str]:
    """Mark the `spellings` that lack the column's decimal mark, and refuse if it is unclear.

    `codes` gives each cell's position in `spellings`.
    """
    has = {mark: np.array([mark in cell for cell in spellings], bool) for mark in ".,"}
    if mark := rows.file.decimal:
        wanted = f"`decimal` '{mark}' as its mark, and no thousands separator"
        return has["," if mark == "." else "."], wanted
    mark, other = sorted(".,", key=lambda mark: -has[mark][codes].sum())
    marked = [cell for cell in spellings if mark in cell]
    # Semicolons come from the countries that write a thousand as 1.000.
    may_group = mark == "," or rows.separator == ";"
    if may_group and marked and all(re.fullmatch(MAYBE_THOUSANDS, cell) for cell in marked):
        raise ValueError(
            f"{rows.file}, row {cells.index[has[mark][codes].argmax()]}: {quoted(marked[0])} in "
            f"{quoted(cells.name)} has two readings. Give `decimal` '{mark}' if that is a decimal "
            "mark, or else remove the thousands separators."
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
