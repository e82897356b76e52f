"""Files with a column for each element or compound: reading them, and spotting them unasked."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skptg.chemistry.components import (
    TOLERANCE,
    component_of,
    read_components,
    stated_amounts,
    usual_amounts,
)
from skptg.chemistry.formula import Amounts

from .cells import MISSING, looks_like_number, plain_name
from .columns import SAMPLE_ROWS, named_column
from .messages import ComponentsError, first_few, logger, quoted
from .rows import BadRows, Rows
from .values import numbers, texts

_WORD = r"[A-Za-z]+\.?"
_REST = r"(?i)\s*(?:bal|re[sm]|base)"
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


def component_formulas(
    rows: Rows,
    columns: list[int],
    bad: BadRows,
    amounts: Amounts | None,
    balance: str | None,
    normalize: bool,
    total: float | None,
) -> tuple[pd.Series, Amounts | None]:
    """Return each row's formula in atoms, with "" for a `bad` row, and what the numbers measure."""
    frame = pd.concat([component_cells(rows, column, bad) for column in columns], axis=1)
    bad.update(_rows_of_no_material(rows, frame) | bad)
    usable = frame[~frame.index.isin(bad)]
    try:
        amounts = amounts or stated_amounts(usable.columns)
        if not amounts and (amounts := usual_amounts(usable, balance, total)):
            logger.info(
                f"{rows.file}: the headers do not say what the numbers measure, so taking "
                f"`amounts` {amounts}."
            )
        formulas, errors = read_components(
            usable, amounts=amounts, balance=balance, normalize=normalize, total=total
        )
    except ValueError as error:
        message = re.sub(r"\b(total|amounts)=", r"`\1` ", str(error))
        raise ValueError(f"{rows.file}: {message}") from None
    for position, reason in errors.items():
        advice = reason.replace("the balance", "the `balance`").replace("normalize", "`normalize`")
        bad[int(usable.index[position])] = advice
    return formulas.dropna().reindex(frame.index, fill_value=""), amounts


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
    others = texts(rows, column, strip=True)[values.isna()]
    words = others.index[others.str.fullmatch(_WORD)]
    bad.update({row: unread[row] for row in unread if row not in words and row not in bad})
    return values.astype(object).where(values.notna(), others)


def apparent_shares(rows: Rows) -> pd.DataFrame | None:
    """Return the numbers of the columns that seem to be components, under their positions."""
    named = [i for i, name in enumerate(rows.names) if component_of(name)]
    # Beside "Cr (wt%)", a bare "P" or "V" is likelier a pressure or a volume.
    with_units = [i for i in named if rows.names[i].strip() != component_of(rows.names[i])]
    columns = {}
    for i in with_units if len(with_units) > len(named) / 2 else named:
        values = pd.to_numeric(component_cells(rows, i, {}), errors="coerce")
        cells = texts(rows, i, strip=True)
        is_words = values.isna().all() and not (cells.eq("") | cells.str.match(_REST)).all()
        values = values.fillna(0) / (1e4 if "ppm" in rows.names[i].lower() else 1)
        if not is_words and values.min() >= 0 and values.quantile(0.9) <= 101:
            columns[i] = values
    shares = pd.DataFrame(columns)
    if len(columns) < 2 or not shares.to_numpy().any():
        return None
    letters = [i for i in shares if len(rows.names[i].strip()) == 1]
    choices = [shares, *(shares.drop(columns=i) for i in letters), shares.drop(columns=letters)]
    return next((choice for choice in choices if _is_whole(choice)), shares)


def _is_whole(shares: pd.DataFrame) -> bool:
    totals = shares.sum(axis=1)
    return any(np.mean(abs(totals / whole - 1) <= TOLERANCE) > 0.5 for whole in (1, 100))


def contradicts(rows: Rows, shares: pd.DataFrame, column: int) -> bool:
    """Say whether the components show that `column` holds grades or phases, and not formulas."""
    # Lone capitals, such as B and H, may well be properties.
    if sum(len(rows.names[i].strip()) > 1 for i in shares) < 2:
        return False
    main = shares.head(SAMPLE_ROWS).idxmax(axis=1)
    symbols = [re.findall("[A-Z][a-z]?", component_of(rows.names[i]) or "")[0] for i in main]
    return np.mean(list(map(str.__contains__, texts(rows, column), symbols))).item() < 0.9


def components_error(
    rows: Rows, shares: pd.DataFrame, balance: str | None, normalize: bool
) -> ComponentsError:
    """Return the error that says how to read the components, beside the options already given."""
    headers = [rows.names[i].strip() for i in shares]
    options: dict[str, list[str] | str | bool] = {"components": headers}
    message = f"{rows.file} has no formula column, but has components: {first_few(headers)}."
    totals = shares.sum(axis=1)
    if not (balance or normalize):
        balance = _apparent_balance(rows, shares)
    if balance:
        options["balance"] = balance
        message += f" The rest is taken to be {quoted(balance)}."
        if totals.max() <= 1 + TOLERANCE:
            options["total"] = "100"
            message += " If the numbers are fractions, change `total` to 1."
    elif not (normalize or _is_whole(shares)):
        message += f" A usual row totals {totals.median():.4g}."
        # Molar ratios, as in CoCrFeNi2, are mostly ones.
        if totals.median() > 80 or (shares == 1).any(axis=1).mean() > 0.5:
            options["normalize"] = True
            message += " If one component makes up the rest, give `balance` and not `normalize`."
        else:
            options["balance"] = "ELEMENT"
            message += " Name the rest with `balance` or, if there is none, give `normalize`."
    if not stated_amounts(headers):
        cells = pd.concat([component_cells(rows, i, {}) for i in shares], axis=1)
        options["amounts"] = usual_amounts(cells, balance, None) or "weight"
        message += " The headers do not say whether `amounts` is atoms or weight, so check that."
    return ComponentsError(message, options)


def _apparent_balance(rows: Rows, shares: pd.DataFrame) -> str | None:
    """Return the component that is marked "bal.", or the iron that a steel lacks."""
    components = {i: component_of(rows.names[i]) for i in shares}
    for i, component in components.items():
        if texts(rows, i).str.match(_REST).any():
            return component
    is_steel = {"Fe", "C", "Mn"} & set(components.values()) == {"C", "Mn"}
    return "Fe" if is_steel and shares.sum(axis=1).median() < 60 else None
