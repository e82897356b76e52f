"""The smooth surface of a property over a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from sklearn.utils import check_scalar

from skptg._support.types import Array
from skptg.tables import PeriodicTable, as_table

from .canvas import plain
from .colors import ElementValues, by_symbol, continuous_scale, in_words
from .terrain import Terrain
from .tiles import draw_color_bar, draw_frame, draw_tiles

MAX_LANDSCAPES = 120
_N_BANDS = 16
_MODEL_NAMES = {"g": "Local amplitude g", "length_scale": "Local length scale"}
_PANEL_TILE_INCHES = 0.27


def plot_landscape(
    table: PeriodicTable | str,
    of: ElementValues,
    *,
    unit: str = "",
    cmap: str | Colormap | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a property's landscape under a table's tiles.

    A tile has the colour of its element's own value, so it stands out where the landscape misses.
    The colours span those values, and the bar has a point at an end that the landscape passes.
    A cone is seen from above, a cylinder unrolled, and a cuboid in layers.

    Parameters
    ----------
    table : PeriodicTable or str
        A table, or the name of a built-in one.
    of : str, Series or dict
        A column of ``table.properties``, "g", "length_scale", or your own numbers by symbol.
    unit : str, optional
        The colour bar's label, by default a shipped property's unit. The values are never
        converted.
    cmap : str or Colormap, default="viridis"
        The colour map.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    table = as_table(table)
    terrain = Terrain.of(table)
    return _draw(table, terrain, *_evaluate(table, terrain, of), unit, cmap, ax)


def plot_landscapes(
    table: PeriodicTable | str,
    of: Iterable[str] | pd.DataFrame | None = None,
    *,
    units: Mapping[str, str] | pd.Series | None = None,
    n_columns: int | None = None,
    cmap: str | Colormap | None = None,
) -> Figure:
    """Draw a grid of landscapes, each as by :func:`plot_landscape`.

    Parameters
    ----------
    table : PeriodicTable or str
        A table, or the name of a built-in one.
    of : list of str or DataFrame, optional
        The landscapes' names, or your own columns by symbol. By default, all the properties
        that the table was learned from.
    units : dict or Series, optional
        The colour bars' labels by name. By default, the units of the shipped properties.
    n_columns : int, optional
        By default, as many as make the figure roughly square.
    cmap : str or Colormap, default="viridis"
        The colour map.

    Returns
    -------
    Figure
    """
    table = as_table(table)
    of = table.properties if of is None else [of] if isinstance(of, str) else of
    if of is None:
        raise ValueError("The table has no properties. Give `of` a DataFrame indexed by symbol.")
    wanted = [column for _, column in of.items()] if isinstance(of, pd.DataFrame) else list(of)
    if not 0 < len(wanted) <= MAX_LANDSCAPES:
        raise ValueError(f"A grid holds 1 to {MAX_LANDSCAPES} landscapes, not {len(wanted):,}.")
    terrain = Terrain.of(table)
    landscapes = [_evaluate(table, terrain, item) for item in wanted]

    drawing = np.ptp(terrain.view.bounds, axis=0) * _PANEL_TILE_INCHES
    panel = drawing + np.array([1.1, 0.6])
    if n_columns is None:
        n_columns = min(len(wanted), int(np.ceil(np.sqrt(len(wanted) * panel[1] / panel[0]))))
    check_scalar(n_columns, "n_columns", (int, np.integer), min_val=1)
    shape = np.array([n_columns, np.ceil(len(wanted) / n_columns)])
    # Placed by hand, because a layout engine takes longer than the drawing.
    figure = plt.figure(figsize=shape * panel, layout="none")
    for index, (values, surface) in enumerate(landscapes):
        row, column = divmod(index, n_columns)
        corner = np.array([column, shape[1] - 1 - row]) * panel + 0.1
        ax = figure.add_axes((*corner / (shape * panel), *drawing / (shape * panel)))
        unit = "" if units is None else units.get(str(values.name), "")
        _draw(table, terrain, values, surface, unit, cmap, ax)
    return figure


def _evaluate(table: PeriodicTable, terrain: Terrain, of: ElementValues) -> tuple[pd.Series, Array]:
    """Return the value of each element, and the landscape on the terrain's grid."""
    coordinates = table.coordinates
    if not isinstance(of, str):
        of = by_symbol(of)
        values = of.reindex(coordinates.index)
    elif table.properties is not None and of in table.properties:
        values = table.properties[of]
    else:
        values = pd.Series(table.landscape(of, coordinates), name=of)
    return values, table.landscape(of, terrain.latent)


def _draw(
    table: PeriodicTable,
    terrain: Terrain,
    values: pd.Series,
    surface: Array,
    unit: str,
    cmap: str | Colormap | None,
    ax: Axes | None,
) -> Axes:
    own = values.to_numpy(float, na_value=np.nan)
    scale = continuous_scale(np.nanmin(own), np.nanmax(own), cmap)
    low, high = scale.get_clim()
    view = terrain.view
    ax = draw_frame(replace(view, plates=[]), ax)
    if table.layout.kind == "cone":
        ax.set_axis_off()
    (left, right), (bottom, top) = (view.bounds * view.scale).T
    bands = ax.contourf(
        terrain.x,
        terrain.y,
        surface.reshape(terrain.x.shape),
        levels=np.linspace(low, high, _N_BANDS + 1),
        cmap=scale.get_cmap(),
        norm=scale.norm,
        extend="both",
    )
    # Edges of the bands' own colours close the seams that vector formats show between them.
    bands.set(edgecolor="face", linewidth=0.3, in_layout=False)
    bands.set_clip_path(terrain.outline, ax.transData)
    ax.set(xlim=(left, right), ylim=(bottom, top))
    fills = np.where(np.isnan(own)[:, None], 1, scale.to_rgba(own))
    draw_tiles(ax, table, view, fills, size=0.76, numbers=False, outline="#FFFFFFB0")
    below, above = surface[terrain.inside].min() < low, surface[terrain.inside].max() > high
    name, own_unit = in_words(pd.Series(own, table.coordinates.index, name=values.name))
    unit = "" if unit == "1" else unit or own_unit  # a pure number's unit looks like a tick
    extend = "both" if below and above else "min" if below else "max" if above else "neither"
    draw_color_bar(ax, scale, unit, extend=extend)
    if values.name is not None:
        ax.set_title(plain(_MODEL_NAMES.get(name, name), 40), size=10)
    return ax
