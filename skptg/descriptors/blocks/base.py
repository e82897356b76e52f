"""What every block is: labels, values for each element, and a rule that pools them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices
from skptg.chemistry.elements import ATOMIC_NUMBER, SYMBOLS

from .pooling import Pool, Rule
from .rows import in_steps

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
    pool : Pool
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
        values.setflags(write=False)
        # LightGBM and XGBoost refuse these characters, which users' own names may hold.
        safe = [" ".join(label.translate(_UNSAFE).split()) for label in labels]
        if repeated := [label for label, count in Counter(safe).items() if count > 1]:
            raise ValueError(f"Two columns would be labelled {repeated[0]!r}. Rename one of them.")
        return cls(safe, tuple(frame.index), values, pool)

    def __call__(self, fractions: csr_array) -> Array:
        """Return the columns, of shape (n_rows, len(labels)). No row may be empty."""
        return featurize([self], fractions)


class Descriptor:
    """Blocks side by side, prepared so that they share their work.

    Most columns are weighted means. One product makes them all, and leaves zeros for the other
    pools to overwrite. Blocks that have the same pool are pooled as one.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.elements = covered(blocks)
        ends = np.cumsum([len(block.labels) for block in blocks])
        columns = dict(zip(blocks, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        self._means = np.zeros((len(SYMBOLS), ends[-1]))
        self._rules: list[tuple[Rule, Any]] = []
        self._of_rules = np.empty(0, np.intp)
        for pool in dict.fromkeys(block.pool for block in blocks):
            values, own = _joined({one: columns[one] for one in blocks if one.pool == pool})
            if pool.rule is None:
                self._means[:, own] = pool.prepare(values)
            else:
                self._rules.append((pool.rule, pool.prepare(values)))
                self._of_rules = np.append(self._of_rules, own)

    def __call__(self, fractions: csr_array) -> Array:
        """Return the columns of rows that are not empty, with little memory beyond the result's."""
        means = fractions @ self._means
        if not self._rules:
            return means
        # Writing by one index is twice as quick as by row and column.
        cells, width = means.ravel(), means.shape[1]
        for positions, rows in in_steps(fractions):
            pooled = np.concatenate([rule(rows, values) for rule, values in self._rules], axis=1)
            cells[width * positions[:, None] + self._of_rules] = pooled
        return cells.reshape(means.shape)


def _joined(columns: dict[Block, Indices]) -> tuple[Any, Indices]:
    """Return the values of blocks that share a pool, and where each pooled column belongs."""
    if len(columns) == 1:
        ((block, own),) = columns.items()
        return block.values, own
    # Such a pool gives one statistic of every value, then the next statistic of every value.
    by_statistic = [own.reshape(-1, np.shape(block.values)[1]) for block, own in columns.items()]
    return np.hstack([block.values for block in columns]), np.hstack(by_statistic).ravel()


@lru_cache(maxsize=16)
def descriptor_of(*blocks: Block) -> Descriptor:
    """Return the descriptor of some blocks, which are prepared only the first time."""
    return Descriptor(blocks)


def covered(blocks: Sequence[Block]) -> frozenset[str]:
    """Return the elements that every block has values for."""
    return frozenset(SYMBOLS).intersection(*(block.symbols for block in blocks))


def featurize(blocks: Sequence[Block], fractions: csr_array) -> Array:
    """Return the blocks' columns side by side. No row may be empty."""
    return descriptor_of(*blocks)(fractions)
