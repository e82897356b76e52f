"""The ready regressor: formulas and conditions in, predictions and intervals out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from skptg._support.targets import as_numbers, refuse_missing_codes
from skptg._support.types import Array, Seed
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs
from skptg.ensemble.intervals import Intervals, repeat_errors
from skptg.ensemble.target_transform import Bounds, Scale, TargetTransform

from .base import ReadyModel
from .stack import Recipe, Stack
from .training import TrainingRows


class PropertyModel(NamedTuple):
    """The fitted model of one property."""

    name: Any
    stack: Stack
    transform: TargetTransform
    intervals: Intervals
    validation: pd.DataFrame
    summary: pd.DataFrame

    @classmethod
    def fit(cls, rows: TrainingRows, transform: TargetTransform, recipe: Recipe) -> Self:
        """Fit the stack to the transformed target, and calibrate it on the held-out rows."""
        observed = rows.target.to_numpy()
        truth = transform.apply(observed)
        stack, held = Stack.fit(recipe, rows, truth[:, None])
        transform = transform.with_margins(held.predicted[:, 0], truth[held.rows])
        predicted = transform.clip(held.predicted[:, 0])
        errors = np.abs(truth[held.rows] - predicted)
        usual = held.kinds == held.kinds[-1]
        repeats = repeat_errors(truth, rows.copies())
        intervals = Intervals.of(errors[usual], held.spread[usual], repeats)

        results = pd.DataFrame(
            {"observed": observed[held.rows], "predicted": transform.invert(predicted)},
            rows.target.index[held.rows],
        )
        weights = np.ones(len(observed)) if rows.weights is None else rows.weights
        summary = {
            kind: _scores(
                results[held.kinds == kind], weights[held.rows[held.kinds == kind]], transform
            )
            for kind in pd.unique(held.kinds)
        }
        first = np.flatnonzero(held.kinds == held.kinds[0])
        validation = results.iloc[first[held.rows[first].argsort()]]
        by_split = pd.DataFrame.from_dict(summary, orient="index").rename_axis("split")
        return cls(rows.target.name, stack, transform, intervals, validation, by_split)

    def predict(self, inputs: Inputs) -> Array:
        """Return the predictions."""
        return self.transform.invert(self.transform.clip(self.stack.predict(inputs).predicted[:, 0]))

    def predict_interval(self, inputs: Inputs, coverage: float) -> Array:
        """Return the lower and upper ends."""
        predicted, spread = self.stack.predict(inputs)
        in_training = self.stack.domain.in_training(inputs)
        half_widths = self.intervals.half_widths(spread, in_training, coverage)
        return self.transform.invert(
            self.transform.clip(predicted) + np.outer(half_widths, [-1, 1])
        )


def _scores(results: pd.DataFrame, weights: Array, transform: TargetTransform) -> dict[str, float]:
    observed, predicted = results["observed"], results["predicted"]
    errors = {"mae": observed - predicted, "baseline_mae": observed - observed.median()}
    if transform.is_log:
        errors["log10_mae"] = np.log10(observed / predicted)
        errors["baseline_log10_mae"] = np.log10(observed / observed.median())
    means = {name: np.average(error.abs(), weights=weights) for name, error in errors.items()}
    return {"n_rows": len(results), **means}


class PeriodicTableRegressor(RegressorMixin, ReadyModel):
    """Predict properties from compositions and conditions, with intervals and nothing to tune.

    It blends extra trees, boosting, kernel models, a linear model and (above 6,000 rows) a neural
    network. The blend and the intervals come from validation inside the training data. It aims at
    the least absolute error, so it predicts a median rather than a mean.

    Parameters
    ----------
    featurizer : featurizer, optional
        Any featurizer of skptg or matminer, or a transformer of compositions. By default, the
        "full" preset. One that learns is fitted again inside every validation fold.
    estimators : list of (name, regressor), optional
        Members in place of the default ones. ``name__parameter`` reaches them. They get scaled
        features and the transformed target.
    formula : str, optional
        X's column of compositions, if it is not called "formula" or "composition".
    scale : {"auto", "linear", "log"}, default="auto"
        "auto" fits the logarithm of a positive target that spans many decades.
    bounds : (low, high), optional
        The limits of the property, with None for no limit; for several targets, a dict of them by
        name. By default, only a least or greatest value on which the data pile up is a limit.
    allow_codes : bool, default=False
        Whether an isolated −999, 9999 or the like is a measurement. By default it is refused.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in a composition count atoms or are shares by weight.
    n_jobs : int, optional
        How many fits run at once; -1 uses every core. It does not change the result.
    verbose : bool, default=False
        Whether to show the progress of `fit`.
    random_state : int or RandomState, optional
        Fixes the folds and the members.

    Examples
    --------
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    >>> model = PeriodicTableRegressor(random_state=0).fit(formulas[::40], enthalpies[::40])
    >>> model.predict_interval(["CaO", "FeS"], coverage=0.9).shape
    (2, 2)
    >>> model.unseen_elements(["CaO", "XeO3"])
    [[], ['Xe']]
    """

    _task = "regression"
    models_: list[PropertyModel]

    def __init__(
        self,
        *,
        featurizer: Any = None,
        estimators: Sequence[Any] | None = None,
        formula: str | None = None,
        scale: Scale = "auto",
        bounds: Bounds | dict[Any, Bounds] | None = None,
        allow_codes: bool = False,
        amounts: Amounts = "atoms",
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.featurizer = featurizer
        self.estimators = estimators
        self.formula = formula
        self.scale = scale
        self.bounds = bounds
        self.allow_codes = allow_codes
        self.amounts = amounts
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def validation_mae_(self) -> Any:
        """The mean absolute error to expect for a new family; with several targets, a Series."""
        return self._by_target(
            [float(one.summary["mae"].iloc[0]) for one in self.models_], pd.Series
        )

    @property
    def scale_(self) -> Any:
        """The scale that was fitted on, "linear" or "log"; with several targets, a Series."""
        scales = ["log" if model.transform.is_log else "linear" for model in self.models_]
        return self._by_target(scales, pd.Series)

    def predict(self, X: Any) -> Array:
        """Return the predictions, of shape (n_rows,) or (n_rows, n_targets)."""
        return _side_by_side([model.predict(inputs) for model, inputs in self._each(X)])

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Return conformal intervals, which are wider where the trees disagree.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The compositions, and any conditions.
        coverage : float, default=0.9
            The share of true values that the intervals should hold.

        Returns
        -------
        ndarray of shape (n_rows, 2) or (n_rows, n_targets, 2)
            The lower and upper ends.
        """
        pairs = self._each(X)
        return _side_by_side([model.predict_interval(inputs, coverage) for model, inputs in pairs])

    def _fitter(self, rows: TrainingRows) -> Callable[[Recipe], PropertyModel]:
        rows = replace(rows, target=as_numbers(rows.target))
        rows.check_size()
        if not self.allow_codes:
            refuse_missing_codes(rows.target)
        bounds = self.bounds.get(rows.target.name) if isinstance(self.bounds, dict) else self.bounds
        distinct = rows.target.groupby(rows.copies()).first().to_numpy()
        transform = TargetTransform.of(rows.target, self.scale, bounds, distinct)
        return partial(PropertyModel.fit, rows, transform)


def _side_by_side(by_target: list[Array]) -> Array:
    return by_target[0] if len(by_target) == 1 else np.stack(by_target, axis=1)
