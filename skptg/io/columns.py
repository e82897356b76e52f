"""Finding the column that the user named, or the one obvious choice. A column is its position."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from skptg.chemistry.elements import SYMBOLS

from .cells import FORMULA_NAMES, looks_like_formula, plain_name
from .messages import first_few, logger, quoted
from .rows import Rows
from .values import share_of_numbers, texts

SAMPLE_ROWS = 20
#: Answers that look like yttrium, nitrogen, nobelium or fluorine.
YES_OR_NO = ({"Y", "N"}, {"Yes", "No"}, {"T", "F"})

_NEVER_THE_MATERIAL = (
    r"(.* )?(id|no\.?|code|substrate|dopant|atmosphere|gas|solvent|precursor|crucible|support)s?"
)
_MAY_HEAD_LABELS = r"(.* )?(sample|specimen|run|batch|heat|label|series|group|type|grade|class)s?"


def named_column(rows: Rows, name: str, option: str) -> int:
    """Find a column by its name, forgiving case, spaces and underscores if there is no such name.

    `option` is the option that gave the name, for the error message.
    """
    exact = [i for i, other in enumerate(rows.names) if other == name]
    found = exact or _matching(rows, re.escape(plain_name(name)))
    if len(found) > 1:
        raise ValueError(f"{rows.file} has {len(found)} columns called {quoted(name)}. Rename one.")
    if not found:
        containing = _matching(rows, rf"(.*\W)?{re.escape(plain_name(name))}(\W.*)?")
        near = [rows.names[i] for i in containing] or get_close_matches(name, rows.names, 1, 0.8)
        hint = f"Did you mean {first_few(map(quoted, near), 3)}? " if near else ""
        raise ValueError(f"{rows.file} has no column {quoted(name)}. {hint}{_advice(rows, option)}")
    return found[0]


def formula_column(rows: Rows, name: str | None) -> int:
    """Find the formulas: by `name`, else by a usual name, else by what the first cells hold."""
    if name is not None:
        return named_column(rows, name, "formula")
    holding = [i for i in _holding(rows, looks_like_formula) if not _holds_labels(rows, i)]
    found = next(filter(None, (_matching(rows, pattern) for pattern in FORMULA_NAMES)), holding)
    # If "material" heads names or grades, ask: the other columns may hold substrates or labels.
    is_weak = found == _matching(rows, FORMULA_NAMES[-1]) and len(found) == 1
    if is_weak and not any(map(looks_like_formula, _first_cells(rows, found[0]))):
        others = first_few(quoted(rows.names[i]) for i in holding)
        raise ValueError(
            f"{rows.file}: {quoted(rows.names[found[0]])} holds no formulas. "
            + (f"Choose {others} with `formula`." if others else _advice(rows, "formula"))
        )
    return _only(rows, found, "formula")


def has_named_formulas(rows: Rows) -> bool:
    """Say whether any column is called "formula" or "composition", or ends in such a word."""
    return bool(_matching(rows, FORMULA_NAMES[1]))


def symbol_column(rows: Rows, name: str | None) -> int:
    """Find the element symbols in the same way."""
    if name is not None:
        return named_column(rows, name, "symbol")
    found = (
        _matching(rows, "(element )?symbols?")
        or _holding(rows, SYMBOLS.__contains__)
        or _matching(rows, "elements?")
    )
    return note_choice(rows, _only(rows, found, "symbol"), "symbol")


def target_column(rows: Rows, name: str | None, taken: Iterable[int]) -> int:
    """Find the property among the columns that are not `taken`.

    It is obvious if it is called "target", is the only one left, or holds the only measurements.
    """
    if name is not None:
        column = named_column(rows, name, "target")
        if column in taken:
            raise ValueError(f"`target` {quoted(name)} is already in use as the input.")
        return column
    found = _matching(rows, "target") or other_columns(rows, taken)
    if len(found) > 1:
        numeric = [i for i in found if share_of_numbers(rows, i) > 0]
        # Whole numbers beside a column of text may be mere labels of the rows.
        if len(numeric) == 1 and not texts(rows, numeric[0]).str.fullmatch(r"\s*\d*\s*").all():
            found = numeric
    return note_choice(rows, _only(rows, found, "target"), "target")


def other_columns(rows: Rows, taken: Iterable[int]) -> list[int]:
    """List the columns that are neither `taken` nor an index that pandas saved."""
    ignored = {*taken, *_matching(rows, r"|unnamed: \d+|index level \d+")}
    return [i for i in range(len(rows.names)) if i not in ignored]


def _matching(rows: Rows, pattern: str) -> list[int]:
    return [i for i, name in enumerate(rows.names) if re.fullmatch(pattern, plain_name(name))]


def _first_cells(rows: Rows, column: int) -> list[str]:
    cells = rows.table[column].slice(0, SAMPLE_ROWS).to_pylist()
    return [cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()]


def _holding(rows: Rows, fits: Callable[[str], bool]) -> list[int]:
    """List the columns in which at least half of the first cells fit."""
    n_rows = min(len(rows), SAMPLE_ROWS)
    columns = range(len(rows.names))
    return [i for i in columns if sum(map(fits, _first_cells(rows, i))) >= n_rows / 2]


def _holds_labels(rows: Rows, column: int) -> bool:
    """Spot what only looks like the formulas: S1, S2 and S3, Y and N, or the substrates."""
    name = plain_name(rows.names[column])
    cells = set(filter(looks_like_formula, _first_cells(rows, column)))
    numbered = [re.fullmatch(r"([A-Z][a-z]?|[A-Z]+)[-_ ]?\d+", cell) for cell in cells]
    prefixes = {match[1] for match in numbered if match}
    # Codes such as S1C2 are all capitals and have an explicit 1. Lists of formulas seldom do.
    is_code = all(map(str.isupper, cells)) and any(
        re.fullmatch(_MAY_HEAD_LABELS, name) or re.search(r"[A-Z]1(?![\d.])|^I[IV]+$", cell)
        for cell in cells
    )
    return (
        is_code
        or (all(numbered) and (len(prefixes) < len(cells) or prefixes <= set(SYMBOLS)))
        or any(cells <= pair for pair in YES_OR_NO)
        or re.fullmatch(_NEVER_THE_MATERIAL, name) is not None
    )


def _only(rows: Rows, found: list[int], role: str) -> int:
    if len(found) > 1:
        names = first_few(quoted(rows.names[i]) for i in found)
        raise ValueError(f"{rows.file}: the {role} could be any of {names}. Choose with `{role}`.")
    if not found:
        raise ValueError(f"{rows.file} has no obvious {role} column. {_advice(rows, role)}")
    return found[0]


def note_choice(rows: Rows, column: int, role: str) -> int:
    """Say which column was taken, unless its name says so, and return it."""
    if plain_name(rows.names[column]) != role:
        logger.info(f"{rows.file}: taking {quoted(rows.names[column])} as the {role} column.")
    return column


def _advice(rows: Rows, option: str) -> str:
    others = "`skip_rows` or `sep`" if rows.separator else "`skip_rows` or `sheet`"
    return (
        f"Its header reads {first_few(map(quoted, rows.names))}. Name one with `{option}` or, if "
        f"that is not the header, add one or use {others}."
    )
