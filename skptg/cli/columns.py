"""Finding the column that the user named, or the one obvious choice. A column is its position."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from skptg.chemistry import parse_formula
from skptg.chemistry.elements import SYMBOLS
from skptg.cli.messages import first_few, note, quoted
from skptg.cli.reading import Rows
from skptg.cli.values import share_of_numbers, texts

FORMULA_NAME = r"(.* )?(formula[es]?|compositions?)( pretty)?"
SAMPLE_ROWS = 20


def named_column(rows: Rows, name: str, option: str) -> int:
    """Find a column by its name, forgiving case, spaces and underscores if there is no such name.

    `option` is the flag that gave the name, for the error message.
    """
    exact = [i for i, other in enumerate(rows.names) if other == name]
    found = exact or _matching(rows, re.escape(_plain(name)))
    if len(found) > 1:
        raise ValueError(f"{rows.file} has {len(found)} columns called {quoted(name)}. Rename one.")
    if not found:
        raise ValueError(f"{rows.file} has no column {quoted(name)}. {_advice(rows, option)}")
    return found[0]


def formula_column(rows: Rows, name: str | None) -> int:
    """Find the formulas: by `name`, else by a usual name, else by what the first cells hold."""
    if name is not None:
        return named_column(rows, name, "--formula")
    found = (
        _matching(rows, "formula")
        or _matching(rows, FORMULA_NAME)
        or _holding(rows, _is_formula)
        or _matching(rows, "(compound|material)s?")
    )
    return _only(rows, found, "formula")


def symbol_column(rows: Rows, name: str | None) -> int:
    """Find the element symbols in the same way."""
    if name is not None:
        return named_column(rows, name, "--symbol")
    found = (
        _matching(rows, "(element )?symbols?")
        or _holding(rows, SYMBOLS.__contains__)
        or _matching(rows, "elements?")
    )
    return _only(rows, found, "symbol")


def target_column(rows: Rows, name: str | None, taken: Iterable[int]) -> int:
    """Find the property among the columns that are not `taken`.

    It is obvious if it is called "target", is the only one left, or holds the only measurements.
    """
    if name is not None:
        column = named_column(rows, name, "--target")
        if column in taken:
            raise ValueError(f"--target {quoted(name)} is already in use as the input.")
        return column
    found = _matching(rows, "target") or other_columns(rows, taken)
    if len(found) > 1:
        numeric = [i for i in found if share_of_numbers(rows, i) > 0]
        # Whole numbers beside a column of text may be mere labels of the rows.
        if len(numeric) == 1 and not texts(rows, numeric[0]).str.fullmatch(r"\s*\d*\s*").all():
            found = numeric
    return _only(rows, found, "target")


def other_columns(rows: Rows, taken: Iterable[int]) -> list[int]:
    """List the columns that are neither `taken` nor an index that pandas saved."""
    ignored = {*taken, *_matching(rows, r"|unnamed: \d+|index level \d+")}
    return [i for i in range(len(rows.names)) if i not in ignored]


def _plain(name: str) -> str:
    return " ".join(re.sub("[_-]", " ", unicodedata.normalize("NFKC", name)).casefold().split())


def _matching(rows: Rows, pattern: str) -> list[int]:
    return [i for i, name in enumerate(rows.names) if re.fullmatch(pattern, _plain(name))]


def _holding(rows: Rows, fits: Callable[[str], bool]) -> list[int]:
    """List the columns whose first cells all fit. If the name fits too, it is not a header."""
    sample = rows.table.slice(0, SAMPLE_ROWS).columns
    return [
        i
        for i, (name, cells) in enumerate(zip(rows.names, sample, strict=True))
        if all(isinstance(cell, str) and fits(cell.strip()) for cell in cells.to_pylist())
        and not fits(name.strip())
    ]


def _is_formula(text: str) -> bool:
    try:
        parse_formula(text)
    except ValueError:
        return False
    return True


def _only(rows: Rows, found: list[int], role: str) -> int:
    if len(found) > 1:
        names = first_few(quoted(rows.names[i]) for i in found)
        raise ValueError(f"{rows.file}: the {role} could be any of {names}. Choose with --{role}.")
    if not found:
        raise ValueError(f"{rows.file} has no obvious {role} column. {_advice(rows, f'--{role}')}")
    if _plain(rows.names[found[0]]) != role:
        note(f"{rows.file}: taking {quoted(rows.names[found[0]])} as the {role} column.")
    return found[0]


def _advice(rows: Rows, option: str) -> str:
    others = "--skip-rows or --sep" if rows.separator else "--skip-rows or --sheet"
    return (
        f"Its header reads {first_few(map(quoted, rows.names))}. Name one with {option} or, if "
        f"that is not the header, add one or use {others}."
    )
