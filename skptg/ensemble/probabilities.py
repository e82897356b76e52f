"""Turning a model's held-out scores into calibrated probabilities."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from skptg._support.types import Array

from .held_out import HeldOut

_RATES = (0.7, 1.0, 1.5, 2.0, 3.0)


class Calibrator(NamedTuple):
    """A logistic regression that puts margins, votes and probabilities on one footing."""

    is_probability: bool
    coefficients: Array
    intercepts: Array

    @classmethod
    def of(cls, scores: Array, truth: Array, weights: Array) -> Self:
        """Fit to held-out scores. `truth` has a column of 0 and 1 for each class."""
        is_probability = bool(((scores >= 0) & (scores <= 1)).all())
        scaler = StandardScaler().set_output(transform="default")
        standardized = scaler.fit_transform(_evidence(scores, is_probability))
        model = LogisticRegression(max_iter=1000)
        model.fit(standardized, truth.argmax(axis=1), weights / weights.mean())
        coefficients = model.coef_.T / scaler.scale_[:, None]
        intercepts = model.intercept_ - scaler.mean_ @ coefficients
        # With two classes, scikit-learn leaves out the first one's row of zeros.
        n_zeros = truth.shape[1] - len(intercepts)
        padded = np.pad(coefficients, [(0, 0), (n_zeros, 0)]), np.pad(intercepts, (n_zeros, 0))
        return cls(is_probability, *padded)

    def __call__(self, scores: Array) -> Array:
        """Return a probability for each class."""
        evidence = _evidence(scores, self.is_probability)
        return softmax(evidence @ self.coefficients + self.intercepts, axis=1)


def _evidence(scores: Array, is_probability: bool) -> Array:
    if not is_probability:
        return scores
    # A rare class's probabilities crowd near zero, and logarithms spread them out.
    both_sides = np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores
    return np.log(both_sides.clip(0, 1) + 0.01)


class Shrinkage(NamedTuple):
    """Draws probabilities towards the class shares, the more the farther a row is from training."""

    shares: Array
    usual_distance: float
    rate: float

    @classmethod
    def of(cls, held: HeldOut, probabilities: Array, truth: Array, shares: Array) -> Self:
        """Choose the rate by the held-out log loss.

        It has a floor, since no fold can show what happens in chemistry that the data lack.
        """
        options = [cls(shares, held.usual_distance(0.9), rate) for rate in _RATES]
        return min(
            options, key=lambda one: log_loss(truth, one(probabilities, held.prediction.distance))
        )

    def __call__(self, probabilities: Array, distance: Array) -> Array:
        """Return the shrunken probabilities."""
        kept = np.exp(-self.rate * (distance / self.usual_distance - 1).clip(0))
        return self.shares + kept[:, None] * (probabilities - self.shares)
