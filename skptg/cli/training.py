"""What the commands learn from: formulas with a property, or elements with their properties."""

import pandas as pd

from skptg import PeriodicImputer
from skptg.chemistry.compositions import Batch
from skptg.cli.bad_rows import BadRowReport, ListWriter
from skptg.cli.messages import note
from skptg.datasets import load_elements
from skptg.io import values
from skptg.io.columns import named_column, other_columns, symbol_column, target_column
from skptg.io.formulas import FormulaOptions, read_formulas
from skptg.io.messages import first_few, quoted
from skptg.io.reading import read_rows
from skptg.io.rows import BadRows, InputFile, Rows


def read_examples(
    file: InputFile,
    formula_options: FormulaOptions,
    target: str | None,
    task: str,
    *,
    drop_bad_rows: bool,
    write_list: ListWriter | None,
) -> tuple[Batch, pd.Series]:
    """Return the parsed formulas and the property, as numbers or as classes, indexed by row."""
    bad: BadRows = {}
    rows = read_rows(file, bad)
    allowed = load_elements().frame.index if drop_bad_rows else None
    formulas = read_formulas(rows, formula_options, bad, allowed)
    y = values.target(rows, target_column(rows, target, formulas.columns), task, bad)

    report = BadRowReport(drop_bad_rows, "--drop-bad-rows leaves them out.", write_list)
    report.add(rows, bad)
    report.close("are left out")
    if len(bad) == len(rows):
        raise ValueError(f"{file} has no row with both a readable formula and a value.")
    is_good = ~y.index.isin(bad)
    return formulas.batch[is_good], y[is_good]


def read_elements(
    rows: Rows, symbol: str | None, ignored: tuple[str, ...], *, impute: bool
) -> pd.DataFrame:
    """Return the columns of numbers, indexed by symbol."""
    try:
        key = symbol_column(rows, symbol)
    except ValueError as error:
        raise ValueError(f"{error} For formulas and a property, give --target.") from None
    symbols = values.symbols(rows, key)
    others = other_columns(rows, [key, *(named_column(rows, name, "ignore") for name in ignored)])
    numeric = [column for column in others if values.share_of_numbers(rows, column) > 0.5]
    if not numeric:
        raise ValueError(f"{rows.file} has no column of numbers to learn a table from.")
    if left_out := [quoted(rows.names[column]) for column in others if column not in numeric]:
        note(f"{rows.file}: leaving out {first_few(left_out)}, for want of numbers.")

    frame = pd.concat([values.numbers(rows, i, allow_missing=True) for i in numeric], axis=1)
    gaps = frame.isna()
    frame = frame.set_axis(symbols.tolist())
    if not (n_gaps := gaps.sum().sum()):
        return frame
    if not impute:
        row = gaps.any(axis=1).idxmax()
        raise ValueError(
            f"{rows.file} lacks {n_gaps:,} value(s), first {quoted(gaps.loc[row].idxmax())} in row "
            f"{row}. Use --impute to estimate them, or --ignore to leave a column out."
        )
    note(f"{rows.file}: estimating {n_gaps:,} missing value(s) from the periodic trends.")
    return PeriodicImputer().set_output(transform="pandas").fit_transform(frame)
