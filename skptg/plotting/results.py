"""How a fit went: the sampler's trace, and predictions against measurements."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.metrics import mean_absolute_error, r2_score

from skptg._support.targets import as_numbers, beside_compositions, check_same_rows

from .canvas import MANY_POINTS, add_legend, marker_area, open_frame, own_or_new_axes, plain
from .colors import GREY, INDIGO, PALE, QUALITATIVE
from .tiles import draw_color_bar

_TRACED = {"log_likelihood": "log-likelihood", "beta": "noise precision β"}


def plot_trace(fitted: Any) -> Figure:
    """Draw the log-likelihood and β of each chain, sweep by sweep.

    Parameters
    ----------
    fitted : estimator or DataFrame
        A fitted :class:`~skptg.GTMLDLVTransformer` or :class:`~skptg.PeriodicTableGenerator`,
        or its ``trace_``.

    Returns
    -------
    Figure
    """
    trace = getattr(fitted, "trace_", fitted)
    if not isinstance(trace, pd.DataFrame) or not {"chain", "sweep", *_TRACED} <= set(trace):
        raise ValueError("Give a fitted GTMLDLVTransformer or PeriodicTableGenerator, or a trace_.")
    figure, axes = plt.subplots(2, sharex=True, figsize=(6.4, 4.4), layout="constrained")
    chains = trace.groupby("chain")
    colors = (INDIGO, *(color for color in QUALITATIVE if color not in (INDIGO, PALE)))
    named = 1 < len(chains) <= len(colors)
    for ax, (column, label) in zip(axes, _TRACED.items(), strict=True):
        for index, (_, chain) in enumerate(chains):
            color = colors[index] if named else INDIGO
            ax.plot(chain["sweep"], chain[column], color=color, lw=0.7, alpha=0.85)
        ax.set_ylabel(label)
        ax.margins(x=0.01)
        open_frame(ax)
    axes[1].set_xlabel("sweep")
    figure.align_ylabels()
    if named:
        labels = [f"chain {chain}" for chain in chains.groups]
        add_legend(axes[0], list(axes[0].lines), labels, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def plot_predictions(
    measured: ArrayLike,
    predicted: ArrayLike,
    *,
    intervals: ArrayLike | None = None,
    label: str | None = None,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw predicted against measured values, with their mean absolute error and R².

    More than 5,000 points are counted in hexagons, and their intervals are not drawn.

    Parameters
    ----------
    measured, predicted : array-like of shape (n_samples,)
        Matched by position. Use predictions of rows that the model was not trained on.
    intervals : array-like of shape (n_samples, 2), optional
        Lower and upper bounds, as from ``predict_interval``. The share of the measured values
        that they cover is shown.
    label : str, optional
        The property and its unit. By default, the name of the measured Series.
    log : bool, default=False
        Whether the axes are logarithmic, and the scores those of the logarithms.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_predictions([1, 2, 3], [1.5, 2, 2.5], label="band gap (eV)")
    >>> ax.get_xlabel()
    'measured band gap (eV)'
    """
    check_same_rows(measured, predicted, "predicted")
    rows = range(len(np.asarray(measured)))
    truth = as_numbers(beside_compositions(measured, "measured", rows), "measured")
    guess = as_numbers(beside_compositions(predicted, "predicted", rows), "predicted")
    if truth.empty:
        raise ValueError("There are no predictions to draw.")
    x, y = truth.to_numpy(), guess.to_numpy()
    if log and min(x.min(), y.min()) <= 0:
        raise ValueError("Logarithmic axes need positive values.")
    scaled, of = (np.log10([x, y]), " of log10") if log else (np.array([x, y]), "")
    notes = [f"n = {len(x):,}", f"MAE{of} = {mean_absolute_error(*scaled):.3g}"]
    if np.ptp(x):
        notes.append(f"R²{of} = {r2_score(*scaled):.3f}".replace("-", "−"))
    if intervals is not None:
        bounds = np.asarray(intervals, dtype=float)
        if bounds.shape != (len(x), 2) or not (bounds[:, 0] <= bounds[:, 1]).all():
            raise ValueError(f"intervals needs {len(x):,} rows of a lower and an upper bound.")
        notes.append(f"{np.mean((bounds[:, 0] <= x) & (x <= bounds[:, 1])):.0%} within interval")

    ax = own_or_new_axes(ax, 5.2 if len(x) > MANY_POINTS else 4.4, 4.4)
    low, high = scaled.min(), scaled.max()
    margin = 0.04 * (high - low or abs(high) or 1)
    ends = (low - margin, high + margin)
    limits = (10 ** ends[0], 10 ** ends[1]) if log else ends
    scales: dict[str, Any] = dict.fromkeys(["xscale", "yscale"], "log" if log else "linear")
    ax.set(**scales)
    ax.set(xlim=limits, ylim=limits, aspect=1)
    ax.plot(limits, limits, color=GREY, lw=0.8, zorder=3)
    if len(x) > MANY_POINTS:
        counts = ax.hexbin(
            x, y, gridsize=70, extent=ends * 2, norm=LogNorm(), mincnt=1, lw=0.2, **scales
        )
        draw_color_bar(ax, counts, "count")
    else:
        if intervals is not None:
            ax.vlines(x, *bounds.clip(*limits).T, color=GREY, lw=0.6, alpha=0.35, zorder=1)
        ax.scatter(x, y, s=marker_area(len(x)), color=INDIGO, alpha=0.6, lw=0, zorder=2)
    name = label or ("" if truth.name is None else truth.name)
    ax.set(xlabel=plain(f"measured {name}", 45), ylabel=plain(f"predicted {name}", 45))
    if not log:
        ax.locator_params(nbins=6)
    backing = {"fc": "white", "ec": "none", "alpha": 0.8}
    ax.text(0.04, 0.97, "\n".join(notes), transform=ax.transAxes, va="top", size=9, bbox=backing)
    open_frame(ax)
    return ax
