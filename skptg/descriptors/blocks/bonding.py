"""Blocks that build in chemical rules. They always read the shipped element data."""

import numpy as np
import pandas as pd

from skptg._support.types import Array
from skptg.chemistry.elements import BLOCK
from skptg.chemistry.oxidation import common_states
from skptg.datasets import load_elements

from .base import Block
from .pooling import SUBSET_MEANS, Pool, stacked, weighted_sum
from .rows import Rows, Stack
from .traces import FULL

_ORBITAL_PROPERTIES = ["electron_negativity", "covalent_radius_cordero", "group", "period"]
_CHARGE_RULES = ("lowest", "usual", "highest", "valence", "inert pair")
_MIXING_TERMS = ("Miedema enthalpy", "work function", "electron density", "ionicity")


def orbitals() -> Block:
    """Return mean properties of the s-, p-, d- and f-block atoms, each apart."""
    frame = load_elements().frame[_ORBITAL_PROPERTIES]
    blocks = frame.index.to_series().map(BLOCK)
    parts = [frame.where(blocks == name).add_prefix(f"{name}-block mean ") for name in "spdf"]
    frame = pd.concat(parts, axis=1)
    return Block.of(frame, SUBSET_MEANS, frame.columns)


def mixing() -> Block:
    """Return pair terms after Miedema's model of alloys and Pauling's of ionic bonds."""
    frame = load_elements().frame
    frame = frame.assign(area=frame["molar_volume"] ** (2 / 3))
    frame = frame[["miedema_phi", "miedema_nws", "area", "electron_negativity"]]
    labels = (f"{kind} {term}" for kind in ("mixing", "unlike pair") for term in _MIXING_TERMS)
    return Block.of(frame, MIXING, labels)


@stacked
def _mixing_terms(stack: Stack, by_pair: Array) -> Array:
    elements, weights = stack.pairs
    sums = weighted_sum(weights, by_pair[elements[0], elements[1]])
    terms, pairs = sums[:, :-1], sums[:, -1:]
    # Without this floor, one foreign atom in a pure element would make all its pairs unlike ones.
    return np.concatenate([terms, terms / np.maximum(pairs, FULL * (1 - FULL))], axis=1)


def _pair_terms(values: Array) -> Array:
    """Return the mixing terms of every two elements, and a last column that counts the pair."""
    first, second = values.T[:, :, None], values.T[:, None]
    phi, density, _, electronegativity = (first - second) ** 2
    _, inverse_density, inverse_area, _ = 1 / first + 1 / second
    enthalpy = (9.4 * density - phi) / (inverse_density * inverse_area)
    ionicity = 1 - np.exp(-electronegativity / 4)
    return np.stack([enthalpy, phi, density, ionicity, np.ones_like(phi)], axis=-1)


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
    return Block.of(pd.DataFrame(charges), CHARGE, labels)


def _charge_balance(rows: Rows, values: Array) -> Array:
    parts, blend = rows.parts or (rows, None)
    columns = _net_charges(parts, values)
    net = columns[:, :-4]
    if blend:
        net = _closed_by_traces(net, blend.left_out @ values[:, 1:])
    # The root widens the step from an exact balance to a near one, for trees to split there.
    columns = np.concatenate([net, np.cbrt(np.abs(net)), columns[:, -4:]], axis=1)
    return blend(columns) if blend else columns


def _closed_by_traces(net: Array, charges: Array) -> Array:
    """Let traces close a gap in charge but open none, so that Ba0.99Sr0.01TiO3 still balances."""
    taken, given = charges[:, :1], charges[:, 1:]
    # The "any" rule may give as much as "highest", and every rule serves both choices of anions.
    given = np.tile(np.column_stack([given, given[:, 2]]), 2)
    rest = net - net.clip(-given, taken)
    return np.where(np.abs(rest) < 1e-10, 0, rest)  # `net` was rounded to ten places.


@stacked
def _net_charges(stack: Stack, values: Array) -> Array:
    """Return the net charge by each rule and choice of anions, then the anion's four columns."""
    by_rank = values[:, 0].take(stack.elements).argsort(axis=0), np.arange(len(stack.rows))
    w, charges = stack.w[by_rank], values.T[1:].take(stack.elements[by_rank], axis=1)
    # The axes are the kind of charge, the split and the row. At split j, the first j + 1 elements
    # by rank are the anions. The first kind is what an anion takes, and the others follow a rule.
    sums = w * charges
    for split in range(1, len(w)):
        sums[:, split] += sums[:, split - 1]
    taken, whole = sums[0], sums[1:, -1:]
    net = whole - sums[1:] - taken
    nearest = np.maximum(net[:1], 0.0) + np.minimum(net[2:3], 0.0)
    # Rounding keeps ties and exact balances the same, however the amounts were scaled.
    net = np.concatenate([net, nearest]).round(10)

    best = first = net[:, 0]
    # A split is possible if each of its anions takes electrons.
    is_possible = charges[0, 0]
    for split in range(1, len(w)):
        is_possible = np.logical_and(is_possible, charges[0, split])
        if not np.count_nonzero(is_possible):
            break
        is_better = is_possible & (np.abs(net[:, split]) < np.abs(best))
        best = np.where(is_better, net[:, split], best)

    anion, anion_charge = w[:1], taken[:1]
    per_cation = anion_charge / np.maximum(1.0 - anion, 0.01)
    per_anion = whole[3] / np.maximum(anion, 0.01)
    return np.concatenate([first, best, anion, anion_charge, per_cation, per_anion]).T


MIXING = Pool(_mixing_terms, _pair_terms)
CHARGE = Pool(_charge_balance, np.asfortranarray)
