"""A compound with one of its elements replaced by each of the others."""

from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skptg.chemistry import format_formula, parse_formula
from skptg.chemistry.compositions import Batch, read_batch
from skptg.chemistry.elements import SYMBOLS, check_symbols
from skptg.chemistry.inputs import Inputs

from .domain import formula_texts
from .shapley import refuse_structures
from .stack import Stack


def substituted(stack: Stack, compound: Inputs, element: str, share: float) -> Inputs:
    """Return a row, under its symbol, for each element that the model can featurize."""
    refuse_structures(stack)
    check_scalar(share, "share", Real, min_val=0, max_val=1, include_boundaries="right")
    if len(compound) != 1:
        raise ValueError(f"Give one compound to substitute in, not {len(compound):,}.")
    atoms, (element,) = _atoms(compound.batch), check_symbols([element])
    if element not in atoms:
        raise ValueError(f"The compound has no {element} to replace, only {', '.join(atoms)}.")
    formulas = pd.Series(
        [format_formula(_replaced(atoms, element, symbol, share)) for symbol in SYMBOLS],
        pd.Index(SYMBOLS, name="element"),
    )
    conditions = compound.conditions.iloc[[0] * len(formulas)].set_axis(formulas.index)
    rows = Inputs(read_batch(formulas), conditions)
    return rows[np.flatnonzero(_can_featurize(stack, rows, element))]


def _atoms(batch: Batch) -> dict[str, float]:
    """Return the amounts as the user wrote them, if those count atoms."""
    if batch.amounts == "atoms":
        return parse_formula(formula_texts(batch)[0])
    (fractions,) = batch.in_atoms()
    return fractions


def _replaced(atoms: dict[str, float], old: str, new: str, share: float) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for symbol, amount in atoms.items():
        for part, portion in [(old, 1 - share), (new, share)] if symbol == old else [(symbol, 1)]:
            if portion:
                amounts[part] = amounts.get(part, 0) + portion * amount
    return amounts


def _can_featurize(stack: Stack, rows: Inputs, element: str) -> np.ndarray:
    if (known := stack.features.elements) is not None:
        return np.isin(SYMBOLS, list(known))
    # Another's featurizer does not say which elements it has data for, so each is tried.
    rows, works = stack.features.conditions.read(rows), np.array(SYMBOLS) == element
    for row in range(len(rows)):
        with suppress(ValueError, KeyError):
            stack.features.transform(rows[row : row + 1])
            works[row] = True
    return works
