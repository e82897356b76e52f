"""Files with a column for each element or compound."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg.chemistry.components import component_of, read_components
from skptg.chemistry.formula import Amounts
from skptg.chemistry.headers import read_header

from .cells import MISSING, looks_like_number, plain_name
from .columns import named_column
from .rows import BadRows, Rows
from .values import numbers, texts

_WORD = r"[A-Za-z]+\.?"
_SUMMARY = r"(?i)\s*(?:totals?|sum|mean|average|avg|median|min|max|std)[.:\s]*"


def component_columns(rows: Rows, names: Sequence[str]) -> list[int]:
    """Find columns by header or by component. One name may list several, between commas."""
    return [
        found[0]
        if len(found := _called(rows, name)) == 1
        else named_column(rows, name, "components")
        for name in _split(rows, names)
    ]


def has_any(rows: Rows, names: Sequence[str]) -> bool:
    """Say whether the file has any of the components that `names` lists."""
    return any(_called(rows, name) for name in _split(rows, names))


def _split(rows: Rows, names: Sequence[str]) -> list[str]:
    lists = ([name] if _called(rows, name) else name.split(",") for name in names)
    return [name.strip() for names in lists for name in names if name.strip()]


def _called(rows: Rows, name: str) -> list[int]:
    """Try the header, then its component, so that Cr finds "Cr (wt%)", then any letter case."""
    columns = list(enumerate(rows.names))
    return (
        [i for i, header in columns if header.strip() == name.strip()]
        or [i for i, header in columns if component_of(header) == name]
        or [i for i, header in columns if plain_name(header) == plain_name(name)]
    )


def usual_amounts(headers: Sequence[str], balance: str | None) -> Amounts:
    """Return what bare numbers measure by custom: a steel is analysed by weight."""
    read = filter(None, map(read_header, [*headers, balance]))
    components = {header.component for header in read}
    return "weight" if {"Fe", "C", "Mn"} <= components else "atoms"


def component_formulas(
    rows: Rows,
    columns: list[int],
    bad: BadRows,
    amounts: Amounts | None,
    balance: str | None,
    normalize: bool,
    total: float | None,
) -> pd.Series:
    """Return each row's formula in atoms, and "" for a `bad` row."""
    frame = pd.concat([component_cells(rows, column, bad) for column in columns], axis=1)
    bad.update(_rows_of_no_material(rows, frame) | bad)
    usable = frame[~frame.index.isin(bad)]
    try:
        formulas, errors = read_components(
            usable, amounts=amounts, balance=balance, normalize=normalize, total=total
        )
    except ValueError as error:
        raise ValueError(f"{rows.file}: {error}".replace("total=", "`total` ")) from None
    for position, reason in errors.items():
        advice = reason.replace("the balance", "the `balance`").replace("normalize", "`normalize`")
        bad[int(usable.index[position])] = advice
    return formulas.dropna().reindex(frame.index, fill_value="")


def _rows_of_no_material(rows: Rows, frame: pd.DataFrame) -> BadRows:
    """Find rows of units, notes or averages, which would pass for an alloy or for the balance."""
    first = texts(rows, 0) if rows.table[0].type == pa.string() else pd.Series([], dtype=object)
    found = dict.fromkeys(first.index[first.str.fullmatch(_SUMMARY)], "it sums up other rows.")
    for position in np.flatnonzero(frame.isin(MISSING).all(axis=1)):
        cells = (str(column[position]).strip() for column in rows.table.columns)
        if not any(map(looks_like_number, cells)):
            found[rows.row_numbers[position]] = "it has no numbers. Write 0 for a component."
    return found


def component_cells(rows: Rows, column: int, bad: BadRows) -> pd.Series:
    """Return the numbers as floats, and the gaps and words such as "bal." as they are written."""
    if rows.table[column].type == pa.string():
        bare = pc.replace_substring_regex(rows.table[column], r"(\d)\s*%\s*$", r"\1")
        rows = replace(rows, table=rows.table.set_column(column, rows.names[column], bare))
    unread: BadRows = {}
    values = numbers(rows, column, unread, allow_missing=True)
    others = texts(rows, column)[values.isna()].str.strip()
    words = others.index[others.str.fullmatch(_WORD)]
    bad.update({row: unread[row] for row in unread if row not in words and row not in bad})
    return values.astype(object).where(values.notna(), others)
