"""A table that can be turned by hand, in a notebook or a web page."""

from html import escape

import numpy as np
import plotly.graph_objects as go
from matplotlib.colors import to_hex

from skptg._support.types import Array
from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.tables import PeriodicTable, as_table

from .canvas import class_label
from .colors import GREY, Coloring, ElementValues, Palette, color_elements, ink_on
from .table import by_atomic_number
from .views import RINGED, View, make_view

_TILE_PIXELS = 40


def plot_interactive_table(
    table: PeriodicTable | str,
    color: ElementValues = "family",
    *,
    path: bool = False,
    cmap: Palette = None,
    title: str | None = None,
) -> go.Figure:
    """Draw a table with plotly, so that one in 3-D can be turned by hand.

    Parameters
    ----------
    table : PeriodicTable or str
        A table, or the name of a built-in one.
    color, path, cmap, title
        As for :func:`plot_table`.

    Returns
    -------
    plotly.graph_objects.Figure
        It displays itself in a notebook, and :func:`save_figure` writes it as one HTML file.
    """
    table = as_table(table)
    coloring = color_elements(table, color, cmap)
    figure = go.Figure(layout={"template": "none", "showlegend": True})
    figure.update_layout(
        title=None if title is None else _as_text(title),
        margin={"l": 20, "r": 20, "b": 20, "t": 20 if title is None else 60},
        legend={"y": 0.5, "itemsizing": "constant", "title": _as_text(coloring.title)},
    )
    marker: dict[str, object]
    if table.layout.nodes.shape[1] > 2:
        nodes, marker = table.layout.nodes[:, :3], {"size": 11}
        _set_scene(figure, table)
    else:
        view = make_view(table, "auto")
        nodes = view.centres
        marker = {"size": 0.9 * _TILE_PIXELS, "symbol": "circle" if view.round else "square"}
        _set_page(figure, view)

    aside = {"showlegend": False, "hoverinfo": "skip"}
    empty = np.delete(nodes, table.node_index, axis=0)
    figure.add_trace(_trace(empty, mode="markers", marker={"size": 3, "color": GREY}, **aside))
    if path:
        stops = nodes[table.node_index[by_atomic_number(table)]]
        figure.add_trace(_trace(stops, mode="lines", line={"color": GREY, "width": 3}, **aside))
    _add_elements(figure, nodes[table.node_index], coloring, marker)
    return figure


def _as_text(label: object) -> str:
    """Keep plotly from reading a user's label as tags, or as LaTeX."""
    return escape(str(label), quote=False).replace("$", "&#36;")


def _trace(points: Array, **style: object) -> go.Scatter | go.Scatter3d:
    kind = go.Scatter3d if points.shape[1] == 3 else go.Scatter
    return kind(**dict(zip("xyz", points.T.tolist(), strict=False)), **style)


def _set_scene(figure: go.Figure, table: PeriodicTable) -> None:
    axes = {
        f"{axis}axis": {
            "title": _as_text(name),
            "nticks": 5,
            "showspikes": False,
            "zeroline": False,
        }
        for axis, name in zip("xyz", table.coordinates, strict=False)
    }
    eye = np.array([0.4, -0.9, 0.35]) * (1.65 if table.layout.kind == "cone" else 2.1)
    camera = {"eye": dict(zip("xyz", eye, strict=True)), "center": {"z": -0.08}}
    figure.update_layout(scene=axes | {"aspectmode": "cube", "camera": camera}, height=760)
    if table.layout.kind in RINGED:
        # A body just inside the nodes gives the shape, and hides the elements on its far side.
        x, y, z = (table.layout.nodes * [0.84, 0.84, 1] - [0, 0, 0.07]).T.tolist()
        lighting = {"ambient": 0.85, "diffuse": 0.2, "specular": 0}
        figure.add_mesh3d(
            x=x, y=y, z=z, alphahull=0, color="#EDF0F5", lighting=lighting, hoverinfo="skip"
        )
        figure.update_scenes({axis: {"visible": False} for axis in axes})
    if table.layout.kind == "cuboid":
        nodes = table.layout.nodes
        for height in np.unique(nodes[:, 2]):
            x, y, z = (nodes[nodes[:, 2] == height] - [0, 0, 0.09]).T.tolist()
            figure.add_mesh3d(x=x, y=y, z=z, color=GREY, opacity=0.2, hoverinfo="skip")


def _set_page(figure: go.Figure, view: View) -> None:
    """Fix the page's size, since markers are measured in pixels."""
    (x_range, y_range), (width, height) = view.bounds.T, np.ptp(view.bounds, axis=0) * _TILE_PIXELS
    figure.update_layout(
        width=width + 260,
        height=max(height + 80, 320),
        margin={"r": 240},
        xaxis={"visible": False, "range": x_range},
        yaxis={"visible": False, "range": y_range, "scaleanchor": "x"},
    )


def _add_elements(figure: go.Figure, points: Array, coloring: Coloring, marker: dict) -> None:
    """Add a trace for each class, so that the legend can hide it."""
    values, fills = coloring.values, coloring.fills
    shown = values.astype(object).where(values.notna(), "no value")
    notes = [
        f"{ATOMIC_NUMBER[symbol]} {symbol}: {_as_text(shown[symbol])}" for symbol in shown.index
    ]
    names = [*coloring.classes, "no value"]
    groups = {name: shown == name for name in names} if coloring.classes else {"": shown.notna()}
    for name, members in groups.items():
        if len(rows := np.flatnonzero(members)):
            colors = {"color": list(map(to_hex, fills[rows])), "line": {"color": GREY, "width": 1}}
            trace = _trace(
                points[rows],
                mode="markers+text",
                marker=marker | colors,
                text=list(values.index[rows]),
                textfont={"color": ink_on(fills[rows]), "size": 13},
                textposition="middle center",
                hovertext=[notes[row] for row in rows],
                hoverinfo="text",
                name=_as_text(class_label(name, coloring.title)),
                showlegend=bool(coloring.classes),
            )
            figure.add_trace(trace)
    if (scale := coloring.scale) is not None:
        bar = {
            "color": list(scale.get_clim()),
            "colorscale": list(map(to_hex, scale.get_cmap()(np.linspace(0, 1, 32)))),
            "colorbar": {"title": {"text": _as_text(coloring.title), "side": "right"}, "len": 0.6},
            "opacity": 0,
        }
        key = _trace(points[[0, 0]], mode="markers", marker=bar, hoverinfo="skip", showlegend=False)
        figure.add_trace(key)
