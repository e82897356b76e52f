"""What one target's held-out predictions say about its model, and about the data."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from skptg._support.types import Array
from skptg.chemistry.elements import SYMBOLS

_N_SUSPECTS = 10
_N_BINS = 10
_ROWS_PER_BIN = 20


def held_out_rows(model: Any, split: str | None = None) -> pd.DataFrame:
    """Return the results of a kind of split, by default the first, on the rows' positions."""
    results = model.held_out
    return results[results["split"] == (split or model.summary.index[0])].sort_index()


def held_out_coverage(model: Any) -> float:
    """Return the coverage that a regressor's held-out intervals aim at."""
    return min(0.9, model.intervals.most_coverage)


def confusion(model: Any) -> pd.DataFrame:
    """Return the number of held-out rows by observed class (down) and predicted class (across)."""
    results = held_out_rows(model)
    observed, predicted = (
        1 * (results[[name]].to_numpy() == model.classes) for name in ("observed", "predicted")
    )
    return pd.DataFrame(observed.T @ predicted, model.classes, model.classes)


def calibration(model: Any) -> pd.DataFrame:
    """Return how often held-out predictions are right, in bins of their probability.

    The columns are "n_rows", the mean "probability", the "accuracy", and its 90% Wilson interval.
    """
    results = held_out_rows(model)
    probability = _probabilities(model, results).max(axis=1)
    is_right = (results["observed"] == results["predicted"]).to_numpy()
    n_bins = np.clip(len(results) // _ROWS_PER_BIN, 1, _N_BINS)
    edges = np.quantile(probability, np.arange(1, n_bins) / n_bins)
    bins, points = edges.searchsorted(probability), []
    for rows in (bins == one for one in np.unique(bins)):
        test = binomtest(is_right[rows].sum(), rows.sum())
        interval = test.proportion_ci(0.9, "wilson")
        points.append([test.n, probability[rows].mean(), test.statistic, *interval])
    return pd.DataFrame(points, columns=["n_rows", "probability", "accuracy", "lower", "upper"])


def error_by_element(model: Any) -> pd.DataFrame:
    """Return "n_rows" and the mean "error" of the held-out rows that hold each element.

    The error is absolute, of the logarithm if that was fitted, or else the share misclassified.
    """
    results = held_out_rows(model)
    observed, predicted = results["observed"], results["predicted"]
    if hasattr(model, "classes"):
        errors = 1.0 * (observed != predicted)
    else:
        errors = np.log10(observed / predicted) if model.transform.is_log else observed - predicted
    rows, columns = model.stack.domain.fractions[results.index.to_numpy()].nonzero()
    by_term = pd.Series(errors.abs().to_numpy()[rows], np.array(SYMBOLS)[columns])
    return by_term.groupby(level=0).agg(n_rows="size", error="mean")


def suspects(model: Any) -> pd.DataFrame:
    """Return the held-out rows that the model most firmly disagrees with, under their own labels.

    Beside each is the nearest other training row. For a quantity, "miss" is the error in units of
    the interval's half-width. For a class, "probability" is that of the recorded one.
    """
    # A slip stands out most when the rest of its family stays in training.
    results = held_out_rows(model, "composition" if "composition" in model.summary.index else None)
    observed = results["observed"].to_numpy()
    if hasattr(model, "classes"):
        own = _probabilities(model, results)[observed[:, None] == model.classes]
        wrong = results[["observed", "predicted"]].assign(probability=own)
        worst = wrong[observed != results["predicted"]].sort_values("probability", kind="stable")
    else:
        outside = results[(observed < results["lower"]) | (observed > results["upper"])]
        outside = outside[["observed", "predicted", "lower", "upper"]]
        truth, centre, lower, upper = model.transform.apply(outside.to_numpy()).T
        with np.errstate(divide="ignore"):
            miss = np.abs(truth - centre) / np.maximum(upper - centre, centre - lower)
        worst = outside.assign(miss=miss).sort_values("miss", ascending=False, kind="stable")
        worst = worst[["observed", "predicted", "miss"]].round({"miss": 1})

    domain, training = model.stack.domain, model.stack.domain.training_rows()
    # Repeats of one measurement would crowd out the others.
    worst = worst[~pd.Index(training.copies()[worst.index]).duplicated()].head(_N_SUSPECTS)
    rows = worst.index.to_numpy()
    pairs, _ = domain.nearest(training.inputs[rows], model.stack.features.conditions, 2)
    others = np.where(pairs[:, 0] == rows, pairs[:, 1], pairs[:, 0])
    parts = [
        pd.DataFrame({"formula": domain.formulas[rows]}),
        domain.conditions.iloc[rows],
        worst,
        pd.DataFrame({"nearest": domain.formulas[others], "its value": domain.values[others]}),
    ]
    frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return frame.set_axis(domain.conditions.index[rows])


def _probabilities(model: Any, results: pd.DataFrame) -> Array:
    return results.iloc[:, -len(model.classes) :].to_numpy(float)
