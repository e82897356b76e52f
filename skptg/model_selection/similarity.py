"""How alike two compositions are in their chemistry.

Each element is a unit vector, and similar elements point in similar directions. A composition is
the mean of its atoms' vectors. NaCl is then near KCl, nearer still to a doped NaCl, and far from
NiAl. This is the maximum mean discrepancy between the compositions.
"""

from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from skptg._support.types import Array
from skptg.chemistry.elements import GROUP, PERIOD, SYMBOLS
from skptg.datasets import load_elements

# The change in each quantity that lowers the similarity of two elements from 1 to 0.6.
_STEPS = {"group": 1.5, "period": 4, "electron_negativity": 0.9, "covalent_radius_cordero": 100}


@cache
def element_vectors() -> Array:
    """Return a row for each of the 118 elements, such that dot products are similarities."""
    # An element beyond the shipped data takes the mean values of its group.
    frame = load_elements().frame.reindex(SYMBOLS).assign(group=GROUP, period=PERIOD)[list(_STEPS)]
    frame = frame.fillna(frame.groupby(frame["group"].astype(int)).transform("mean"))
    points = frame.to_numpy() / list(_STEPS.values())
    # A share that is each element's own keeps even two lanthanoids apart.
    similarity = 0.97 * np.exp(-0.5 * cdist(points, points, "sqeuclidean"))
    return np.linalg.cholesky(similarity + 0.03 * np.eye(len(points)))


def chemical_points(fractions: csr_array, vectors: Array) -> Array:
    """Return a point for each composition. Two with nothing in common are about 1 apart."""
    return fractions @ vectors
