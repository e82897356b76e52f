"""Predictions, with what is known of how far to trust them."""

from typing import NamedTuple

import numpy as np

from skptg._support.types import Array, Indices, Mask

#: The kinds of split that go beyond the data, where the others stay within them.
FAR_KINDS = ("cluster", "element")
# Dense data, such as one series, would otherwise make a small step look like a leap.
_LEAST_DISTANCE = 0.15


class Prediction(NamedTuple):
    """Predictions, the trees' spread around them, and each row's distance from training."""

    predicted: Array
    spread: Array
    distance: Array

    def take(self, rows: Indices | Mask) -> "Prediction":
        """Return some of the rows."""
        return Prediction(*(part[rows] for part in self))


class HeldOut(NamedTuple):
    """Predictions for training rows that were held out, by kind of split.

    The first kind is the one that a model's error is quoted for.
    """

    kinds: np.ndarray
    rows: Indices
    prediction: Prediction

    def by_kind(self) -> dict[str, Mask]:
        """Return the entries of each kind of split, in order."""
        return {kind: self.kinds == kind for kind in dict.fromkeys(self.kinds.tolist())}

    def usual_distance(self, share: float) -> float:
        """Return the distance within which that share of the first kind's rows lie."""
        distances = self.prediction.distance[self.kinds == self.kinds[0]]
        return max(float(np.quantile(distances, share)), _LEAST_DISTANCE)
