"""``skptg featurize``: add descriptors to a file of formulas."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli.options import formula_option, input_files, output_option, prefix_option

if TYPE_CHECKING:
    from skptg.cli.reading import InputFile


@click.command()
@formula_option
@output_option()
@prefix_option
@input_files("file")
def featurize(file: InputFile, formula: str | None, output: Path | None, prefix: str) -> None:
    """Add descriptors to a file of formulas."""
    from skptg import PeriodicTableFeaturizer
    from skptg.cli.columns import formula_column
    from skptg.cli.values import texts
    from skptg.cli.writing import with_columns, write_tables

    rows = file.read()
    featurizer = PeriodicTableFeaturizer().set_output(transform="pandas")
    descriptors = featurizer.fit_transform(texts(rows, formula_column(rows, formula)))
    write_tables([with_columns(rows, descriptors.add_prefix(prefix))], output)
