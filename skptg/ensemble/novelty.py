"""How far a row lies from the training rows, in the columns that matter to the target."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from skptg._support.types import Array, Features, Indices

from .learners.base import Columns
from .learners.forest import Forest
from .members import Examples

_N_NEIGHBORS = 3
_N_DIMENSIONS = 96
_MOST_POINTS = 20_000


class Novelty(NamedTuple):
    """Distances on a scale where two training rows, drawn at random, are about 1 apart.

    Each column counts by its importance to a forest. A random projection to a few dimensions
    keeps those distances, and makes them quick to compute and to store.
    """

    importance: Array
    projection: Array
    points: Features

    @classmethod
    def of(cls, examples: Examples, seed: int, *, with_estimates: bool = False) -> Self:
        """Return the distances of features that run from 0 to 1 in training.

        `with_estimates` gives half of the say to a forest that also sees the pretrained estimates.
        """
        X, truth, weights, roles, _ = examples
        kinds: list[Columns] = ["all", "estimates"] if with_estimates else ["all"]
        forests = [Forest(48 // len(kinds), columns=kind, random_state=seed) for kind in kinds]
        shares = np.mean(
            [one.fit(X, truth, weights, roles).feature_importances_ for one in forests], axis=0
        )
        shares = (shares + 1e-9) / (shares + 1e-9).sum()
        random = np.random.default_rng(seed)
        sample = X[random.permutation(len(X))[:_MOST_POINTS]]
        directions = np.linalg.qr(random.normal(size=(X.shape[1], _N_DIMENSIONS)))[0]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        projection = directions * np.sqrt(shares / (2 * shares @ sample.var(axis=0)))[:, None]
        return cls(shares, projection, (sample @ projection).astype(np.float32))

    def of_new(self, X: Features) -> Array:
        """Return each new row's distance from the training rows."""
        return _distances(self.points, X @ self.projection) * _stretch(X, 0, 1)

    def of_held_out(self, X: Features, train: Indices, test: Indices) -> Array:
        """Return the distances of a fold's test rows from its training rows."""
        known = X[train[:: -(-len(train) // _MOST_POINTS)]]
        stretch = _stretch(X[test], known.min(axis=0), known.max(axis=0))
        return _distances(known @ self.projection, X[test] @ self.projection) * stretch


def _distances(known: Array, new: Array) -> Array:
    """Return the geometric mean over the nearest rows, which one very near row makes small."""
    finder = NearestNeighbors(n_neighbors=min(_N_NEIGHBORS, len(known)), algorithm="brute")
    distances, _ = finder.fit(known.astype(float)).kneighbors(new)
    return np.exp(np.log(distances.clip(1e-5) + 0.02).mean(axis=1)) - 0.02


def _stretch(X: Features, low: Array | float, high: Array | float) -> Array:
    """Return up to 1.5 for rows that go beyond the range of some columns, however unimportant."""
    beyond = np.abs(X - X.clip(low, high)).sum(axis=1, dtype=float)
    return 1 + np.sqrt(beyond).clip(max=2) / 4
