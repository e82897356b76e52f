"""The examination of a whole workflow on rows that it has not seen."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.utils import check_consistent_length

from skptg._support.seeding import draw_seed, seeded_clone
from skptg._support.targets import check_same_rows, encode_classes
from skptg._support.types import Array, Indices, Seed
from skptg.ensemble.out_of_fold import out_of_fold
from skptg.model_selection.folds import identical_rows, make_folds, row_order

from .dichotomies import UNCERTAIN, verdicts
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
        the model predicted another class.
        """
        rows = self.results[["label", "predicted"]]
        columns = self.probabilities.columns.get_indexer(rows["label"])
        return rows.assign(
            suspicion=1 - self.probabilities.to_numpy()[np.arange(len(rows)), columns],
            contradicted=(rows["label"] != rows["predicted"]).to_numpy(),
        ).sort_values("suspicion", ascending=False, kind="stable")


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
) -> Examination:
    """Predict each row with a copy of `estimator` that was fitted without it.

    Pass the whole pipeline, so that attributes, members and rules are chosen inside each fold.

    Parameters
    ----------
    estimator : classifier
        It needs `predict_proba`. A :class:`DichotomyClassifier`, or a pipeline that ends in one,
        may answer "uncertain".
    X : array-like of shape (n_samples, n_columns) or (n_samples,)
        Whatever `estimator` takes, formulas too. The results keep a DataFrame's index.
    y : array-like of shape (n_samples,)
        The classes.
    cv : int, splitter or list of (train, test), default=5
        A number of folds is stratified and shuffled, and keeps identical rows in one fold, so
        that no row is predicted from its own copy.
    n_jobs : int, default=None
        How many folds run at once.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and the parts of `estimator` that have no seed of their own.

    Returns
    -------
    Examination

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2  # A mistake in the records.
    >>> examine(LinearDiscriminantAnalysis(), X, y, random_state=0).suspects.index[:1].tolist()
    [7]
    """
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("examine needs a classifier that has predict_proba.")
    check_consistent_length(X, y)
    check_same_rows(X, y)
    classes, codes = encode_classes(y)
    rows, labels, seed = _as_rows(X), classes[codes], draw_seed(random_state)
    copies = identical_rows(rows.map(str) if rows.ndim == 1 else rows)
    folds = make_folds(cv, rows, labels, copies, stratify=True, seed=seed)
    order = row_order(folds, len(rows))
    model = {"model": partial(_fit_predict, seeded_clone(estimator, seed), rows, labels)}
    pieces = out_of_fold(model, folds, n_jobs, prefer="processes")["model"]
    predicted, answers, probabilities = (
        np.concatenate(parts)[order] for parts in zip(*pieces, strict=True)
    )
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
    model: BaseEstimator, rows: pd.DataFrame, labels: np.ndarray, train: Indices, test: Indices
) -> tuple[np.ndarray, np.ndarray, Array]:
    return verdicts(clone(model).fit(rows.iloc[train], labels[train]), rows.iloc[test])
