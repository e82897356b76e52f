"""The ranking of descriptors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .canvas import open_frame, own_or_new_axes, plain
from .colors import GREY, INDIGO, ROSE

if TYPE_CHECKING:
    from skptg.evaluation import Comparison


def plot_comparison(result: Comparison, *, unit: str = "", ax: Axes | None = None) -> Axes:
    """Draw each descriptor's mean score, best at the top.

    A bar is the interval of the descriptor's paired difference from the best. If it crosses the
    dashed line, the folds do not tell the two apart.

    Parameters
    ----------
    result : Comparison
        From :func:`~skptg.compare_descriptors`.
    unit : str, optional
        The unit of the score, such as "eV/atom".
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    summary = result.summary
    scores = summary[result.metric].to_numpy()
    names = [plain(name, 36) for name in summary.index]
    n_lines = 1 + max(name.count("\n") for name in names)
    ax = own_or_new_axes(ax, 6.6, 1.2 + (0.14 + 0.16 * n_lines) * len(names))
    rows = np.arange(len(names))
    low, high = scores[0] + summary[["ci_low", "ci_high"]].to_numpy().T
    ax.axvline(scores[0], color=GREY, lw=0.8, ls="--")
    ax.hlines(rows[1:], low[1:], high[1:], color=INDIGO, lw=1.6)
    ax.scatter(scores, rows, s=38, color=[ROSE] + [INDIGO] * (len(rows) - 1), zorder=3)

    ax.set_yticks(rows, names)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    figures = ["failed" if np.isnan(score) else f"{score:#.4g}".rstrip(".") for score in scores]
    margin = ax.secondary_yaxis("right")
    margin.set_ticks(rows, figures)
    margin.spines["right"].set_visible(False)
    open_frame(ax)
    ax.spines["left"].set_visible(False)
    for side in (ax, margin):
        side.tick_params(axis="y", length=0, labelsize=9.5)
    ax.grid(axis="y", color="#E6E9EE", lw=0.6)
    ax.set_axisbelow(True)
    ax.locator_params(axis="x", nbins=6)

    better = "lower" if result.lower_is_better else "higher"
    label = f"{result.metric_label}{f' ({unit})' if unit else ''}, {better} is better"
    ax.set_xlabel(plain(label))
    note = f"Bars: {100 * result.confidence:g}% interval of the difference from the best"
    ax.set_title(note, size=9, color="#444444")
    return ax


def plot_comparisons(by_target: dict[str, Comparison]) -> Figure:
    """Draw the rankings for several targets side by side."""
    n_rows = max(len(result.summary) for result in by_target.values())
    figure = plt.figure(figsize=(6.6 * len(by_target), 1.6 + 0.35 * n_rows), layout="constrained")
    for number, (name, result) in enumerate(by_target.items(), 1):
        ax = plot_comparison(result, ax=figure.add_subplot(1, len(by_target), number))
        ax.set_title(f"{plain(name)}\n{ax.get_title()}", size=9)
    return figure
