"""The scale on which a regressor's members see the target."""

from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from skptg._support.types import Array

Scale = Literal["auto", "linear", "log"]
Bounds = tuple[float | None, float | None]


def resolve_scale(y: pd.Series, scale: str) -> Literal["linear", "log"]:
    """Return the scale to fit on. "auto" is "log" for a positive target that spans many decades."""
    if scale not in ("auto", "linear", "log"):
        raise ValueError(f"scale must be 'auto', 'linear' or 'log', not {scale!r}.")
    if (y <= 0).any():
        if scale == "log":
            raise ValueError(
                f"scale='log' needs positive values, but row {(y <= 0).idxmax()} holds "
                f"{y[y <= 0].iloc[0]:g}."
            )
        return "linear"
    low, middle, high = y.quantile([0.05, 0.5, 0.95], interpolation="nearest")
    # A few values near zero do not make many decades: the upper half must be skewed too.
    is_wide = (high >= 100 * low and high >= 8 * middle) or high >= 10_000 * low
    return "log" if scale == "log" or (scale == "auto" and is_wide) else "linear"


class TargetTransform(NamedTuple):
    """The map asinh((v − centre) / width), where v is the target or its logarithm.

    It is linear for most values and logarithmic in the tails. It removes the target's unit, and
    keeps outliers from ruling a fit. Far beyond the data, past `ends`, its inverse goes on in a
    straight line, so that a wide interval does not explode.
    """

    is_log: bool
    centre: float
    width: float
    ends: Array
    #: The least and the greatest value that the target can take.
    bounds: Array
    #: How near each bound, on the members' scale, a prediction is taken to be at it.
    margins: Array

    @classmethod
    def of(cls, y: pd.Series, scale: str, bounds: Bounds | None, distinct: Array) -> Self:
        """Return the transform of the training targets. `distinct` leaves out repeated rows."""
        is_log = resolve_scale(y, scale) == "log"
        values = np.log10(y.to_numpy()) if is_log else y.to_numpy()
        centre = float(np.median(values))
        # Ties are left out, or a target that is mostly zeros would have no width.
        offsets = np.abs(values - centre)[values != centre]
        usual, far = np.quantile(offsets, [0.5, 0.95]) if len(offsets) else (1, 1)
        # A strong transform bends a linear trend, so it is kept for targets with a long tail.
        # The floor is for a target that is mostly noise about zero, such as a magnetic moment.
        width = float(max(usual * (2.5 if far > 10 * usual else 7.5), far / 8))
        ends = np.array([values.min(), values.max()]) + np.array([-3, 3]) * np.ptp(values)
        limits = _limits(y, bounds, distinct)
        return cls(is_log, centre, width, np.arcsinh((ends - centre) / width), limits, np.zeros(2))

    def apply(self, y: Array) -> Array:
        """Return values on the members' scale."""
        return np.arcsinh(((np.log10(y) if self.is_log else y) - self.centre) / self.width)

    def with_margins(self, predicted: Array, truth: Array) -> Self:
        """Return the transform whose margins give held-out predictions the least error.

        A blend of smooth members comes near the zero gap of a metal, but seldom to it.
        """
        margins = np.zeros(2)
        for side, bound in enumerate(self._bounds()):
            if np.isfinite(bound):
                gaps = (predicted - bound if side == 0 else bound - predicted).clip(0)
                gains = (np.abs(predicted - truth) - np.abs(bound - truth)) * (gaps > 0)
                order = np.argsort(gaps)
                margins[side] = np.r_[0, gaps[order]][np.r_[0, gains[order].cumsum()].argmax()]
        return self._replace(margins=margins)

    def clip(self, predicted: Array) -> Array:
        """Return predictions on the members' scale, with those near or past a bound put at it."""
        low, high = self._bounds()
        is_near = [predicted <= low + self.margins[0], predicted >= high - self.margins[1]]
        return np.select(is_near, [low, high], predicted)

    def invert(self, transformed: Array) -> Array:
        """Return values in the target's unit, within the bounds."""
        inside = transformed.clip(*self.ends)
        y = self.centre + self.width * (np.sinh(inside) + np.cosh(inside) * (transformed - inside))
        y = 10 ** y.clip(-300, 300) if self.is_log else y
        # Trees hold single precision, which would turn an exact zero into a tiny number.
        low, high = self._bounds()
        return np.select([transformed < low + 1e-6, transformed > high - 1e-6], [*self.bounds], y)

    def _bounds(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.apply(self.bounds.clip(0 if self.is_log else -np.inf))


_INFINITIES = np.array([-np.inf, np.inf])


def _limits(y: pd.Series, bounds: Bounds | None, distinct: Array) -> Array:
    """Return the user's bounds, or else the least or greatest value if the data pile up on it."""
    values, counts = np.unique(distinct, return_counts=True)
    enough = max(3, 0.02 * len(distinct), 3 * np.median(counts)) if len(values) > 2 else 0
    limits = np.where(counts[[0, -1]] >= enough, values[[0, -1]], _INFINITIES)
    limits = np.where(limits == [y.min(), y.max()], limits, _INFINITIES)
    if bounds is None:
        return limits
    given = np.array(bounds, dtype=float) if np.iterable(bounds) else np.empty(0)
    if given.shape != (2,) or given[0] >= given[1]:
        raise ValueError(f"bounds must be (low, high), with None for no limit, not {bounds!r}.")
    limits = np.where(np.isnan(given), _INFINITIES, given)
    if (outside := ~y.between(*limits)).any():
        raise ValueError(
            f"Row {outside.idxmax()} holds {y[outside].iloc[0]:g}, outside bounds={bounds!r}."
        )
    return limits
