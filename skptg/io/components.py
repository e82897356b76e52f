"""Files with a column for each element or compound."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skptg.chemistry.components import TOLERANCE, component_of, read_components, stated_amounts
from skptg.chemistry.formula import Amounts

from .cells import plain_name
from .columns import named_column
from .messages import ComponentsError, first_few, quoted
from .rows import BadRows, Rows
from .values import numbers, share_of_numbers, texts

_WORD = r"[A-Za-z]+\.?"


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
    components = {component_of(name) for name in [*headers, balance or ""]}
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
    frame = pd.concat([_cells(rows, column, bad) for column in columns], axis=1)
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


def _cells(rows: Rows, column: int, bad: BadRows) -> pd.Series:
    """Return the numbers as floats, and the gaps and words such as "bal." as they are written."""
    unread: BadRows = {}
    values = numbers(rows, column, unread, allow_missing=True)
    others = texts(rows, column)[values.isna()].str.strip()
    words = others.index[others.str.fullmatch(_WORD)]
    bad.update({row: unread[row] for row in unread if row not in words and row not in bad})
    return values.astype(object).where(values.notna(), others)


def suggest_components(rows: Rows, balance: str | None, normalize: bool) -> ComponentsError | None:
    """Return the error that says how to read the file's components, if it has any."""
    named = [i for i, name in enumerate(rows.names) if component_of(name)]
    # Beside "Cr (wt%)", a bare "P" or "V" is likelier a pressure or a volume.
    with_units = [i for i in named if rows.names[i].strip() != component_of(rows.names[i])]
    named = with_units if len(with_units) > len(named) / 2 else named
    if not any(share_of_numbers(rows, i) > 0.5 for i in named):
        return None
    cells = {i: _cells(rows, i, {}) for i in named}
    shares = pd.DataFrame(cells).apply(pd.to_numeric, errors="coerce").fillna(0)
    shares = shares.loc[:, [i for i in shares if _may_hold_shares(shares[i], rows.names[i])]]
    if shares.shape[1] < 2:
        return None

    headers = [rows.names[i].strip() for i in shares]
    components = [component_of(header) for header in headers]
    totals = shares.drop(columns=[i for i in shares if "ppm" in rows.names[i].lower()]).sum(axis=1)
    rest = [i for i in shares if cells[i].astype(str).str.match("(?i)bal|re[sm]|base").any()]
    is_steel = "Fe" not in components and {"C", "Mn"} <= set(components) and totals.median() < 60
    is_whole = any(np.mean(abs(totals / whole - 1) <= TOLERANCE) > 0.5 for whole in (1, 100))

    options: dict[str, list[str] | str | bool] = {"components": headers}
    message = f"{rows.file} has no formula column, but has components: {first_few(headers)}."
    if not (balance or normalize):
        balance = component_of(rows.names[rest[0]]) if rest else "Fe" if is_steel else None
    if balance:
        options["balance"] = balance
        message += f" The rest is taken to be {quoted(balance)}."
        if totals.max() <= 1 + TOLERANCE:
            options["total"] = "100"
            message += " If the numbers are fractions, change `total` to 1."
    elif not is_whole:
        options["normalize"] = True
        message += (
            f" A usual row totals {totals.median():.4g}. If one component makes up the rest, name "
            "it with `balance` in place of `normalize`."
        )
    if not stated_amounts(headers):
        options["amounts"] = usual_amounts(headers, balance)
        message += " The headers do not say whether `amounts` is atoms or weight, so check that."
    return ComponentsError(message, options)


def _may_hold_shares(values: pd.Series, header: str) -> bool:
    return values.min() >= 0 and (values.quantile(0.9) <= 101 or "ppm" in header.lower())
