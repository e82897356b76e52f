"""Blocks that describe where a composition's elements lie in periodic tables."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from skptg._support.types import Array
from skptg.tables import TABLE_NAMES, PeriodicTable, load_table

from . import pooling
from .base import Block, Pool

# A kernel's standard deviation, as a share of the distance between kernels.
_WIDTH = 0.8


def mean(table: PeriodicTable) -> Block:
    """Return the paper's φ(S): the mean position of the atoms."""
    return _statistics(table, pooling.weighted_mean, "mean")


def bounds(table: PeriodicTable) -> Block:
    """Return the least and greatest coordinates of the elements."""
    return _statistics(table, pooling.extremes, "min", "max")


def spread(table: PeriodicTable) -> Block:
    """Return the contrast between the atoms' coordinates."""
    return _statistics(table, pooling.contrasts, "contrast")


def density(table: PeriodicTable) -> Block:
    """Return the density of the atoms around each element of the table."""
    kernels = _kernels(table.coordinates, 1).add_prefix(f"{table.name} density near ")
    return Block.of(kernels, pooling.weighted_mean, kernels.columns)


def tables() -> Block:
    """Return the density of the atoms over all the built-in tables."""
    parts = [
        _kernels(
            load_table(name).coordinates.loc[:"Lr"], 1 if name == "standard" else 2
        ).add_prefix(f"{name} share around ")
        for name in TABLE_NAMES
    ]
    kernels = pd.concat(parts, axis=1, join="inner")
    return Block.of(kernels, pooling.weighted_mean, kernels.columns)


def _statistics(table: PeriodicTable, pool: Pool, *names: str) -> Block:
    points = table.coordinates
    return Block.of(points, pool, (f"{table.name} {name} {u}" for name in names for u in points))


def _kernels(points: pd.DataFrame, stride: float) -> pd.DataFrame:
    """Return Gaussians at every element, centred on elements about `stride` neighbours apart."""
    distances = cdist(points, points)
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    spacing = stride * np.median(nearest)
    centres: list[int] = []
    for element, row in enumerate(distances):
        if np.all(row[centres] >= 0.75 * spacing):
            centres.append(element)
    values = gaussian(distances[:, centres] / (_WIDTH * spacing))
    return pd.DataFrame(values, points.index, points.index[centres])


def gaussian(z: Array) -> Array:
    """Return exp(−z²/2), with the far tail at exactly 0."""
    # Smaller numbers would be subnormal in a model's float32 arithmetic, which is very slow.
    return np.exp(-0.5 * z**2).round(12)
