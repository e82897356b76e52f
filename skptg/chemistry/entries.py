"""The entries of a column, whether formulas, dicts or pymatgen objects, as amounts of elements."""

import math
import re
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .elements import ATOMIC_NUMBER
from .formula.parsing import Amounts, plain_forms, shown, why_not_text
from .formula.terms import read_terms
from .sparse import Terms

_NUMBERS = (float, int, Real, Decimal)
_SPECIES = re.compile(r"([A-Z][a-z]?)(?:[0-9.]*[-+])?")


def as_column(compositions: Any) -> tuple[Sequence[Any], Sequence[Any]]:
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
        return as_column(list(compositions))
    array = np.asarray(compositions)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"Expected one column of compositions, not data of shape {array.shape}.")
    has_index = issubclass(kind, pd.Series | pd.DataFrame)
    return array.ravel().tolist(), compositions.index if has_index else range(len(array))


def read_entries(entries: Sequence[Any], amounts: Amounts) -> tuple[Terms, dict[int, ValueError]]:
    """Return the positive amounts as they are given, and the error of each row that has none."""
    if set(map(type, entries)) == {str}:
        return _read_formulas(entries, amounts)
    formulas: dict[int, str] = {}
    errors: dict[int, ValueError] = {}
    rows: list[int] = []
    elements: list[int] = []
    counts: list[float] = []
    for row, entry in enumerate(map(_unwrapped, entries)):
        if isinstance(entry, str):
            formulas[row] = entry
            continue
        try:
            own_elements, own_counts = _read_mapping(entry, amounts)
        except ValueError as error:
            errors[row] = error.with_traceback(None)
        else:
            rows += [row] * len(own_counts)
            elements += own_elements
            counts += own_counts
    terms = Terms(np.array(rows, np.intp), np.array(elements, np.intp), np.array(counts, float))
    if formulas:
        of_text, refused = _read_formulas(list(formulas.values()), amounts)
        text_rows = list(formulas)
        errors |= {text_rows[position]: error for position, error in refused.items()}
        of_text = of_text._replace(rows=np.array(text_rows)[of_text.rows])
        terms = Terms._make(map(np.append, terms, of_text))
    return terms, errors


def _read_formulas(
    formulas: Sequence[str], amounts: Amounts
) -> tuple[Terms, dict[int, ValueError]]:
    plain, errors = plain_forms(formulas, amounts)
    return Terms(*read_terms(plain)), errors


def _unwrapped(entry: Any) -> Any:
    """Take a composition out of the tuple in which matminer passes it."""
    is_wrapped = (
        isinstance(entry, (list, tuple, np.ndarray))
        and len(entry) == 1
        and (isinstance(entry[0], str | Mapping) or hasattr(entry[0], "composition"))
    )
    return entry[0] if is_wrapped else entry


def _read_mapping(entry: Any, amounts: Amounts) -> tuple[list[int], list[float]]:
    """Return the elements and the positive amounts of a dict, a Composition or a Structure."""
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
    elements, counts = [], []
    for key, value in items.items():
        number = ATOMIC_NUMBER.get(key) or _atomic_number(key)
        if count := _amount(key, value):
            elements.append(number - 1)
            counts.append(count)
    return elements, counts


def _is_deuterium(key: Any) -> bool:
    # pymatgen's deuterium has the name D and the symbol H.
    species = _SPECIES.fullmatch(str(getattr(key, "name", key)))
    return species is not None and species[1] == "D"


def _atomic_number(key: Any) -> int:
    species = _SPECIES.fullmatch(str(getattr(key, "symbol", key)))
    if species and (number := ATOMIC_NUMBER.get("H" if species[1] == "D" else species[1])):
        return number
    raise ValueError(f"{shown(key)} is no element symbol")


def _amount(key: Any, value: Any) -> float:
    if isinstance(value, _NUMBERS) and not isinstance(value, bool):
        is_huge = isinstance(value, int) and value.bit_length() > 1023
        if not is_huge and 0 <= (amount := float(value)) < math.inf:
            return amount
    raise ValueError(f"the amount of {key} must be a finite number from 0 up, not {shown(value)}")
