"""What the user wants of each target: an aim to improve on, a limit to keep, or a class."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from skptg._support.types import Array, Mask
from skptg.chemistry.inputs import Inputs
from skptg.io.messages import first_few, quoted
from skptg.models.base import ReadyModel
from skptg.models.classifier import ClassModel
from skptg.models.regressor import PropertyModel

TargetModel = PropertyModel | ClassModel
_SIGNS = {"max": 1, "min": -1}


class Aim(NamedTuple):
    """A quantity to maximise, to minimise, or to bring to a value."""

    model: PropertyModel
    #: 1 to maximise, -1 to minimise, and 0 to hit `value`.
    sign: int
    value: float = np.nan

    @property
    def ideal(self) -> float:
        """The best value that the model allows, which may be infinite."""
        return self.model.transform.bounds[int(self.sign > 0)] if self.sign else self.value

    def merit(self, values: Array) -> Array:
        """Return numbers in the target's unit that are higher for better values."""
        return self.sign * values if self.sign else -np.abs(values - self.value)

    def standardized(self, values: Array) -> Array:
        """Return values on the scale that the model fits, in standard deviations of training."""
        known = self.model.transform.apply(self.model.stack.domain.values)
        return (self.model.transform.apply(values) - known.mean()) / (known.std() or 1)

    def score(self, mean: Array, deviation: Array | float = 0) -> Array:
        """Return an optimistic merit, on the standardized scale."""
        if self.sign:
            return self.sign * mean + deviation
        miss = np.abs(mean - self.standardized(np.array(self.value)))
        # Far from the value, an uncertain row may come nearer. At the value, a sure one is best.
        return -(miss**2 / (miss + deviation + 1e-12) + deviation / 5)

    def predict(self, inputs: Inputs) -> Array:
        """Return the model's predictions."""
        return self.model.predict(read_for(self.model, inputs))

    def predicted_merit(self, inputs: Inputs) -> Array:
        """Return the merit of the model's predictions."""
        return self.merit(self.predict(inputs))


class Limit(NamedTuple):
    """A range that a quantity must lie in."""

    model: PropertyModel
    low: float
    high: float

    def allows(self, values: Array) -> Mask:
        """Return whether each value lies in the range. A gap is not held against a row."""
        return ~((values < self.low) | (values > self.high))

    def is_predicted(self, inputs: Inputs) -> Mask:
        """Return whether each row's prediction lies in the range."""
        return self.allows(self.model.predict(read_for(self.model, inputs)))

    def chance(self, inputs: Inputs) -> Array:
        """Return the probability that each row's true value lies in the range."""
        return self.allows(self.model.quantiles(read_for(self.model, inputs))).mean(axis=1)


class WantedClass(NamedTuple):
    """A class to belong to."""

    model: ClassModel
    position: int

    def predicted_merit(self, inputs: Inputs) -> Array:
        """Return the probability of the class."""
        return self.model.predict_proba(read_for(self.model, inputs))[:, self.position]


def read_for(model: TargetModel, inputs: Inputs) -> Inputs:
    """Return the inputs with their conditions as one target's model reads them."""
    return model.stack.features.conditions.read(inputs)


def name_of(model: TargetModel) -> str:
    """Return what messages call a target."""
    return "the target" if model.name is None else quoted(model.name)


def read_goal(model: ReadyModel, goal: Any) -> list[Aim] | list[WantedClass]:
    """Return what is wanted of each target that `goal` names, or of the only one."""
    if not isinstance(model, ReadyModel):
        raise ValueError(
            "The model must be a fitted PeriodicTableRegressor or PeriodicTableClassifier, not a "
            f"{type(model).__name__}. Those take your own featurizer and estimators."
        )
    check_is_fitted(model)
    if not isinstance(goal, Mapping) and len(model.targets_) == 1:
        goal = {model.targets_[0]: goal}
    if not isinstance(goal, Mapping) or not goal:
        raise ValueError(
            f"The model predicts {first_few(map(quoted, model.targets_))}, so `goal` must say "
            "which of them it is for."
        )
    named = [(_target(model, name), wanted) for name, wanted in goal.items()]
    if is_classifier(model):
        return [_wanted_class(*one) for one in named]
    if len(named) > 2:
        raise ValueError("`goal` can trade off two targets at most. Put limits on the others.")
    return [_aim(*one) for one in named]


def read_limits(model: ReadyModel, limits: Mapping[Any, Any] | None) -> list[Limit]:
    """Return the limits, from (low, high) by target."""
    if limits is None:
        return []
    if not isinstance(limits, Mapping):
        raise ValueError(f"limits must be a dict of (low, high) by target, not {limits!r}.")
    if limits and is_classifier(model):
        raise ValueError("Limits are for quantities. Name each target's wanted class in `goal`.")
    return [_limit(_target(model, name), ends) for name, ends in limits.items()]


def _target(model: ReadyModel, name: Any) -> Any:
    if name not in model.targets_:
        raise ValueError(
            f"The model cannot judge {quoted(name)}: it predicts "
            f"{first_few(map(name_of, model.models_))}. Fit one with that target too."
        )
    return model.models_[model.targets_.index(name)]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not np.isnan(float(value))


def _aim(model: PropertyModel, wanted: Any) -> Aim:
    if isinstance(wanted, str) and wanted in _SIGNS:
        return Aim(model, _SIGNS[wanted])
    if not _is_number(wanted) or np.isinf(wanted):
        raise ValueError(
            f"The goal for {name_of(model)} must be 'max', 'min' or a number, not {wanted!r}."
        )
    low, high = model.transform.bounds
    if model.transform.is_log and wanted <= 0:
        raise ValueError(
            f"The model cannot judge a goal of {wanted:g}: it fits the logarithm of "
            f"{name_of(model)}. Give the goal 'min'."
        )
    if not low <= wanted <= high:
        raise ValueError(
            f"The model cannot judge a goal of {wanted:g}: it only predicts {name_of(model)} from "
            f"{low:g} to {high:g}. If other values can occur, fit it with wider `bounds`."
        )
    return Aim(model, 0, float(wanted))


def _wanted_class(model: ClassModel, wanted: Any) -> WantedClass:
    classes = model.classes.tolist()
    names = [str(one) for one in classes]
    if np.isscalar(wanted) and wanted in classes:
        return WantedClass(model, classes.index(wanted))
    if str(wanted) in names:
        return WantedClass(model, names.index(str(wanted)))
    if str(wanted) in _SIGNS and (classes == [0, 1] or names == ["False", "True"]):
        return WantedClass(model, int(wanted == "max"))
    raise ValueError(
        f"The model predicts classes, so `goal` must be one of {first_few(map(quoted, names))} for "
        f"{name_of(model)}, not {wanted!r}."
    )


def _limit(model: PropertyModel, ends: Any) -> Limit:
    is_pair = isinstance(ends, tuple | list) and len(ends) == 2
    if is_pair and all(end is None or _is_number(end) for end in ends):
        low, high = -np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1]
        if low < high:
            return Limit(model, low, high)
    raise ValueError(
        f"The limits of {name_of(model)} must be (low, high), with None for no limit, not {ends!r}."
    )
