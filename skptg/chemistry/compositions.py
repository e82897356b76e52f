"""A batch of compositions as one sparse matrix of atomic fractions."""

import math
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices

from .elements import ATOMIC_NUMBER, SYMBOLS
from .formula.parsing import (
    NO_ATOMS,
    TOO_MANY_ATOMS,
    Amounts,
    check_amounts,
    explain,
    plain_form,
    shown,
    why_not_text,
)
from .formula.terms import read_terms
from .formula.weights import atomic_weights

OnError = Literal["raise", "nan"]

_ROWS_SHOWN = 5
_NUMBERS = (float, int, Real, Decimal)
_SPECIES = re.compile(r"([A-Z][a-z]?)(?:[0-9.]*[-+])?")


class BadRowsWarning(UserWarning):
    """Some rows could not be read, and give NaN because ``on_error="nan"``."""


@dataclass(slots=True)
class Batch:
    """Compositions that have been read. Whatever takes compositions takes a batch in their place.

    ``batch[positions]``, with an array of positions, a mask or a slice, is the batch of those rows.

    Attributes
    ----------
    fractions : scipy.sparse.csr_array of shape (n_rows, 118)
        The atomic fractions, as `fraction_matrix` gives them. A bad row is empty.
    errors : dict of int to ValueError
        What is wrong with each bad row, by position.
    entries, labels : sequence
        The compositions as they were given, and their index labels or first positions.
    amounts : {"atoms", "weight"}
        How `entries` were read.
    """

    fractions: csr_array
    errors: dict[int, ValueError]
    entries: Sequence[Any]
    labels: Sequence[Any]
    amounts: Amounts

    # Rows taken out one by one would be read again, and perhaps by the wrong `amounts`.
    __iter__ = None

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, positions: ArrayLike | slice) -> "Batch":
        rows = np.arange(len(self))[cast(Any, positions)]
        if rows.ndim != 1:
            raise TypeError("Index a batch with an array of positions, a mask or a slice.")
        old_rows = rows.tolist()
        errors = {new: self.errors[old] for new, old in enumerate(old_rows) if old in self.errors}
        entries = [self.entries[row] for row in old_rows]
        # Only the user's own index may become an Index, since targets are checked against one.
        if isinstance(self.labels, pd.Index):
            labels = self.labels[rows]
        else:
            labels = [self.labels[row] for row in old_rows]
        return Batch(self.fractions[rows], errors, entries, labels, self.amounts)

    def good_rows(self) -> Indices:
        """Return the positions of the rows that could be read."""
        return np.flatnonzero(np.diff(self.fractions.indptr))

    def in_atoms(self) -> Sequence[Any]:
        """Return the good rows, for a reader that takes amounts as atoms."""
        if self.amounts == "atoms":
            return [self.entries[row] for row in self.good_rows()]
        by_row = self.fractions[self.good_rows()].tolil()
        return [
            {SYMBOLS[column]: fraction for column, fraction in zip(*terms, strict=True)}
            for terms in zip(by_row.rows, by_row.data, strict=True)
        ]

    def explain(self, row: int) -> str:
        """Return the text of a bad row and what is wrong with it."""
        return f"{shown(self.entries[row])}: {explain(self.errors[row], self.amounts)}"

    def report(self, on_error: OnError) -> None:
        """Raise one ValueError for all the bad rows, or warn of them once."""
        check_on_error(on_error)
        if not self.errors:
            return
        if on_error == "raise":
            raise ValueError(self._summary(""))
        warnings.warn(self._summary(", and will be NaN"), BadRowsWarning, stacklevel=3)

    def _summary(self, consequence: str) -> str:
        # MultipleFeaturizer hands over one row at a time, so "row 0" would mislead.
        if isinstance(self.labels, range) and len(self.labels) == 1:
            return f"1 composition cannot be used{consequence}: {self.explain(0)}"
        rows = sorted(self.errors)
        lines = [f"{len(rows):,} of {len(self):,} compositions cannot be used{consequence}:"]
        lines += [f"  row {self.labels[row]}, {self.explain(row)}" for row in rows[:_ROWS_SHOWN]]
        if len(rows) > _ROWS_SHOWN:
            lines.append(f"  and {len(rows) - _ROWS_SHOWN:,} more.")
        return "\n".join(lines)


Compositions = Iterable[Any] | Batch


def check_on_error(on_error: object) -> None:
    """Raise a ValueError unless `on_error` names a way to treat bad rows."""
    if on_error not in ("raise", "nan"):
        raise ValueError(f"on_error must be 'raise' or 'nan', not {on_error!r}.")


def fraction_matrix(
    compositions: Compositions,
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
    compositions: Compositions,
    *,
    amounts: Amounts = "atoms",
    allowed: Collection[str] | None = None,
) -> Batch:
    """Read compositions as `fraction_matrix` does, and leave the bad rows to the caller.

    A `Batch` is not read again: it is in atoms, whatever `amounts` says. `allowed` still applies.
    """
    check_amounts(amounts)
    if isinstance(compositions, Batch):
        return _restricted(compositions, allowed)
    entries, labels = _as_column(compositions)
    formulas, errors = _plain_forms(entries, amounts)
    rows, columns, counts = _merged(*read_terms(formulas))
    counts *= _atoms_per_amount(amounts, None if allowed is None else frozenset(allowed))[columns]
    totals = _sums(rows, counts, len(entries))

    if np.count_nonzero(totals) + np.count_nonzero(np.isfinite(totals)) < 2 * len(entries):
        errors = _unusable_rows(rows, columns, totals, allowed) | errors
        kept = ((totals > 0) & (totals < np.inf))[rows]
        rows, columns, counts = rows[kept], columns[kept], counts[kept]

    counts /= totals[rows]
    return Batch(_sparse(rows, columns, counts, len(entries)), errors, entries, labels, amounts)


def composition_keys(fractions: csr_array) -> NDArray[np.uint64]:
    """Return a hash of each row's reduced composition, which FeO and O2Fe2 share."""
    # Single precision hides the rounding of different spellings, but keeps trace amounts apart.
    terms = fractions.data.astype(np.float32).view(np.uint32).astype(np.int64) << 8
    return np.add.reduceat(pd.util.hash_array(terms | fractions.indices), fractions.indptr[:-1])


def reading_atoms(estimator: Any, amounts: Amounts) -> Any:
    """Set an estimator that cannot take a batch to take that batch's `in_atoms`."""
    by_weight = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "amounts" and isinstance(value, str) and value == "weight"
    ]
    if by_weight and amounts == "atoms":
        raise ValueError(
            f"{type(estimator).__name__} has amounts='weight', but the featurizer or comparison "
            "that holds it reads atoms. Give amounts='weight' there."
        )
    return estimator.set_params(**dict.fromkeys(by_weight, "atoms")) if by_weight else estimator


def _restricted(batch: Batch, allowed: Collection[str] | None) -> Batch:
    """Return a batch in which the rows that hold an element outside `allowed` are bad too."""
    rows = np.repeat(np.arange(len(batch)), np.diff(batch.fractions.indptr))
    columns, values = batch.fractions.indices, batch.fractions.data
    if not (errors := _rows_not_allowed(rows, columns, allowed)):
        return batch
    kept = ~np.isin(rows, list(errors))
    fractions = _sparse(rows[kept], columns[kept], values[kept], len(batch))
    return replace(batch, fractions=fractions, errors=errors | batch.errors)


def _as_column(compositions: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the entries of any one-column container, and the labels of its rows."""
    if isinstance(compositions, list):
        return compositions, range(len(compositions))
    kind = type(compositions)
    is_single = issubclass(kind, str | bytes | Mapping) or hasattr(kind, "composition")
    if is_single or issubclass(kind, Set) or not hasattr(kind, "__iter__"):
        raise ValueError(
            "Expected a list, array, Series or one-column frame of compositions, "
            f"not a {kind.__name__}. Put a single composition in a list."
        )
    if not hasattr(kind, "__array__"):
        return _as_column(list(compositions))
    array = np.asarray(compositions)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"Expected one column of compositions, not data of shape {array.shape}.")
    has_index = issubclass(kind, pd.Series | pd.DataFrame)
    return array.ravel().tolist(), compositions.index if has_index else range(len(array))


def _plain_forms(
    entries: Sequence[Any], amounts: Amounts
) -> tuple[list[str], dict[int, ValueError]]:
    formulas, errors = [], {}
    # A file of measurements repeats each formula, once for each temperature or treatment.
    seen: dict[str, str] = {}
    for row, entry in enumerate(entries):
        try:
            if not isinstance(entry, str):
                formula = _spelled(entry, amounts)
            elif not (formula := seen.get(entry, "")):
                formula = seen[entry] = plain_form(entry, amounts)
            formulas.append(formula)
        except ValueError as error:
            formulas.append("")
            errors[row] = error.with_traceback(None)
    return formulas, errors


def _spelled(entry: Any, amounts: Amounts) -> str:
    """Return the plain form of anything but a string."""
    if (
        isinstance(entry, list | tuple | np.ndarray)
        and len(entry) == 1
        and (isinstance(entry[0], str | Mapping) or hasattr(entry[0], "composition"))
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
    if amounts == "weight" and any(map(_is_deuterium, entry)):
        raise ValueError("deuterium cannot be read by weight")
    # A Composition's own items count hydrogen twice where it holds deuterium too.
    items = entry.get_el_amt_dict() if hasattr(entry, "get_el_amt_dict") else entry
    return "".join([f"{_symbol(key)}{_amount(key, value)}" for key, value in items.items()])


def _is_deuterium(key: Any) -> bool:
    # pymatgen's deuterium has the name D and the symbol H.
    species = _SPECIES.fullmatch(str(getattr(key, "name", key)))
    return species is not None and species[1] == "D"


def _symbol(key: Any) -> str:
    if key in ATOMIC_NUMBER:
        return str(key)
    species = _SPECIES.fullmatch(str(getattr(key, "symbol", key)))
    if species and species[1] in (*SYMBOLS, "D"):
        return "H" if species[1] == "D" else species[1]
    raise ValueError(f"{shown(key)} is no element symbol")


def _amount(key: Any, value: Any) -> float:
    if isinstance(value, _NUMBERS) and not isinstance(value, bool):
        is_huge = isinstance(value, int) and value.bit_length() > 1023
        if not is_huge and 0 <= (amount := float(value)) < math.inf:
            return abs(amount)  # The plain form has no minus sign, even for -0.0.
    raise ValueError(f"the amount of {key} must be a finite number from 0 up, not {shown(value)}")


def _merged(rows: Indices, columns: Indices, counts: Array) -> tuple[Indices, Indices, Array]:
    """Sort each row's terms by element, and add up those of the same element."""
    keys = rows * len(SYMBOLS) + columns
    order = keys.argsort(kind="stable")
    keys, columns, counts = keys[order], columns[order], counts[order]
    changes = keys[1:] != keys[:-1]
    if np.count_nonzero(changes) < len(changes):
        first = np.concatenate(([True], changes))
        rows, columns, counts = rows[first], columns[first], _sums(first.cumsum() - 1, counts, 0)
    return rows, columns, counts


def _sums(groups: Indices, values: Array, n_groups: int) -> Array:
    """Add each group's values strictly in order, so that rounding cannot depend on the batch."""
    return cast(Array, np.bincount(groups, values, n_groups))


@lru_cache(maxsize=64)
def _atoms_per_amount(amounts: Amounts, allowed: frozenset[str] | None) -> Array:
    """Return a factor for each element: NaN, which spoils its row's total, if it is not allowed."""
    factors = np.array(
        [1 if allowed is None or symbol in allowed else np.nan for symbol in SYMBOLS], float
    )
    return factors if amounts == "atoms" else factors / atomic_weights()


def _unusable_rows(
    rows: Indices, columns: Indices, totals: Array, allowed: Collection[str] | None
) -> dict[int, ValueError]:
    """Return the error of each row whose total is zero, infinite or NaN."""
    errors = dict.fromkeys(np.flatnonzero(totals == 0).tolist(), ValueError(NO_ATOMS))
    errors |= dict.fromkeys(
        np.flatnonzero(~np.isfinite(totals)).tolist(), ValueError(TOO_MANY_ATOMS)
    )
    return errors | _rows_not_allowed(rows, columns, allowed)


def _rows_not_allowed(
    rows: Indices, columns: Indices, allowed: Collection[str] | None
) -> dict[int, ValueError]:
    errors: dict[int, ValueError] = {}
    for column in np.unique(columns).tolist():
        if allowed is not None and SYMBOLS[column] not in allowed:
            error = ValueError(f"the table or the element data has no {SYMBOLS[column]}")
            errors |= dict.fromkeys(rows[columns == column].tolist(), error)
    return errors


def _sparse(rows: Indices, columns: Indices, values: Array, n_rows: int) -> csr_array:
    # For one row, the constructor's checks would take as long as reading the formula does.
    matrix = copy(_empty_matrix(n_rows))
    matrix.data, matrix.indices = values, columns.astype(np.int32)
    matrix.indptr = rows.searchsorted(np.arange(n_rows + 1)).astype(np.int32)
    if np.count_nonzero(values) < len(values):
        matrix.eliminate_zeros()
    return matrix


@lru_cache(maxsize=2)
def _empty_matrix(n_rows: int) -> csr_array:
    return csr_array((n_rows, len(SYMBOLS)))
