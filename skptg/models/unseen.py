"""Elements and conditions that training never saw, and the warnings about them."""

import warnings
from collections.abc import Collection

import numpy as np
from scipy.sparse import csr_array

from skptg.chemistry.elements import SYMBOLS
from skptg.chemistry.inputs import Inputs

from .stack import Stack


class UnseenElementWarning(UserWarning):
    """A composition holds an element that no training row had."""


class UnseenConditionWarning(UserWarning):
    """A condition is missing, or has a value, as it had in no training row."""


def elements_outside(fractions: csr_array, known: Collection[str]) -> dict[int, list[str]]:
    """Return the elements that are not `known`, by the position of each row that has any."""
    terms = np.flatnonzero(np.isin(SYMBOLS, list(known), invert=True)[fractions.indices])
    rows = fractions.indptr.searchsorted(terms, "right") - 1
    outside: dict[int, list[str]] = {}
    for row, element in zip(rows.tolist(), fractions.indices[terms].tolist(), strict=True):
        outside.setdefault(row, []).append(SYMBOLS[element])
    return outside


def warn_of_the_unseen(stack: Stack, inputs: Inputs) -> None:
    """Warn the caller of a model's method, once for elements and once for conditions."""
    if unseen := elements_outside(inputs.batch.fractions, stack.domain.elements).values():
        warnings.warn(
            f"{len(unseen):,} of {len(inputs):,} compositions hold elements that training never "
            f"saw ({', '.join(sorted(set().union(*unseen)))}). unseen_elements lists them by row.",
            UnseenElementWarning,
            stacklevel=4,
        )
    unknown = stack.features.conditions.unknown(inputs.conditions)
    if n_rows := np.count_nonzero(unknown.any(axis=1)):
        names = unknown.columns[unknown.any()].tolist()
        warnings.warn(
            f"In {n_rows:,} of {len(inputs):,} rows, one of {names} is missing or has a value "
            "that training never saw. They are predicted as for a typical value.",
            UnseenConditionWarning,
            stacklevel=4,
        )
