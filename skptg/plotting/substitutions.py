"""The predicted property of every substitution in a compound, on a periodic table."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from skptg.tables import PeriodicTable, as_table

from .canvas import plain, short_number
from .colors import Coloring, Palette, color_classes, color_values, ink_on
from .tiles import draw_empty_nodes, draw_frame, draw_key, draw_tiles, mark_tiles
from .views import make_view

_HATCH = "////"
# A light line within a dark one shows on any colour.
_MEASURED: dict[str, Any] = {
    "ec": "white",
    "lw": 1,
    "path_effects": [withStroke(linewidth=3, foreground="black")],
}


def plot_substitutions(
    model: Any,
    compound: Any,
    element: str,
    *,
    table: PeriodicTable | str = "standard",
    share: float = 1,
    target: Any = None,
    view: str = "auto",
    cmap: Palette = None,
    ax: Axes | None = None,
) -> Axes:
    """Colour each element by the prediction for a compound in which it replaces `element`.

    A tile bears the predicted value, or the probability of the predicted class. It is hatched if
    the compound is out of the model's domain, and outlined if it was in training.

    Parameters
    ----------
    model : PeriodicTableRegressor or PeriodicTableClassifier
        A fitted model.
    compound : str, dict, Composition or DataFrame
        One composition or, if the model has conditions, a frame of one row.
    element : str
        The element to replace.
    table : PeriodicTable or str, default="standard"
    share : float, default=1
        How much of the element is replaced.
    target : label, optional
        Which to draw, if the model has several.
    view, cmap, ax
        As for :func:`plot_table`.

    Returns
    -------
    Axes
    """
    table, everything = as_table(table), model.substitutions(compound, element, share=share)
    one, results = _of_target(model, everything, target)
    results = results.reindex(table.coordinates.index)
    predicted = results["predicted"].rename(
        f"predicted {'' if one.name is None else one.name}".strip()
    )
    if "probability" in results:
        # Every class keeps its colour, whichever of them are predicted.
        classes = color_classes(pd.Series(one.classes), cmap).classes
        coloring = Coloring(predicted, classes=classes)
        notes = results["probability"].map("{:.0%}".format, na_action="ignore")
    else:
        coloring = color_values(predicted, cmap)
        if one.transform.is_log and coloring.scale and predicted.nunique() > 1:
            norm = LogNorm(predicted.min(), predicted.max())
            coloring = replace(coloring, scale=ScalarMappable(norm, coloring.scale.get_cmap()))
        notes = predicted.map(short_number, na_action="ignore")

    drawing = make_view(table, view)
    ax = draw_frame(drawing, ax)
    draw_empty_nodes(ax, table, drawing)
    draw_tiles(ax, table, drawing, coloring.fills, numbers=notes.fillna("").tolist())
    is_outside, inks = results["in_domain"].eq(False).to_numpy(), np.array(ink_on(coloring.fills))
    for ink in np.unique(inks[is_outside]):
        nodes = table.node_index[is_outside & (inks == ink)]
        mark_tiles(ax, drawing, nodes, ec=(ink, 0.3), lw=0, hatch=_HATCH, gid="out of domain")
    measured = table.node_index[results["in_training"].eq(True).to_numpy()]
    mark_tiles(ax, drawing, measured, gid="in training", **_MEASURED)
    draw_key(ax, drawing, coloring)
    _explain_marks(ax)
    part = "" if share == 1 else f"{100 * share:g}% of "
    # Amounts that were converted from weights have a dozen figures.
    formula = everything.loc[element, "formula"]
    formula = re.sub(r"\d+\.\d{8,}", lambda amount: f"{float(amount[0]):.3g}", formula)
    ax.set_title(plain(f"{formula} with {part}{element} replaced"), pad=26)
    return ax


def _of_target(model: Any, results: pd.DataFrame, target: Any) -> tuple[Any, pd.DataFrame]:
    """Return one target's model, and its columns under their plain names."""
    names = model.targets_
    if len(names) == 1 and target in (None, names[0]):
        return model.models_[0], results
    if target not in names:
        raise ValueError(f"Give target= one of {names}, not {target!r}.")
    wanted = ("predicted", "probability", "in_domain", "in_training")
    columns = {f"{target} {name}": name for name in wanted}
    return model.models_[names.index(target)], results.filter(columns).rename(columns=columns)


def _explain_marks(ax: Axes) -> None:
    handles = [Patch(fc="white", ec="grey", lw=0.5, hatch=_HATCH), Patch(fc="white", **_MEASURED)]
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
    look: dict[str, Any] = {
        "frameon": False,
        "fontsize": 9,
        "handlelength": 1.2,
        "handleheight": 1.3,
    }
    legend = Legend(
        ax, handles, ["out of the domain", "in training"], borderaxespad=0, **place, **look
    )
    ax.add_artist(legend).set_clip_on(False)
