"""The covariance functions of equations 3 and 4 (Kusaba et al. 2021)."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from skptg._support.jit import compiled
from skptg._support.types import Array

#: ν and l of equation 3, which g and r share.
VARIANCE, SCALE = 1 / 3, 3.0
#: Added to the diagonals, which are otherwise singular to rounding.
FIELD_NUGGET, H_NUGGET = 0.01 * VARIANCE, 1e-4


def squared_distances(a: Array, b: Array) -> Array:
    """Return the squared distance from each row of `a` to each row of `b`."""
    return cdist(a, b, "sqeuclidean")


def field_kernel(a: Array, b: Array) -> Array:
    """Return equation 3, the covariance of g and of r, between two sets of points."""
    return VARIANCE * np.exp(-squared_distances(a, b) / (2 * SCALE))


def field_covariance(nodes: Array) -> Array:
    """Return the prior covariance of g, and of r, on the nodes."""
    return field_kernel(nodes, nodes) + FIELD_NUGGET * np.eye(len(nodes))


class Prior(NamedTuple):
    """What the priors on g, r and H need to know about the nodes."""

    nodes: Array  # (K, L)
    squared: Array  # (K, K) squared distances
    n_dimensions: int
    field_root: Array  # Cholesky factor of the covariance of g and of r
    field_precision: Array

    @classmethod
    def on(cls, nodes: Array) -> "Prior":
        """Return the prior on the given nodes."""
        covariance = field_covariance(nodes)
        root, precision = np.linalg.cholesky(covariance), np.linalg.inv(covariance)
        nodes = np.ascontiguousarray(nodes)  # one memory layout, so that Numba compiles once
        return cls(nodes, squared_distances(nodes, nodes), nodes.shape[1], root, precision)


@compiled
def _h_entry(squared_distance: float, l_a: float, l_b: float, n_dimensions: int) -> float:
    inverse = 1 / (l_a * l_a + l_b * l_b)
    value, root = np.exp(-squared_distance * inverse), np.sqrt(2 * l_a * l_b * inverse)
    for _ in range(n_dimensions):  # several times quicker than a general power
        value *= root
    return value


@compiled
def h_kernel(squared: Array, r_a: Array, r_b: Array, n_dimensions: int) -> Array:
    """Return equation 4 between two sets of points, given their squared distances and their r."""
    kernel, l_a, l_b = np.empty(squared.shape), np.exp(r_a), np.exp(r_b)
    for i in range(len(l_a)):
        for j in range(len(l_b)):
            kernel[i, j] = _h_entry(squared[i, j], l_a[i], l_b[j], n_dimensions)
    return kernel


@compiled
def h_covariance(squared: Array, r: Array, n_dimensions: int) -> Array:
    """Return the prior covariance of each column of H on the nodes."""
    covariance, length = np.empty(squared.shape), np.exp(r)
    for i in range(len(r)):
        covariance[i, i] = 1 + H_NUGGET
        for j in range(i):
            entry = _h_entry(squared[i, j], length[i], length[j], n_dimensions)
            covariance[i, j] = covariance[j, i] = entry
    return covariance


@compiled
def pull_back_to_r(slope: Array, squared: Array, r: Array, n_dimensions: int) -> Array:
    """Return a function's gradient in r, given its symmetric gradient in log `h_covariance`."""
    gradient, l_squared = np.empty(len(r)), np.exp(2 * r)
    for i in range(len(r)):
        total = 0.0
        for j in range(len(r)):
            inverse = 1 / (l_squared[i] + l_squared[j])
            share = l_squared[i] * inverse
            by_own_r = n_dimensions * (0.5 - share) + 2 * squared[i, j] * share * inverse
            total += slope[i, j] * by_own_r
        gradient[i] = 2 * total
    return gradient
