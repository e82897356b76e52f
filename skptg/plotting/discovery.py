"""Figures of compound design: the prediction table, projections and ROC curves."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from .canvas import add_legend, class_label, open_frame, own_or_new_axes, plain
from .colors import GREY, color_classes, color_values, ink_on

if TYPE_CHECKING:
    from skptg.discovery import Examination, Screening

CELL_INCHES = 0.22
MAX_PANELS = 24
MARKERS = "o^sDvP*X<>"


def plot_prediction_table(screening: Screening) -> Figure:
    """Draw each candidate as a cell in the colour of its class or value, with a dot if it is known.

    The first site runs across and the second down. There is a panel for each choice of the other
    sites, up to 24. An uncertain cell is white with a cross, and a blank one is no candidate.

    Parameters
    ----------
    screening : Screening
        From :func:`skptg.discovery.screen`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    results = screening.results
    is_numeric = screening.is_numeric
    coloring = color_values(results["value"]) if is_numeric else color_classes(results["class"])
    positions = screening.spread(pd.Series(range(len(results)), results.index))
    others = positions.index.names[:-1]
    panels = {"": positions}
    if others:
        groups = positions.groupby(
            [positions.index.get_level_values(s) for s in others], sort=False
        )
        if len(groups) > MAX_PANELS:
            raise ValueError(
                f"The figure would need {len(groups)} panels, and holds {MAX_PANELS}. "
                f"Try fewer elements on {' and '.join(map(str, others))}."
            )
        panels = {
            ", ".join(map("{} = {}".format, others, choice)): part.droplevel(others)
            for choice, part in groups
        }

    width = CELL_INCHES * positions.shape[1] + 0.8
    height = CELL_INCHES * max(map(len, panels.values())) + 0.9
    n_across = min(len(panels), ceil(np.sqrt(1.5 * len(panels) * height / width)))
    n_down = ceil(len(panels) / n_across)
    figure = plt.figure(figsize=(width * n_across + 1.6, height * n_down), layout="constrained")
    fills, status = coloring.fills, results["status"].to_numpy()
    for number, (title, panel) in enumerate(panels.items(), 1):
        ax = figure.add_subplot(n_down, n_across, number)
        _draw_panel(ax, panel, fills, status)
        ax.set_title(plain(title), fontsize=10)

    handles: list[Any] = [Patch(color=color) for color in coloring.classes.values()]
    handles.append(Line2D([], [], color="black", marker="o", markersize=4, linestyle=""))
    handles.append(Line2D([], [], color=GREY, marker="x", markersize=4, linestyle=""))
    labels = [*map(class_label, coloring.classes), "known", "uncertain"]
    add_legend(figure.axes[n_across - 1], handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
    if coloring.scale is not None:
        figure.colorbar(coloring.scale, ax=figure.axes, location="bottom", aspect=40)
    return figure


def _draw_panel(ax: Axes, positions: pd.DataFrame, fills: np.ndarray, status: np.ndarray) -> None:
    down, across = np.nonzero(positions.notna().to_numpy())
    rows = positions.to_numpy()[down, across].astype(int)
    known, uncertain = status[rows] == "known", status[rows] == "uncertain"
    cells = np.ones((*positions.shape, 4))
    cells[down[~uncertain], across[~uncertain]] = fills[rows[~uncertain]]
    edges = (np.arange(count + 1) - 0.5 for count in positions.shape[::-1])
    ax.pcolormesh(*edges, cells, edgecolors="white", linewidth=0.5)
    ax.scatter(across[known], down[known], 14, ink_on(fills[rows[known]]), linewidths=0)
    ax.scatter(across[uncertain], down[uncertain], 14, GREY, marker="x", linewidths=0.8)
    ax.set_xticks(range(positions.shape[1]), positions.columns)
    ax.set_yticks(range(len(positions)), positions.index)
    names = (
        "" if name is None else plain(name)
        for name in (positions.columns.name, positions.index.name)
    )
    ax.set(aspect="equal", **dict(zip(("xlabel", "ylabel"), names, strict=True)))
    ax.tick_params(length=0, labelsize=8)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()


def plot_projection(attributes: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the examples in the plane of two attributes, coloured by class or by value.

    Parameters
    ----------
    attributes : array-like of shape (n_examples, 2)
        Two attributes, or the output of a projection such as PCA. A DataFrame names the axes.
    y : array-like of shape (n_examples,)
        The classes, which get a marker each, or a property in floats.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    points, labels = np.asarray(attributes, dtype=float), pd.Series(np.ravel(y))
    if points.shape != (len(labels), 2):
        raise ValueError(f"Give two attributes of the {len(labels)} examples, not {points.shape}.")
    ax = own_or_new_axes(ax, 6, 4.2)
    across, up = map(plain, getattr(attributes, "columns", ("", "")))
    ax.set(xlabel=across, ylabel=up)
    open_frame(ax)
    if labels.dtype.kind == "f" and labels.nunique() > len(MARKERS):
        dots = ax.scatter(points[:, 0], points[:, 1], 22, labels, edgecolors="#00000066", lw=0.4)
        ax.figure.colorbar(dots, ax=ax, label=plain(getattr(y, "name", None) or ""))
        return ax
    classes = color_classes(labels).classes
    handles = [
        ax.scatter(
            points[labels == label, 0],
            points[labels == label, 1],
            s=22,
            color=color,
            marker=MARKERS[number % len(MARKERS)],
            edgecolors="#00000066",
            linewidths=0.4,
        )
        for number, (label, color) in enumerate(classes.items())
    ]
    names = [class_label(label, getattr(y, "name", None)) for label in classes]
    add_legend(ax, handles, names, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_roc_curves(examination: Examination, *, ax: Axes | None = None) -> Axes:
    """Draw each class's ROC curve against the rest, from held-out probabilities.

    Parameters
    ----------
    examination : Examination
        From :func:`skptg.discovery.examine`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    colors, areas = (
        color_classes(examination.results["label"]).classes,
        examination.by_class["roc_auc"],
    )
    ax = own_or_new_axes(ax, 4.6, 4.4)
    handles = [
        ax.plot(*rates, color=colors[label], linewidth=2)[0]
        for label, rates in examination.roc_curves.items()
    ]
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    labels = [f"{class_label(label)} (AUC {area:.3f})" for label, area in areas.items()]
    add_legend(ax, handles, labels, loc="lower right")
    open_frame(ax)
    return ax
