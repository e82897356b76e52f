"""A batch of compositions as one sparse matrix of atomic fractions."""

import math
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .elements import ATOMIC_NUMBER, SYMBOLS
from .formula import (
    NO_ATOMS,
    TOO_MANY_ATOMS,
    Amounts,
    check_amounts,
    explain,
    plain_form,
    shown,
    why_not_text,
)
from .formula_terms import read_terms
from .formula_weights import atomic_weights

OnError = Literal["raise", "nan"]

_ROWS_SHOWN = 5
_SPECIES = re.compile(r"([A-Z][a-z]?)(?:[0-9.]*[-+])?")


class BadRowsWarning(UserWarning):
    """Some rows could not be read, and give NaN because ``on_error="nan"``."""


@dataclass(slots=True)
class Batch:
    """The fractions of a batch, with the reason for each row that is empty."""

    fractions: csr_array
    errors: dict[int, ValueError]
    entries: Sequence[Any]
    labels: Sequence[Any]
    amounts: Amounts

    def good_rows(self) -> NDArray[np.intp]:
        """Return the positions of the rows that could be read."""
        return np.flatnonzero(np.diff(self.fractions.indptr))

    def explain(self, row: int) -> str:
        """Return the text of a bad row and what is wrong with it."""
        return f"{shown(self.entries[row])}: {explain(self.errors[row], self.amounts)}"

    def report(self, on_error: OnError) -> None:
        """Raise one ValueError for all the bad rows, or warn of them once."""
        check_on_error(on_error)
        if not self.errors:
            return
        rows = sorted(self.errors)
        lines = [f"  row {self.labels[row]}, {self.explain(row)}" for row in rows[:_ROWS_SHOWN]]
        if len(rows) > _ROWS_SHOWN:
            lines.append(f"  and {len(rows) - _ROWS_SHOWN:,} more.")
        count = f"{len(rows):,} of {len(self.entries):,} compositions cannot be used"
        if on_error == "raise":
            raise ValueError("\n".join([f"{count}:", *lines]))
        warnings.warn("\n".join([f"{count}, and give NaN:", *lines]), BadRowsWarning, stacklevel=3)


def check_on_error(on_error: object) -> None:
    """Raise a ValueError unless `on_error` names a way to treat bad rows."""
    if on_error not in ("raise", "nan"):
        raise ValueError(f"on_error must be 'raise' or 'nan', not {on_error!r}.")


def fraction_matrix(
    compositions: Iterable[Any],
    *,
    amounts: Amounts = "atoms",
    on_error: OnError = "raise",
    allowed: Collection[str] | None = None,
) -> csr_array:
    """Return the atomic fractions of a batch of compositions.

    Parameters
    ----------
    compositions : list, array, Series or one-column DataFrame
        Formulas, dicts of amounts, or pymatgen Compositions or Structures. Messages name a row
        by its index label, or else by its position from 0.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers count atoms or are shares by weight.
    on_error : {"raise", "nan"}, default="raise"
        Whether bad rows raise one ValueError, or are left empty with one `BadRowsWarning`.
    allowed : collection of str, optional
        The elements that the caller has data for. A row with any other is bad.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_compositions, 118)
        Column ``Z - 1`` holds the element of atomic number Z. Indices are sorted and unique, and
        no zero is stored.

    Examples
    --------
    >>> fraction_matrix(["LiH", {"He": 2}]).toarray()[:, :3]
    array([[0.5, 0. , 0.5],
           [0. , 1. , 0. ]])
    """
    batch = read_batch(compositions, amounts=amounts, allowed=allowed)
    batch.report(on_error)
    return batch.fractions


def read_batch(
    compositions: Iterable[Any],
    *,
    amounts: Amounts = "atoms",
    allowed: Collection[str] | None = None,
) -> Batch:
    """Read compositions as `fraction_matrix` does, and leave the bad rows to the caller."""
    check_amounts(amounts)
    entries, labels = as_column(compositions)
    formulas, errors = _plain_forms(entries, amounts)
    rows, columns, counts = _merged(*read_terms(formulas))
    if amounts == "weight":
        counts /= atomic_weights()[columns]
    totals = np.bincount(rows, counts, len(entries))

    sound = np.logical_and(totals, np.isfinite(totals))
    covered = _coverage(frozenset(SYMBOLS if allowed is None else allowed)).take(columns)
    if np.count_nonzero(sound) + np.count_nonzero(covered) < sound.size + covered.size:
        for row in np.flatnonzero(~sound).tolist():
            errors.setdefault(row, ValueError(TOO_MANY_ATOMS if totals[row] else NO_ATOMS))
        for row, column in zip(rows[~covered].tolist(), columns[~covered].tolist(), strict=True):
            cause = f"the table or the element data has no {SYMBOLS[column]}"
            errors.setdefault(row, ValueError(cause))
        sound[rows[~covered]] = False
        kept = sound[rows]
        rows, columns, counts = rows[kept], columns[kept], counts[kept]

    counts /= totals[rows]
    starts = rows.searchsorted(np.arange(len(entries) + 1)).astype(columns.dtype)
    fractions = csr_array((counts, columns, starts), shape=(len(entries), len(SYMBOLS)))
    if np.count_nonzero(counts) < counts.size:
        fractions.eliminate_zeros()
    return Batch(fractions, errors, entries, labels, amounts)


def as_column(compositions: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the entries of any one-column container, and the labels of its rows."""
    entries = compositions
    if not isinstance(entries, list):
        single = isinstance(entries, str | bytes | Mapping) or hasattr(type(entries), "composition")
        if single or isinstance(entries, Set) or not isinstance(entries, Iterable | pd.DataFrame):
            raise ValueError(
                "Expected a list, array, Series or one-column frame of compositions, "
                f"not a {type(entries).__name__}. Put a single composition in a list."
            )
        if hasattr(entries, "__array__"):
            entries = np.asarray(entries)
            if entries.ndim == 0 or entries.shape[1:] not in ((), (1,)):
                raise ValueError(
                    f"Expected one column of compositions, not data of shape {entries.shape}."
                )
            entries = entries.ravel().tolist()
        else:
            entries = list(entries)
    if isinstance(compositions, pd.Series | pd.DataFrame):
        return entries, compositions.index
    return entries, range(len(entries))


def _plain_forms(
    entries: Sequence[Any], amounts: Amounts
) -> tuple[list[str], dict[int, ValueError]]:
    formulas, errors = [], {}
    for row, entry in enumerate(entries):
        try:
            formulas.append(
                plain_form(entry, amounts) if isinstance(entry, str) else _spelled(entry, amounts)
            )
        except ValueError as error:
            formulas.append("")
            errors[row] = error.with_traceback(None)
    return formulas, errors


def _spelled(entry: Any, amounts: Amounts) -> str:
    """Return the plain form of anything but a string."""
    if (
        isinstance(entry, list | tuple | np.ndarray)
        and len(entry) == 1
        and isinstance(entry[0], str | Mapping)
    ):
        entry = entry[0]
        if isinstance(entry, str):
            return plain_form(entry, amounts)
    if not isinstance(entry, Mapping):
        if not isinstance(getattr(entry, "composition", None), Mapping):
            raise ValueError(why_not_text(entry))
        if amounts == "weight":
            raise ValueError("a structure counts atoms, so it cannot be read by weight")
        entry = entry.composition
    # A Composition's own items count hydrogen twice where it holds deuterium too.
    items = entry.get_el_amt_dict() if hasattr(entry, "get_el_amt_dict") else entry
    return "".join([f"{_symbol(key)}{_amount(key, value)}" for key, value in items.items()])


def _symbol(key: Any) -> str:
    if key in ATOMIC_NUMBER:
        return str(key)
    species = _SPECIES.fullmatch(str(getattr(key, "symbol", key)))
    if species and species[1] in (*SYMBOLS, "D"):
        return "H" if species[1] == "D" else species[1]
    raise ValueError(f"{shown(key)} is no element symbol")


def _amount(key: Any, value: Any) -> float:
    is_number = isinstance(value, float | Real | Decimal) and not isinstance(value, bool)
    if not (is_number and value == value and 0 <= value < 1e308):
        raise ValueError(
            f"the amount of {key} must be a finite number from 0 up, not {shown(value)}"
        )
    return math.fabs(value)


def _merged(
    rows: NDArray[np.intp], columns: NDArray[np.uint8], counts: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.float64]]:
    """Sort each row's terms by element, and add up those of the same element."""
    keys = rows * len(SYMBOLS) + columns
    order = keys.argsort(kind="stable")
    keys, columns, counts = keys[order], columns[order], counts[order]
    changes = keys[1:] != keys[:-1]
    if np.count_nonzero(changes) < changes.size:
        first = np.concatenate(([True], changes))
        rows, columns, counts = rows[first], columns[first], np.bincount(first.cumsum() - 1, counts)
    return rows, columns.astype(np.int32), counts


@lru_cache(maxsize=64)
def _coverage(allowed: frozenset[str]) -> NDArray[np.bool_]:
    return np.array([symbol in allowed for symbol in SYMBOLS])
