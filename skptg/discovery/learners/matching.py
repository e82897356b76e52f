"""Matching rows with examples attribute by attribute, for the learners that vote by precedent."""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.utils import gen_batches

from skptg._support.types import Array, Mask

_CELLS_AT_ONCE = 2**22


def matches(X: Array, examples: Array, tolerances: Array) -> Iterator[Mask]:
    """Yield where values differ by at most the tolerance, in batches of rows of `X`.

    A batch has the shape (n_rows, n_attributes, n_examples).
    """
    columns = np.ascontiguousarray(examples.T)
    for rows in gen_batches(len(X), max(1, _CELLS_AT_ONCE // examples.size)):
        low, high = (X[rows] - tolerances)[..., None], (X[rows] + tolerances)[..., None]
        yield (low <= columns) & (columns <= high)


def nearness(x: Array, columns: Iterable[int], tolerances: Array, names: list[str]) -> str:
    """Say what it takes to match a row on some attributes."""
    return " and ".join(f"{names[j]} = {x[j]:.4g} ± {tolerances[j]:.3g}" for j in columns)
