"""``skptg featurize``: add descriptors to a file of formulas."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.messages import note, progress_bar

if TYPE_CHECKING:
    import pyarrow as pa

    from skptg import PeriodicTableFeaturizer
    from skptg.cli.reading import InputFile

BATCH_ROWS = 2**16
BATCH_VALUES = 2**21


@click.command()
@options.formula_option
@click.option(
    "--preset",
    type=click.Choice(["paper", "full"]),
    default="paper",
    show_default=True,
    help="'paper' is the mean place in the table; 'full' has hundreds of columns, for accuracy.",
)
@click.option(
    "--blocks",
    metavar="NAME,...",
    multiple=True,
    callback=options.split_at_commas,
    help="Groups of columns, in place of the preset's.",
)
@click.option(
    "--table",
    metavar="NAME|FILE",
    default="cone",
    show_default=True,
    help="A built-in table, or a .json file from 'skptg table'.",
)
@options.amounts_option
@options.on_error_option
@options.output_option()
@options.prefix_option
@options.input_files("file")
def featurize(
    file: InputFile,
    formula: str | None,
    preset: str,
    blocks: list[str],
    table: str,
    amounts: str,
    on_error: str,
    output: Path | None,
    prefix: str,
) -> None:
    """Add descriptors to a file of formulas.

    FILE is CSV, TSV, Excel or Parquet. Its columns come out unchanged, followed by the new ones.
    """
    from skptg import PeriodicTableFeaturizer
    from skptg.cli.writing import write_tables

    featurizer = PeriodicTableFeaturizer.from_preset(
        preset,
        table=options.table_or_name(table),
        amounts=amounts,
        on_error=on_error,
    )
    if blocks:
        featurizer.set_params(blocks=blocks)
    write_tables(_described(file, formula, featurizer, prefix), output)


def _described(
    file: InputFile, formula: str | None, featurizer: PeriodicTableFeaturizer, prefix: str
) -> Iterator[pa.Table]:
    import pandas as pd

    from skptg.chemistry.compositions import BadRowsWarning
    from skptg.cli.columns import formula_column
    from skptg.cli.values import formulas, naming_the_file
    from skptg.cli.writing import with_columns

    names = [prefix + label for label in featurizer.feature_labels()]
    column, n_rows, n_bad = None, 0, 0
    with progress_bar() as show_progress:
        for rows in file.batches(min(BATCH_ROWS, BATCH_VALUES // len(names))):
            if column is None:
                column = formula_column(rows, formula)
            cells = formulas(rows, column)
            with naming_the_file(rows, "--on-error nan leaves their descriptors empty."):
                descriptors = pd.DataFrame(featurizer.transform(cells), columns=names, copy=False)
            n_rows, n_bad = n_rows + len(rows), n_bad + descriptors.iloc[:, 0].isna().sum()
            if n_bad:  # One batch's examples are enough.
                warnings.simplefilter("ignore", BadRowsWarning)
            yield with_columns(rows, descriptors)
            show_progress(n_rows, rows.progress)
    if n_bad:
        note(f"{file}: {n_bad:,} of {n_rows:,} rows have empty descriptors.")
