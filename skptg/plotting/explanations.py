"""What a model relies on."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .canvas import open_frame, own_or_new_axes, plain
from .colors import GREY, INDIGO, TEAL

_MOST_GROUPS = 20


def plot_importances(
    groups: pd.DataFrame, *, metric: str = "error", ax: Axes | None = None
) -> Axes:
    """Draw how much each group of properties matters, beside what it can tell alone.

    Parameters
    ----------
    groups : DataFrame
        From ``model.explain()``; with several targets, ``model.explain().loc[target]``. The first
        20 rows are drawn.
    metric : str, default="error"
        The error's name, for the axis.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    if groups.index.nlevels > 1 or not {"importance", "standard_error", "alone"} <= set(groups):
        raise ValueError("Give model.explain(), without X; with several targets, its .loc[target].")
    groups = groups.head(_MOST_GROUPS)
    ax, rows = own_or_new_axes(ax, *page_size(groups)), range(len(groups))
    bars = {"xerr": groups["standard_error"], "error_kw": {"ecolor": GREY, "lw": 1}}
    ax.barh(rows, groups["importance"], 0.65, color=INDIGO, **bars)
    ax.set_yticks(rows, [plain(name, 45) for name in groups.index])
    ax.set(xlabel=plain(f"rise in held-out {metric} when shuffled"), ylim=(len(groups) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=5)
    beside = ax.inset_axes((1.08, 0, 0.6, 1), ylim=ax.get_ylim(), yticks=[], xlim=(0, 1))
    beside.barh(rows, groups["alone"].clip(lower=0), 0.65, color=TEAL)
    beside.set_xlabel("error removed alone")
    beside.xaxis.set_major_formatter(PercentFormatter(1))
    beside.locator_params(axis="x", nbins=4)
    for panel in (ax, beside):
        open_frame(panel)
    return ax


def page_size(groups: pd.DataFrame) -> tuple[float, float]:
    """Return the width and height in inches that suit the bars."""
    return 8.6, 0.9 + 0.3 * min(len(groups), _MOST_GROUPS)
