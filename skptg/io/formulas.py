"""A file's formulas: from a column of them, or from a column for each component."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from skptg.chemistry.compositions import Batch, read_batch
from skptg.chemistry.formula import Amounts

from .cells import plain_name
from .columns import formula_column, has_named_formulas, note_choice
from .components import (
    apparent_shares,
    component_columns,
    component_formulas,
    components_error,
    contradicts,
    has_any,
)
from .messages import logger, quoted
from .rows import BadRows, Rows
from .values import texts

#: The column of formulas in a grid of candidates. Its other columns only repeat what that says.
GRID_FORMULAS = "formula (at%)"

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-.] ?(Feb|Sep|Nov)|(Feb|Sep|Nov)[- ]\d\d$|\d+/\d+/\d+$")
_BY_WEIGHT = re.compile(r"\b(wt|(weight|mass) ?(%|percent|fraction)|by (weight|mass))")
_IN_ATOMS = re.compile(r"\b(at|atom|atomic|mol|mole|molar)\.? ?(%|percent|fraction|ratio)")


@dataclass(frozen=True)
class FormulaOptions:
    """Where a file has its formulas. `compositions_from_columns` describes the last four."""

    formula: str | None = None
    components: tuple[str, ...] = ()
    amounts: Amounts | None = None
    balance: str | None = None
    normalize: bool = False
    total: float | None = None


@dataclass(frozen=True)
class Formulas:
    """The formulas of some rows, indexed by row in the file."""

    texts: pd.Series
    #: How to read `texts`. Formulas made from components are always in atoms.
    amounts: Amounts
    #: `texts`, parsed. A bad row is empty.
    batch: Batch
    #: The columns that they came from.
    columns: list[int]
    #: The options with every choice settled, for the file's later batches.
    options: FormulaOptions


def read_formulas(
    rows: Rows, options: FormulaOptions, bad: BadRows, allowed: Collection[str] | None = None
) -> Formulas:
    """Find and read the formulas. A row that gives none, or an element not `allowed`, is `bad`."""
    # Of two files that share their options, one may have components and the other formulas.
    lacks_components = not has_any(rows, options.components) and has_named_formulas(rows)
    if options.components and not lacks_components:
        columns = component_columns(rows, options.components)
        cells, measured = component_formulas(
            rows, columns, bad, options.amounts, options.balance, options.normalize, options.total
        )
        options = replace(options, amounts=measured)
        amounts: Amounts = "atoms"
    else:
        columns = [find_formulas(rows, options)]
        cells = texts(rows, columns[0])
        amounts = _amounts_of_formulas(rows, columns[0], options.amounts)
        options = FormulaOptions(rows.names[columns[0]], amounts=amounts)

    batch = read_batch(
        cells.mask(cells.index.isin(bad), "") if bad else cells, amounts=amounts, allowed=allowed
    )
    for position in batch.errors:
        if (row := int(rows.row_numbers[position])) not in bad:
            bad[row] = _reason(batch, position)
    return Formulas(cells, amounts, batch, columns, options)


def find_formulas(rows: Rows, options: FormulaOptions) -> int:
    """Find the column of formulas, or say how to read a file that has components instead."""
    shares = None
    if options.formula is None and not has_named_formulas(rows):
        shares = apparent_shares(rows)
    try:
        column = formula_column(rows, options.formula)
    except ValueError:
        if shares is None:
            raise
        column = None
    if column is None or (shares is not None and contradicts(rows, shares, column)):
        raise components_error(rows, shares, options.balance, options.normalize)
    if options.formula is None:
        note_choice(rows, column, "formula")
    if not options.components and (options.balance or options.normalize or options.total):
        raise ValueError("`balance`, `normalize` and `total` need `components`.")
    return column


def amounts_in_name(name: str) -> Amounts | None:
    """Return what the name of a column of formulas says that their numbers measure."""
    name = plain_name(name)
    return "weight" if _BY_WEIGHT.search(name) else "atoms" if _IN_ATOMS.search(name) else None


def _amounts_of_formulas(rows: Rows, column: int, asked: Amounts | None) -> Amounts:
    if asked is None and amounts_in_name(rows.names[column]) == "weight":
        logger.info(f"{rows.file}: reading by weight, as {quoted(rows.names[column])} says.")
        return "weight"
    return asked or "atoms"


def _reason(batch: Batch, position: int) -> str:
    if _DATE.match(text := batch.entries[position]):
        return (
            f"{quoted(text)} is a date. Excel makes dates of formulas such as FeB2 and SeP2, "
            "unless their column is set to Text."
        )
    return batch.explain(position)
