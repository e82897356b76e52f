"""Blocks that describe where a composition's elements lie in periodic tables."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from skptg._support.types import Array
from skptg.tables import TABLE_NAMES, PeriodicTable, load_table

from . import pooling
from .base import Block
from .pooling import Pool

# A kernel's standard deviation, as a share of the usual distance between neighbours.
_WIDTH = 0.8


def mean(table: PeriodicTable) -> Block:
    """Return the paper's φ(S): the mean position of the atoms."""
    return _statistics(table, pooling.MEAN, "mean")


def bounds(table: PeriodicTable) -> Block:
    """Return the least and greatest coordinates of the elements."""
    return _statistics(table, pooling.EXTREMES, "min", "max")


def spread(table: PeriodicTable) -> Block:
    """Return the contrast between the atoms' coordinates."""
    return _statistics(table, pooling.CONTRASTS, "contrast")


def density(table: PeriodicTable) -> Block:
    """Return the density of the atoms around each element of the table."""
    kernels = _kernels(table)
    return Block.of(kernels, pooling.MEAN, kernels.columns)


def other_tables(table: PeriodicTable) -> Block:
    """Return the mean position in every other built-in table, and the standard one's density."""
    others = [load_table(name) for name in TABLE_NAMES if name != table.name]
    parts = [other.coordinates.add_prefix(f"{other.name} mean ") for other in others]
    # Densities over more of the learned tables add time but no accuracy.
    parts += [_kernels(other) for other in others if other.name == "standard"]
    frame = pd.concat(parts, axis=1, join="inner")
    return Block.of(frame, pooling.MEAN, frame.columns)


def _statistics(table: PeriodicTable, pool: Pool, *names: str) -> Block:
    points = table.coordinates
    return Block.of(points, pool, (f"{table.name} {name} {u}" for name in names for u in points))


def _kernels(table: PeriodicTable) -> pd.DataFrame:
    """Return Gaussians centred on the elements, but for those that crowd an earlier one."""
    points = table.coordinates
    distances = cdist(points, points)
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    spacing = np.median(nearest)
    centres: list[int] = []
    for element, row in enumerate(distances):
        if np.all(row[centres] >= 0.5 * spacing):
            centres.append(element)
    values = gaussian(distances[:, centres] / (_WIDTH * spacing))
    return pd.DataFrame(values, points.index, f"{table.name} density near " + points.index[centres])


def gaussian(z: Array) -> Array:
    """Return exp(−z²/2), and exactly 0 beyond three standard deviations."""
    # If a column held only far tails in training, a scaler would blow a new row up a billionfold.
    return np.where(np.abs(z).round(9) <= 3, np.exp(-0.5 * z**2), 0)
