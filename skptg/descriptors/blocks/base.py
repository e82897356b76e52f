"""What every block is: labels, values for each element, and a rule that pools them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from skptg._support.types import Array
from skptg.chemistry.elements import ATOMIC_NUMBER, SYMBOLS

Pool = Callable[[csr_array, Any], Array]

_ROWS_PER_STEP = 4096
_UNSAFE = dict.fromkeys(map(ord, '[]{}<>,:"'), " ")


@dataclass(frozen=True, eq=False)
class Block:
    """A group of descriptor columns. Call it on a sparse matrix of atomic fractions.

    Parameters
    ----------
    labels : list of str
        A name for each column.
    symbols : tuple of str
        The elements that the block has values for.
    values : ndarray of shape (118, n_values), or list of ndarray
        A row per element, in order of atomic number; NaN for those that it does not cover. A list
        holds the weights of networks.
    pool : callable
        Turns fractions and `values`, and nothing else, into the columns. One of `POOLS`.
    """

    labels: list[str]
    symbols: tuple[str, ...]
    values: Array | list[Array]
    pool: Pool

    @classmethod
    def of(cls, frame: pd.DataFrame, pool: Pool, labels: Iterable[str]) -> "Block":
        """Return the block that pools the columns of a frame indexed by symbol."""
        values = np.full((len(SYMBOLS), frame.shape[1]), np.nan)
        values[[ATOMIC_NUMBER[symbol] - 1 for symbol in frame.index]] = frame
        # LightGBM and XGBoost refuse these characters, which users' own names may hold.
        safe = [" ".join(label.translate(_UNSAFE).split()) for label in labels]
        if repeated := [label for label, count in Counter(safe).items() if count > 1]:
            raise ValueError(f"Two columns would be labelled {repeated[0]!r}. Rename one of them.")
        return cls(safe, tuple(frame.index), values, pool)

    def __call__(self, fractions: csr_array) -> Array:
        """Return the columns, of shape (n_rows, len(labels)). No row may be empty."""
        return self.pool(fractions, self.values)


def covered(blocks: Sequence[Block]) -> frozenset[str]:
    """Return the elements that every block has values for."""
    return frozenset(SYMBOLS).intersection(*(block.symbols for block in blocks))


def featurize(blocks: Sequence[Block], fractions: csr_array) -> Array:
    """Return the blocks' columns side by side, with little memory beyond the result's."""
    n_rows = fractions.shape[0]
    if len(blocks) == 1 and n_rows <= _ROWS_PER_STEP:
        return blocks[0](fractions)
    columns = np.empty((n_rows, sum(len(block.labels) for block in blocks)))
    for start in range(0, n_rows, _ROWS_PER_STEP):
        rows = slice(start, start + _ROWS_PER_STEP)
        part = fractions if n_rows <= _ROWS_PER_STEP else fractions[rows]
        np.concatenate([block(part) for block in blocks], axis=1, out=columns[rows])
    return columns
