"""The ready classifier: formulas and conditions in, calibrated probabilities out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.class_weight import compute_class_weight

from skptg._support.targets import as_classes, encode_classes
from skptg._support.types import Array, Seed
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs
from skptg.ensemble.held_out import FAR_KINDS, Prediction
from skptg.ensemble.probabilities import Calibrator, Shrinkage

from .base import ReadyModel
from .members import Effort
from .stack import Recipe, Stack
from .training import TrainingRows
from .validation import summarize


class ClassModel(NamedTuple):
    """The fitted model of one set of classes."""

    name: Any
    stack: Stack
    classes: np.ndarray
    calibrator: Calibrator
    shrinkage: Shrinkage
    #: What each class's probability is multiplied by.
    class_weights: Array
    #: For each held-out row: its position, its "split", its classes and its probabilities.
    held_out: pd.DataFrame
    summary: pd.DataFrame
    validation: pd.DataFrame

    @classmethod
    def fit(cls, rows: TrainingRows, class_weights: Array, recipe: Recipe) -> Self:
        """Fit the stack, and calibrate its blend on the held-out rows."""
        classes, codes = encode_classes(rows.target)
        truth = np.eye(len(classes))[codes]
        stack, held = Stack.fit(recipe, rows, truth)
        weights = np.ones(len(codes)) if rows.weights is None else rows.weights
        is_near = ~np.isin(held.kinds, FAR_KINDS)
        scores, near = held.prediction.predicted, held.rows[is_near]
        calibrator = Calibrator.of(scores[is_near], truth[near], weights[near])
        shares = np.average(truth, axis=0, weights=weights)
        shrinkage = Shrinkage.of(held, calibrator(scores), truth[held.rows], shares)

        probabilities = _probabilities(held.prediction, calibrator, shrinkage, class_weights)
        columns = {
            "split": held.kinds,
            "observed": classes[codes[held.rows]],
            "predicted": classes[probabilities.argmax(axis=1)],
        }
        columns |= zip([f"probability of {one}" for one in classes], probabilities.T, strict=True)
        results = pd.DataFrame(columns, held.rows)
        summary, validation = summarize(results, rows, partial(_scores, classes=classes))
        parts = classes, calibrator, shrinkage, class_weights
        return cls(rows.target.name, stack, *parts, results, summary, validation)

    def predict_proba(self, inputs: Inputs) -> Array:
        """Return each class's probability."""
        return self._probabilities(self.stack.predict(inputs))

    def predict(self, inputs: Inputs) -> np.ndarray:
        """Return the most probable classes."""
        return self.classes[self.predict_proba(inputs).argmax(axis=1)]

    def answer(self, inputs: Inputs, coverage: float) -> tuple[dict[str, np.ndarray], Array]:
        """Return the columns "predicted" and "probability", and the distances from training."""
        prediction = self.stack.predict(inputs)
        probabilities = self._probabilities(prediction)
        predicted = self.classes[probabilities.argmax(axis=1)]
        return {
            "predicted": predicted,
            "probability": probabilities.max(axis=1),
        }, prediction.distance

    def _probabilities(self, prediction: Prediction) -> Array:
        return _probabilities(prediction, self.calibrator, self.shrinkage, self.class_weights)


def _probabilities(
    prediction: Prediction, calibrator: Calibrator, shrinkage: Shrinkage, class_weights: Array
) -> Array:
    weighted = shrinkage(calibrator(prediction.predicted), prediction.distance) * class_weights
    return weighted / weighted.sum(axis=1, keepdims=True)


def _scores(results: pd.DataFrame, weights: Array, classes: np.ndarray) -> dict[str, float]:
    observed, predicted = results["observed"].to_numpy(), results["predicted"].to_numpy()
    truth, probabilities = observed[:, None] == classes, results.iloc[:, -len(classes) :].to_numpy()
    is_right, class_sizes = observed == predicted, weights @ truth
    # A split may test only some of the classes, and then the scores are of those.
    present = np.flatnonzero(class_sizes)
    area = np.nan
    if len(present) > 1:
        area = roc_auc_score(truth[:, present], probabilities[:, present], sample_weight=weights)
    return {
        "accuracy": np.average(is_right, weights=weights),
        "baseline_accuracy": class_sizes.max() / class_sizes.sum(),
        "balanced_accuracy": (
            (weights * is_right) @ truth[:, present] / class_sizes[present]
        ).mean(),
        "roc_auc": area,
        "log_loss": log_loss(truth, probabilities, sample_weight=weights),
    }


class PeriodicTableClassifier(ClassifierMixin, ReadyModel):
    """Predict classes from compositions and conditions, with calibrated probabilities.

    It blends extra trees, boosting, kernel models and (from 2,000 rows) a neural network. The
    blend and its calibration come from validation inside the training data. Each class needs at
    least three different examples.

    Parameters
    ----------
    featurizer : featurizer, optional
        Any featurizer of skptg or matminer, or a transformer of compositions. By default, the
        "pretrained" preset, or else "full". One that learns is fitted again in every fold.
    estimators : list of (name, estimator), optional
        Members in place of the default ones. ``name__parameter`` reaches them. A regressor among
        them learns a column of 0 and 1 for each class.
    formula : str, optional
        X's column of compositions, if it is not called "formula" or "composition".
    pretrained : bool, default=True
        Whether to add a member that uses properties estimated from open DFT data. It gets weight
        only where validation favours it. With your own `featurizer`, its blocks decide instead.
    class_weight : "balanced" or dict, optional
        By default the probabilities follow the classes' shares in training. "balanced" gives those
        of a world in which the classes are equally common, so that a rare one is not outvoted.
    allow_codes : bool, default=False
        Whether an isolated −999, 9999 or the like in a condition is a measurement.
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
    >>> binding = np.where(enthalpies < -1.5, "strong", "weak")
    >>> model = PeriodicTableClassifier(random_state=0).fit(formulas[::30], binding[::30])
    >>> model.predict(["CaF2", "FeS"]).tolist()
    ['strong', 'weak']
    """

    _task = "classification"
    models_: list[ClassModel]

    def __init__(
        self,
        *,
        featurizer: Any = None,
        estimators: Sequence[Any] | None = None,
        formula: str | None = None,
        pretrained: bool = True,
        class_weight: str | dict[Any, float] | None = None,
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
        self.class_weight = class_weight
        self.allow_codes = allow_codes
        self.amounts = amounts
        self.effort = effort
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def classes_(self) -> Any:
        """The sorted classes; with several targets, a list of them."""
        return _one_or_list([model.classes for model in self.models_])

    def predict_proba(self, X: Any) -> Any:
        """Return probabilities of shape (n_rows, n_classes); with several targets, a list."""
        return _one_or_list([model.predict_proba(inputs) for model, inputs in self._each(X)])

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable classes, of shape (n_rows,) or (n_rows, n_targets)."""
        columns = [model.predict(inputs) for model, inputs in self._each(X)]
        return (
            columns[0] if len(columns) == 1 else pd.DataFrame(dict(enumerate(columns))).to_numpy()
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy; with several targets, its mean, each on the rows that have it."""
        return self._mean_score(_accuracy, X, y, sample_weight)

    def _fitter(self, rows: TrainingRows) -> Callable[[Recipe], ClassModel]:
        rows.check_size()
        rows = replace(rows, target=as_classes(rows.target))
        classes, _ = encode_classes(rows.target)
        weights = compute_class_weight(
            self.class_weight, classes=classes, y=rows.target, sample_weight=rows.weights
        )
        if not (weights > 0).all():
            raise ValueError(f"class_weight must be positive, not {self.class_weight}.")
        return partial(ClassModel.fit, rows, weights)


def _accuracy(observed: pd.Series, predicted: np.ndarray, sample_weight: Array | None) -> float:
    # The labels take the type that `fit` gave them, which is text unless they are whole numbers.
    labels = observed.astype(str) if isinstance(predicted[0], str) else observed
    return float(np.average(labels.to_numpy() == predicted, weights=sample_weight))


def _one_or_list(by_target: list[Any]) -> Any:
    return by_target[0] if len(by_target) == 1 else by_target
