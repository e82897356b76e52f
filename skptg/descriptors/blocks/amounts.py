"""Blocks that describe the atomic fractions alone."""

import numpy as np
import pandas as pd

from skptg._support.types import Array
from skptg.chemistry.elements import ATOMIC_NUMBER, SYMBOLS

from .base import Block
from .pooling import Pool, fading, stacked
from .rows import Rows, Stack

_N_FRACTIONS = ATOMIC_NUMBER["Lr"]


def fractions() -> Block:
    """Return the atomic fraction of each element from H to Lr."""
    symbols = SYMBOLS[:_N_FRACTIONS]
    return Block.of(pd.DataFrame(index=symbols), FRACTIONS, (f"fraction {one}" for one in symbols))


def stoichiometry() -> Block:
    """Return measures of how the atoms are shared out, whichever the elements are."""
    labels = ["number of elements", "min fraction", "max fraction", "sum of squared fractions"]
    return Block.of(pd.DataFrame(index=SYMBOLS), STOICHIOMETRY, [*labels, "mixing entropy"])


def _shares(rows: Rows, values: Array) -> Array:
    return np.concatenate([_count_and_least(rows, values), _evenness(rows, values)], axis=1)


@fading
@stacked
def _count_and_least(stack: Stack, values: Array) -> Array:
    columns = np.empty((len(stack.rows), 2))
    columns[:, 0], columns[:, 1] = len(stack.w), np.minimum.reduce(stack.w)
    return columns


@stacked
def _evenness(stack: Stack, values: Array) -> Array:
    w = stack.w
    squares, entropy = np.add.accumulate(w * w), np.add.accumulate(w * np.log(w))
    return np.array([np.maximum.reduce(w), squares[-1], np.abs(entropy[-1])]).T


def _indicators(values: Array) -> Array:
    """Return values that are 1 for one element each, so that their means are the fractions."""
    return np.eye(len(values), _N_FRACTIONS)


FRACTIONS = Pool(prepare=_indicators)
STOICHIOMETRY = Pool(_shares)
