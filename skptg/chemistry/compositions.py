"""A batch of compositions as one sparse matrix of atomic fractions."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, vstack

from skptg._support.types import Array, Indices

from .elements import SYMBOLS
from .entries import as_column, read_entries
from .formula.parsing import NO_ATOMS, TOO_MANY_ATOMS, Amounts, check_amounts, explain, shown
from .formula.weights import atomic_weights
from .sparse import Terms

OnError = Literal["raise", "nan"]

_ROWS_SHOWN = 5
# So many formulas stay in the processor's cache through all the stages of reading.
_ROWS_PER_STEP = 4096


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
        heading = f"{len(self.errors):,} of {len(self):,} compositions cannot be used{consequence}:"
        return list_rows(
            heading, self.errors, lambda row: f"{self.labels[row]}, {self.explain(row)}"
        )


Compositions = Iterable[Any] | Batch


def list_rows(heading: str, rows: Collection[int], reason: Callable[[int], str]) -> str:
    """Return a message that gives the first few bad rows, each by its label and its reason."""
    lines = [heading, *(f"  row {reason(row)}" for row in sorted(rows)[:_ROWS_SHOWN])]
    if len(rows) > _ROWS_SHOWN:
        lines.append(f"  and {len(rows) - _ROWS_SHOWN:,} more.")
    return "\n".join(lines)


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
    # A frame of candidates says that it counts atoms, whatever the rows of its model did.
    amounts = getattr(compositions, "attrs", {}).get("amounts", amounts)
    if isinstance(compositions, Batch):
        return _restricted(compositions, allowed)
    entries, labels = as_column(compositions)
    parts, errors = [], {}
    for start in range(0, len(entries) or 1, _ROWS_PER_STEP):
        part, own_errors = _read_rows(entries[start : start + _ROWS_PER_STEP], amounts, allowed)
        parts.append(part)
        errors.update({start + row: error for row, error in own_errors.items()})
    fractions = parts[0] if len(parts) == 1 else vstack(parts, format="csr")
    return Batch(fractions, errors, entries, labels, amounts)


def _read_rows(
    entries: Sequence[Any], amounts: Amounts, allowed: Collection[str] | None
) -> tuple[csr_array, dict[int, ValueError]]:
    terms, errors = read_entries(entries, amounts)
    rows, elements, atoms = terms = terms.merged()
    atoms *= _atoms_per_amount(amounts, None if allowed is None else frozenset(allowed))[elements]
    totals = terms.totals(len(entries))

    if np.count_nonzero(totals) + np.count_nonzero(np.isfinite(totals)) < 2 * len(entries):
        errors = _unusable_rows(terms, totals, allowed) | errors
        rows, _, atoms = terms = terms.only(((totals > 0) & (totals < np.inf))[rows])

    atoms /= totals[rows]
    if np.count_nonzero(atoms) < len(atoms):  # A fraction may be too small for a float.
        terms = terms.only(atoms > 0)
    return terms.matrix(len(entries)), errors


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
    terms = Terms.of(batch.fractions)
    if not (errors := _rows_not_allowed(terms, allowed)):
        return batch
    kept = terms.only(~np.isin(terms.rows, list(errors)))
    return replace(batch, fractions=kept.matrix(len(batch)), errors=errors | batch.errors)


@lru_cache(maxsize=64)
def _atoms_per_amount(amounts: Amounts, allowed: frozenset[str] | None) -> Array:
    """Return a factor for each element: NaN, which spoils its row's total, if it is not allowed."""
    factors = np.array(
        [1 if allowed is None or symbol in allowed else np.nan for symbol in SYMBOLS], float
    )
    return factors if amounts == "atoms" else factors / atomic_weights()


def _unusable_rows(
    terms: Terms, totals: Array, allowed: Collection[str] | None
) -> dict[int, ValueError]:
    """Return the error of each row whose total is zero, infinite or NaN."""
    errors = dict.fromkeys(np.flatnonzero(totals == 0).tolist(), ValueError(NO_ATOMS))
    errors |= dict.fromkeys(
        np.flatnonzero(~np.isfinite(totals)).tolist(), ValueError(TOO_MANY_ATOMS)
    )
    return errors | _rows_not_allowed(terms, allowed)


def _rows_not_allowed(terms: Terms, allowed: Collection[str] | None) -> dict[int, ValueError]:
    errors: dict[int, ValueError] = {}
    for element in np.flatnonzero(np.bincount(terms.elements)).tolist():
        if allowed is not None and SYMBOLS[element] not in allowed:
            error = ValueError(f"the table or the element data has no {SYMBOLS[element]}")
            errors |= dict.fromkeys(terms.rows[terms.elements == element].tolist(), error)
    return errors
