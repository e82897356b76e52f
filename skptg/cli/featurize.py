"""``skptg featurize``: add descriptors to a file of formulas."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.messages import progress_bar

if TYPE_CHECKING:
    import pyarrow as pa

    from skptg import PeriodicTableFeaturizer
    from skptg.cli.bad_rows import BadRowReport
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import BadRows, InputFile

BATCH_ROWS = 2**16
BATCH_VALUES = 2**21


@click.command()
@options.formula_options
@click.option(
    "--preset",
    type=click.Choice(["paper", "full", "pretrained"]),
    default="paper",
    show_default=True,
    help="'paper' is the mean coordinates in the table; 'full' has hundreds of columns, for "
    "accuracy; 'pretrained' adds estimates learned from open DFT data.",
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
@options.on_error_option
@options.bad_rows_option
@options.output_option()
@options.prefix_option
@options.input_files("file")
def featurize(
    file: InputFile,
    formula_options: FormulaOptions,
    preset: str,
    blocks: list[str],
    table: str,
    on_error: str,
    bad_rows: Path | None,
    output: Path | None,
    prefix: str,
) -> None:
    """Add descriptors to a file of formulas.

    FILE is text, a workbook or Parquet. Its columns come out unchanged, followed by the new ones.
    """
    from skptg import PeriodicTableFeaturizer
    from skptg.cli.bad_rows import BadRowReport, bad_row_list
    from skptg.io.writing import write_tables
    from skptg.tables import as_table

    featurizer = PeriodicTableFeaturizer.from_preset(preset, table=as_table(table), on_error="nan")
    if blocks:
        featurizer.set_params(blocks=blocks)
    with bad_row_list(bad_rows) as write_list:
        remedy = "--on-error nan leaves their descriptors empty."
        report = BadRowReport(on_error == "nan", remedy, write_list)
        write_tables(_featurized(file, formula_options, featurizer, prefix, report), output)
    report.close("have empty descriptors")


def _featurized(
    file: InputFile,
    formula_options: FormulaOptions,
    featurizer: PeriodicTableFeaturizer,
    prefix: str,
    report: BadRowReport,
) -> Iterator[pa.Table]:
    import pandas as pd

    from skptg.chemistry import BadRowsWarning
    from skptg.descriptors.any_featurizer import known_elements
    from skptg.io.formulas import read_formulas
    from skptg.io.reading import read_batches
    from skptg.io.writing import with_columns

    names = [prefix + label for label in featurizer.feature_labels()]
    elements = known_elements(featurizer)
    bad: BadRows = {}
    with progress_bar() as show_progress:
        for rows in read_batches(file, min(BATCH_ROWS, BATCH_VALUES // len(names)), bad):
            formulas = read_formulas(rows, formula_options, bad, elements)
            formula_options = formulas.options
            report.add(rows, bad)
            bad.clear()
            with warnings.catch_warnings(action="ignore", category=BadRowsWarning):
                values = featurizer.transform(formulas.batch)
            del formulas  # Free this batch before the next is parsed.
            yield with_columns(rows, pd.DataFrame(values, columns=names, copy=False))
            show_progress(report.n_rows, rows.progress)
