"""Tables with a column for each element or compound, as alloys and glasses usually come."""

import re
from itertools import pairwise
from numbers import Real

import numpy as np
import pandas as pd

from skptg._support.types import Array

from .compositions import list_rows
from .elements import ATOMIC_NUMBER
from .formula import Amounts, check_amounts, parse_formula
from .formula.weights import atomic_weights
from .headers import Header, component_of, read_header, stated_amounts

__all__ = [
    "component_of",
    "compositions_from_columns",
    "read_components",
    "stated_amounts",
    "usual_amounts",
]

#: How far a row's total may be from the whole, as a share of the whole.
TOLERANCE = 0.02

_EMPTY = ("", "-", "–", "—")
_REST = re.compile(r"(?i)(?:bal(?:ance)?|rest|rem(?:ainder)?|base)\.?")
_GASES_OR_ELEMENTS = ("CO", "NO", "HF")
# Cementite's share of carbon by weight, which no steel or cast iron exceeds.
_MOST_CARBON = 0.067


def compositions_from_columns(
    frame: pd.DataFrame,
    *,
    amounts: Amounts | None = None,
    balance: str | None = None,
    normalize: bool = False,
    total: float | None = None,
) -> pd.Series:
    """Turn a column for each element or compound into one column of formulas.

    Parameters
    ----------
    frame : DataFrame
        Only the components, under headers such as ``Cr``, ``Cr (wt%)`` or ``W% SiO2``. An empty
        cell is zero.
    amounts : {"atoms", "weight"}, optional
        Whether the numbers count atoms (moles, for compounds) or are shares by weight. By
        default, what the headers say, which it must not contradict. If they do not say, steels in
        percent are by weight, other elements count atoms as they do in a formula, and compounds
        are refused.
    balance : str, optional
        The element or compound that makes up the rest of each row.
    normalize : bool, default=False
        Whether to take rows with any total. Otherwise each must be within 2% of `total`.
    total : float, optional
        What a whole row comes to: 100 for percentages, 1 for fractions. By default it is taken
        from the headers, and else from the numbers.

    Returns
    -------
    Series of str
        Formulas in atomic fractions, on the frame's index.

    Raises
    ------
    ValueError
        If a header names no component, the units are unclear, or a row cannot be used.

    Examples
    --------
    >>> alloys = pd.DataFrame({"Cr": [18, 25], "Ni": [8, None]})
    >>> compositions_from_columns(alloys, balance="Fe").tolist()
    ['Fe0.74Cr0.18Ni0.08', 'Fe0.75Cr0.25']
    """
    formulas, errors = read_components(
        frame, amounts=amounts, balance=balance, normalize=normalize, total=total
    )
    if errors:
        heading = f"{len(errors):,} of {len(frame):,} rows cannot be used:"
        raise ValueError(
            list_rows(heading, errors, lambda row: f"{frame.index[row]}: {errors[row]}")
        )
    return formulas


def read_components(
    frame: pd.DataFrame,
    *,
    amounts: Amounts | None = None,
    balance: str | None = None,
    normalize: bool = False,
    total: float | None = None,
) -> tuple[pd.Series, dict[int, str]]:
    """Read a table as `compositions_from_columns` does, and leave the bad rows to the caller.

    Returns
    -------
    formulas : Series of str
        None in each bad row.
    errors : dict of int to str
        The reason for each bad row, by its position.
    """
    if balance is not None and normalize:
        raise ValueError("Name a balance or ask to normalize, not both.")
    if total is not None and not 0 < total < np.inf:
        raise ValueError(f"total must be a positive number, not {total!r}.")
    headers = _headers(frame)
    amounts = _amounts(frame, amounts, balance, total)
    components = [header.component for header in headers]
    if balance is not None:
        balance = _balance(balance)
    values, errors = _numbers(frame, components, balance)

    whole = total or _stated_whole(headers) or _apparent_whole(values, headers, amounts, balance)
    shares: Array = values / np.array([header.whole or whole for header in headers])
    if balance is not None:
        components, shares = _with_balance(components, shares, balance)
    errors = _wrong_totals(shares.sum(axis=1), whole, normalize) | errors

    good = np.delete(np.arange(len(frame)), list(errors))
    formulas = np.full(len(frame), None)
    formulas[good] = _formulas(components, shares[good], amounts)
    return pd.Series(formulas, frame.index, object, "formula"), dict(sorted(errors.items()))


def usual_amounts(frame: pd.DataFrame, balance: str | None, total: float | None) -> Amounts | None:
    """Return what numbers measure where nothing says, or None if the user must say.

    Compounds, such as the oxides of a glass, are listed by weight as often as in moles. The
    percentages of steels and cast irons are always by weight. High-entropy alloys and metallic
    glasses may have the same columns, but have less iron, or more carbon, boron and phosphorus.
    """
    headers = _headers(frame)
    components = [header.component for header in headers]
    balance = balance and _balance(balance)
    if _compounds(frame, balance):
        return None
    is_like_steel = {"Fe", "C"} <= {*components, balance} and {"Mn", "Cr"} & {*components}
    if not is_like_steel or (total or _stated_whole(headers)) == 1:
        return "atoms"
    values, _ = _numbers(frame, components, balance)
    shares: Array = values / np.array([header.whole or 100 for header in headers])
    shares = shares[shares.any(axis=1)]
    if balance:
        components, shares = _with_balance(components, shares, balance)
    small_atoms = shares[:, np.isin(components, ["C", "B", "P"])].sum(axis=1)
    is_steel = (shares[:, components.index("Fe")] > 0.5) & (small_atoms <= _MOST_CARBON)
    # A few rows may be slips, which their totals will show.
    if is_steel.sum() >= 0.9 * len(shares):
        return "weight"
    return "atoms" if is_steel.mean() <= 0.1 else None


def _compounds(frame: pd.DataFrame, balance: str | None) -> list[str]:
    components = [header.component for header in _headers(frame)]
    components += [_balance(balance)] if balance else []
    return [component for component in components if component not in ATOMIC_NUMBER]


def _headers(frame: pd.DataFrame) -> list[Header]:
    if not isinstance(frame, pd.DataFrame) or frame.columns.empty:
        raise ValueError("Expected a DataFrame with a column for each element or compound.")
    labels: dict[str, object] = {}
    headers = []
    for label in frame.columns:
        if (header := read_header(label)) is None:
            raise ValueError(
                f"The header {label!r} names no element or compound. Give only the columns of "
                "components, headed as in 'Cr', 'Cr (wt%)' or 'SiO2 (mol%)'."
            )
        if header.component in labels:
            raise ValueError(
                f"{labels[header.component]!r} and {label!r} both give {header.component}."
            )
        labels[header.component] = label
        headers.append(header)
    # Only a table that writes other elements in capitals shows that its CO is cobalt.
    miswritten = [header.written for header in headers if header.written != header.component]
    if miswritten and all(name in _GASES_OR_ELEMENTS for name in miswritten):
        name = miswritten[0]
        raise ValueError(
            f"{name!r} may be an element or a compound. "
            f"Write {name.capitalize()!r} or '{name[0]}1{name[1]}1'."
        )
    return headers


def _amounts(
    frame: pd.DataFrame, asked: Amounts | None, balance: str | None, total: float | None
) -> Amounts:
    stated = stated_amounts(frame.columns)
    if asked is not None:
        check_amounts(asked)
        if stated not in (None, asked):
            raise ValueError(f"The headers say that amounts are {stated!r}, not {asked!r}.")
    if amounts := asked or stated or usual_amounts(frame, balance, total):
        return amounts
    if compounds := _compounds(frame, balance):
        cause = f"Compounds such as {compounds[0]} may be listed by weight or in moles"
    else:
        cause = "Some rows look like steels, which are listed by weight, and some do not"
    name = _headers(frame)[0].component
    raise ValueError(
        f"{cause}. Say what the numbers measure in a header, as in '{name} (wt%)', or with "
        "amounts='weight' or 'atoms'."
    )


def _balance(name: str) -> str:
    if (header := read_header(name)) is None:
        raise ValueError(f"The balance must be an element or a compound, not {name!r}.")
    return header.component


def _numbers(
    frame: pd.DataFrame, components: list[str], balance: str | None
) -> tuple[Array, dict[int, str]]:
    """Return the cells as numbers, and the reason for each row that has a cell that is none."""
    values, errors = np.zeros(frame.shape), {}
    for column, (label, cells) in enumerate(frame.items()):
        is_balance = components[column] == balance
        is_usable = np.zeros(len(cells), bool)
        if cells.dtype.kind in "iuf":
            numbers = cells.to_numpy(float, na_value=0.0)
            is_usable = (numbers >= 0) & (numbers < np.inf)
            values[is_usable, column] = numbers[is_usable]
        rows = np.flatnonzero(~is_usable)
        for row, cell in zip(rows.tolist(), cells.iloc[rows].tolist(), strict=True):
            try:
                values[row, column] = _number(cell, is_balance)
            except ValueError as error:
                errors[row] = f"{label!r} holds {cell!r}, which {error}."
    return values, errors


def _number(cell: object, is_balance: bool) -> float:
    if isinstance(cell, str):
        cell = cell.strip()
        if cell in _EMPTY or (is_balance and _REST.fullmatch(cell)):
            return 0.0
        if _REST.fullmatch(cell):
            raise ValueError("needs that component to be named as the balance")
        if cell[0] in "<>≤≥":
            raise ValueError("is a limit; give a number, or leave the cell empty for zero")
    elif pd.isna(cell):
        return 0.0
    try:
        number = float(cell if isinstance(cell, Real) else str(cell))
    except (ValueError, OverflowError):
        raise ValueError("is no number") from None
    if isinstance(cell, bool) or not 0 <= number < np.inf:
        raise ValueError("is no finite amount from 0 up")
    return number


def _stated_whole(headers: list[Header]) -> float | None:
    """Return the unit of the main columns: ppm is for traces, and says nothing of the others."""
    wholes = {header.whole for header in headers}
    return next((whole for whole in (100.0, 1.0) if whole in wholes), None) or (
        wholes.pop() if len(wholes) == 1 else None
    )


def _apparent_whole(
    values: Array, headers: list[Header], amounts: Amounts, balance: str | None
) -> float:
    """Tell percentages from fractions, for the table as a whole."""
    columns = {h.component: values[:, i] for i, h in enumerate(headers) if h.whole is None}
    totals = sum(columns.values(), np.zeros(len(values)))
    if not totals.any():
        return 100.0
    if balance is None or (balance in columns and columns[balance].all()):
        # The percentages of a plain steel without its iron can come to 1 by chance.
        lacks_iron = "Fe" not in columns and all(np.all(columns.get(s, 0)) for s in ("C", "Mn"))
        return 1.0 if np.mean(abs(totals - 1) <= TOLERANCE) > 0.5 and not lacks_iron else 100.0
    is_steel = (balance, amounts) == ("Fe", "weight") and "C" in columns
    if totals.max() > 1 + TOLERANCE or (is_steel and columns["C"].max() > _MOST_CARBON):
        return 100.0
    name = next(iter(columns))
    raise ValueError(
        "No row comes to more than 1, so the numbers may be percentages or fractions. Say which "
        f"in a header, as in '{name} (%)' or '{name} (fraction)', or with total=100 or total=1."
    )


def _with_balance(components: list[str], shares: Array, balance: str) -> tuple[list[str], Array]:
    """Give the rest to the balance, in each row that has no number for it."""
    if balance not in components:
        components, shares = [balance, *components], np.pad(shares, ((0, 0), (1, 0)))
    column = components.index(balance)
    # Rounding keeps the error of the sum from becoming a trace of the balance.
    rest = (1 - shares.sum(axis=1)).round(12).clip(0)
    shares[:, column] = np.where(shares[:, column] > 0, shares[:, column], rest)
    return components, shares


def _wrong_totals(totals: Array, whole: float, normalize: bool) -> dict[int, str]:
    errors = {}
    if not normalize:
        for row in np.flatnonzero(abs(totals - 1).round(9) > TOLERANCE).tolist():
            advice = "Name the balance, or ask" if totals[row] < 1 else "Check the columns, or ask"
            errors[row] = (
                f"its total is {totals[row] * whole:.6g}, not about {whole:g}. "
                f"{advice} to normalize."
            )
    return errors | dict.fromkeys(np.flatnonzero(totals == 0).tolist(), "it is empty.")


def _formulas(components: list[str], shares: Array, amounts: Amounts) -> list[str]:
    """Return each row's atomic fractions as a formula, with every amount written."""
    per_mole = pd.DataFrame([parse_formula(component) for component in components]).fillna(0)
    symbols, counts = per_mole.columns.to_numpy(), per_mole.to_numpy()
    if amounts == "weight":
        weights = atomic_weights()[[ATOMIC_NUMBER[symbol] - 1 for symbol in symbols]]
        shares = shares / (counts @ weights)
    atoms = shares @ counts
    atoms /= atoms.sum(axis=1, keepdims=True)
    rows, columns = atoms.nonzero()
    terms = list(map("{}{:.12g}".format, symbols[columns], atoms[rows, columns].tolist()))
    starts = rows.searchsorted(np.arange(len(atoms) + 1)).tolist()
    return ["".join(terms[start:stop]) for start, stop in pairwise(starts)]
