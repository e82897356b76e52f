"""Moving discs of diameter 1 off each other, and no further than they need."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from skptg._support.types import Array

_TOUCHING = 1 - 1e-9


def spread(points: Array) -> Array:
    """Return centres at least 1 apart, each near its point."""
    if pdist(points).min(initial=1) >= _TOUCHING:
        return points
    # An assignment to a honeycomb cannot fail, as pushing discs apart can in a dense cluster.
    sites = _honeycomb(points, margin=np.sqrt(len(points)) / 2 + 1)
    centres = sites[linear_sum_assignment(cdist(points, sites, "sqeuclidean"))[1]]
    # Then each disc slides back towards its point, as far as it can without an overlap.
    shares = np.linspace(1, 0, 9)[:, None]
    for disc in np.tile(np.arange(len(points)), 4):
        steps_back = centres[disc] + shares * (points[disc] - centres[disc])
        free = (cdist(steps_back, np.delete(centres, disc, axis=0)) >= _TOUCHING).all(axis=1)
        centres[disc] = steps_back[free.argmax()]
    return centres


def _honeycomb(points: Array, margin: float) -> Array:
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    x, y = np.meshgrid(np.arange(left, right), np.arange(bottom, top, np.sqrt(0.75)))
    x[1::2] += 0.5
    return np.column_stack([x.ravel(), y.ravel()])
