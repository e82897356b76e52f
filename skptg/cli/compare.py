"""``skptg compare``: rank descriptors on a file of formulas and a property."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from skptg.cli import options
from skptg.cli.messages import is_watched

if TYPE_CHECKING:
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile


@click.command()
@options.formula_options
@options.target_option
@click.option(
    "-d",
    "--descriptors",
    metavar="NAME,...",
    multiple=True,
    callback=options.split_at_commas,
    help="What to compare: names such as full, magpie or cone, or .json files of tables.",
)
@options.task_option
@options.folds_option
@options.drop_option
@options.bad_rows_option
@options.output_option()
@options.plot_option()
@options.seed_option
@options.jobs_option
@options.input_files("file")
def compare(
    file: InputFile,
    formula_options: FormulaOptions,
    target: str | None,
    descriptors: list[str],
    task: Literal["auto", "regression", "classification"],
    folds: int,
    drop_bad_rows: bool,
    bad_rows: Path | None,
    output: Path | None,
    plot: Path | None,
    seed: int,
    jobs: int,
) -> None:
    """Rank descriptors by how well they predict a property.

    FILE has a column of formulas, and one of numbers or classes. Every descriptor gets the same
    model and the same folds.
    """
    import skptg
    from skptg.cli.bad_rows import bad_row_list
    from skptg.cli.training import read_examples
    from skptg.io.writing import from_frame, write_tables

    chosen = {name: options.table_or_name(name) for name in descriptors}
    with bad_row_list(bad_rows) as write_list:
        formulas, y = read_examples(
            file, formula_options, target, task, drop_bad_rows=drop_bad_rows, write_list=write_list
        )
    result = skptg.compare_descriptors(
        formulas,
        y,
        chosen or None,
        cv=folds,
        task=task,
        amounts=formulas.amounts,
        n_jobs=jobs,
        random_state=seed,
        verbose=is_watched(),
    )
    if output:
        write_tables([from_frame(result.summary.reset_index(names="descriptor"))], output)
    if plot:
        skptg.plotting.save_figure(result.plot(), plot)
    click.echo(result)
