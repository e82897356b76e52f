"""Every combination of one element per site."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from skptg._support.types import Indices
from skptg.chemistry import SYMBOLS

from .lattice import Lattice
from .listing import MAX_IN_MEMORY, check_count, element_list


def enumerate_candidates(
    sites: Mapping[str, Iterable[str]], *, distinct: bool = True
) -> pd.DataFrame:
    """List every combination of one element per site.

    Parameters
    ----------
    sites : mapping of str to list of str
        The elements to try on each site. They may make up to five million combinations.
    distinct : bool, default=True
        Whether to leave out the combinations that put one element on two sites.

    Returns
    -------
    pandas.DataFrame
        A column of symbols per site.

    Examples
    --------
    >>> enumerate_candidates({"A": ["K", "Ag"], "B": ["Ag"], "X": ["F", "Cl"]})
       A   B   X
    0  K  Ag   F
    1  K  Ag  Cl
    """
    elements = one_of_each([element_list(one)[:, None] for one in sites.values()], distinct)
    return pd.DataFrame(np.array(SYMBOLS, object)[elements], columns=list(sites))


def one_of_each(choices: list[Indices], distinct: bool) -> Indices:
    """Return every way to join one row of elements from each array, or raise if there is none."""
    lattice = Lattice([len(rows) for rows in choices])
    check_count(lattice.count, MAX_IN_MEMORY, "Try fewer elements.")
    picked = [rows[picks] for rows, picks in zip(choices, lattice.points().T, strict=True)]
    elements = np.hstack(picked) if picked else np.empty((0, 0), np.intp)
    for first, second in combinations(range(elements.shape[1]) if distinct else (), 2):
        elements = elements[elements[:, first] != elements[:, second]]
    if not len(elements):
        raise ValueError("There are no candidates: each site needs an element of its own.")
    return elements
