"""Reading the rows to predict, in batches, as the training rows were read."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from skptg._support.types import Indices
from skptg.chemistry.components import component_of, stated_amounts
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs
from skptg.cli.bad_rows import BadRowReport
from skptg.cli.examples import Examples
from skptg.cli.messages import note, progress_bar
from skptg.cli.reading import Reading
from skptg.datasets import load_elements
from skptg.io import values
from skptg.io.cells import plain_name
from skptg.io.columns import named_column
from skptg.io.components import component_columns, has_any
from skptg.io.conditions import categories, filled_cells, used_columns
from skptg.io.formulas import (
    GRID_FORMULAS,
    FormulaOptions,
    amounts_in_name,
    find_formulas,
    read_formulas,
)
from skptg.io.messages import first_few, quoted
from skptg.io.reading import read_batches
from skptg.io.rows import BadRows, InputFile, Rows
from skptg.models.conditions import NumericCondition

BATCH_ROWS = 2**14

#: Rows of a file, and the inputs of those that can be predicted, under their row numbers.
NewRows = tuple[Rows, Inputs]


@dataclass(frozen=True)
class Expected:
    """What a model needs of NEW."""

    reading: Reading
    #: Each condition's categories, or None if it is a quantity.
    conditions: dict[str, list[str] | None]
    #: The elements that the model has data for.
    elements: Collection[str] | None
    #: Whether a condition that has no column is an error here, or is left to the caller.
    needs_conditions: bool = True

    @classmethod
    def by_examples(cls, examples: Examples) -> Self:
        """Return what a model of these examples will need."""
        kinds = {
            name: None if one.dtype == float else list(one.cat.categories)
            for name, one in examples.inputs.conditions.items()
        }
        return cls(examples.reading, kinds, load_elements().frame.index)

    @classmethod
    def by_model(cls, model: Any, *, formula_only: bool) -> Self:
        """Return what a fitted model needs."""
        if formula_only and model.conditions_:
            names = first_few(map(quoted, model.conditions_))
            raise ValueError(f"--formula-only does not go with a model that needs {names}.")
        maps = [one.stack.features for one in model.models_]
        conditions = [condition for one in maps for condition in one.conditions.columns]
        quantities = {one.name for one in conditions if isinstance(one, NumericCondition)}
        kinds = {
            name: None
            if name in quantities
            else [kind for one in conditions if one.name == name for kind in one.categories]
            for name in model.conditions_
        }
        reading = Reading.of(model)
        return cls(
            replace(reading, is_chosen=reading.is_chosen or formula_only), kinds, maps[0].elements
        )


def read_new(
    file: InputFile, given: FormulaOptions, expected: Expected, report: BadRowReport
) -> Iterator[NewRows]:
    """Yield batches of rows, each with the inputs of those that can be predicted."""
    bad: BadRows = {}
    options = None
    for rows in read_batches(file, BATCH_ROWS, bad):
        if options is None:
            options = _formula_options(rows, given, expected.reading)
            _check_left_out(rows, expected.reading)
        formulas = read_formulas(rows, options, bad, expected.elements)
        options = formulas.options
        columns = {
            name: _condition(rows, str(name), known, bad)
            for name, known in expected.conditions.items()
            if expected.needs_conditions or _has(rows, str(name))
        }
        conditions = pd.DataFrame(columns, formulas.texts.index)
        report.add(rows, bad)
        is_good = ~conditions.index.isin(bad)
        bad.clear()
        yield rows, Inputs(formulas.batch[is_good], conditions[is_good])


def with_progress(batches: Iterable[NewRows]) -> Iterator[NewRows]:
    """Yield the batches, and show how many rows are done."""
    n_rows = 0
    with progress_bar() as show_progress:
        for rows, inputs in batches:
            yield rows, inputs
            n_rows += len(rows)
            show_progress(n_rows, rows.progress)


def kept_rows(batches: Iterable[NewRows], add: Callable[[Inputs], Indices]) -> Rows:
    """Return the file's rows that a shortlist keeps, given its method `add`."""
    kept: list[Rows] = []
    for rows, inputs in with_progress(batches):
        parts = [*kept, taken(rows, rows.row_numbers.searchsorted(inputs.conditions.index))]
        table = pa.concat_tables(part.table for part in parts)
        numbers = np.concatenate([part.row_numbers for part in parts])
        kept = [taken(replace(rows, table=table, row_numbers=numbers), add(inputs))]
    return kept[0]


def taken(rows: Rows, positions: Indices) -> Rows:
    """Return the rows at some positions."""
    return replace(rows, table=rows.table.take(positions), row_numbers=rows.row_numbers[positions])


def _has(rows: Rows, name: str) -> bool:
    return plain_name(name) in map(plain_name, rows.names)


def _condition(rows: Rows, name: str, known: list[str] | None, bad: BadRows) -> pd.Series:
    if not _has(rows, name):
        raise ValueError(
            f"{rows.file} has no column {quoted(name)}, which is a condition of the model. Add it; "
            f"a cell may be empty. Its header reads {first_few(map(quoted, rows.names))}."
        )
    column = named_column(rows, name, "with")
    if known is None:
        return values.numbers(rows, column, bad, allow_missing=True)
    return categories(rows, column, bad, known)


def _check_left_out(rows: Rows, reading: Reading) -> None:
    """Stop at a column that both files have, and that the user may expect the model to use."""
    filled = {plain_name(name) for i, name in enumerate(rows.names) if len(filled_cells(rows, i))}
    shared = first_few(
        (quoted(name) for name in reading.left_out if plain_name(name) in filled), 30
    )
    if shared and not reading.is_chosen:
        raise ValueError(
            f"{rows.file} has {shared}, which the training rows vary in too. The predictions would "
            "ignore that.\nIf a column is a condition of the measurement, such as a temperature, "
            "train with --with COLUMN. If they are other results, or do not matter, give "
            "--formula-only."
        )
    if shared:
        note(f"{rows.file}: the predictions do not depend on {shared}.")


def _formula_options(rows: Rows, given: FormulaOptions, reading: Reading) -> FormulaOptions:
    """Settle where NEW has its formulas: as `given`, or else where TRAIN had them."""
    trained = reading.formulas
    components = given.components or (() if _has(rows, GRID_FORMULAS) else trained.components)
    if given.formula is None and has_any(rows, components):
        rest = given if given.balance or given.normalize else trained
        total = given.total or trained.total
        options = FormulaOptions(None, components, None, rest.balance, rest.normalize, total)
        columns = component_columns(rows, components)
        stated = stated_amounts([rows.names[i] for i in columns])
        if components == trained.components:
            _refuse_new_components(rows, columns, reading)
    else:
        usual = trained.formula if trained.formula and _has(rows, trained.formula) else None
        name = rows.names[find_formulas(rows, replace(given, formula=given.formula or usual))]
        options, stated = FormulaOptions(name), amounts_in_name(name)
        if stated and given.amounts not in (None, stated) and name not in reading.used:
            raise ValueError(
                f"{rows.file}: {quoted(name)} contradicts --amounts {given.amounts}. Give "
                f"--new-amounts {stated}, or rename the column."
            )
    if given.amounts is None and stated not in (None, trained.amounts):
        note(f"{rows.file}: taking --amounts {stated}, as its header says.")
    amounts = given.amounts or stated or _amounts_as_trained(rows, options, trained)
    return replace(options, amounts=amounts)


def _amounts_as_trained(
    rows: Rows, options: FormulaOptions, trained: FormulaOptions
) -> Amounts | None:
    is_alike = bool(options.components) == bool(trained.components)
    if trained.amounts != "weight":
        return "atoms" if is_alike or not options.components else None
    # Beside a table of oxides by weight, Na2SiO3 counts atoms; beside one of steels, Fe-18Cr not.
    if not is_alike:
        raise ValueError(
            f"The training rows were by weight, but {rows.file} has another layout, and does not "
            "say what its numbers measure. Give --new-amounts weight or --new-amounts atoms."
        )
    note(f"{rows.file}: reading by weight, as in training.")
    return "weight"


def _refuse_new_components(rows: Rows, columns: list[int], reading: Reading) -> None:
    """Refuse a component that TRAIN had none of, which would pass for the balance."""
    known = {component_of(name) for name in reading.used}
    for i in used_columns(rows):
        if i not in columns and component_of(rows.names[i]) not in {None, *known}:
            raise ValueError(
                f"{rows.file} has {quoted(rows.names[i])}, which no training row had. If it is a "
                "component, list it with the others in --components; TRAIN, but not a saved "
                "model, then needs the column too. If it is not, rename it."
            )
