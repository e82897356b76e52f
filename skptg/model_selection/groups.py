"""Groups of compositions: equal ones, families, chemical systems and clusters.

Each function takes atomic fractions, and returns a group number for each row.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

from skptg._support.parallel import one_thread
from skptg._support.types import Array, Indices, Mask
from skptg.chemistry.compositions import composition_keys

from .similarity import chemical_points, element_vectors

#: A family's members differ from its centre by at most this, in summed atomic fractions.
#: It joins a series up to 10 at.% of dopant, and keeps TiO2 from Ti2O3, which is 0.13 away.
FAMILY_RADIUS = 0.12
_SMALLEST_RADIUS = 1e-9
_N_PROJECTIONS = 12
_MOST_COUNTED = 2000


def compositions(fractions: csr_array) -> Indices:
    """Group rows of equal reduced composition. The numbers do not depend on the rows' order."""
    return np.unique(composition_keys(fractions), return_inverse=True)[1]


def systems(fractions: csr_array) -> Indices:
    """Group rows that hold the same elements."""
    return compositions((fractions > 0).astype(float))


def clusters(fractions: csr_array, n_clusters: int, seed: int) -> Indices:
    """Group rows of similar chemistry by k-means."""
    _, first, distinct = np.unique(compositions(fractions), return_index=True, return_inverse=True)
    points = chemical_points(fractions[first], element_vectors())
    with one_thread():
        return KMeans(min(n_clusters, len(first)), random_state=seed).fit_predict(points)[distinct]


def families(fractions: csr_array, n_needed: int = 1, labels: np.ndarray | None = None) -> Indices:
    """Group rows that lie near one central composition, as those of a doping series do.

    A family is divided, at half the radius each time, while it holds most of the data, or while
    there are fewer than `n_needed` families in all or with any one class of `labels`.
    """
    _, first, distinct = np.unique(compositions(fractions), return_index=True, return_inverse=True)
    points = fractions[first][:, np.unique(fractions.indices)].toarray()
    family, radius = _gather(points, FAMILY_RADIUS), np.full(len(first), FAMILY_RADIUS)
    in_class = [] if labels is None else [distinct[labels == one] for one in pd.unique(labels)]
    while (rows := _too_coarse(family, n_needed, in_class)).any():
        radius[rows] /= 2
        new = _gather(points[rows], radius[rows][0])
        is_hopeless = radius[rows][0] < _SMALLEST_RADIUS
        family[rows] = family.max() + 1 + (np.arange(len(new)) if is_hopeless else new)
    return pd.factorize(family, sort=True)[0][distinct]


def _too_coarse(family: Indices, n_needed: int, in_class: Sequence[Indices]) -> Mask:
    """Return the members of a family that must be divided, if there is one."""
    sizes = np.bincount(family)
    is_dominant = n_needed > 1 and sizes.max() > len(family) / 2
    for rows in (np.arange(len(family)), *in_class):
        present = np.unique(family[rows])
        largest = present[sizes[present].argmax()]
        if sizes[largest] > 1 and (is_dominant or len(present) < n_needed):
            return family == largest
    return np.zeros(len(family), bool)


def _gather(points: Array, radius: float) -> Indices:
    """Return each point's centre. The points with most neighbours become centres first."""
    # Sums with random signs differ by no more than the summed differences, so a tree on a few of
    # them finds every neighbour, and few other points.
    signs = np.random.default_rng(0).choice([-1, 1], (points.shape[1], _N_PROJECTIONS))
    projected, radius = points @ signs, radius * (1 + 1e-6)
    tree = KDTree(projected)
    distances, _ = tree.query(projected, 8, p=np.inf, distance_upper_bound=radius)
    crowded = np.flatnonzero(distances[:, 1] < np.inf)
    # Counting every neighbour in dense data would take quadratic time, so a sample is counted.
    sample = KDTree(projected[:: -(-len(points) // _MOST_COUNTED)])
    n_near = sample.query_ball_point(projected[crowded], radius, p=np.inf, return_length=True)
    # Among equals, the one nearest the middle of its neighbours comes first.
    order = np.lexsort((distances[crowded].clip(max=radius).sum(axis=1).round(9), -n_near))
    centre = np.arange(len(points))
    centre[crowded] = -1
    for point in crowded[order]:
        if centre[point] < 0:
            near = np.array(tree.query_ball_point(projected[point], radius, p=np.inf))
            near = near[centre[near] < 0]
            centre[near[np.abs(points[near] - points[point]).sum(axis=1) <= radius]] = point
    return centre


def joined(first: Indices, second: Indices) -> Indices:
    """Return the smallest groups that keep the groups of both kinds whole."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False)[1][first].astype(np.intp)
