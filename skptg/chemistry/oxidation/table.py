"""The elements' oxidation states, how often crystals hold each, and the ions' radii."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skptg._support.types import Array, Indices, Mask
from skptg.chemistry.elements import ATOMIC_NUMBER, SYMBOLS

#: A state is rare if it has less than this share of the element's ions in crystals.
RARE_SHARE = 0.1


class IonTable(NamedTuple):
    """Arrays of shape (118, n_states), by atomic number less one. State 0 is the neutral atom.

    `share` is how often crystals hold the element in that state, and 0 for padding.
    """

    charge: Array
    share: Array
    radius: Array


@cache
def _ions() -> pd.DataFrame:
    """Read the table that scripts/build_ions.py makes."""
    return pd.read_csv(Path(__file__).with_name("ions.csv"))


def common_states() -> pd.DataFrame:
    """Return the "lowest", "usual" and "highest" common oxidation state of each of H–Lr."""
    common = _ions().query("common == 1").groupby("symbol", sort=False)["charge"]
    usual = _ions().query("usual == 1").set_index("symbol")["charge"]
    return pd.DataFrame({"lowest": common.min(), "usual": usual, "highest": common.max()})


@cache
def ion_table() -> IonTable:
    """Return the states that Shannon or pymatgen lists, with their shares by pymatgen's counts."""
    ions = _ions().dropna(subset="count").sort_values("charge", key=abs)
    count = (ions["count"] + 1) * (ions["charge"] != 0)
    ions["share"] = (count / count.groupby(ions["symbol"]).transform("sum")).fillna(0)
    ions["state"] = ions.groupby("symbol").cumcount()
    wide = ions.pivot(index="symbol", columns="state").reindex(list(ATOMIC_NUMBER)).fillna(0)
    return IonTable(*(wide[field].to_numpy(float) for field in IonTable._fields))


@cache
def state_shares() -> dict[str, dict[int, float]]:
    """Return each charged state's share of an element's ions: the mean of two counts of the ICSD.

    A common state that neither count has seen is taken as seen once.
    """
    ions = _ions().query("charge != 0").fillna(0)
    counts = ions[["count", "count_2024"]].copy()
    counts.loc[(counts.sum(axis=1) == 0) & (ions["common"] == 1), "count_2024"] = 1
    shares = (counts / counts.groupby(ions["symbol"]).transform("sum")).mean(axis=1)
    by_element: dict[str, dict[int, float]] = {symbol: {} for symbol in ATOMIC_NUMBER}
    for symbol, charge, share in zip(ions["symbol"], ions["charge"], shares, strict=True):
        if share > 0:
            by_element[symbol][charge] = share
    return by_element


@cache
def _by_element() -> dict[int, pd.DataFrame]:
    return {ATOMIC_NUMBER[symbol] - 1: ions for symbol, ions in _ions().groupby("symbol")}


def ion_radii(elements: Indices, charges: Array) -> Array:
    """Return the radius in Å of each element, by atomic number less one, at a mean charge."""
    radii = np.empty(charges.shape)
    for element in np.unique(elements):
        ions, is_own = _by_element()[element], elements == element
        radii[is_own] = np.interp(charges[is_own], ions["charge"], ions["radius"])
    return radii


def is_rare(elements: Indices, charges: Array) -> Mask:
    """Return whether crystals seldom hold each element, by atomic number less one, so charged.

    A mean charge is rare unless it lies between two frequent states, as that of Fe in Fe3O4 does.
    """
    rare = charges != 0
    for element in np.unique(elements):
        ions, shares = _by_element()[element], state_shares()[SYMBOLS[element]]
        common = ions.loc[ions["common"] == 1, "charge"]
        frequent = [charge for charge in common if shares.get(charge, 0) >= RARE_SHARE]
        is_own = elements == element
        own = charges[is_own]
        rare[is_own] &= ~(np.isin(np.floor(own), frequent) & np.isin(np.ceil(own), frequent))
    return rare
