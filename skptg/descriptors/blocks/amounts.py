"""Blocks that describe the atomic fractions alone."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from skptg._support.types import Array
from skptg.chemistry.elements import ATOMIC_NUMBER, SYMBOLS

from .base import Block
from .pooling import stacked, total
from .traces import fading

_N_FRACTIONS = ATOMIC_NUMBER["Lr"]


def fractions() -> Block:
    """Return the atomic fraction of each element from H to Lr."""
    symbols = SYMBOLS[:_N_FRACTIONS]
    return Block.of(
        pd.DataFrame(index=symbols), dense_fractions, (f"fraction {name}" for name in symbols)
    )


def dense_fractions(fractions: csr_array, values: Array) -> Array:
    """Return the fractions of H–Lr as they are."""
    return fractions.toarray()[:, :_N_FRACTIONS]


def stoichiometry() -> Block:
    """Return measures of how the atoms are shared out, whichever the elements are."""
    labels = ["number of elements", "min fraction", "max fraction", "sum of squared fractions"]
    return Block.of(pd.DataFrame(index=SYMBOLS), shares, [*labels, "mixing entropy"])


def shares(fractions: csr_array, values: Array) -> Array:
    """Return the columns of `stoichiometry`."""
    return np.hstack([_count_and_least(fractions, values), _evenness(fractions, values)])


@fading
@stacked
def _count_and_least(w: Array, v: Array) -> Array:
    return np.concatenate([np.full_like(w[0], len(w)), w.min(axis=0)], axis=1)


@stacked
def _evenness(w: Array, v: Array) -> Array:
    return np.concatenate([w.max(axis=0), total(w * w), np.abs(total(w * np.log(w)))], axis=1)
