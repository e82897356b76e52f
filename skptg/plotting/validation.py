"""A ready model's held-out predictions."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from skptg.models import diagnostics

from .canvas import class_label, open_frame, plain
from .colors import GREY, INDIGO, continuous_scale, ink_on
from .results import plot_predictions

PANEL_INCHES = 4.6
_MOST_CLASSES_WITH_COUNTS = 20


def plot_validation(model: Any) -> Figure:
    """Draw how a model predicted its training rows when they were held out.

    A regressor gets a parity plot with intervals for each target, and a classifier a confusion
    matrix and a calibration curve.

    Parameters
    ----------
    model : PeriodicTableRegressor or PeriodicTableClassifier
        A fitted model.

    Returns
    -------
    Figure
    """
    check_is_fitted(model)
    n_targets = len(model.models_)
    shape = (n_targets, 2) if is_classifier(model) else (1, n_targets)
    size = PANEL_INCHES * shape[1], PANEL_INCHES * shape[0]
    figure, axes = plt.subplots(*shape, squeeze=False, figsize=size, layout="constrained")
    for one, own in zip(model.models_, axes.reshape(n_targets, -1), strict=True):
        (draw_classes if is_classifier(model) else draw_parity)(one, *own)
    return figure


def draw_parity(model: Any, ax: Axes) -> None:
    """Draw one quantity's held-out predictions against what was measured."""
    rows = diagnostics.held_out_rows(model)
    # A model that was migrated from a pickle kept no held-out intervals.
    intervals = rows[["lower", "upper"]] if "lower" in rows else None
    label = "value" if model.name is None else str(model.name)
    pair = rows["observed"].to_numpy(), rows["predicted"].to_numpy()
    plot_predictions(*pair, intervals=intervals, label=label, log=model.transform.is_log, ax=ax)
    bars = (
        "" if intervals is None else f", with {diagnostics.held_out_coverage(model):.0%} intervals"
    )
    ax.set_title(f"Held out by {model.summary.index[0]}{bars}", size=10)


def draw_classes(model: Any, left: Axes, right: Axes) -> None:
    """Draw one target's confusion matrix and calibration curve."""
    _draw_confusion(diagnostics.confusion(model), model.name, left)
    _draw_calibration(diagnostics.calibration(model), right)
    left.set_title(f"Held out by {model.summary.index[0]}", size=10)
    right.set_title("Calibration on the same rows", size=10)


def _draw_confusion(counts: pd.DataFrame, name: Any, ax: Axes) -> None:
    # Shading by the share of each class keeps a rare one in view.
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    scale = continuous_scale(0, 1, "Blues")
    edges = np.arange(len(counts) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.5)
    if len(counts) <= _MOST_CLASSES_WITH_COUNTS:
        inks, size = ink_on(scale.to_rgba(shares.ravel())), min(11, 100 / len(counts))
        for ((row, column), count), ink in zip(np.ndenumerate(counts), inks, strict=True):
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=ink, size=size)
    labels = [plain(class_label(label), 16) for label in counts.index]
    is_crowded = max(map(len, labels)) * len(labels) > 40
    ax.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0)
    ax.set_yticks(range(len(labels)), labels)
    name = "class" if name is None else name
    ax.set(xlabel=plain(f"predicted {name}", 45), ylabel=plain(f"observed {name}", 45), aspect=1)
    ax.tick_params(length=0, labelsize=9)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()


def _draw_calibration(bins: pd.DataFrame, ax: Axes) -> None:
    limits = (min(bins["lower"].min(), bins["probability"].min(), 0.5) - 0.02, 1.02)
    ax.plot(limits, limits, color=GREY, lw=0.8)
    ax.vlines(bins["probability"], bins["lower"], bins["upper"], color=GREY, lw=1)
    ax.plot(bins["probability"], bins["accuracy"], "o-", color=INDIGO, ms=5, lw=1)
    ax.set(xlim=limits, ylim=limits, aspect=1)
    ax.set(xlabel="probability of the predicted class", ylabel="share that is right")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    open_frame(ax)


def draw_learning_curve(curve: pd.Series, ax: Axes) -> None:
    """Draw the held-out error against the number of training rows."""
    ax.plot(curve.index, curve, "o-", color=INDIGO)
    ax.set(xscale="log", xlabel="training rows", ylabel=f"held-out {curve.name}")
    ax.set_ylim(0, 1.1 * curve.max() or 1)
    ax.set_xticks(curve.index, [f"{size:,}" for size in curve.index])
    ax.xaxis.set_minor_locator(NullLocator())
    open_frame(ax)
