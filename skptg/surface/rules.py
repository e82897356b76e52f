"""Rules: the chance that a cell is solid next, for each state of its five-cell neighbourhood."""

import numpy as np
from numpy.typing import ArrayLike

from skptg._support.types import Array

N_ENTRIES = 32

_ENTRY = np.arange(N_ENTRIES)
#: The entry that each one becomes when left and right change places.
MIRRORED = _ENTRY & 0b11100 | (_ENTRY & 1) << 1 | (_ENTRY & 2) >> 1


def check_rules(rules: ArrayLike) -> Array:
    """Return an (n, 32) float copy, with the vacuum (entry 0) and the bulk (entry 31) at rest."""
    checked = np.array(rules, dtype=float, order="C", ndmin=2)
    if checked.ndim != 2 or checked.shape[1] != N_ENTRIES or not len(checked):
        raise ValueError(
            f"Rules must have the shape (n, {N_ENTRIES}) with n ≥ 1, a probability for each state "
            f"of the neighbourhood, not {np.shape(rules)}."
        )
    if len(bad := np.argwhere(~((checked >= 0) & (checked <= 1)))):
        rule, entry = bad[0]
        raise ValueError(
            f"Probabilities must lie in [0, 1], but entry {entry} of rule {rule} is "
            f"{checked[rule, entry]}."
        )
    checked[:, 0], checked[:, -1] = 0, 1
    return checked


def one_parameter_rules(desorption: ArrayLike) -> Array:
    """Return the rules in which an atom leaves with probability P, and lands with 1 − P.

    Parameters
    ----------
    desorption : float or array-like of shape (n,)
        The values of P.

    Returns
    -------
    ndarray of shape (n, 32)

    Examples
    --------
    >>> one_parameter_rules([0.25, 1])[:, 4].tolist()
    [0.75, 0.0]
    """
    chances = np.array(desorption, dtype=float, ndmin=1)
    if chances.ndim != 1 or not np.all((chances >= 0) & (chances <= 1)):
        raise ValueError("P must be a probability in [0, 1], or a list of them.")
    return check_rules(np.repeat(1 - chances[:, None], N_ENTRIES, axis=1))
