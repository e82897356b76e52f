"""The latent points that lie under a view, between its tiles as well as beneath them."""

from dataclasses import dataclass

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from scipy.spatial import ConvexHull, KDTree

from skptg._support.types import Array
from skptg.gtm.layouts import Layout
from skptg.tables import PeriodicTable

from .views import SQUARE, View, ellipse, make_view

_N_POINTS = 6000
#: These are drawn in pieces, with gaps that stand for no latent point.
_PIECEWISE = ("line", "cuboid", "standard")


@dataclass(frozen=True)
class Terrain:
    """A grid over a view.

    Attributes
    ----------
    view : View
    x, y : ndarray of shape (n_rows, n_columns)
        The grid, in the axes' data coordinates.
    latent : ndarray of shape (n_rows * n_columns, n_dimensions)
        The table's point at each of the grid's.
    outline : Path
        The table's edge, in data coordinates.
    inside : ndarray of shape (n_rows * n_columns,)
        Whether each point lies within it.
    """

    view: View
    x: Array
    y: Array
    latent: Array
    outline: Path
    inside: np.ndarray

    @classmethod
    def of(cls, table: PeriodicTable) -> "Terrain":
        """Return the terrain of the view that shows the whole of a table's surface."""
        layout = table.layout
        if layout.kind == "custom" and layout.nodes.shape[1] > 2:
            raise ValueError(
                f"Free coordinates in {layout.nodes.shape[1]}-D lie on no surface that could bear "
                "a landscape. Colour the tiles with plot_table, or keep two of the coordinates."
            )
        view = make_view(table, "top" if layout.kind == "cone" else "auto")
        (left, bottom), (right, top) = view.bounds
        step = np.sqrt((right - left) * (top - bottom) / _N_POINTS)
        x, y = np.meshgrid(np.arange(left, right + step, step), np.arange(bottom, top + step, step))
        grid = np.column_stack([x.ravel(), y.ravel()])
        outline = _outline(layout, view)
        return cls(
            view,
            x * view.scale[0],
            y * view.scale[1],
            _latent_points(layout, view, grid),
            outline.transformed(Affine2D().scale(*view.scale)),
            outline.contains_points(grid),
        )


def _latent_points(layout: Layout, view: View, points: Array) -> Array:
    nodes = layout.nodes
    if view.axis_names:
        own = points * view.scale
        return np.column_stack([own, 1 - 2 * np.hypot(*own.T)])[:, : nodes.shape[1]]
    if layout.kind == "cylinder":
        per_ring, rings = layout.cells.max(axis=0) + 1
        angle, height = 2 * np.pi * points[:, 0] / per_ring, 2 * points[:, 1] / max(rings - 1, 1)
        return np.column_stack([np.cos(angle), np.sin(angle), nodes[0, 2] + height])
    if layout.kind not in _PIECEWISE:
        middle = view.centres.mean(axis=0)
        slopes = np.linalg.lstsq(view.centres - middle, nodes - nodes.mean(axis=0))[0]
        return nodes.mean(axis=0) + (points - middle) @ slopes

    nearest = KDTree(view.centres).query(points, p=np.inf)[1]
    offsets = points - view.centres[nearest]
    if layout.kind == "standard":
        group, period = nodes[nearest].T
        f_block = (period >= 6) & (group >= 3) & (group < 4)
        return nodes[nearest] + offsets * np.where(f_block[:, None], [1 / 15, -1], [1, -1])
    spacing = np.linalg.norm(nodes[:2] - nodes[0], axis=1).max()
    return nodes[nearest] + spacing * offsets @ np.eye(2, nodes.shape[1])


def _outline(layout: Layout, view: View) -> Path:
    if layout.kind in _PIECEWISE:
        # The squares overlap a little, or a PDF viewer would show seams between them.
        square = 1.02 * (SQUARE - 0.5)
        return Path.make_compound_path_from_polys(view.centres[:, None] + square)
    corners = ellipse(0.55, 0.55)[::8] if view.round else SQUARE - 0.5
    points = np.vstack([view.centres, *view.plates])
    cloud = (points[:, None] + corners).reshape(-1, 2)
    return Path.make_compound_path_from_polys(cloud[ConvexHull(cloud).vertices][None])
