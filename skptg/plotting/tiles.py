"""Drawing a view: its frame, the element tiles and the key to their colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.patches import Ellipse, FancyBboxPatch, Patch
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from skptg._support.types import Array, Indices
from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.tables import PeriodicTable

from .canvas import add_legend, class_label, open_frame, own_or_new_axes, plain
from .colors import GREY, Coloring, ink_on
from .views import CAPTION_WIDTH, View

_TILE_INCHES = 0.44
_PAGE_INCHES = (10, 8.5)
_OUTLINE = "#00000038"


class _TileText(Text):
    """Text that grows and shrinks with its tile, so it fits at any figure size or zoom."""

    def __init__(self, xy: Array, text: str, height: float, tile_width: float, color: str) -> None:
        self._tile_width = tile_width
        self._tile_points = 72 * _TILE_INCHES
        options: dict[str, Any] = {"ha": "center", "va": "baseline", "clip_on": True, "zorder": 5}
        super().__init__(
            xy[0], xy[1], text, size=height * self._tile_points, color=color, **options
        )
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        """Rescale the font, relative to its present size so that a user's change is kept."""
        ax: Any = self.axes
        inches = ax.bbox.width / ax.figure.dpi * abs(self._tile_width / ax.viewLim.width)
        # Whole points let the panels of a grid share matplotlib's cache of text sizes.
        points, font = max(1, int(72 * inches)), self.get_fontproperties()
        font.set_size(font.get_size_in_points() * points / self._tile_points)
        self._tile_points = points
        super().draw(renderer)


def _page_size(view: View) -> Array:
    """Return the width and height in inches that suit a view."""
    extent = np.ptp(view.bounds, axis=0)
    return extent * min(_TILE_INCHES, *(_PAGE_INCHES / extent))


def draw_frame(view: View, ax: Axes | None) -> Axes:
    """Set up axes for a view, and draw what lies behind its tiles."""
    width, height = _page_size(view)
    ax = own_or_new_axes(ax, max(width, 3) + 1.2, height + 1.2)
    x_limits, y_limits = (view.bounds * view.scale).T
    ax.set(xlim=x_limits, ylim=y_limits, aspect=abs(view.scale[0] / view.scale[1]))
    if view.axis_names and not view.plates:
        open_frame(ax)
        ax.grid(False)
        ax.locator_params(nbins=7, steps=[1, 2, 5, 10])
        ax.set(xlabel=plain(view.axis_names[0]), ylabel=plain(view.axis_names[1]))
        if not view.axis_names[1]:
            ax.set_yticks([])
    else:
        ax.set_axis_off()
    plates = [plate * view.scale for plate in view.plates]
    backdrop = PolyCollection(plates, fc="#EDF0F5", ec="#B9BFC9", lw=0.7, zorder=0)
    ax.add_collection(backdrop, autolim=False)
    for point, caption in view.captions.items():
        place = (np.array(point) - [0, 0.15]) * view.scale
        text = _TileText(place, plain(caption, CAPTION_WIDTH), 0.42, view.scale[0], "#333333")
        ax.add_artist(text).set_clip_on(False)
    return ax


def draw_empty_nodes(ax: Axes, table: PeriodicTable, view: View) -> None:
    """Mark the nodes that hold no element."""
    empty = np.delete(view.centres, table.node_index, axis=0)
    shapes = [_shape(centre, view, 0.17 if view.round else 0.94) for centre in empty]
    fill = "#B9BFC9" if view.round else "#F3F5F8"
    ax.add_collection(PatchCollection(shapes, fc=fill, ec="none", zorder=1), autolim=False)


def draw_tiles(
    ax: Axes,
    table: PeriodicTable,
    view: View,
    fills: Array,
    *,
    size: float = 0.94,
    numbers: bool | Sequence[str] = True,
    outline: str = _OUTLINE,
) -> None:
    """Draw a labelled tile for each element, `size` times as wide as its place.

    `numbers` says whether tiles bear their atomic numbers, or gives the texts in their place.
    """
    symbols = table.coordinates.index
    if isinstance(numbers, bool):
        numbers = [str(ATOMIC_NUMBER[symbol]) for symbol in symbols] if numbers else []
    centres = view.centres[table.node_index]
    if view.anchors is not None:
        _draw_leaders(ax, view.anchors[table.node_index], centres, view, size)
    shapes = [_shape(centre, view, size) for centre in centres]
    tiles = PatchCollection(shapes, fc=fills, ec=outline, lw=0.5, zorder=4, gid="tiles")
    ax.add_collection(tiles, autolim=False)

    def write(text: str, centre: Array, baseline: float, height: float, ink: str) -> None:
        place = (centre + np.array([0, baseline * size])) * view.scale
        ax.add_artist(_TileText(place, text, height * size, view.scale[0], ink))

    symbol_height = (0.42 if view.round else 0.45) if numbers else 0.52
    for row, (symbol, centre, ink) in enumerate(zip(symbols, centres, ink_on(fills), strict=True)):
        write(symbol, centre, -0.24 if numbers else -0.18, symbol_height, ink)
        if numbers:
            write(numbers[row], centre, 0.19 if view.round else 0.21, 0.23, ink)


def draw_symbols(ax: Axes, table: PeriodicTable, view: View, size: float) -> None:
    """Write the elements' symbols without tiles, which would hide what lies under them."""
    centres = view.centres[table.node_index]
    if view.anchors is not None:
        _draw_leaders(ax, view.anchors[table.node_index], centres, view, size)
    halo: list[Any] = [withStroke(linewidth=1.2, foreground="white", alpha=0.75)]
    for symbol, centre in zip(table.coordinates.index, centres, strict=True):
        place = (centre - [0, 0.18 * size]) * view.scale
        text = _TileText(place, symbol, 0.52 * size, view.scale[0], "#222222")
        ax.add_artist(text).set_path_effects(halo)


def mark_tiles(ax: Axes, view: View, nodes: Indices, **style: Any) -> None:
    """Lay an outline or a hatching over some of the tiles, under their labels."""
    shapes = [_shape(centre, view, 0.94) for centre in view.centres[nodes]]
    ax.add_collection(PatchCollection(shapes, fc="none", zorder=4.5, **style), autolim=False)


def _draw_leaders(ax: Axes, anchors: Array, centres: Array, view: View, size: float) -> None:
    """Tie each tile that no longer covers its true place to a dot there."""
    moved = np.hypot(*(anchors - centres).T) > size / 2
    if not moved.any():
        return
    # Other tiles may hide the dots, so the figure also says it in words.
    corner: dict[str, Any] = {"xycoords": ax.transAxes, "textcoords": "offset points"}
    ax.annotate("crowded tiles are moved aside", (1, 0), (0, -36), ha="right", size=7, **corner)
    leaders = np.stack([anchors[moved], centres[moved]], axis=1) * view.scale
    ax.add_collection(LineCollection(leaders, colors=GREY, lw=0.5, zorder=3), autolim=False)
    ax.plot(*leaders[:, 0].T, "o", color="#333333", ms=1.8, mew=0, zorder=3)


def _shape(centre: Array, view: View, size: float) -> Patch:
    (x, y), (width, height) = centre * view.scale, size * np.abs(view.scale)
    if view.round:
        return Ellipse((x, y), width, height)
    corner = (x - width / 2, y - height / 2)
    return FancyBboxPatch(corner, width, height, f"round,pad=0,rounding_size={0.1 * size}")


def draw_key(ax: Axes, view: View, coloring: Coloring) -> None:
    """Explain the colours, by a bar or a legend."""
    if coloring.scale is not None:
        whole = pd.api.types.is_integer_dtype(coloring.values)
        draw_color_bar(ax, coloring.scale, coloring.title, whole=whole)
        return
    key = coloring.classes | ({"no value": coloring.missing} if coloring.values.hasnans else {})
    handles = [Patch(fc=color, ec=_OUTLINE, lw=0.5) for color in key.values()]
    labels = [class_label(label, coloring.title) for label in key]
    options: dict[str, Any] = {"handlelength": 1.1, "handleheight": 1.2, "handletextpad": 0.5}
    # Families and other long names explain themselves.
    longest = min(max(map(len, labels)), 30)
    needs_title = longest < 6 and labels == list(map(str, key))
    options |= {"title": plain(coloring.title if needs_title else ""), "title_fontsize": 9}
    width, height = _page_size(view)
    if view.anchors is not None or height > 0.8 * width:
        options |= {"loc": "center left", "bbox_to_anchor": (1, 0.5), "alignment": "left"}
    else:
        n_rows = np.ceil(len(key) / max(1, (width + 1) // (0.4 + 0.062 * longest)))
        options |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "columnspacing": 1.2}
        options["ncols"] = int(np.ceil(len(key) / n_rows))
    add_legend(ax, handles, labels, **options)


def draw_color_bar(
    ax: Axes, scale: ScalarMappable, title: str, *, whole: bool = False, extend: str = "neither"
) -> None:
    """Add a bar to the right of the axes, which follows their size."""
    width, height = np.abs(ax.viewLim.size) * [1, float(ax.get_aspect())]
    length = min(0.8, 0.5 * np.hypot(width, height) / height)
    thickness = 0.022 * np.hypot(width, height) / width
    inset = ax.inset_axes((1 + thickness, (1 - length) / 2, thickness, length))
    bar = ax.figure.colorbar(scale, cax=inset, extend=extend, extendfrac=0.03)
    if inset.get_yscale() != "log":
        bar.locator = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole)
        inset.ticklabel_format(axis="y", scilimits=(-4, 6), useOffset=False)
    bar.set_label(plain(title, 40), size=9)
    bar.outline.set_visible(False)
    inset.tick_params(labelsize=8, length=2)
    inset.yaxis.offsetText.set(size=8, ha="left")
