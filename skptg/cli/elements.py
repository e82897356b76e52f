"""The elements and their properties, from which ``skptg table`` learns."""

import pandas as pd

from skptg import PeriodicImputer
from skptg.cli.messages import note
from skptg.io import values
from skptg.io.columns import named_column, other_columns, symbol_column
from skptg.io.messages import first_few, quoted
from skptg.io.rows import Rows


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
