"""The reduced, charge-balanced formulas of lists of elements."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import comb, prod
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skptg._support.arrays import row_tuples
from skptg._support.types import Array, Indices
from skptg.chemistry.elements import check_symbols
from skptg.chemistry.oxidation.costs import Allowed, state_options
from skptg.chemistry.oxidation.states import balance, ion_names

from .lattice import Lattice
from .listing import (
    MAX_IN_MEMORY,
    MAX_STREAMED,
    ROWS_AT_ONCE,
    check_count,
    delivered,
    element_list,
    formula_texts,
)
from .sites import one_of_each

MAX_ATOMS, MAX_LISTS = 1000, 12
_REMEDY = "Try fewer elements, or a lower `max_atoms`."

ElementLists = Sequence[Iterable[str]] | Mapping[str, Iterable[str]]
States = Mapping[str, Iterable[int] | int]


def enumerate_formulas(
    elements: ElementLists,
    max_atoms: int = 12,
    *,
    states: States | None = None,
    mixed_valence: bool = True,
    batch_size: int | None = None,
) -> Any:
    """List the reduced, distinct formulas that balance, with one element from each list.

    A formula is listed if :func:`~skptg.chemistry.is_plausible` accepts it without free carriers.
    So every ratio of an alloy is listed, with states of zero.

    Parameters
    ----------
    elements : list of lists of str
        The symbols to try in each place of the formula. Lists may overlap or repeat: a formula
        has each element once, and comes once.
    max_atoms : int, default=12
        The most atoms in a reduced formula.
    states : mapping of str to list of int, default=None
        The only oxidation states to try for some elements, as in ``{"Fe": [2, 3]}``.
    mixed_valence : bool, default=True
        Whether one element may have a fractional mean state, as Mn has in LiMn2O4.
    batch_size : int, default=None
        Stream the result in frames of this many rows. Up to a billion combinations of elements
        and amounts may then be tried, and otherwise five million.

    Returns
    -------
    pandas.DataFrame, or an iterator of them
        The one column is "formula", so a model takes the frame as it is. The index holds a
        "candidate" number and the "oxidation_states", and ``reset_index()`` makes columns of them.

    See Also
    --------
    count_formulas : The number of rows, without writing them.

    Examples
    --------
    >>> enumerate_formulas([["Li", "Na"], ["Al"], ["O"]], max_atoms=6).reset_index()
       candidate oxidation_states formula
    0          0     Li+ Al3+ O2-  LiAlO2
    1          1     Na+ Al3+ O2-  NaAlO2
    """
    formulas = _Formulas(elements, max_atoms, states, mixed_valence)
    return delivered(formulas.frames(), formulas.n_tried, batch_size, _REMEDY)


def count_formulas(
    elements: ElementLists,
    max_atoms: int = 12,
    *,
    states: States | None = None,
    mixed_valence: bool = True,
) -> int:
    """Return how many rows :func:`enumerate_formulas` lists, given the same arguments.

    It balances each combination, but writes and keeps none. Past a billion, it refuses at once.
    """
    formulas = _Formulas(elements, max_atoms, states, mixed_valence)
    check_count(formulas.n_tried, MAX_STREAMED, _REMEDY)
    return sum(len(charges) for _, _, charges in formulas.balanced())


class _Formulas:
    """Each chemical system, in each ratio of its elements."""

    def __init__(
        self, elements: ElementLists, max_atoms: int, states: States | None, mixed_valence: bool
    ) -> None:
        lists = _element_lists(elements)
        if not isinstance(max_atoms, int | np.integer) or not len(lists) <= max_atoms <= MAX_ATOMS:
            raise ValueError(
                f"`max_atoms` must be a whole number from {len(lists)}, one for each list, to "
                f"{MAX_ATOMS:,}, not {max_atoms!r}."
            )
        self.ratios = Lattice([max_atoms] * len(lists), most=max_atoms - len(lists))
        self.systems = _systems(lists)
        self.n_tried = len(self.systems) * self.ratios.count
        self.options = state_options(
            mixed=bool(mixed_valence), doped=False, allowed=_allowed(states or {}, lists)
        )

    def balanced(self) -> Iterator[tuple[Indices, Indices, Array]]:
        """Yield the elements, amounts and charges of the formulas, a batch at a time."""
        n_systems = max(ROWS_AT_ONCE // self.ratios.count, 1)
        for start in range(0, len(self.systems), n_systems):
            systems = self.systems[start : start + n_systems]
            for extra_atoms in self.ratios.batches(ROWS_AT_ONCE):
                ratios = 1 + extra_atoms[np.gcd.reduce(1 + extra_atoms, axis=1) == 1]
                fractions = ratios / ratios.sum(axis=1, keepdims=True)
                charges = balance(systems[:, None], fractions, self.options)
                system, ratio = np.nonzero(~np.isnan(charges[..., 0]))
                yield systems[system], ratios[ratio], charges[system, ratio]

    def frames(self) -> Iterator[pd.DataFrame]:
        """Yield the rows of the result, a batch at a time."""
        n_before = 0
        for elements, amounts, charges in self.balanced():
            states = map(" ".join, row_tuples(ion_names(elements, charges)))
            columns = {
                "candidate": np.arange(n_before, n_before + len(elements)),
                "oxidation_states": np.array(list(states), object),
                "formula": np.array(formula_texts(elements, amounts), object),
            }
            yield pd.DataFrame(columns)
            n_before += len(elements)


def _element_lists(elements: ElementLists) -> list[Indices]:
    given = list(elements.values() if isinstance(elements, Mapping) else elements)
    if isinstance(elements, str) or not 1 <= len(given) <= MAX_LISTS:
        raise ValueError(
            f"Give 1 to {MAX_LISTS} lists of symbols, as in [['Li', 'Na'], ['Fe'], ['O']]."
        )
    return [element_list(symbols) for symbols in given]


def _systems(lists: list[Indices]) -> Indices:
    """Return each set of one element per list once, in the order of the lists."""
    # Sites that share a list take its combinations, which are far fewer than its permutations.
    sites_by_list: dict[frozenset[int], list[int]] = {}
    for site, elements in enumerate(lists):
        sites_by_list.setdefault(frozenset(elements.tolist()), []).append(site)
    n_combinations = prod(comb(len(shared), len(own)) for shared, own in sites_by_list.items())
    check_count(n_combinations, MAX_IN_MEMORY, "Try fewer elements.")
    choices = [_combinations(lists[own[0]], len(own)) for own in sites_by_list.values()]
    systems = one_of_each(choices, distinct=True)[
        :, np.argsort(np.hstack(list(sites_by_list.values())))
    ]
    return systems[~pd.DataFrame(np.sort(systems, axis=1)).duplicated().to_numpy()]


def _combinations(elements: Indices, size: int) -> Indices:
    """Return each choice of `size` elements, from how many are skipped before each."""
    skipped = Lattice([len(elements)] * size, most=len(elements) - size).points()
    return elements[(skipped + 1).cumsum(axis=1) - 1]


def _allowed(states: States, lists: list[Indices]) -> Allowed:
    listed, allowed = np.hstack(lists), []
    for symbol in check_symbols(states):
        given = states[symbol]
        own = list(given) if isinstance(given, Iterable) else [given]
        if not own or not all(isinstance(one, Integral) and 0 < abs(one) <= 9 for one in own):
            raise ValueError(
                f"The states of {symbol} must be whole numbers from -9 to 9 other than 0, as in "
                f"[2, 3], not {given!r}."
            )
        if element_list(symbol)[0] not in listed:
            raise ValueError(f"States are given for {symbol}, which is in none of the lists.")
        allowed.append((symbol, tuple(map(int, own))))
    return tuple(allowed)
