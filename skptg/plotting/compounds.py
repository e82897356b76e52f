"""Compounds at their mean coordinates on a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from numpy.typing import ArrayLike

from skptg._support.targets import check_same_rows, column_beside
from skptg._support.types import Array
from skptg.chemistry import fraction_matrix
from skptg.descriptors.blocks import make_blocks
from skptg.tables import PeriodicTable, as_table

from .canvas import MANY_POINTS, marker_area, own_or_new_axes
from .colors import GREY, INDIGO, Coloring, Palette, color_values, continuous_scale
from .tiles import draw_frame, draw_key, draw_symbols
from .views import View, top_view

#: Small enough to leave the compounds in view, and large enough to read.
_TILE_INCHES = 0.2
_PAGE_INCHES = (9, 6.5)


def plot_compounds(
    table: PeriodicTable | str,
    formulas: Any,
    values: ArrayLike | None = None,
    *,
    label: str | None = None,
    dimensions: tuple[int, int] = (0, 1),
    cmap: Palette = None,
    ax: Axes | None = None,
) -> Axes:
    """Place each compound at φ(S), the mean of its atoms' coordinates, and colour it by a property.

    More than 5,000 compounds are gathered in hexagons, which show their mean value or, with no
    values, their number.

    Parameters
    ----------
    table : PeriodicTable or str
        A table, or the name of a built-in one. One from :class:`~skptg.SupervisedTableGenerator`
        makes this a map of the property that it was learned for.
    formulas : sequence
        Formulas, or any compositions that the featurizer takes.
    values : array-like of shape (n_compounds,), optional
        A number or a class for each compound, matched by position. Those without one are grey.
    label : str, optional
        What the values are. By default, the name of their Series.
    dimensions : (int, int), default=(0, 1)
        The table's coordinates to draw. The default sees a cone from above.
    cmap : str, Colormap or dict, optional
        A matplotlib colour map, or a colour for each class.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    table = as_table(table)
    n_dimensions = table.layout.nodes.shape[1]
    if n_dimensions == 1:
        raise ValueError("A map of compounds needs a table of two or more dimensions.")
    if len(dimensions) != 2 or len(set(dimensions) & set(range(n_dimensions))) != 2:
        raise ValueError(
            f"A map needs two different dimensions, counted from 0, and the table has "
            f"{n_dimensions}: got {dimensions}."
        )
    (mean,) = make_blocks(["mean"], table, None)
    points = mean(fraction_matrix(formulas, allowed=mean.symbols))[:, dimensions]
    if not len(points):
        raise ValueError("There are no compounds to draw.")
    coloring = None
    if values is not None:
        check_same_rows(formulas, values, "values")
        series = column_beside(values, "values", range(len(points)))
        if set(series.dropna().unique()) == {0, 1} and not isinstance(cmap, str):
            series = series.astype("category")
        coloring = color_values(series if label is None else series.rename(label), cmap)

    table = _without_inner_series(table)
    view = top_view(table, (dimensions[0], dimensions[1]))
    extent = np.ptp(view.bounds, axis=0)
    ax = draw_frame(view, own_or_new_axes(ax, *extent * min(_PAGE_INCHES / extent) + [1.6, 0.7]))
    size = min(0.94, _TILE_INCHES * ax.figure.dpi / min(ax.bbox.size / extent))
    if coloring is None and len(points) <= MANY_POINTS:
        _draw_dots(ax, points, INDIGO, len(points))
    elif coloring is None:
        counts = _draw_hexagons(ax, view, points, norm=LogNorm(), cmap=cmap or "viridis", mincnt=1)
        draw_key(ax, view, Coloring(pd.Series([], name="compounds"), scale=counts))
    else:
        draw_key(ax, view, _draw_colored(ax, view, points, coloring))
    draw_symbols(ax, table, view, size)
    return ax


def _without_inner_series(table: PeriodicTable) -> PeriodicTable:
    """Let La and Ac stand for their series, whose 30 tiles would bury the standard table."""
    if table.layout.kind != "standard":
        return table
    kept = table.layout.nodes[:, 0] % 1 == 0
    layout = replace(table.layout, nodes=table.layout.nodes[kept], cells=table.layout.cells[kept])
    return PeriodicTable(table.coordinates[kept[table.node_index]], name=table.name, layout=layout)


def _draw_colored(ax: Axes, view: View, points: Array, coloring: Coloring) -> Coloring:
    """Draw the compounds, and return the key to what was drawn."""
    known = coloring.values.notna().to_numpy()
    _draw_dots(ax, points[~known], GREY, len(points))
    if coloring.scale is not None and known.sum() > MANY_POINTS:
        values = coloring.values[known].to_numpy(float)
        means = _draw_hexagons(ax, view, points[known], C=values)
        low, high = means.get_clim()
        scale = continuous_scale(low, high, coloring.scale.get_cmap())
        means.set(cmap=scale.get_cmap(), norm=scale.norm)
        return Coloring(pd.Series([], name=f"mean {coloring.title or 'value'}"), scale=scale)
    # In a file's own order, its last class or highest values would cover the rest.
    order = np.random.default_rng(0).permutation(np.flatnonzero(known))
    _draw_dots(ax, points[order], coloring.fills[order], len(points))
    return replace(coloring, missing=GREY)


def _draw_dots(ax: Axes, points: Array, colors: Any, n_in_all: int) -> None:
    many = n_in_all > MANY_POINTS
    x, y = points.T
    ax.scatter(x, y, s=marker_area(n_in_all), color=colors, lw=0, rasterized=many)


def _draw_hexagons(ax: Axes, view: View, points: Array, **options: Any) -> Any:
    (left, right), (bottom, top) = np.sort((view.bounds * view.scale).T)
    extent = np.ptp(view.bounds, axis=0)
    width, height = extent * np.sqrt(np.clip(len(points) / 15, 1200, 6000) / extent.prod())
    shape = (int(width), int(height / np.sqrt(3)))
    return ax.hexbin(
        *points.T, gridsize=shape, extent=(left, right, bottom, top), lw=0.2, **options
    )
