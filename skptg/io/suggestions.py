"""Spotting a table of components, and working out the options that would read it."""

import re

import numpy as np
import pandas as pd

from skptg.chemistry.components import TOLERANCE, component_of, stated_amounts

from .columns import SAMPLE_ROWS
from .components import component_cells, usual_amounts
from .messages import ComponentsError, first_few, quoted
from .rows import Rows
from .values import texts

_REST = r"(?i)\s*(?:bal|re[sm]|base)"


def apparent_shares(rows: Rows) -> pd.DataFrame | None:
    """Return the numbers of the columns that seem to be components, under their positions."""
    named = [i for i, name in enumerate(rows.names) if component_of(name)]
    # Beside "Cr (wt%)", a bare "P" or "V" is likelier a pressure or a volume.
    with_units = [i for i in named if rows.names[i].strip() != component_of(rows.names[i])]
    columns = {}
    for i in with_units if len(with_units) > len(named) / 2 else named:
        values = pd.to_numeric(component_cells(rows, i, {}), errors="coerce")
        cells = texts(rows, i).str.strip()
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
        options["amounts"] = usual_amounts(headers, balance)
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
