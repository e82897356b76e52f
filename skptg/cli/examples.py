"""The rows that a command learns from: formulas, with their conditions and properties."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from skptg._support.targets import Task, guess_task
from skptg.chemistry.inputs import Inputs
from skptg.cli.bad_rows import BadRowReport, ListWriter
from skptg.cli.learning_options import Learning
from skptg.cli.messages import naming_target, note
from skptg.cli.reading import Reading
from skptg.datasets import load_elements
from skptg.io import values
from skptg.io.columns import named_column, target_column
from skptg.io.conditions import categories, filled_cells, possible_conditions, used_columns
from skptg.io.formulas import FormulaOptions, read_formulas
from skptg.io.messages import first_few, quoted
from skptg.io.reading import read_rows
from skptg.io.rows import BadRows, InputFile, Rows


@dataclass(frozen=True)
class Examples:
    """The usable rows of a file, indexed by their numbers in it."""

    inputs: Inputs
    #: A column for each property. Only several may have gaps.
    targets: pd.DataFrame
    tasks: dict[str, Task]
    groups: pd.Series | None
    reading: Reading


def read_examples(
    file: InputFile,
    formula_options: FormulaOptions,
    learning: Learning,
    write_list: ListWriter | None,
) -> Examples:
    """Read a file's formulas, conditions, properties and groups."""
    bad: BadRows = {}
    rows = read_rows(file, bad)
    allowed = load_elements().frame.index if learning.drop_bad_rows else None
    formulas = read_formulas(rows, formula_options, bad, allowed)
    conditions = _conditions(rows, learning, formulas.columns, bad)
    group = [] if learning.group is None else [named_column(rows, learning.group, "group")]
    taken = [*formulas.columns, *conditions, *group]
    targets = _targets(rows, learning, taken, bad)
    groups = _groups(rows, group[0], bad) if group else None

    report = BadRowReport(learning.drop_bad_rows, "--drop-bad-rows leaves them out.", write_list)
    report.add(rows, bad)
    report.close("are left out")
    if len(bad) == len(rows):
        raise ValueError(f"{file} has no row with both a readable formula and a value.")

    index = formulas.texts.index
    is_good = ~index.isin(bad)
    frame = pd.DataFrame({one.name: one for one in conditions.values()}, index)
    inputs = Inputs(formulas.batch[is_good], frame[is_good], formulas.options.formula)
    y = pd.concat(targets.values(), axis=1)[is_good]
    tasks = {name: _task(file, column, learning) for name, column in y.items()}
    # The classes 0 and 1 were read as floats, and should not come out as 0.0 and 1.0.
    coded = [name for name in y if tasks[name] == "classification" and y[name].dtype == float]
    reading = Reading(
        formulas.options,
        used=[rows.names[i] for i in used_columns(rows)],
        left_out=[rows.names[i].strip() for i in possible_conditions(rows, [*taken, *targets])],
        is_chosen=learning.chooses_conditions,
    )
    y = y.astype(dict.fromkeys(coded, "Int64"))
    return Examples(inputs, y, tasks, None if groups is None else groups[is_good], reading)


def note_left_out(file: InputFile, reading: Reading) -> None:
    """Name the columns that might be conditions, and are not used."""
    if reading.left_out:
        note(
            f"{file}: leaving out {first_few(map(quoted, reading.left_out), 30)}. Give --with "
            "for any that is a condition of the measurement, and not another result."
        )


def _named_columns(rows: Rows, names: Sequence[str], option: str) -> list[int]:
    return list(dict.fromkeys(named_column(rows, name, option) for name in names))


def _conditions(
    rows: Rows, learning: Learning, formula_columns: list[int], bad: BadRows
) -> dict[int, pd.Series]:
    named = _named_columns(rows, learning.conditions, "with")
    kinds = _named_columns(rows, learning.categories, "category")
    conditions = {}
    for column in dict.fromkeys([*named, *kinds]):
        name = quoted(rows.names[column])
        if column in formula_columns:
            raise ValueError(f"{rows.file}: {name} gives the formulas, so it is no condition.")
        if filled_cells(rows, column).empty:
            raise ValueError(f"{rows.file}: the condition {name} is empty in every row.")
        read = None if column in kinds else values.condition(rows, column, bad)
        is_quantity = read is not None and read.dtype == float
        conditions[column] = read if is_quantity else categories(rows, column, bad)
    return conditions


def _targets(
    rows: Rows, learning: Learning, taken: list[int], bad: BadRows
) -> dict[int, pd.Series]:
    names = learning.targets or [None]
    columns = dict.fromkeys(target_column(rows, name, taken) for name in names)
    are_several = len(columns) > 1
    targets = {
        column: values.target(rows, column, learning.task, bad, allow_missing=are_several)
        for column in columns
    }
    is_empty = pd.concat(targets, axis=1).isna().all(axis=1)
    for row in is_empty.index[is_empty]:
        bad.setdefault(row, "it has no value for any target.")
    return targets


def _groups(rows: Rows, column: int, bad: BadRows) -> pd.Series:
    groups = filled_cells(rows, column).reindex(pd.Index(rows.row_numbers, name="row"))
    for row in groups.index[groups.isna()]:
        bad.setdefault(row, f"it has no group in {quoted(rows.names[column])}.")
    return groups


def _task(file: InputFile, target: pd.Series, learning: Learning) -> Task:
    name = quoted(target.name)
    if target.isna().all():
        raise ValueError(f"{file}: the target {name} has no value in any usable row.")
    with naming_target(target.name):
        task = guess_task(target) if learning.task == "auto" else learning.task
    if task == "classification" and target.dtype == float:
        note(
            f"{file}: {name} holds only {target.min():g} and {target.max():g}, which are taken as "
            "classes. --task regression takes them as quantities."
        )
    if task == "classification" and learning.scale != "auto":
        raise ValueError(f"--scale is for quantities, but {name} holds classes.")
    return task
