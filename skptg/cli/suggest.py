"""``skptg suggest``: choose the batch to make next, from a saved model and a file of candidates."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options

if TYPE_CHECKING:
    from skptg.chemistry.inputs import Inputs
    from skptg.cli.new_rows import Expected
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile


@click.command()
@click.option(
    "-n",
    "--number",
    type=click.IntRange(1, 1000),
    metavar="N",
    default=5,
    help="Size of the batch.  [default: 5]",
)
@click.option(
    "--goal",
    metavar="[TARGET=]GOAL",
    multiple=True,
    default=["max"],
    help="max, min, a value to hit or a class. Repeat it to trade off two.  [default: max]",
)
@click.option(
    "--limits",
    metavar="TARGET=LOW,HIGH",
    multiple=True,
    help="Range for a prediction, such as gap=1,2. An end may be empty. Repeat it.",
)
@click.option(
    "--conditions",
    metavar="NAME=VALUE,...",
    multiple=True,
    help="Fix a condition, or list the values to choose from; repeat it.",
)
@click.option(
    "--exclude",
    type=options.InputPath(),
    multiple=True,
    help="File of compounds that failed or are under way, such as an earlier batch; repeat it.",
)
@click.option("--revisit", is_flag=True, help="Let a known compound return under new conditions.")
@click.option("--formula-only", is_flag=True, help="No other column is a condition.")
@options.formula_options
@options.coverage_option
@click.option("--drop-bad-rows", is_flag=True, help="Go on without unreadable candidates.")
@options.bad_rows_option
@options.output_option()
@options.prefix_option
@click.argument("model_file", metavar="MODEL", type=options.InputPath())
@options.input_files("candidates")
def suggest(
    model_file: Path,
    candidates: InputFile,
    number: int,
    goal: tuple[str, ...],
    limits: tuple[str, ...],
    conditions: tuple[str, ...],
    exclude: tuple[Path, ...],
    revisit: bool,
    formula_only: bool,
    formula_options: FormulaOptions,
    coverage: float,
    drop_bad_rows: bool,
    bad_rows: Path | None,
    output: Path | None,
    prefix: str,
) -> None:
    """Choose a diverse batch of CANDIDATES to make next, by a MODEL that 'skptg fit' saved.

    Known compounds are left out. Each row comes out with its prediction, its interval, its chance
    of beating the best known value, and the nearest known compound.
    """
    from skptg import load_model
    from skptg.cli.bad_rows import BadRowReport, bad_row_list
    from skptg.cli.goals import typed_conditions, typed_goal, typed_limits
    from skptg.cli.new_rows import Expected, kept_rows, read_new, taken
    from skptg.discovery.suggestions.search import Search
    from skptg.io.writing import check_new_names, with_columns, write_tables

    if model_file.suffix.lower() in options.TABULAR_SUFFIXES:
        raise click.UsageError(
            f"{model_file} is no model. Make one with 'skptg fit', and give it first."
        )
    model = load_model(model_file)
    expected = replace(Expected.by_model(model, formula_only=formula_only), needs_conditions=False)
    search = Search(
        model,
        number,
        typed_goal(model, goal),
        limits=typed_limits(model, limits),
        conditions=typed_conditions(conditions, expected.conditions),
        exclude=_read_excluded(exclude, formula_options, expected) if exclude else None,
        revisit=revisit,
        coverage=coverage,
    )
    with bad_row_list(bad_rows) as write_list:
        unusable = BadRowReport(drop_bad_rows, "--drop-bad-rows leaves them out.", write_list)
        batches = read_new(candidates, formula_options, expected, unusable)
        first = next(batches)
        check_new_names(first[0], [prefix + "predicted", prefix + "chance"])
        rows = kept_rows(chain([first], batches), search.add)
    unusable.close("were left out")
    chosen, columns = search.choose()
    names = {name: prefix + name for name in columns if name not in model.conditions_}
    write_tables([with_columns(taken(rows, chosen), columns.rename(columns=names))], output)


def _read_excluded(paths: tuple[Path, ...], given: FormulaOptions, expected: Expected) -> Inputs:
    """Read files that are laid out as the candidates are, or as the training rows were."""
    from skptg.cli.bad_rows import BadRowReport
    from skptg.cli.new_rows import read_new
    from skptg.discovery.suggestions.shortlist import joined
    from skptg.io.rows import InputFile

    # Their other columns are not predicted from, and --formula may name none of theirs.
    formulas = expected.reading.formulas
    formulas = replace(formulas, formula=given.formula or formulas.formula)
    expected = replace(expected, reading=replace(expected.reading, formulas=formulas, left_out=[]))
    given, remedy = replace(given, formula=None), "Correct or delete them."
    files = (
        read_new(InputFile(path), given, expected, BadRowReport(False, remedy, None))
        for path in paths
    )
    return joined([inputs for _, inputs in chain.from_iterable(files)])
