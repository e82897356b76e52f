"""What the commands learn from: formulas with a property, or elements with their properties."""

import pandas as pd

from skptg import PeriodicImputer
from skptg.chemistry.compositions import read_batch
from skptg.chemistry.formula import Amounts
from skptg.cli import values
from skptg.cli.columns import (
    formula_column,
    named_column,
    other_columns,
    symbol_column,
    target_column,
)
from skptg.cli.messages import first_few, note, quoted
from skptg.cli.reading import Rows


def read_examples(
    rows: Rows,
    formula: str | None,
    target: str | None,
    task: str,
    amounts: Amounts,
    *,
    drop_bad_rows: bool,
) -> tuple[pd.Series, pd.Series]:
    """Return the formulas and the property, as numbers or as classes, indexed by row."""
    inputs = formula_column(rows, formula)
    column = target_column(rows, target, [inputs])
    formulas = values.formulas(rows, inputs)
    batch = read_batch(formulas, amounts=amounts)
    if not drop_bad_rows:
        with values.naming_the_file(rows, "--drop-bad-rows leaves them out."):
            batch.report("raise")

    # Numbers with a few words among them are a damaged property, and not classes.
    numeric = values.share_of_numbers(rows, column) > 0 if task == "auto" else task == "regression"
    try:
        y = (values.numbers if numeric else values.labels)(rows, column, allow_missing=True)
    except ValueError as error:
        is_guess = task == "auto" and numeric and values.share_of_numbers(rows, column) < 0.9
        hint = " For classes, give --task classification." if is_guess else ""
        raise ValueError(f"{error}{hint}") from None
    if not drop_bad_rows and y.isna().any():
        raise ValueError(
            f"{rows.file}: {quoted(y.name)} has no value in row {first_few(y.index[y.isna()], 5)}. "
            "--drop-bad-rows leaves such rows out."
        )

    bad = y.isna() | y.index.isin(y.index[list(batch.errors)])
    if bad.all():
        raise ValueError(f"{rows.file} has no row with both a readable formula and a value.")
    if bad.any():
        note(
            f"{rows.file}: leaving out {bad.sum():,} of {len(y):,} rows for a bad formula or a "
            f"missing value: row {first_few(y.index[bad], 5)}."
        )
    return formulas[~bad], y[~bad]


def read_elements(
    rows: Rows, symbol: str | None, ignored: tuple[str, ...], *, impute: bool
) -> pd.DataFrame:
    """Return the columns of numbers, indexed by symbol."""
    try:
        key = symbol_column(rows, symbol)
    except ValueError as error:
        raise ValueError(f"{error} For formulas and a property, give --target.") from None
    symbols = values.symbols(rows, key)
    others = other_columns(rows, [key, *(named_column(rows, name, "--ignore") for name in ignored)])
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
