"""Blocks that build in chemical rules. They always read the shipped element data."""

from itertools import accumulate

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from skptg._support.types import Array
from skptg.chemistry.elements import BLOCK
from skptg.chemistry.oxidation import common_states
from skptg.datasets import load_elements

from .base import Block
from .pooling import over_pairs, stacked, subset_means, total
from .traces import FULL, blend_over_traces

_ORBITAL_PROPERTIES = ["electron_negativity", "covalent_radius_cordero", "group", "period"]
_CHARGE_RULES = ("lowest", "usual", "highest", "valence", "inert pair")
_MIXING_TERMS = ("Miedema enthalpy", "work function", "electron density", "ionicity")


def orbitals() -> Block:
    """Return mean properties of the s-, p-, d- and f-block atoms, each apart."""
    frame = load_elements().frame[_ORBITAL_PROPERTIES]
    blocks = frame.index.to_series().map(BLOCK)
    parts = [frame.where(blocks == name).add_prefix(f"{name}-block mean ") for name in "spdf"]
    frame = pd.concat(parts, axis=1)
    return Block.of(frame, subset_means, frame.columns)


def mixing() -> Block:
    """Return pair terms after Miedema's model of alloys and Pauling's of ionic bonds."""
    frame = load_elements().frame
    frame = frame.assign(area=frame["molar_volume"] ** (2 / 3))
    frame = frame[["miedema_phi", "miedema_nws", "area", "electron_negativity"]]
    labels = (f"{kind} {term}" for kind in ("mixing", "unlike pair") for term in _MIXING_TERMS)
    return Block.of(frame, mixing_terms, labels)


@stacked
def mixing_terms(w: Array, v: Array) -> Array:
    """Return the columns of `mixing`."""
    terms, pairs = np.split(over_pairs(w, v, _pair_terms), [-1], axis=1)
    # Without this floor, one foreign atom in a pure element would make all its pairs unlike ones.
    return np.concatenate([terms, terms / np.maximum(pairs, FULL * (1 - FULL))], axis=1)


def _pair_terms(first: Array, second: Array) -> Array:
    """Return the mixing terms of pairs, and a last column that counts them."""
    phi, density, _, electronegativity = ((first - second) ** 2).T
    _, inverse_density, inverse_area, _ = (1 / first + 1 / second).T
    enthalpy = (9.4 * density - phi) / (inverse_density * inverse_area)
    ionicity = 1 - np.exp(-electronegativity / 4)
    return np.array([enthalpy, phi, density, ionicity, np.ones_like(phi)]).T


def charge() -> Block:
    """Return how nearly the charges of the cations and anions can balance."""
    frame, states = load_elements().frame, common_states()
    group, metal = frame["group"], frame["is_metal"] == 1
    lowest, highest = states["lowest"], states["highest"].clip(lower=0)
    anion = (18 - group).where(group >= 13, 0).mask(frame.index == "H", 1)
    # Pauling's scale alone would make the metal the anion of PbTe, MoTe2 or WB2.
    pull = frame["electron_negativity"] + frame["electron_negativity"].max() * ~metal
    charges = {
        "rank": pull.rank(ascending=False, method="first"),
        "anion": anion,
        "lowest": lowest.where(lowest > 0, (highest - 2).clip(lower=0)),
        "usual": states["usual"].clip(lower=0),
        "highest": highest,
        "valence": group.where(group <= 10, group - 10),
        "inert pair": (group - 12).where(group.between(13, 17), highest),
    }
    labels = [
        f"{measure} {rule} with {split}"
        for measure in ("net charge", "imbalance")
        for split in ("one anion", "best anions")
        for rule in (*_CHARGE_RULES, "any")
    ]
    labels += ["anion fraction", "anion charge", "anion charge per cation", "electrons per anion"]
    return Block.of(pd.DataFrame(charges), charge_balance, labels)


def charge_balance(fractions: csr_array, values: Array) -> Array:
    """Return the columns of `charge`."""

    def rule(kept: csr_array, left_out: csr_array | None) -> Array:
        net, anions = np.split(_net_charges(kept, values), [-4], axis=1)
        if left_out is not None:
            net = _closed_by_traces(net, left_out @ values[:, 1:])
        # The root widens the step from an exact balance to a near one, for trees to split there.
        return np.concatenate([net, np.cbrt(np.abs(net)), anions], axis=1)

    return blend_over_traces(fractions, rule)


def _closed_by_traces(net: Array, charges: Array) -> Array:
    """Let traces close a gap in charge but open none, so that Ba0.99Sr0.01TiO3 still balances."""
    taken, given = charges[:, :1], charges[:, 1:]
    # The "any" rule may give as much as "highest", and every rule serves both choices of anions.
    given = np.tile(np.column_stack([given, given[:, 2]]), 2)
    rest = net - net.clip(-given, taken)
    return np.where(np.abs(rest) < 1e-10, 0, rest)  # `net` was rounded to ten places.


@stacked
def _net_charges(w: Array, v: Array) -> Array:
    """Return the net charge by each rule and choice of anions, then the anion's four columns."""
    n_rows = v.shape[1]
    order = v[..., 0].argsort(axis=0) * n_rows + np.arange(n_rows)
    w, v = (each.reshape(order.size, -1).take(order, axis=0) for each in (w, v))
    # Entry j of these treats the first j + 1 elements by rank as the anions.
    possible = np.logical_and.accumulate(v[..., 1:2] > 0)
    n_splits = max(1, int(possible.any(axis=1).sum()))
    charges = w * v[..., 1:]
    sums, whole = np.array(list(accumulate(charges[:n_splits]))), total(charges)
    taken, given = sums[..., :1], whole[:, 1:] - sums[..., 1:]
    net = given - taken
    nearest = np.maximum(net[..., :1], 0) + np.minimum(net[..., 2:3], 0)
    # Rounding keeps ties and exact balances the same, however the amounts were scaled.
    net = np.concatenate([net, nearest], axis=2).round(10)

    best = net[0]
    for split in range(1, n_splits):
        best = np.where(possible[split] & (np.abs(net[split]) < np.abs(best)), net[split], best)
    per_cation = taken[0] / np.maximum(1 - w[0], 0.01)
    per_anion = whole[:, 4:5] / np.maximum(w[0], 0.01)
    return np.concatenate([net[0], best, w[0], taken[0], per_cation, per_anion], axis=1)
