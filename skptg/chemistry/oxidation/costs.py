"""What each oxidation state costs in a compound: the chemistry behind the search.

A state costs the logarithm of how much rarer it is than the element's commonest state of that
sign. The surcharges below, in the same unit, add what counts of single ions cannot show. They are
set by chemical reasoning, and not fitted.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import combinations
from math import log

import numpy as np

from skptg._support.types import Indices, Mask
from skptg.chemistry.elements import SYMBOLS

from .search import Options
from .table import state_shares

#: The elements that may be anions, most electronegative first. This is Pauling's order, but that
#: the nonmetals come before all metals, and that Te and the pnictogens come before H.
ANIONS = (
    *("F", "O", "Cl", "N", "Br", "I", "At", "S", "Se", "C", "Te", "P", "As", "H", "Sb"),
    *("B", "Ge", "Si", "Bi", "Au", "Pb", "Sn", "Tl", "In", "Ga"),
)
#: Each element's place in that order, by atomic number less one. All others share the last.
RANK = np.array([ANIONS.index(s) if s in ANIONS else len(ANIONS) for s in SYMBOLS])


class Setting(IntEnum):
    """Where a site stands, which decides what its states cost."""

    #: The most electronegative site, in a compound of two sites and of more.
    BINARY_ANION = 0
    MAIN_ANION = 1
    #: Another site, beside F or O; beside Cl, N or Br; and beside an anion that is easily oxidised.
    OXIDE = 2
    HALIDE = 3
    SULFIDE = 4
    #: Another site, in a compound that holds both C and H.
    ORGANIC = 5


# What it costs a site to be an anion, and to be a cation, in the last four settings.
_AS_ANION = {
    "F O Cl N Br I At S Se": (0, 0, 0, 0),
    "Te": (1, 0.5, 0.5, 1),
    "C P As": (1.5, 1, 1, 3),
    "Sb": (2, 2, 1, 3),
    "H": (3, 1.5, 1, 2.5),
    "B Ge Si": (3, 3, 2, 3),
    "Bi Au Pb Sn Tl In Ga": (4, 4, 3, 6),
}
_AS_CATION = {
    "F O": (8, 8, 8, 8),
    "Cl Br": (1, 3, 3, 1.5),
    "N": (0.5, 3, 3, 2),
    "I At S Se": (0.5, 2, 3, 0.5),
    "Te": (0, 0, 1.5, 0),
}
# Beside a sulfide, an iodide or a pnictide, a state above this one would oxidise the anion.
_HIGHEST_IN_SULFIDES = {
    "Cu Ag Tl": 1,
    "Mn Ni Pd Pb Eu": 2,
    "Cr Fe Co Ru Rh Os Ir Sb Bi Ce Pr Tb": 3,
}
_PER_STEP_ABOVE = 1.5
# These ions are counted often in their simple compounds, but a transition metal beside them changes
# its state first: the holes of Bi2Sr2CaCu2O8.2 are on Cu, and YbTiO3 holds Ti3+.
_LAST_RESORTS = {"Pr": 4, "Tb": 4, "Bi": 5, "Sm": 2, "Tm": 2, "Yb": 2}
_LAST_RESORT = 1.5
# A peroxide seldom has two kinds of cation, while a wrong formula often looks like one.
_COMPLEX_PEROXIDE = 2.5

_MIXED_VALENCE, _MIXED_NONMETAL = 1.5, 2.5
_NONMETALS = ANIONS[: ANIONS.index("Bi")]
# Bonds between like atoms bring an anion's mean charge towards zero, as in KO2, NaN3 and CsI3.
_CHAINS = ("O", "N", "Br", "I", "S", "Se", "C", "Te", "P", "As", "Sb", "B", "Ge", "Si")
_CHAIN = 3.0
# An element may be on both sides of one salt, as N is in an ammine nitrate.
_BOTH_SIGNS = {"N": (-3, 5), "S": (-2, 6), "Cl": (-1, 7), "I": (-1, 5)}
_ON_BOTH_SIDES = 5.5
_ORGANIC_CARBON = 0.5
# Free carriers, or rounded amounts, may take this share off an ion's charge, as in Zn0.98Al0.02O.
_CARRIER_SHARE, _CARRIERS = 0.03, 5.0

Option = tuple[float, float, float]
#: For some elements, the only states that they may have.
Allowed = tuple[tuple[str, tuple[int, ...]], ...]


def holds(elements: Indices, symbols: str) -> Mask:
    """Return whether each row of elements, by atomic number less one, has any of the symbols."""
    return np.isin(SYMBOLS, symbols.split())[elements].any(axis=-1)


def option_lists(elements: Indices) -> Indices:
    """Return the list in `state_options` of each site. The sites lie along the last axis."""
    ranks = RANK[elements]
    first = ranks.min(axis=-1)
    setting = Setting.OXIDE + np.digitize(first, [ANIONS.index("Cl"), ANIONS.index("I")])
    is_organic = holds(elements, "C") & holds(elements, "H") & (first < ANIONS.index("C"))
    setting[is_organic] = Setting.ORGANIC
    anion = Setting.BINARY_ANION if elements.shape[-1] == 2 else Setting.MAIN_ANION
    return np.where(ranks == first[..., None], anion, setting[..., None]) * len(SYMBOLS) + elements


@lru_cache(maxsize=16)
def state_options(*, mixed: bool, doped: bool, allowed: Allowed = ()) -> Options:
    """Return a list of options for each setting and element.

    `mixed` adds mixed valences, and `doped` free carriers. An `allowed` state costs nothing.
    """
    own = dict(allowed)
    lists = []
    for setting in Setting:
        for symbol in SYMBOLS:
            is_own = symbol in own
            costs = dict.fromkeys(own[symbol], 0.0) if is_own else _costs(symbol, setting)
            options: list[Option] = [(state, state, cost) for state, cost in costs.items()]
            if mixed:
                options += _mixtures(symbol, costs)
            if mixed and not is_own:
                options += _molecules(symbol, setting, costs)
            if doped:
                options += _carriers(symbol, costs)
            lists.append(sorted(options, key=lambda option: option[2]))
    low, high, cost = np.array([option for one in lists for option in one], float).T.copy()
    return Options(np.cumsum([0, *map(len, lists)]), low, high, cost)


def _by_symbol(table: dict[str, tuple[float, ...]], symbol: str, setting: Setting) -> float | None:
    own = (row[setting - Setting.OXIDE] for key, row in table.items() if symbol in key.split())
    return next(own, None)


def _costs(symbol: str, setting: Setting) -> dict[int, float]:
    """Return the cost of each whole state."""
    shares = state_shares()[symbol]
    anions = _rarities({state: share for state, share in shares.items() if state < 0})
    cations = _rarities({state: share for state, share in shares.items() if state > 0})
    if symbol not in ANIONS:
        anions = {}
    elif symbol in ("Tl", "In", "Ga"):
        anions = {-1: 0.0}  # As in NaTl. The other states are those of alloys.
    if symbol == "O" and setting != Setting.BINARY_ANION:
        anions[-1] += _COMPLEX_PEROXIDE
    if setting < Setting.OXIDE:
        return anions

    as_anion = _by_symbol(_AS_ANION, symbol, setting) or 0
    as_cation = _by_symbol(_AS_CATION, symbol, setting) or 0
    costs = {state: cost + as_anion for state, cost in anions.items()}
    costs |= {state: cost + as_cation for state, cost in cations.items()}
    if setting == Setting.SULFIDE:
        for highest in (n for key, n in _HIGHEST_IN_SULFIDES.items() if symbol in key.split()):
            for state in cations:
                costs[state] += _PER_STEP_ABOVE * max(state - highest, 0)
    elif setting == Setting.OXIDE and symbol in _LAST_RESORTS:
        costs[_LAST_RESORTS[symbol]] += _LAST_RESORT
    return costs


def _rarities(shares: dict[int, float]) -> dict[int, float]:
    return {state: log(max(shares.values()) / share) for state, share in shares.items()}


def _mixtures(symbol: str, costs: dict[int, float]) -> Iterator[Option]:
    """Yield the pairs of states of one sign that have no cheaper state between them."""
    for low, high in combinations(sorted(costs), 2):
        cost = max(costs[low], costs[high])
        is_skipping = any(low < state < high and costs[state] <= cost for state in costs)
        # A metal anion that no whole state fits belongs to an alloy.
        if (low > 0 or (high < 0 and symbol in _NONMETALS)) and not is_skipping:
            is_molecular = low > 0 and symbol in ANIONS[: ANIONS.index("Te")]
            yield low, high, cost + (_MIXED_NONMETAL if is_molecular else _MIXED_VALENCE)


def _molecules(symbol: str, setting: Setting, costs: dict[int, float]) -> Iterator[Option]:
    """Yield the mean charges of nonmetals in chains, in organic molecules and in double salts."""
    if symbol in _CHAINS:
        yield -1, 0, costs[-1] + (_MIXED_VALENCE if symbol == "O" else _CHAIN)
    if symbol == "C" and setting == Setting.ORGANIC:
        yield -4, 4, _ORGANIC_CARBON
    if symbol in _BOTH_SIGNS and setting in (Setting.OXIDE, Setting.ORGANIC):
        yield *_BOTH_SIGNS[symbol], _ON_BOTH_SIDES


def _carriers(symbol: str, costs: dict[int, float]) -> Iterator[Option]:
    """Yield the commonest state with free electrons, or with holes if it is an anion."""
    if costs:
        state = min(costs, key=costs.__getitem__)
        low, high = sorted([state, state * (1 - _CARRIER_SHARE)])
        # Electrons go to the cation that holds them best, and never to an alkali metal first.
        yield low, high, costs[state] + _CARRIERS + 0.1 / abs(state)
