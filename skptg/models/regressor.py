"""The ready regressor: formulas and conditions in, predictions and intervals out."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from skptg._support.targets import as_numbers, holds_classes, refuse_missing_codes
from skptg._support.types import Array, Seed
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs
from skptg.ensemble.held_out import FAR_KINDS, Prediction
from skptg.ensemble.intervals import Intervals, repeat_errors
from skptg.ensemble.target_transform import Bounds, Scale, TargetTransform

from .base import ReadyModel
from .members import Effort
from .stack import Recipe, Stack
from .training import TrainingRows
from .validation import summarize


class PropertyModel(NamedTuple):
    """The fitted model of one property."""

    name: Any
    stack: Stack
    transform: TargetTransform
    intervals: Intervals
    #: For each held-out row: its position, its "split", and its "predicted", "lower" and "upper".
    held_out: pd.DataFrame
    summary: pd.DataFrame
    validation: pd.DataFrame

    @classmethod
    def fit(cls, rows: TrainingRows, transform: TargetTransform, recipe: Recipe) -> Self:
        """Fit the stack to the transformed target, and calibrate it on the held-out rows."""
        observed = rows.target.to_numpy()
        truth = transform.apply(observed)
        stack, held = Stack.fit(recipe, rows, truth[:, None])
        is_near = ~np.isin(held.kinds, FAR_KINDS)
        predicted = held.prediction.predicted[is_near, 0]
        transform = transform.with_margins(predicted, truth[held.rows[is_near]])
        held = held._replace(prediction=_clipped(held.prediction, transform))
        intervals = Intervals.of(held, truth, repeat_errors(truth, rows.copies()))

        half_widths = intervals.half_widths(held.prediction, False, 0.9)
        columns = {"split": held.kinds, "observed": observed[held.rows]}
        columns |= _with_interval(held.prediction, half_widths, transform)
        results = pd.DataFrame(columns, held.rows)
        summary, validation = summarize(results, rows, partial(_scores, is_log=transform.is_log))
        validation = validation[["observed", "predicted"]]
        return cls(rows.target.name, stack, transform, intervals, results, summary, validation)

    def predict(self, inputs: Inputs) -> Array:
        """Return the predictions."""
        predicted = self.stack.predict_blend(inputs)[:, 0]
        return self.transform.invert(self.transform.clip(predicted))

    def answer(self, inputs: Inputs, coverage: float) -> tuple[dict[str, Array], Array]:
        """Return the columns "predicted", "lower" and "upper", and the distances from training."""
        prediction = _clipped(self.stack.predict(inputs), self.transform)
        in_training = self.stack.domain.in_training(inputs)
        half_widths = self.intervals.half_widths(prediction, in_training, coverage)
        return _with_interval(prediction, half_widths, self.transform), prediction.distance

    def quantiles(self, inputs: Inputs) -> Array:
        """Return 200 equally likely values for each row: the ends of its intervals, in order."""
        prediction = _clipped(self.stack.predict(inputs), self.transform)
        in_training, most = self.stack.domain.in_training(inputs), self.intervals.most_coverage
        coverages = np.linspace(0.005, 0.995, 100)
        half_widths = np.column_stack(
            [
                self.intervals.half_widths(prediction, in_training, c)
                for c in coverages.clip(0, most)
            ]
        )
        # Past the coverage that validation supports, the tail is taken to be exponential.
        half_widths *= (np.log1p(-coverages) / np.log1p(-most)).clip(1)
        offsets = np.hstack([-half_widths[:, ::-1], half_widths])
        return self.transform.invert(prediction.predicted + offsets)


def _clipped(prediction: Prediction, transform: TargetTransform) -> Prediction:
    return prediction._replace(predicted=transform.clip(prediction.predicted))


def _with_interval(
    prediction: Prediction, half_widths: Array, transform: TargetTransform
) -> dict[str, Array]:
    values = transform.invert(prediction.predicted + np.outer(half_widths, [0, -1, 1]))
    return dict(zip(("predicted", "lower", "upper"), values.T, strict=True))


def _scores(results: pd.DataFrame, weights: Array, *, is_log: bool) -> dict[str, float]:
    observed, predicted = results["observed"], results["predicted"]
    by_row = {"mae": observed - predicted, "baseline_mae": observed - observed.median()}
    if is_log:
        by_row["log10_mae"] = np.log10(observed / predicted)
        by_row["baseline_log10_mae"] = np.log10(observed / observed.median())
    by_row["coverage"] = 1 * observed.between(results["lower"], results["upper"])
    if is_log:
        by_row["log10_width"] = np.log10(results["upper"]) - np.log10(results["lower"])
    else:
        by_row["width"] = results["upper"] - results["lower"]
    return {name: np.average(values.abs(), weights=weights) for name, values in by_row.items()}


class PeriodicTableRegressor(RegressorMixin, ReadyModel):
    """Predict properties from compositions and conditions, with intervals and nothing to tune.

    It blends extra trees, boosting, kernel models, a linear model and (from 2,000 rows) a neural
    network. The blend and the intervals come from validation inside the training data. It aims at
    the least absolute error, so it predicts a median rather than a mean.

    Parameters
    ----------
    featurizer : featurizer, optional
        Any featurizer of skptg or matminer, or a transformer of compositions. By default, the
        "pretrained" preset, or else "full". One that learns is fitted again in every fold.
    estimators : list of (name, regressor), optional
        Members in place of the default ones. ``name__parameter`` reaches them. They get scaled
        features and the transformed target.
    formula : str, optional
        X's column of compositions, if it is not called "formula" or "composition".
    pretrained : bool, default=True
        Whether to add a member that uses properties estimated from open DFT data. It gets weight
        only where validation favours it. With your own `featurizer`, its blocks decide instead.
    scale : {"auto", "linear", "log"}, default="auto"
        "auto" fits the logarithm of a positive target that spans many decades.
    bounds : (low, high), optional
        The limits of the property, with None for no limit; for several targets, a dict of them by
        name. By default, only a least or greatest value on which the data pile up is a limit.
    allow_codes : bool, default=False
        Whether an isolated −999, 9999 or the like is a measurement. By default it is refused.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in a composition count atoms or are shares by weight.
    effort : {"quick", "normal", "thorough"}, default="normal"
        "quick" fits smaller members in fewer folds, and "thorough" larger ones for longer.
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
        pretrained: bool = True,
        scale: Scale = "auto",
        bounds: Bounds | dict[Any, Bounds] | None = None,
        allow_codes: bool = False,
        amounts: Amounts = "atoms",
        effort: Effort = "normal",
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.featurizer = featurizer
        self.estimators = estimators
        self.formula = formula
        self.pretrained = pretrained
        self.scale = scale
        self.bounds = bounds
        self.allow_codes = allow_codes
        self.amounts = amounts
        self.effort = effort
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
        """Return intervals, which widen where the trees disagree and far from the training rows.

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
        answers = [model.answer(inputs, coverage)[0] for model, inputs in self._each(X)]
        return _side_by_side([np.column_stack([one["lower"], one["upper"]]) for one in answers])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R²; with several targets, its mean over them, each on the rows that have it."""
        return self._mean_score(r2_score, X, y, sample_weight)

    def _fitter(self, rows: TrainingRows) -> Callable[[Recipe], PropertyModel]:
        rows = replace(rows, target=as_numbers(rows.target))
        rows.check_size()
        if holds_classes(rows.target):
            warnings.warn(
                "y holds only two whole numbers. If they are classes, use PeriodicTableClassifier, "
                "which gives probabilities in place of intervals.",
                stacklevel=3,
            )
        if not self.allow_codes:
            refuse_missing_codes(rows.target)
        bounds = self.bounds.get(rows.target.name) if isinstance(self.bounds, dict) else self.bounds
        distinct = rows.target.groupby(rows.copies()).first().to_numpy()
        transform = TargetTransform.of(rows.target, self.scale, bounds, distinct)
        return partial(PropertyModel.fit, rows, transform)


def _side_by_side(by_target: list[Array]) -> Array:
    return by_target[0] if len(by_target) == 1 else np.stack(by_target, axis=1)
