"""Carrying a fitted map to new latent points: the paper's step 2, and its landscapes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve

from skptg._support.types import Array, Indices

from .kernels import (
    H_NUGGET,
    field_covariance,
    field_kernel,
    h_covariance,
    h_kernel,
    squared_distances,
)
from .smoothness import Smoothness

#: g stays above this, because H = Y / g.
SMALLEST_G = 1e-3
_BATCH = 8192


def check_points(points: ArrayLike, n_dimensions: int) -> Array:
    """Return latent points as an array, or raise a ValueError."""
    points = np.asarray(points, dtype=float)
    if points.ndim != 2 or points.shape[1] != n_dimensions:
        raise ValueError(f"Latent points must have shape (n, {n_dimensions}), not {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError("The latent points hold missing or infinite values.")
    return points


def carry_smoothness(smoothness: Smoothness, nodes: Array, points: Array) -> Smoothness:
    """Interpolate g and r from the nodes to `points`, each by its own Gaussian process."""
    weights = solve(field_covariance(nodes), np.column_stack(smoothness[:2]), assume_a="pos")
    g, r = (field_kernel(points, nodes) @ weights).T
    return Smoothness(np.maximum(g, SMALLEST_G), r.copy(), smoothness.beta)


def regress(
    smoothness: Smoothness, nodes: Array, occupied: Indices, values: Array, points: Array
) -> Array:
    """Return the posterior mean of y at `points`, given noisy `values` on the occupied nodes."""
    g, r, beta = smoothness
    known, g, r = nodes[occupied], g[occupied], r[occupied]
    covariance = np.outer(g, g) * h_covariance(squared_distances(known, known), r, nodes.shape[1])
    weights = solve(covariance + np.eye(len(g)) / beta, values, assume_a="pos")
    there = carry_smoothness(smoothness, nodes, points)
    between = h_kernel(squared_distances(points, known), there.r, r, nodes.shape[1])
    return there.g[:, None] * (between @ (g[:, None] * weights))


def carry_prototypes(
    prototypes: Array, smoothness: Smoothness, nodes: Array, points: Array
) -> Array:
    """Interpolate the prototypes from the nodes to `points`."""
    # With the nodes' own g and r smoothed too, a point on a node has that node's covariances.
    g, r, _ = carry_smoothness(smoothness, nodes, nodes)
    return regress(Smoothness(g, r, 1 / H_NUGGET), nodes, np.arange(len(nodes)), prototypes, points)


def through_prototypes(
    prototypes: Array, smoothness: Smoothness, nodes: Array, points: Array
) -> Array:
    """Interpolate as `carry_prototypes` does, but pass exactly through every prototype."""
    # The nugget makes the smooth map miss each prototype a little. Inverse-distance weights spread
    # those misses over the points between.
    images = np.empty((len(points), prototypes.shape[1]))
    missed = prototypes - carry_prototypes(prototypes, smoothness, nodes, nodes)
    for start in range(0, len(points), _BATCH):
        batch = points[start : start + _BATCH]
        weights = (squared_distances(batch, nodes) + 1e-18) ** -2
        share = weights @ missed / weights.sum(axis=1, keepdims=True)
        images[start : start + _BATCH] = (
            carry_prototypes(prototypes, smoothness, nodes, batch) + share
        )
    return images
