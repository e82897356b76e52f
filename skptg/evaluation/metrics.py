"""The scores of one fold, and the uncertainty of a difference between scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import check_scoring, get_scorer, make_scorer, roc_auc_score

from skptg._support.types import Array

#: How each metric is written for people.
LABELS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
}
#: The metrics of each task. By default, the first one ranks the descriptors.
METRICS = {
    "regression": ("mae", "rmse", "r2"),
    "classification": ("balanced_accuracy", "accuracy", "f1", "roc_auc"),
}
#: The metrics for which less is better.
ERRORS = ("mae", "rmse")


def _mean_roc_auc(measured: np.ndarray, evidence: Array) -> float:
    in_class = measured[:, None] == np.unique(measured)
    return roc_auc_score(in_class if evidence.ndim == 2 else in_class[:, 1], evidence)


_SCORERS = {
    "mae": "neg_mean_absolute_error",
    "rmse": "neg_root_mean_squared_error",
    "f1": "f1_macro",
    "roc_auc": make_scorer(_mean_roc_auc, response_method=("predict_proba", "decision_function")),
}


def make_scorers(task: str, scoring: str | Callable[..., float] | None) -> tuple[dict, str]:
    """Return scikit-learn scorers by name, and the name of the one that ranks."""
    scorers = {name: get_scorer(_SCORERS.get(name, name)) for name in METRICS[task]}
    if scoring is None or scoring in scorers:
        return scorers, scoring or METRICS[task][0]
    if not (isinstance(scoring, str) or callable(scoring)) or scoring in LABELS:
        raise ValueError(f"scoring must be a scorer for {task}, or its name, not {scoring!r}.")
    name = scoring if isinstance(scoring, str) else "score"
    return scorers | {name: check_scoring(scoring=scoring)}, name


def fold_scores(scorers: dict, model: Any, X: Array, y: np.ndarray) -> dict[str, float]:
    """Return the scores. R² is NaN for equal values, and ROC AUC for a model of labels alone."""
    undefined = {"r2"} if len(np.unique(y)) == 1 else set()
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        undefined.add("roc_auc")
    defined = {name: scorer for name, scorer in scorers.items() if name not in undefined}
    scores = check_scoring(model, defined)(model, X, y)
    return {name: scores.get(name, np.nan) * (-1 if name in ERRORS else 1) for name in scorers}


def corrected_margin(differences: Array, test_to_train: float, confidence: float) -> Array:
    """Return the half-width of Nadeau and Bengio's interval for a mean over folds.

    Folds share training rows, so the variance of the mean of J differences is taken as
    ``(1/J + test_to_train) s²``, where a plain paired t-test would take ``s²/J``.

    Parameters
    ----------
    differences : ndarray of shape (n_comparisons, n_folds)
    test_to_train : float
        The ratio of test rows to training rows.
    confidence : float

    Returns
    -------
    ndarray of shape (n_comparisons,)
        NaN if there is only one fold.
    """
    n_folds = differences.shape[1]
    if n_folds < 2:
        return np.full(len(differences), np.nan)
    deviation = differences.std(axis=1, ddof=1)
    quantile = stats.t.ppf((1 + confidence) / 2, n_folds - 1)
    return quantile * deviation * np.sqrt(1 / n_folds + test_to_train)
