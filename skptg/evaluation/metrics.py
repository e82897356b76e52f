"""The scores of one fold, and the uncertainty of a difference between scores."""

import numpy as np
from scipy import stats
from sklearn.metrics import f1_score, recall_score, roc_auc_score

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
#: The metrics of each task. The first one ranks the descriptors.
METRICS = {
    "regression": ("mae", "rmse", "r2"),
    "classification": ("balanced_accuracy", "accuracy", "f1", "roc_auc"),
}


def regression_scores(measured: Array, predicted: Array) -> dict[str, float]:
    """Return MAE, RMSE and R². R² is NaN if the measured values are all equal."""
    errors = predicted - measured
    # hypot neither overflows nor underflows, as squares would on extreme scales.
    miss, spread = (np.hypot.reduce(np.abs(part)) for part in (errors, measured - measured.mean()))
    return {
        "mae": np.abs(errors).mean(),
        "rmse": miss / np.sqrt(len(errors)),
        "r2": 1 - (miss / spread) ** 2 if np.ptp(measured) else np.nan,
    }


def classification_scores(
    measured: np.ndarray, predicted: np.ndarray, evidence: dict[object, Array]
) -> dict[str, float]:
    """Return the scores of predicted labels, averaged over the classes that the fold holds.

    `evidence` has each class's probability or decision value. ROC AUC is NaN without it.
    """
    present = np.unique(measured)
    areas = [
        roc_auc_score(measured == label, evidence[label])
        for label in present
        if label in evidence and len(present) > 1
    ]
    return {
        "balanced_accuracy": recall_score(measured, predicted, labels=present, average="macro"),
        "accuracy": np.mean(measured == predicted),
        "f1": f1_score(measured, predicted, labels=present, average="macro"),
        "roc_auc": float(np.mean(areas)) if areas else np.nan,
    }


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
    residuals = differences - differences.mean(axis=1, keepdims=True)
    deviation = np.hypot.reduce(residuals, axis=1) / np.sqrt(n_folds - 1)
    quantile = stats.t.ppf((1 + confidence) / 2, n_folds - 1)
    return quantile * deviation * np.sqrt(1 / n_folds + test_to_train)
