"""The examination of a whole workflow on rows that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.metrics import r2_score, roc_auc_score, roc_curve
from sklearn.utils import check_consistent_length, column_or_1d

from skptg._support.seeding import draw_seed, seeded_clone
from skptg._support.targets import as_numbers, check_same_rows, encode_classes
from skptg._support.types import Array, Indices, Seed
from skptg.ensemble.out_of_fold import out_of_fold
from skptg.model_selection.folds import identical_rows, make_folds, row_order

from .dichotomies import predict_answers
from .learners.voting import UNCERTAIN
from .regression import predict_with_intervals
from .symbols import as_frame


@dataclass(frozen=True, eq=False)
class Examination:
    """What models said of the rows that they had not seen. :func:`examine` makes one.

    Attributes
    ----------
    results : pandas.DataFrame
        For each row, its "label", the "predicted" class, and the "answer", which is that class
        or "uncertain".
    probabilities : pandas.DataFrame
        For each row, a column per class.
    """

    results: pd.DataFrame
    probabilities: pd.DataFrame

    @property
    def summary(self) -> pd.Series:
        """The accuracy and balanced accuracy, the share answered, and the accuracy on that."""
        overall = _scores(self.results)
        balanced = {"balanced_accuracy": self.by_class["accuracy"].mean()}
        return pd.Series({"accuracy": overall.pop("accuracy"), **balanced, **overall})

    @property
    def by_class(self) -> pd.DataFrame:
        """Each class's size, scores as in `summary`, and area under its ROC curve."""
        rows = {}
        for label, probability in self.probabilities.items():
            in_class = (self.results["label"] == label).to_numpy()
            rows[label] = {
                "size": in_class.sum(),
                **_scores(self.results[in_class]),
                "roc_auc": roc_auc_score(in_class, probability),
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("class")

    @property
    def roc_curves(self) -> dict[Any, tuple[Array, Array]]:
        """Each class's false and true positive rates against the rest."""
        return {
            label: roc_curve(self.results["label"] == label, probability)[:2]
            for label, probability in self.probabilities.items()
        }

    @property
    def suspects(self) -> pd.DataFrame:
        """Every row, most suspect first, for an expert to review.

        "suspicion" is one less the probability of the row's label. "contradicted" says whether
        the model found another class likelier.
        """
        rows = self.results[["label", "predicted"]]
        columns = self.probabilities.columns.get_indexer(rows["label"])
        own = self.probabilities.to_numpy()[np.arange(len(rows)), columns]
        return rows.assign(
            suspicion=1 - own, contradicted=own < self.probabilities.to_numpy().max(axis=1)
        ).sort_values("suspicion", ascending=False, kind="stable")


@dataclass(frozen=True, eq=False)
class NumericExamination:
    """What regressors said of the rows that they had not seen. :func:`examine` makes one.

    Attributes
    ----------
    results : pandas.DataFrame
        For each row, the "observed" and the "predicted" value, and the "lower" and "upper" bound
        of the 90% interval.
    """

    results: pd.DataFrame

    @property
    def summary(self) -> pd.Series:
        """The mean absolute error, R², and the intervals' coverage and median width."""
        observed, predicted, lower, upper = (column for _, column in self.results.items())
        scores = {
            "mae": (predicted - observed).abs().mean(),
            "r2": r2_score(observed, predicted),
            "coverage": observed.between(lower, upper).mean(),
            "interval_width": (upper - lower).median(),
        }
        return pd.Series(scores)

    @property
    def suspects(self) -> pd.DataFrame:
        """Every row, most suspect first, for an expert to review.

        "suspicion" is the error over the interval's half-width on that side. "contradicted" says
        whether the interval misses the value.
        """
        observed, predicted, lower, upper = self.results.to_numpy().T
        half_width = np.where(observed > predicted, upper, lower) - predicted
        suspicion = np.abs(observed - predicted) / np.abs(half_width).clip(1e-12 * np.ptp(observed))
        judged = self.results.assign(suspicion=suspicion, contradicted=suspicion > 1)
        return judged.sort_values("suspicion", ascending=False, kind="stable")


def _scores(results: pd.DataFrame) -> dict[str, float]:
    is_right = (results["label"] == results["predicted"]).to_numpy()
    answered = (results["answer"] != UNCERTAIN).to_numpy()
    return {
        "accuracy": is_right.mean(),
        "answered": answered.mean(),
        "accuracy_answered": is_right[answered].mean() if answered.any() else np.nan,
    }


def examine(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    cv: Any = 5,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Any:
    """Predict each row with a copy of `estimator` that was fitted without it.

    Pass the whole pipeline, so that attributes, members and rules are chosen inside each fold.

    Parameters
    ----------
    estimator : classifier or regressor
        It needs `predict_proba` or `predict_interval`. A :class:`DichotomyClassifier`, or a
        pipeline that ends in one, may answer "uncertain".
    X : array-like of shape (n_samples, n_columns) or (n_samples,)
        Whatever `estimator` takes, formulas too. The results keep a DataFrame's index.
    y : array-like of shape (n_samples,)
        The classes, or the property.
    cv : int, splitter or list of (train, test), default=5
        A number of folds is shuffled, stratified by class, and keeps identical rows in one fold,
        so that no row is predicted from its own copy.
    n_jobs : int, default=None
        How many folds run at once.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and the parts of `estimator` that have no seed of their own.

    Returns
    -------
    Examination or NumericExamination

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2  # A mistake in the records.
    >>> examine(LinearDiscriminantAnalysis(), X, y, random_state=0).suspects.index[:1].tolist()
    [7]
    """
    check_consistent_length(X, y)
    check_same_rows(X, y)
    rows, seed = _as_rows(X), draw_seed(random_state)

    def held_out(predict: Callable[..., Any], y: np.ndarray, *, stratify: bool) -> list[np.ndarray]:
        copies = identical_rows(rows.map(str) if rows.ndim == 1 else rows)
        folds = make_folds(cv, rows, y, copies, stratify=stratify, seed=seed)
        order = row_order(folds, len(rows))
        model = {"model": partial(_fit_predict, predict, seeded_clone(estimator, seed), rows, y)}
        pieces = out_of_fold(model, folds, n_jobs, prefer="processes")["model"]
        return [np.concatenate(parts)[order] for parts in zip(*pieces, strict=True)]

    if is_regressor(estimator):
        observed = as_numbers(pd.Series(column_or_1d(y), rows.index)).to_numpy()
        values = np.column_stack(
            [observed, *held_out(predict_with_intervals, observed, stratify=False)]
        )
        columns = ["observed", "predicted", "lower", "upper"]
        return NumericExamination(pd.DataFrame(values, rows.index, columns))
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("examine needs a classifier that has predict_proba.")
    classes, codes = encode_classes(y)
    labels = classes[codes]
    predicted, answers, probabilities = held_out(predict_answers, labels, stratify=True)
    return Examination(
        pd.DataFrame({"label": labels, "predicted": predicted, "answer": answers}, rows.index),
        pd.DataFrame(probabilities, rows.index, classes),
    )


def _as_rows(X: Any) -> pd.DataFrame | pd.Series:
    """Return a table as a DataFrame, and a column, such as of formulas, as a Series."""
    if hasattr(X, "shape"):
        return as_frame(X) if len(X.shape) > 1 else pd.Series(X)
    # NumPy would read a list of compositions as rows of elements, and lose the amounts.
    return as_frame(X) if isinstance(X[0], list | tuple | np.ndarray) else pd.Series(X)


def _fit_predict(
    predict: Callable[..., Any],
    model: BaseEstimator,
    rows: pd.DataFrame,
    y: np.ndarray,
    train: Indices,
    test: Indices,
) -> tuple[np.ndarray, ...]:
    return predict(clone(model).fit(rows.iloc[train], y[train]), rows.iloc[test])
