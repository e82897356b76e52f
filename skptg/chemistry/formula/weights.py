"""Formulas whose amounts are shares by weight."""

from functools import cache

import numpy as np

from skptg._support.types import Array
from skptg.chemistry.elements import SYMBOLS

from .errors import FormulaError
from .mixtures import balanced_alloy
from .terms import read_terms
from .tree import Part


@cache
def atomic_weights() -> Array:
    """Return pymatgen's atomic weights, in order of atomic number."""
    from pymatgen.core import Element

    return np.array([float(Element(symbol).atomic_mass) for symbol in SYMBOLS])


def join_by_weight(parts: list[Part]) -> str:
    """Return a plain formula that gives each element's weight, or raise a FormulaError."""
    if alloy := balanced_alloy(parts):
        return alloy
    first = parts[0]
    if len(parts) > 1:
        for part in parts:
            if part.coefficient is None or part.joint == "dot":
                cause = "by weight, a mixture needs dashes and every share, as in 70SiO2-30CaO"
                raise FormulaError(cause, part.position)
        if all(part.is_bare_element for part in parts) and not 0.99 <= _total(parts) <= 1.01:
            raise FormulaError("the shares do not add up to 1 or 100, so an element is missing")
        return "".join(map(_element_weights, parts))
    if first.coefficient is not None or any(unit.parts for unit in first.units):
        raise FormulaError(
            "by weight, write elements as in Ti90Al6V4 or compounds as in 70SiO2-30CaO"
        )
    if not first.is_element and any(unit.amount is None for unit in first.units):
        raise FormulaError("by weight, every element needs its amount, as in Fe74Cr18Ni8")
    return first.plain


def _total(parts: list[Part]) -> float:
    total = sum(part.coefficient or 0 for part in parts)
    return total / 100 if total > 2 else total


def _element_weights(part: Part) -> str:
    _, columns, atoms = read_terms([part.plain])
    with np.errstate(all="ignore"):
        weights = atoms * atomic_weights()[columns]
        weights = weights / weights.sum() * (part.coefficient or 0)
    if not (weights.size and np.isfinite(weights).all()):
        raise FormulaError("this part has no atoms, or too many for a float", part.position)
    return "".join(
        f"{SYMBOLS[column]}{weight}" for column, weight in zip(columns, weights, strict=True)
    )
