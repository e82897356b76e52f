"""The elements' oxidation states, and the likeliest ones that balance a compound's charge."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skptg._support.types import Array, Indices, Mask

from .elements import ATOMIC_NUMBER

CHOICES_AT_ONCE = 2**20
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
    """Return every known state of every element."""
    ions = _ions().sort_values("charge", key=abs)
    count = (ions["count"] + 1) * (ions["charge"] != 0)
    ions["share"] = (count / count.groupby(ions["symbol"]).transform("sum")).fillna(0)
    ions["state"] = ions.groupby("symbol").cumcount()
    wide = ions.pivot(index="symbol", columns="state").reindex(list(ATOMIC_NUMBER)).fillna(0)
    return IonTable(*(wide[field].to_numpy(float) for field in IonTable._fields))


def is_rare(elements: Indices, charges: Array) -> Mask:
    """Return whether crystals seldom hold each element, by atomic number less one, so charged."""
    table = ion_table()
    shares = (table.share[elements] * (table.charge[elements] == charges[..., None])).sum(axis=-1)
    # Where few crystals were counted, the shares say little.
    common = _ions().query("common == 1")
    listed = pd.MultiIndex.from_arrays([common["symbol"].map(ATOMIC_NUMBER) - 1, common["charge"]])
    is_common = pd.MultiIndex.from_arrays([elements.ravel(), charges.ravel()]).isin(listed)
    return (charges != 0) & ((shares < RARE_SHARE) | ~is_common.reshape(charges.shape))


def _allowed_shares(elements: Indices, electronegativity: Array) -> Array:
    """Return the share of each state that a site may take, of shape (n_rows, n_sites, n_states).

    The most electronegative element is an anion and the least a cation. If they cannot be, as in
    an alloy, all the atoms are neutral.
    """
    charge, share, _ = (column[elements] for column in ion_table())
    pull = electronegativity[elements]
    is_most, is_least = pull == pull.max(axis=1)[:, None], pull == pull.min(axis=1)[:, None]
    share[(is_most[..., None] & (charge > 0)) | (is_least[..., None] & (charge < 0))] = 0
    share[(share.sum(axis=2) == 0).any(axis=1)] = np.arange(share.shape[2]) == 0
    return share


def _choices(shares: Array) -> Iterator[tuple[Indices, Indices, Array]]:
    """Yield every choice of a state for each site, in batches of rows, states and probabilities."""
    batches = np.count_nonzero(shares, axis=2).prod(axis=1).cumsum() // CHOICES_AT_ONCE
    for batch in np.unique(batches):
        rows = np.flatnonzero(batches == batch)
        states, probability = np.empty((len(rows), 0), dtype=np.intp), np.ones(len(rows))
        for site in range(shares.shape[1]):
            parent, state = np.nonzero(shares[rows, site])
            rows, states = rows[parent], np.column_stack([states[parent], state])
            probability = probability[parent] * shares[rows, site, state]
        yield rows, states, probability


def net_charge(charges: Array, amounts: Array) -> Array:
    """Return each row's charge per formula unit, free of rounding errors."""
    return (charges @ amounts).round(9)


def balance(elements: Indices, amounts: Array, electronegativity: Array) -> tuple[Array, Array]:
    """Return each site's charge and radius: of the choices nearest to neutral, the likeliest."""
    table, best = ion_table(), np.empty_like(elements)
    for rows, states, probability in _choices(_allowed_shares(elements, electronegativity)):
        excess = np.abs(net_charge(table.charge[elements[rows], states], amounts))
        order = np.lexsort([-probability, excess, rows])
        winners = order[np.unique(rows[order], return_index=True)[1]]
        best[rows[winners]] = states[winners]
    return table.charge[elements, best], table.radius[elements, best]
