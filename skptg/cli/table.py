"""``skptg table``: learn a periodic table."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from skptg.cli import options
from skptg.cli.learning_options import Learning
from skptg.cli.messages import is_watched, show

if TYPE_CHECKING:
    from skptg import PeriodicTable
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile, Rows


@click.command()
@click.option(
    "--layout",
    metavar="NAME",
    default="square",
    show_default=True,
    help="line, square, rectangle, hexagonal, cuboid, cylinder, cone or spiral; or a size, such "
    "as 5x18 or 5x5x5.",
)
@click.option("--symbol", metavar="COLUMN", help="Column of element symbols, if it is not obvious.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="A column to leave out; repeat it.")
@click.option("--impute", is_flag=True, help="Estimate missing element properties.")
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    help="'paper' uses the settings of Kusaba et al.",
)
@click.option("--target", metavar="COLUMN", help="Learn the table that best predicts this column.")
@options.formula_options
@options.task_option
@options.drop_option
@options.bad_rows_option
@options.output_option(".json", *options.TABULAR_SUFFIXES)
@options.plot_option(".html")
@options.prefix_option
@options.seed_option
@options.jobs_option
@options.input_files("file", required=False)
def table(
    file: InputFile | None,
    layout: str,
    symbol: str | None,
    ignore: tuple[str, ...],
    impute: bool,
    preset: str | None,
    target: str | None,
    formula_options: FormulaOptions,
    task: Literal["auto", "regression", "classification"],
    drop_bad_rows: bool,
    bad_rows: Path | None,
    output: Path | None,
    plot: Path | None,
    prefix: str,
    seed: int,
    jobs: int,
) -> None:
    """Learn a periodic table, and print it.

    FILE has a row per element: its symbol and its properties. Without FILE, the shipped elements
    are used. With --target, FILE has formulas and a property instead, and the table is the one
    that best predicts it.

    A .json output is the table itself, for 'skptg featurize --table'. The other formats hold the
    elements' coordinates.
    """
    from skptg.io.formulas import FormulaOptions

    has_formulas = formula_options not in (FormulaOptions(), FormulaOptions(amounts="atoms"))
    if target is None and (has_formulas or drop_bad_rows or bad_rows or task != "auto"):
        raise click.UsageError(
            "The options for formulas, --task and --drop-bad-rows need --target."
        )
    if target is not None and (symbol or ignore or impute or preset):
        raise click.UsageError("--symbol, --ignore, --impute and --preset do not go with --target.")
    if file is None and (target is not None or symbol or ignore or impute):
        raise click.UsageError("--target, --symbol, --ignore and --impute need a FILE.")

    import skptg
    from skptg.cli.bad_rows import bad_row_list
    from skptg.cli.elements import read_elements
    from skptg.cli.examples import read_examples
    from skptg.io.reading import read_rows

    rows = None
    if file and target is not None:
        learning = Learning((target,), task=task, drop_bad_rows=drop_bad_rows)
        with bad_row_list(bad_rows) as write_list:
            examples = read_examples(file, formula_options, learning, write_list)
        ((name, y),) = examples.targets.items()
        supervised = skptg.SupervisedTableGenerator(
            _parse_layout(layout),
            task=examples.tasks[name],
            verbose=is_watched(),
            random_state=seed,
        )
        learned = supervised.fit(examples.inputs.batch, y).table_
    else:
        if file:
            rows = read_rows(file)
            elements = read_elements(rows, symbol, ignore, impute=impute)
        else:
            elements = skptg.datasets.load_elements().frame
        generator = skptg.PeriodicTableGenerator.from_preset(
            preset or "default",
            layout=_parse_layout(layout),
            n_jobs=jobs,
            verbose=is_watched(),
            random_state=seed,
        )
        learned = generator.fit(elements).table_

    if output:
        _save(learned, rows, prefix, output)
    if plot:
        draw_table(learned, plot)
    show(learned)


def _parse_layout(text: str) -> str | list[int]:
    """Turn a size such as 5x18 into numbers, and leave a name to the generator."""
    if not re.fullmatch(r"\d+([xX×]\d+){1,2}", text):
        return text
    return [int(side) for side in re.split("[xX×]", text)]


def draw_table(learned: PeriodicTable, path: Path) -> None:
    """Save a picture of a table, or a page on which it can be turned by hand."""
    from skptg import plotting

    interactive = path.suffix.lower() == ".html"
    figure = plotting.plot_interactive_table(learned) if interactive else learned.plot()
    plotting.save_figure(figure, path)


def _save(learned: PeriodicTable, rows: Rows | None, prefix: str, path: Path) -> None:
    from skptg.io.writing import from_frame, with_columns, write_tables

    coordinates = learned.coordinates.add_prefix(prefix)
    if path.suffix.lower() == ".json":
        learned.save(path)
    elif rows is None:
        write_tables([from_frame(coordinates.reset_index(names="symbol"))], path)
    else:
        write_tables([with_columns(rows, coordinates)], path)
