"""Where a table's tiles go on the page. Lengths are in tiles, and y points upwards."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import pdist

from skptg._support.types import Array, Mask
from skptg.gtm.layouts import Layout
from skptg.tables import PeriodicTable

from .spreading import spread

RINGED = ("cone", "cylinder")
CAPTION_WIDTH = 30
_LINE_LENGTH = 18
_CIRCLE = np.linspace(0, 2 * np.pi, 241)
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True)
class View:
    """A drawing of a layout.

    Attributes
    ----------
    centres : ndarray of shape (n_nodes, 2)
        Of the tiles, which do not overlap.
    round : bool
        Whether the tiles are discs or squares.
    anchors : ndarray of shape (n_nodes, 2), optional
        The nodes' true positions, if tiles may have moved aside.
    plates : list of ndarray
        Outlines of the rings or layers behind the tiles.
    captions : dict
        Words by the point at their middle.
    scale : tuple of float
        A tile's width and height in the axes' data coordinates.
    axis_names : tuple of str
        If the data coordinates are the table's own, their names.
    """

    centres: Array
    round: bool = True
    anchors: Array | None = None
    plates: list[Array] = field(default_factory=list)
    captions: dict[tuple[float, float], str] = field(default_factory=dict)
    scale: tuple[float, float] = (1, 1)
    axis_names: tuple[str, ...] = ()

    @property
    def bounds(self) -> Array:
        """The lower left and the upper right corner of all that is drawn."""
        tiles = self.centres if self.anchors is None else np.vstack([self.centres, self.anchors])
        words = [
            at + side * _half_size(text) for at, text in self.captions.items() for side in (-1, 1)
        ]
        points = np.vstack([tiles - 0.5, tiles + 0.5, *self.plates, *words])
        margin = 0.3 if self.axis_names else 0.05
        return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])


def make_view(table: PeriodicTable, name: str) -> View:
    """Return a table's view by its name."""
    views = {"auto": _natural_view, "flat": flat_view, "top": top_view, "3d": _solid_view}
    if name not in views:
        raise ValueError(f"Unknown view {name!r}. Choose from {', '.join(views)}.")
    return views[name](table)


def _natural_view(table: PeriodicTable) -> View:
    layout = table.layout
    if layout.kind != "custom":
        return flat_view(table)
    if layout.nodes.shape[1] > 2:
        return _solid_view(table)
    on_lattice = all(
        np.allclose(_unit_range(sign * coordinate), _unit_range(cell))
        for coordinate, cell, sign in zip(layout.nodes.T, layout.cells.T, (1, -1), strict=False)
    )
    return flat_view(table) if on_lattice else top_view(table)


def flat_view(table: PeriodicTable) -> View:
    """Return the layout's own cells, with a line or a long row of layers wrapped like text."""
    layout = table.layout
    x, y = layout.cells.T
    if layout.kind == "spiral":
        centres = np.column_stack([x, -y])
        return View(centres / pdist(centres).min(initial=2), scale=(1, -1))
    if layout.nodes.shape[1] == 1:
        x, y = x % _LINE_LENGTH, 1.5 * (x // _LINE_LENGTH)
    captions = {}
    if layout.kind == "cuboid":
        heights, layer = np.unique(layout.nodes[:, 2], return_inverse=True)
        pitch, per_row = x[layer == 0].max() + 2, 2 if len(heights) == 4 else 3
        x, y = x % (pitch * per_row), y + (y.max() + 2.2) * (layer // per_row)
        for index, height in enumerate(heights):
            caption = f"{table.coordinates.columns[2]} = " + f"{height:.2g}".replace("-", "−")
            captions[x[layer == index].mean(), 0.85 - y[layer == index].min()] = caption
    return View(np.column_stack([x, -y]), round=False, captions=captions, scale=(1, -1))


def top_view(table: PeriodicTable, dimensions: tuple[int, int] = (0, 1)) -> View:
    """Return the view along all but two dimensions, in the table's own coordinates."""
    layout = table.layout
    points = _padded(layout.nodes, 2)[:, dimensions]
    names = (*table.coordinates.columns, "")
    extent = np.ptp(points, axis=0)
    extent[extent == 0] = extent.max() or 1
    # Axes of like extent are taken to share a unit, and keep their proportions.
    unit = np.full(2, extent.max()) if extent.max() < 5 * extent.min() else extent * [1, 1.5]
    # Tiles are as large as the nodes' spacing allows, unless that would be too small to read.
    smallest = max(1 / 24, np.sqrt((extent / unit).prod() / (4.5 * len(table) + 20)))
    size = np.clip(pdist(points / unit).min(initial=1), smallest, 0.25)
    scale = size * unit * [1, -1 if layout.kind == "standard" else 1]
    anchors = points / scale
    centres = anchors.copy()
    centres[table.node_index] = spread(anchors[table.node_index])
    radii = np.unique(np.hypot(*anchors.T).round(6))
    from_above = layout.kind in RINGED and dimensions == (0, 1)
    return View(
        centres,
        anchors=anchors,
        plates=[ellipse(radius, radius) for radius in radii[::-1]] if from_above else [],
        scale=tuple(scale),
        axis_names=(names[dimensions[0]], names[dimensions[1]]),
    )


def _solid_view(table: PeriodicTable) -> View:
    layout = table.layout
    if layout.nodes.shape[1] < 3:
        raise ValueError(f"A table in {layout.nodes.shape[1]}-D has no 3-D view.")
    if layout.kind not in (*RINGED, "cuboid"):
        return _box_view(table)

    # The slices are drawn apart, from the top down, so that none hides another.
    centres, plates, floor = np.empty((len(layout), 2)), [], 0.0
    for height in np.unique(layout.nodes[:, 2])[::-1]:
        members = layout.nodes[:, 2] == height
        points, plate = (_ring if layout.kind in RINGED else _layer)(layout, members)
        drop = [0, floor - plate[:, 1].max()]
        centres[members] = points + drop
        plates.append(plate + drop)
        floor = plates[-1][:, 1].min() - 0.3
    return View(centres, plates=plates)


def _ring(layout: Layout, members: Mask) -> tuple[Array, Array]:
    """Return a ring's nodes and the plate that they lie on, seen from a little above."""
    x, y, _ = layout.nodes[members].T
    if len(x) == 1:
        return np.zeros((1, 2)), ellipse(0.62, 0.62)
    radii = np.array([0.3 * len(x), 0.55 + 0.017 * len(x)])
    rim = ellipse(*radii)
    # Even steps along the rim, since a true projection crowds the nodes at its two ends.
    length = np.append(0, np.hypot(*np.diff(rim, axis=0).T).cumsum())
    along = np.arctan2(y, x) / (2 * np.pi) % 1 * length[-1]
    points = np.column_stack([np.interp(along, length, axis) for axis in rim.T])
    stretch = max(1, 1 / pdist(points).min())
    outwards = rim / radii**2
    return points * stretch, rim * stretch + 0.62 * outwards / np.hypot(*outwards.T)[:, None]


def _layer(layout: Layout, members: Mask) -> tuple[Array, Array]:
    """Return a layer's nodes and the plate that they lie on, in oblique projection."""
    grid = layout.cells[members] * [1, -1]
    grid -= grid.min(axis=0)
    margin = np.array([0.45, 1.05])
    corners = SQUARE * (grid.max(axis=0) + 2 * margin) - margin
    oblique = np.array([[2.3, 0], [0.9, 0.56]])
    return grid @ oblique, corners @ oblique


def _box_view(table: PeriodicTable) -> View:
    """Return any points in the corner of a box, whose edges are their first three coordinates."""
    side = np.sqrt(3 * len(table) + 20)
    oblique = side * np.array([[1, -0.16], [0.42, 0.3], [0, 0.8]])
    anchors = np.column_stack([_unit_range(axis) for axis in table.layout.nodes.T[:3]]) @ oblique
    centres = anchors.copy()
    centres[table.node_index] = spread(anchors[table.node_index])
    walls = [np.insert(SQUARE, axis, at, axis=1) @ oblique for axis, at in enumerate((0, 1, 0))]
    edges = np.array([[0.5, 0, 0], [1, 0.5, 0], [0, 0, 0.5]]) @ oblique
    captions = {}
    for name, position, outwards in zip(
        table.coordinates, edges, ([-1, -4], [4, -2], [-4, 0]), strict=False
    ):
        clearance = _half_size(name) + 0.5
        position = position + np.sign(outwards) * clearance
        while (np.abs(centres - position) < clearance).all(axis=1).any():
            position = position + np.divide(outwards, 10)
        captions[tuple(position)] = name
    return View(centres, anchors=anchors, plates=walls, captions=captions)


def _half_size(caption: str) -> Array:
    """Return about half a caption's width and height."""
    return np.array([0.14 * min(len(caption), CAPTION_WIDTH), 0.4])


def ellipse(width: float, height: float) -> Array:
    """Return a closed outline with these half-axes."""
    return np.column_stack([width * np.cos(_CIRCLE), height * np.sin(_CIRCLE)])


def _unit_range(values: Array) -> Array:
    return (values - values.min()) / (np.ptp(values) or 1)


def _padded(points: Array, n_dimensions: int) -> Array:
    return np.pad(points, [(0, 0), (0, max(0, n_dimensions - points.shape[1]))])
