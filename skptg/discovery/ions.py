"""Attributes of a compound's sites that follow from their charges."""

import numpy as np

from skptg._support.types import Array, Indices
from skptg.chemistry.oxidation.costs import RANK
from skptg.chemistry.oxidation.states import site_charges
from skptg.chemistry.oxidation.table import ion_radii

ION_UNITS = {"charge": "1", "ion_radius": "Å", "bond_length": "Å", "ionic_potential": "1/Å"}


def ion_properties(elements: Indices, amounts: Array) -> dict[str, Array]:
    """Return the properties in ION_UNITS, each of shape (n_rows, n_sites).

    A site's bond length is its radius plus that of the most electronegative site.
    """
    charge = site_charges(elements, amounts)
    radius = ion_radii(elements, charge)
    anion = RANK[elements].argmin(axis=1, keepdims=True)
    bond_length = radius + np.take_along_axis(radius, anion, axis=1)
    return dict(zip(ION_UNITS, (charge, radius, bond_length, charge / radius), strict=True))
