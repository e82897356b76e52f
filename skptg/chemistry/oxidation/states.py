"""The oxidation states of compositions, and whether a composition is plausible."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skptg._support.arrays import row_tuples
from skptg._support.types import Array, Indices, Mask
from skptg.chemistry.compositions import Batch, Compositions, read_batch
from skptg.chemistry.elements import FAMILY, GROUP, SYMBOLS
from skptg.chemistry.formula import Amounts

from .costs import ANIONS, RANK, holds, is_one_of, option_lists, state_options
from .search import Options, cheapest_states

#: The most that the states of a plausible compound cost, and that any states may.
PLAUSIBLE, POSSIBLE = 5.0, 12.0
# Costs add up over the sites, so each site beyond these adds one to the budget.
_SITES_IN_BUDGET = 4

# An alloy may hold up to this atomic fraction of each kind of nonmetal.
_MOST_IN_ALLOYS = {
    "F Cl Br I At He Ne Ar Kr Xe Rn": 0.02,
    "O S Se Te": 0.04,
    "N": 0.2,
    "C P As": 0.34,
    "H": 0.4,
    "B Si Ge Sb": 1.0,
}
_ELECTROPOSITIVE = " ".join(s for s in SYMBOLS[1:] if FAMILY[s].startswith("alkali")) + " Eu Yb"
_TRANSITION_METALS = " ".join(symbol for symbol in SYMBOLS if 4 <= GROUP[symbol] <= 10)
# Beside a transition metal, dearer states than this describe a metal, such as Fe3C or Ni3P.
_METALLIC = 3.2
# Far more than any states cost, so that the net charge decides first.
_IMBALANCE_COST = 1e6


def oxidation_states(
    compositions: Compositions, *, amounts: Amounts = "atoms"
) -> list[dict[str, float] | None]:
    """Return the most probable oxidation states of each composition.

    States are ranked by how often the ICSD holds them, and by the order of electronegativity.
    Amounts may be fractional, and the time does not depend on them.

    Parameters
    ----------
    compositions : list, array, Series or one-column DataFrame
        Formulas, dicts of amounts, or pymatgen Compositions or Structures.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers count atoms or are shares by weight.

    Returns
    -------
    list of dict or None
        Each element's mean state, cations first. It is fractional for a mixed valence, and zero
        in an element or an alloy. None means that nothing balances.

    Examples
    --------
    >>> oxidation_states(["LiMn2O4", "BaO2", "NiAl", "NaCl2"])
    [{'Li': 1, 'Mn': 3.5, 'O': -2}, {'Ba': 2, 'O': -1}, {'Al': 0, 'Ni': 0}, None]
    """
    batch = read_batch(compositions, amounts=amounts)
    batch.report("raise")
    options = state_options(mixed=True, doped=True)
    states: list[dict[str, float] | None] = [None] * len(batch)
    for rows, elements, fractions in _by_size(batch):
        charges = balance(elements, fractions, options, POSSIBLE)
        found = ~np.isnan(charges[:, 0])
        order = np.lexsort([elements[found], -RANK[elements[found]]])
        symbols = np.array(SYMBOLS, object)[np.take_along_axis(elements[found], order, axis=1)]
        numbers = _whole_as_int(np.take_along_axis(charges[found], order, axis=1))
        pairs = map(zip, row_tuples(symbols), row_tuples(numbers))
        for row, own in zip(rows[found].tolist(), map(dict, pairs), strict=True):
            states[row] = own
    return states


def is_plausible(compositions: Compositions, *, amounts: Amounts = "atoms") -> Mask:
    """Return whether each composition is an alloy, or balances in states that are really seen.

    This is stricter than `oxidation_states`, which also gives states that are very rare together.
    It says nothing of stability.

    Parameters
    ----------
    compositions : list, array, Series or one-column DataFrame
        Formulas, dicts of amounts, or pymatgen Compositions or Structures.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers count atoms or are shares by weight.

    Returns
    -------
    ndarray of bool, of shape (n_compositions,)

    Examples
    --------
    >>> is_plausible(["Fe3O4", "La0.7Sr0.3MnO3", "Ni3Al", "NaCl2", "KMgO3"]).tolist()
    [True, True, True, False, False]
    """
    batch = read_batch(compositions, amounts=amounts)
    batch.report("raise")
    options = state_options(mixed=True, doped=True)
    plausible = np.empty(len(batch), bool)
    for rows, elements, fractions in _by_size(batch):
        plausible[rows] = ~np.isnan(balance(elements, fractions, options)[:, 0])
    return plausible


def balance(
    elements: Indices, fractions: Array, options: Options, budget: float = PLAUSIBLE
) -> Array:
    """Return each site's charge: zero in an alloy, and NaN where no states are in budget.

    The sites lie along the last axis, and the other axes broadcast. `elements` are atomic numbers
    less one, and each row of `fractions` adds up to one.
    """
    charges, cost = _search(elements, fractions, options, budget)
    charges[(cost > _alloy_cost(elements)) & _may_be_alloy(elements, fractions)] = 0
    return charges


def site_charges(elements: Indices, amounts: Array) -> Array:
    """Return each site's likeliest charge or, if there is none, the whole states nearest neutral.

    `elements` has the shape (n_rows, n_sites), and `amounts` (n_sites,).
    """
    fractions = amounts / amounts.sum()
    charges = balance(elements, fractions, state_options(mixed=True, doped=False), POSSIBLE)
    rest = np.isnan(charges[:, 0])
    whole = state_options(mixed=False, doped=False)
    charges[rest] = _search(elements[rest], fractions, whole, PLAUSIBLE, _IMBALANCE_COST)[0]
    # What is left has a site with no state at all, such as helium.
    return np.nan_to_num(charges)


def net_charge(charges: Array, amounts: Array) -> Array:
    """Return each row's charge per formula unit, free of rounding errors."""
    return (charges @ amounts).round(9) + 0.0  # Adding zero turns -0.0 into 0.0.


def ion_names(elements: Indices, charges: Array) -> NDArray[np.object_]:
    """Return each site's ion as text, such as "Zr3+", "F-", "Fe2.67+" or "Ni0"."""
    hundredths = np.rint(100 * charges).astype(np.intp)
    codes, ions = pd.factorize((hundredths * len(SYMBOLS) + elements).ravel())
    pairs = (divmod(ion, len(SYMBOLS)) for ion in ions.tolist())
    names = [SYMBOLS[element] + _suffix(charge / 100) for charge, element in pairs]
    return np.array(names, object)[codes].reshape(charges.shape)


def _suffix(charge: float) -> str:
    size = "" if abs(charge) == 1 else f"{abs(charge):g}"
    return size + ("+" if charge > 0 else "-" if charge < 0 else "")


def _search(
    elements: Indices,
    fractions: Array,
    options: Options,
    budget: float,
    imbalance_cost: float = np.inf,
) -> tuple[Array, Array]:
    lists, fractions = np.broadcast_arrays(option_lists(elements), fractions)
    # Copies in one memory layout, since Numba compiles again for each.
    sites, shares = (
        np.array(one, order="C").reshape(-1, lists.shape[-1]) for one in (lists, fractions)
    )
    budget += max(lists.shape[-1] - _SITES_IN_BUDGET, 0)
    charges, cost = cheapest_states(sites, shares, options, budget, imbalance_cost)
    if np.isnan(cost).any():
        row = np.broadcast_to(elements, lists.shape).reshape(charges.shape)[np.isnan(cost)][0]
        raise ValueError(
            f"The oxidation states of {'-'.join(SYMBOLS[element] for element in row)} are not "
            "found: it has too many elements of variable valence. Up to about 20 can be searched."
        )
    return charges.reshape(lists.shape), cost.reshape(lists.shape[:-1])


def _may_be_alloy(elements: Indices, fractions: Array) -> Mask:
    """Return whether each row is one element, or has few enough nonmetals to be a metal."""
    most = np.full(len(SYMBOLS), np.inf)
    for symbols, fraction in _MOST_IN_ALLOYS.items():
        most[is_one_of(symbols)] = fraction
    is_element = (elements == elements[..., :1]).all(axis=-1)
    return is_element | (np.vecdot(fractions, 1 / most[elements]) <= 1 + 1e-9)


def _alloy_cost(elements: Indices) -> Array:
    """Return the cost above which a row that may be an alloy is taken as one."""
    has_base = holds(elements, _ELECTROPOSITIVE)
    has_transition_metal = holds(elements, _TRANSITION_METALS)
    # B, Si, Ge and the metals are anions only in Zintl phases.
    is_zintl = has_base & ~has_transition_metal
    has_anion = is_zintl | (RANK[elements].min(axis=-1) < ANIONS.index("B"))
    is_metallic = has_transition_metal & ~has_base
    return np.select([~has_anion, is_metallic], [-np.inf, _METALLIC], PLAUSIBLE)


def _by_size(batch: Batch) -> Iterator[tuple[Indices, Indices, Array]]:
    """Yield the positions, elements and fractions of the rows with each number of elements."""
    matrix = batch.fractions
    sizes = np.diff(matrix.indptr)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        cells = matrix.indptr[rows, None] + np.arange(size)
        # The largest amounts go first, since they leave the search the least room for the others.
        cells = np.take_along_axis(cells, (-matrix.data[cells]).argsort(kind="stable"), axis=1)
        yield rows, matrix.indices[cells].astype(np.intp), matrix.data[cells]


def _whole_as_int(charges: Array) -> NDArray[np.object_]:
    numbers = np.rint(charges).astype(int).astype(object)
    is_mixed = np.abs(charges - np.rint(charges)) > 1e-9
    numbers[is_mixed] = charges[is_mixed].round(14)
    return numbers
