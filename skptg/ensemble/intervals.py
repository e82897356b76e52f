"""Intervals that are conformal within the data, and that open beyond them."""

import math
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.utils import check_scalar

from skptg._support.types import Array, Indices, Mask

from .held_out import FAR_KINDS, HeldOut, Prediction

_FEWEST_ERRORS = 20
_ALWAYS_OFFERED = 0.95
# Past the usual distance, the expected error grows by this factor over this much more distance.
_GROWTH, _RAMP = 1.6, 0.35
# The share of the predictions, at each end, whose errors are calibrated apart.
_TAIL = 0.2
NO_TAILS = np.array([[0.0], [1.0]])


class Intervals(NamedTuple):
    """Half-widths for any coverage: a conformal score times the expected error, plus a prior.

    The expected error is fitted to the held-out errors of every kind of split. Each kind has its
    own scores, and a row takes those of the kinds whose rows lay about as far from training.

    No fold can show what happens in chemistry that the data lack altogether. So past the usual
    distance a prior term, in proportion to the spread of the target, grows without limit.
    """

    #: The expected error's coefficient for each of `_covariates`.
    coefficients: Array
    #: A factor on the expected error, by the prediction: a row of predictions, and one of factors.
    tail_factors: Array
    #: How far from their median 95% of the targets lie.
    target_spread: float
    usual_distance: float
    #: Sorted scores, and the distance that each set of them is for.
    scores: list[Array]
    distances: Array
    #: Trees all recall a training row's value, but another measurement of it differs by this much.
    repeat_errors: Array

    @classmethod
    def of(cls, held: HeldOut, truth: Array, repeat_errors: Array) -> Self:
        """Calibrate on held-out predictions. `truth` has the values of all the training rows."""
        prediction, is_near = held.prediction, ~np.isin(held.kinds, FAR_KINDS)
        errors = np.abs(truth[held.rows] - prediction.predicted[:, 0])
        coefficients = _fit_errors(_covariates(prediction), errors)
        spread = float(np.quantile(np.abs(truth - np.median(truth)), 0.95)) or float(np.ptp(truth))
        usual, none = held.usual_distance(0.85), np.empty(0)
        bare = cls(coefficients, NO_TAILS, spread, usual, [], none, none)
        scores = bare._scores(prediction, errors)
        tails = _tail_factors(prediction.predicted[is_near, 0], scores[is_near])
        bare = bare._replace(tail_factors=tails)
        scores = bare._scores(prediction, errors)

        kinds = [rows for kind, rows in held.by_kind().items() if kind not in FAR_KINDS][::-1]
        distances = np.maximum.accumulate([np.median(prediction.distance[own]) for own in kinds])
        if (is_far := ~is_near & (prediction.distance > usual)).sum() >= _FEWEST_ERRORS:
            kinds, distances = (
                [*kinds, kinds[-1], is_far],
                np.r_[distances, usual, (1 + _RAMP) * usual],
            )
        if len(repeat_errors) < _FEWEST_ERRORS:
            repeat_errors = errors[kinds[0]]
        return bare._replace(
            scores=[np.sort(scores[own]) for own in kinds],
            distances=distances,
            repeat_errors=np.sort(repeat_errors),
        )

    @property
    def most_coverage(self) -> float:
        """The highest coverage that so many held-out rows can support."""
        return max(len(self.scores[0]) / (len(self.scores[0]) + 1), _ALWAYS_OFFERED)

    def half_widths(
        self, prediction: Prediction, in_training: Mask | bool, coverage: float
    ) -> Array:
        """Return the half-widths of the intervals."""
        check_scalar(coverage, "coverage", Real)
        if not 0 < coverage <= self.most_coverage:
            raise ValueError(
                f"coverage must be above 0 and, with {len(self.scores[0]):,} validation rows, at "
                f"most {math.floor(1e4 * self.most_coverage) / 1e4}, not {coverage}."
            )
        quantiles = np.array([_quantile(scores, coverage) for scores in self.scores])
        # Being far from the data never earns a lower score.
        quantiles[2:] = np.maximum.accumulate(quantiles[1:])[1:]
        score = np.interp(prediction.distance, self.distances, quantiles)
        # The prior is for 90%, and follows an exponential distribution to other coverages.
        prior = self._prior(prediction) * math.log(1 - coverage, 0.1)
        half_widths = score * self._expected_error(prediction) + prior
        repeat_error = _quantile(
            self.repeat_errors, min(coverage, 1 - 1 / (len(self.repeat_errors) + 1))
        )
        return np.maximum(half_widths, in_training * repeat_error)

    def _excess(self, prediction: Prediction) -> Array:
        return (prediction.distance / self.usual_distance - 1).clip(0)

    def _expected_error(self, prediction: Prediction) -> Array:
        growth = np.interp(self._excess(prediction), [0, _RAMP], [1, _GROWTH])
        tail_factor = np.interp(prediction.predicted[:, 0], *self.tail_factors)
        return _covariates(prediction) @ self.coefficients * growth * tail_factor

    def _prior(self, prediction: Prediction) -> Array:
        beyond_usual = (self._excess(prediction) - 0.1).clip(0)
        # At a distance of 1, a row is as far from the nearest as they are from each other.
        beyond_all = (prediction.distance - max(1, self.usual_distance)).clip(0)
        return (0.12 * beyond_usual + 2 * beyond_all) * self.target_spread

    def _scores(self, prediction: Prediction, errors: Array) -> Array:
        return (errors - self._prior(prediction)).clip(0) / self._expected_error(prediction)


def _covariates(prediction: Prediction) -> Array:
    return np.column_stack(
        [np.ones_like(prediction.spread), prediction.spread, prediction.distance]
    )


def _tail_factors(predicted: Array, scores: Array) -> Array:
    """Widen the lowest and highest predictions, which a screen picks, if they err more."""
    usual = np.quantile(scores, 0.9)
    if _TAIL * len(scores) < _FEWEST_ERRORS or not usual:
        return NO_TAILS
    low, high = np.quantile(predicted, [_TAIL, 1 - _TAIL])
    ends = [
        np.quantile(scores[tail], 0.9) / usual for tail in (predicted <= low, predicted >= high)
    ]
    knots = np.quantile(predicted, [_TAIL / 2, 1.5 * _TAIL, 1 - 1.5 * _TAIL, 1 - _TAIL / 2])
    return np.array([knots, np.clip([ends[0], 1, 1, ends[1]], 1, 2)])


def _fit_errors(covariates: Array, errors: Array) -> Array:
    """Return the coefficients, none negative, that make exponential errors the likeliest."""
    means, unit = covariates.mean(axis=0), errors.mean() + 1e-7
    units = np.where(means > 1e-9, means, np.inf)
    covariates, errors = covariates / units, errors / unit

    def loss(coefficients: Array) -> tuple[float, Array]:
        mean = covariates @ coefficients
        return (np.log(mean) + errors / mean).mean(), (mean - errors) / mean**2 @ covariates / len(
            mean
        )

    # Trees that all agree can still be wrong, so the constant has a floor.
    bounds = [(0.02, None), *[(0, None)] * (len(units) - 1)]
    start = np.full(len(units), 1 / len(units))
    return minimize(loss, start, jac=True, bounds=bounds).x * unit / units


def _quantile(ordered: Array, coverage: float) -> float:
    """Return the value that one more draw stays within, with probability `coverage` or more."""
    rank = math.ceil((len(ordered) + 1) * coverage * (1 - 1e-12))
    if rank <= len(ordered):
        return ordered[rank - 1]
    # Too few values to tell, so an exponential tail is carried on from the greatest.
    return ordered[-1] * math.log(1 - coverage, 1 / (len(ordered) + 1))


def repeat_errors(y: Array, groups: Indices) -> Array:
    """Return how far each value lies from the mean of the others in its group, if it has any."""
    by_group = pd.Series(y).groupby(groups)
    size, mean = by_group.transform("size"), by_group.transform("mean")
    return ((y - mean).abs() * size / (size - 1))[size > 1].to_numpy()
