"""The figures of the k-NN lesson."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skptg.chemistry.elements import check_symbols
from skptg.models import KNNReport
from skptg.tables import PeriodicTable

from .canvas import add_legend, class_label, open_frame, own_or_new_axes, plain
from .colors import CYAN, GREEN, INDIGO, OLIVE, PALE, ROSE, SAND, WINE
from .table import plot_table

# Each class's light and dark colour. Metals are blue and nonmetals red, as in the paper.
_SHADES = ((CYAN, INDIGO), (PALE, ROSE), (SAND, GREEN), (OLIVE, WINE))
_AXIS_LABELS = {
    "atomic_radius_pm": "atomic radius (pm)",
    "ionization_energy_kj_mol": "ionisation energy (kJ/mol)",
    "electron_affinity_kj_mol": "electron affinity (kJ/mol)",
}


def plot_knn_line(report: KNNReport, *, ax: Axes | None = None) -> Axes:
    """Draw a line through each sample's properties, to show where the classes overlap.

    This is Figure 3 of Ferreira et al., but each property spans its own range, which is written
    at its ends. Samples that are ever misclassified have dashed lines.

    Parameters
    ----------
    report : KNNReport
        From :func:`~skptg.models.knn_report`.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    values, shades = report.properties, _shades(report)
    low, high = values.min(), values.max()
    heights = ((values - low) / (high - low)).fillna(0.5).to_numpy()
    ax = own_or_new_axes(ax, 7.5, 4.2)
    for row, label, wrong in zip(heights, report.labels, report.wrong.any(axis=1), strict=True):
        color = shades[label][1]
        ax.plot(row, "--" if wrong else "-", color=color, lw=1.1, alpha=0.8, marker=".", ms=4)
    positions = np.arange(values.shape[1])
    for position, bottom, top in zip(positions, low, high, strict=True):
        ax.text(position, -0.03, f"{bottom:g}".replace("-", "−"), ha="center", va="top", size=8)
        ax.text(position, 1.03, f"{top:g}".replace("-", "−"), ha="center", va="bottom", size=8)
    ax.set_xticks(positions, [plain(_AXIS_LABELS.get(name, name), 18) for name in values])
    ax.set(yticks=[], ylim=(-0.1, 1.1))
    open_frame(ax)
    ax.spines["left"].set_visible(False)
    handles = [plt.Line2D([], [], color=dark) for _, dark in shades.values()]
    handles.append(plt.Line2D([], [], color="black", ls="--", lw=1.1))
    options = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": len(handles)}
    add_legend(ax, handles, [*map(class_label, shades), "misclassified for some k"], **options)
    return ax


def plot_knn_errors(
    report: KNNReport, table: PeriodicTable | str = "standard", *, ax: Axes | None = None
) -> Axes:
    """Draw the classes on a table, with the elements that are ever misclassified in dark tiles.

    Parameters
    ----------
    report : KNNReport
        Of a classifier fitted to symbols, or to a frame indexed by symbol.
    table : PeriodicTable or str, default="standard"
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    symbols = check_symbols(report.labels.index)
    suffixes = np.where(report.wrong.any(axis=1), ", misclassified", "")
    kinds = [
        class_label(label) + suffix for label, suffix in zip(report.labels, suffixes, strict=True)
    ]
    palette = {
        class_label(label) + suffix: color
        for label, pair in _shades(report).items()
        for suffix, color in zip(("", ", misclassified"), pair, strict=True)
    }
    return plot_table(table, pd.Series(kinds, symbols), cmap=palette, ax=ax)


def plot_knn(report: KNNReport) -> Figure:
    """Draw `plot_knn_line` above `plot_knn_errors`.

    Parameters
    ----------
    report : KNNReport

    Returns
    -------
    Figure
    """
    figure, (top, bottom) = plt.subplots(
        2, figsize=(8.5, 9), height_ratios=[3, 4], layout="constrained"
    )
    plot_knn_line(report, ax=top)
    plot_knn_errors(report, ax=bottom)
    return figure


def _shades(report: KNNReport) -> dict[object, tuple[str, str]]:
    classes = report.errors.index
    if len(classes) > len(_SHADES):
        raise ValueError(f"These figures show at most {len(_SHADES)} classes, not {len(classes)}.")
    return dict(zip(classes, _SHADES, strict=False))
