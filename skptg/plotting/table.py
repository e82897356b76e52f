"""A table as element tiles."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from skptg._support.types import Indices
from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.tables import PeriodicTable, as_table

from .canvas import plain
from .colors import ElementValues, Palette, color_elements
from .tiles import draw_empty_nodes, draw_frame, draw_key, draw_tiles
from .views import make_view


def plot_table(
    table: PeriodicTable | str,
    color: ElementValues = "family",
    *,
    view: str = "auto",
    path: bool = False,
    cmap: Palette = None,
    legend: bool = True,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a table as tiles that bear each element's symbol and atomic number.

    Parameters
    ----------
    table : PeriodicTable or str
        A table, or the name of a built-in one.
    color : str, Series or dict, default="family"
        "family", "block", "period", "group", "atomic_number", a column of ``table.properties``,
        or your own numbers or classes by symbol. An element without a value is white.
    view : {"auto", "flat", "top", "3d"}, default="auto"
        "flat" unrolls a cone or cylinder and lays a cuboid's layers side by side. "top" shows the
        first two coordinates, and "3d" the first three. "auto" is "flat", unless the table has
        free coordinates, such as those of a PCA.
    path : bool, default=False
        Whether to join the elements in order of atomic number.
    cmap : str, Colormap or dict, optional
        A matplotlib colour map, or a colour for each class.
    legend : bool, default=True
        Whether to add a legend or colour bar.
    title : str, optional
        Shown as written, never as mathtext.
    ax : Axes, optional
        Where to draw. By default, in a new figure that suits the table's shape.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_table("standard", color="block")
    >>> [text.get_text() for text in ax.texts[:4]]
    ['H', '1', 'He', '2']
    """
    table = as_table(table)
    coloring, drawing = color_elements(table, color, cmap), make_view(table, view)
    ax = draw_frame(drawing, ax)
    draw_empty_nodes(ax, table, drawing)
    if path:
        order = by_atomic_number(table)
        stops = drawing.centres[table.node_index[order]] * drawing.scale
        # Each step has a darker shade of the tile that it leaves, so crossing steps stay apart.
        shades = coloring.fills[order[:-1]] * [0.75, 0.75, 0.75, 1]
        steps = np.stack([stops[:-1], stops[1:]], axis=1)
        ax.add_collection(
            LineCollection(list(steps), colors=shades, lw=1.5, gid="path"), autolim=False
        )
    # Smaller tiles let the path show between neighbours.
    draw_tiles(ax, table, drawing, coloring.fills, size=0.8 if path else 0.94)
    if legend:
        draw_key(ax, drawing, coloring)
    if title is not None:
        ax.set_title(plain(title))
    return ax


def by_atomic_number(table: PeriodicTable) -> Indices:
    """Return the table's rows, from the lightest element to the heaviest."""
    return np.argsort(table.coordinates.index.map(ATOMIC_NUMBER))
