"""``skptg fit``: learn properties from a file, and save the model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.learning_options import (
    Bounds,
    Learning,
    bounds_option,
    effort_option,
    learning_options,
    pretrained_option,
)

if TYPE_CHECKING:
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile


@click.command()
@click.option(
    "-o",
    "--output",
    type=options.OutputPath(),
    metavar="MODEL",
    required=True,
    help="Write the model to this file, such as gap.skptg.",
)
@learning_options
@bounds_option
@pretrained_option
@effort_option
@options.formula_options
@options.bad_rows_option
@options.plot_option()
@options.report_option
@options.seed_option
@options.jobs_option
@options.input_files("train")
def fit(
    train: InputFile,
    output: Path,
    learning: Learning,
    bounds: tuple[Bounds, ...],
    no_pretrained: bool,
    effort: str,
    formula_options: FormulaOptions,
    bad_rows: Path | None,
    plot: Path | None,
    report: Path | None,
    seed: int,
    jobs: int,
) -> None:
    """Learn properties from TRAIN, and save the model for 'skptg predict'.

    TRAIN has formulas, a column of numbers or classes for each property, and perhaps conditions.
    The cross-validated error goes to standard error, and --plot draws the predictions behind it.
    """
    if output.suffix.lower() in options.TABULAR_SUFFIXES:
        raise ValueError(f"Cannot write {output}: a model is no table. End its name in .skptg.")

    from skptg.cli import training
    from skptg.cli.bad_rows import bad_row_list
    from skptg.cli.examples import note_left_out, read_examples

    with bad_row_list(bad_rows) as write_list:
        examples = read_examples(train, formula_options, learning, write_list)
    model = training.new_model(
        examples, learning, bounds, seed, jobs, pretrained=not no_pretrained, effort=effort
    )
    note_left_out(train, examples.reading)
    training.train(model, examples)
    model.save(output)
    training.note_validation(model)
    training.write_validation(model, plot, report)
