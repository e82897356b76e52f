"""What each oxidation state costs in a compound: the chemistry behind the search.

A state costs the logarithm of how much rarer it is than the element's commonest state of that
sign. The numbers below, in the same unit, add what counts of single ions cannot show.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import combinations
from math import log
from typing import TypeVar

import numpy as np

from skptg._support.types import Indices, Mask
from skptg.chemistry.elements import SYMBOLS

from .search import Options
from .table import state_shares

Value = TypeVar("Value")
#: The lowest and the highest mean charge, and the cost.
Option = tuple[float, float, float]
#: For some elements, the only states that they may have.
Allowed = tuple[tuple[str, tuple[int, ...]], ...]

#: The elements that may be anions, most electronegative first. This is near Pauling's order, but
#: the nonmetals come before all metals, and Te, P and As before H.
ANIONS = (
    *("F", "O", "Cl", "N", "Br", "I", "At", "S", "Se", "C", "Te", "P", "As", "H", "Sb"),
    *("B", "Ge", "Si", "Bi", "Au", "Pb", "Sn", "Tl", "In", "Ga"),
)
#: Each element's place in that order, by atomic number less one. All others share the last.
RANK = np.array([ANIONS.index(s) if s in ANIONS else len(ANIONS) for s in SYMBOLS])


class Setting(IntEnum):
    """Where a site stands, which decides what its states cost."""

    #: Beside a main anion that is F or O; Cl, N or Br; or any later one, which is easily oxidised.
    OXIDE = 0
    HALIDE = 1
    SULFIDE = 2
    #: In a compound with C and H, or else with C and O.
    ORGANIC = 3
    CARBONYL = 4
    #: The main anion, which is the most electronegative site: of a binary salt of a strong base,
    #: of a compound that may be a peroxo complex, and of any other.
    SALT_ANION = 5
    PEROXO_ANION = 6
    ANION = 7


def _by_symbol(table: dict[str, Value]) -> dict[str, Value]:
    return {symbol: value for symbols, value in table.items() for symbol in symbols.split()}


# What it costs any but the main anion to be an anion, and a cation, in the first four settings.
_AS_ANION = _by_symbol(
    {
        "F O Cl N Br I At S Se": (0, 0, 0, 0),
        "Te": (1, 0.5, 0.5, 1),
        "C P As": (1.5, 1, 1, 3),
        "Sb": (2, 2, 1, 3),
        "H": (5, 1.5, 1, 2.5),
        "B Ge Si": (3, 3, 2, 3),
        "Bi Au Pb Sn": (4, 4, 4, 6),
        "Tl In Ga": (7, 7, 7, 7),
    }
)
_AS_CATION = _by_symbol(
    {
        "F O": (8, 8, 8, 8),
        "Cl Br": (1, 3, 3, 1.5),
        "N": (1.1, 3, 3, 2),  # Just above Cl, so that NH4ClO4 is no nitrate chloride.
        "I At S Se": (0.5, 2, 3, 0.5),
        "Te": (0, 0, 1.5, 0),
    }
)
# Beside a sulfide, an iodide or a pnictide, a higher state would oxidise the anion.
_HIGHEST_IN_SULFIDES = _by_symbol(
    {"Cu Ag": 1, "Mn Ni Pd Pb Eu": 2, "Cr Fe Co Ru Rh Os Ir Bi Ce Pr Tb": 3}
)
# Lower states are counted in cluster halides and carbonyls, and hardly ever in oxides.
_LOWEST_IN_OXIDES = _by_symbol(
    {
        "Cr Mn Fe Co Ru Rh Pd Os Ir Pt Zn Cd": 2,
        "Sc Y La Ce Pr Nd Sm Gd Tb Dy Ho Er Tm Yb Lu Ga Mo W Re Ta": 3,
        "Zr Hf Th U Si": 4,
    }
)
_PER_STEP_BEYOND = 2.5
# Counts over all crystals misjudge an ion that belongs to one kind. These costs replace theirs.
_OWN_COSTS: dict[Setting, dict[str, dict[int, float]]] = {
    Setting.OXIDE: {
        "P": {1: 4.5, 4: 4.5},  # Hypophosphites and hypophosphates.
        "Fe": {6: 4.5},  # Ferrates.
        # A transition metal beside these is oxidised first: the holes of Bi2Sr2CaCu2O8.2 are on Cu.
        "Bi": {5: 4.5},
        "Ag": {3: 4.9},
        **_by_symbol({"Pr Tb": {4: 4.0}}),
    },
    Setting.SULFIDE: {
        "P": {4: 1.5},  # The P2S6 ion.
        "Ce": {4: 6.0},  # CeS2 is a polysulfide.
        **_by_symbol({"Ni Pd Pt": {0: 5.0}}),  # Complex hydrides, such as Mg2NiH4.
    },
    # Carbonates are commonest, and simple ligands such as oxalate and cyanide give a whole state.
    Setting.ORGANIC: {"C": {-4: 2.0, **dict.fromkeys(range(-3, 4), 0.5), 4: 0.0}},
    Setting.CARBONYL: {"C": {2: 1.7}, **_by_symbol({"V Cr Mo W Mn Re Fe Ru Os Co Ni": {0: 2.5}})},
    # Too much oxygen in any other formula is a mistake, and no peroxide.
    Setting.SALT_ANION: {"O": {-1: 2.5}},
    Setting.PEROXO_ANION: {"O": {-1: 7.0}},
}
_STRONG_BASES = "H Li Na K Rb Cs Mg Ca Sr Ba Zn Cd"
_FORM_PEROXO = "H B C P S V Nb Ta Cr Mo W U"
# The anion states that are not the counted ones. The others of Tl, In and Ga are those of alloys.
_ONLY_ANION = _by_symbol({"O": -2, "Tl In Ga": -1})

_MIXED_METAL, _MIXED_NONMETAL = 2.5, 3.5
_MOLECULAR = ANIONS[: ANIONS.index("Te")]
_NONMETALS = ANIONS[: ANIONS.index("Bi")]
# Bonds between like atoms bring an anion's mean charge towards zero, as in Na2S4 and NaN3.
_FORM_CHAINS = ("N", "S", "Se", "C", "Te", "P", "As", "Sb", "B", "Ge", "Si")
_MAIN_CHAIN, _OTHER_CHAIN = 1.5, 4.0
# The ranges of KO2 and KO3, and of CsI3. Beside other metals, the metal is reduced instead.
_SALT_CHAINS = {"O": (-1, -1 / 3), "Br": (-1, -1 / 9), "I": (-1, -1 / 9)}
# An element may be on both sides of one salt, as N is in an ammine nitrate.
_BOTH_SIGNS = {"N": (-3, 5), "S": (-2, 6), "Cl": (-1, 7), "I": (-1, 5)}
_ON_BOTH_SIDES = 5.5
_ORGANIC_CARBON = (-3, 4, 1.2)
# Free carriers, or rounded amounts, may take this share off an ion's charge, as in Zn0.98Al0.02O.
_CARRIER_SHARE, _CARRIERS = 0.03, 4.5


@cache
def is_one_of(symbols: str) -> Mask:
    """Return whether each element, in order of atomic number, is among the symbols."""
    return np.isin(SYMBOLS, symbols.split())


def holds(elements: Indices, symbols: str) -> Mask:
    """Return whether each row of elements, by atomic number less one, has any of the symbols."""
    return np.logical_or.reduce(is_one_of(symbols)[elements], axis=-1)


def option_lists(elements: Indices) -> Indices:
    """Return the list in `state_options` of each site. The sites lie along the last axis."""
    ranks = RANK[elements]
    first = ranks.min(axis=-1)
    has_carbon = holds(elements, "C") & (first < ANIONS.index("C"))
    setting = np.select(
        [has_carbon & holds(elements, "H"), has_carbon & holds(elements, "O")],
        [Setting.ORGANIC, Setting.CARBONYL],
        np.digitize(first, [ANIONS.index("Cl"), ANIONS.index("I")]),
    )
    if elements.shape[-1] == 2:
        anion = np.where(holds(elements, _STRONG_BASES), Setting.SALT_ANION, Setting.ANION)
    else:
        anion = np.where(holds(elements, _FORM_PEROXO), Setting.PEROXO_ANION, Setting.ANION)
    own = np.where(ranks == first[..., None], anion[..., None], setting[..., None])
    return own * len(SYMBOLS) + elements


@lru_cache(maxsize=16)
def state_options(*, mixed: bool, doped: bool, allowed: Allowed = ()) -> Options:
    """Return a list of options for each setting and element.

    `mixed` adds mixed valences, and `doped` free carriers. An `allowed` state costs nothing.
    """
    own = dict(allowed)
    lists = []
    for setting in Setting:
        for symbol in SYMBOLS:
            costs = dict.fromkeys(own[symbol], 0.0) if symbol in own else _costs(symbol, setting)
            options: list[Option] = [(state, state, cost) for state, cost in costs.items()]
            if mixed:
                options += _mixtures(symbol, setting, costs)
            if mixed and symbol not in own:
                options += _molecules(symbol, setting, costs)
            if doped:
                options += _carriers(costs)
            lists.append(sorted(options, key=lambda option: option[2]))
    low, high, cost = np.array([option for one in lists for option in one], float).T.copy()
    return Options(np.cumsum([0, *map(len, lists)]), low, high, cost)


def _costs(symbol: str, setting: Setting) -> dict[int, float]:
    """Return the cost of each whole state."""
    own = _OWN_COSTS.get(setting, {}).get(symbol, {})
    if setting == Setting.CARBONYL:
        return _costs(symbol, Setting.OXIDE) | own
    anions = _rarities(symbol, -1) if symbol in ANIONS else {}
    if symbol in _ONLY_ANION:
        anions = {_ONLY_ANION[symbol]: 0.0}
    if setting >= Setting.SALT_ANION:
        return anions | own

    lowest = _LOWEST_IN_OXIDES.get(symbol, 0) if setting == Setting.OXIDE else 0
    highest = _HIGHEST_IN_SULFIDES.get(symbol, 9) if setting == Setting.SULFIDE else 9
    as_cation = _AS_CATION[symbol][setting] if symbol in _AS_CATION else 0
    costs = {state: cost + _AS_ANION[symbol][setting] for state, cost in anions.items()}
    for state, cost in _rarities(symbol, +1).items():
        costs[state] = cost + as_cation + _PER_STEP_BEYOND * max(lowest - state, state - highest, 0)
    return costs | own


def _rarities(symbol: str, sign: int) -> dict[int, float]:
    shares = {state: share for state, share in state_shares()[symbol].items() if state * sign > 0}
    return {state: log(max(shares.values()) / share) for state, share in shares.items()}


def _mixtures(symbol: str, setting: Setting, costs: dict[int, float]) -> Iterator[Option]:
    """Yield the pairs of states of one sign that have no cheaper state between them."""
    for low, high in combinations(sorted(costs), 2):
        dearer = max(costs[low], costs[high])
        if any(low < state < high and costs[state] <= dearer for state in costs):
            continue
        if low > 0:
            surcharge = _MIXED_NONMETAL if symbol in _MOLECULAR else _MIXED_METAL
            yield low, high, (costs[low] + costs[high]) / 2 + surcharge
        # A metal anion that no whole state fits belongs to an alloy.
        elif high < 0 and symbol in _NONMETALS:
            yield low, high, dearer + _chain_cost(setting)


def _molecules(symbol: str, setting: Setting, costs: dict[int, float]) -> Iterator[Option]:
    """Yield the mean charges of nonmetals in chains, in organic molecules and in double salts."""
    if symbol in _FORM_CHAINS:
        yield -1, 0, costs[-1] + _chain_cost(setting)
    if symbol in _SALT_CHAINS and setting == Setting.SALT_ANION:
        yield *_SALT_CHAINS[symbol], costs[-1] + _MAIN_CHAIN
    if symbol == "C" and setting == Setting.ORGANIC:
        yield _ORGANIC_CARBON
    if symbol in _BOTH_SIGNS and setting in (Setting.OXIDE, Setting.ORGANIC, Setting.CARBONYL):
        yield *_BOTH_SIGNS[symbol], _ON_BOTH_SIDES


def _chain_cost(setting: Setting) -> float:
    return _MAIN_CHAIN if setting >= Setting.SALT_ANION else _OTHER_CHAIN


def _carriers(costs: dict[int, float]) -> Iterator[Option]:
    """Yield the commonest state with free electrons, or with holes if it is an anion."""
    if state := min(costs, key=costs.__getitem__, default=0):
        low, high = sorted([state, state * (1 - _CARRIER_SHARE)])
        # The last term breaks ties: a more highly charged cation takes the electrons first.
        yield low, high, costs[state] + _CARRIERS + 0.1 / abs(state)
