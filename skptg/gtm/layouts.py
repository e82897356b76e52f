"""Layouts: where a map's nodes lie, in a coarse and a fine version."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from math import ceil, prod, sqrt
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from skptg._support.types import Array, Indices

#: A map's sweep, and the fit of a table's landscapes, cost the cube of the number of nodes.
MAX_NODES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """The nodes on which a map or a table is learned.

    Build one with a class method, or let an estimator size one from its name.

    Attributes
    ----------
    kind : str
        The shape's name.
    nodes : ndarray of shape (n_nodes, n_dimensions)
        The latent coordinates. The named shapes lie within [-1, 1] on each axis.
    coarse_nodes : ndarray of shape (n_coarse_nodes, n_dimensions)
        Fewer nodes on the same shape, on which a table's first step runs.
    cells : ndarray of shape (n_nodes, 2)
        A flat drawing, x rightwards and y downwards, in which unit squares do not overlap.
    unit : float
        The latent distance that the model's kernels count as 1.

    Examples
    --------
    >>> Layout.for_size("cone", 54)
    <Layout: cone of 85 nodes (25 coarse) in 3-D>
    >>> Layout.rectangle(5, 18)
    <Layout: rectangle of 90 nodes (30 coarse) in 2-D>
    """

    kind: str
    nodes: Array
    coarse_nodes: Array
    cells: Array
    unit: float = 1.0

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return (
            f"<Layout: {self.kind} of {len(self)} nodes ({len(self.coarse_nodes)} coarse) "
            f"in {self.nodes.shape[1]}-D>"
        )

    @classmethod
    def for_size(cls, kind: str, n_items: int) -> "Layout":
        """Return the smallest layout of a named shape that holds `n_items` with a tenth to spare.

        Parameters
        ----------
        kind : {"line", "square", "rectangle", "hexagonal", "cuboid", "cylinder", "cone", "spiral"}
            The shape.
        n_items : int
            How many items need a node of their own.
        """
        if kind not in _SHAPES:
            raise ValueError(f"Unknown layout {kind!r}. Choose a size, or {', '.join(_SHAPES)}.")
        _check_size(n_items)
        return next(
            layout for layout in map(_SHAPES[kind], count(2)) if len(layout) >= 1.1 * n_items
        )

    @classmethod
    def line(cls, n_nodes: int) -> "Layout":
        """Return evenly spaced nodes on [-1, 1]."""
        _check_size(n_nodes)
        cells = np.column_stack([np.arange(n_nodes), np.zeros(n_nodes)]).astype(float)
        return cls("line", _grid(n_nodes), _grid(_halved(n_nodes)), cells, 2 / sqrt(n_nodes))

    @classmethod
    def square(cls, side: int) -> "Layout":
        """Return `side` × `side` nodes on [-1, 1]²."""
        return cls.rectangle(side, side)

    @classmethod
    def rectangle(cls, rows: int, columns: int) -> "Layout":
        """Return `rows` × `columns` nodes, equally spaced along both axes."""
        _check_size(rows, columns)
        sides = np.array([columns, rows]) - 1
        extent = sides / max(sides.max(), 1)
        nodes = _grid(columns, rows) * extent
        coarse = _grid(_halved(columns), _halved(rows)) * extent
        cells = _indices(columns, rows) * [1, -1] + [0, rows - 1]
        unit = sqrt(min(rows, columns) / max(rows, columns))
        return cls("square" if rows == columns else "rectangle", nodes, coarse, cells, unit)

    @classmethod
    def hexagonal(cls, rings: int) -> "Layout":
        """Return a hexagon of `rings` rings round a centre; inner nodes have six neighbours."""
        _check_size(rings)
        _check_size(1 + 3 * rings * (rings + 1))
        nodes = _hexagon(rings)
        cells = nodes * [rings, -rings / sqrt(0.75)]
        cells = np.round(2 * (cells - cells.min(axis=0))) / 2
        return cls("hexagonal", nodes, _hexagon(ceil(rings / 2)), cells)

    @classmethod
    def cuboid(cls, rows: int, columns: int, layers: int) -> "Layout":
        """Return a three-dimensional grid, drawn as layers side by side."""
        _check_size(rows, columns, layers)
        sides = np.array([columns, rows, layers])
        extent = (sides - 1) / max(sides.max() - 1, 1)
        x, y, z = _indices(*sides).T
        cells = np.column_stack([x + (columns + 1) * z, rows - 1 - y])
        return cls("cuboid", _grid(*sides) * extent, _grid(*map(_halved, sides)) * extent, cells)

    @classmethod
    def cylinder(cls, rings: int, per_ring: int) -> "Layout":
        """Return `rings` equal rings of radius 1, at heights from 1 down to -1."""
        _check_size(rings, per_ring)

        def stack(rings: int, per_ring: int) -> Array:
            return np.vstack([_ring(per_ring, 1, -z) for z in _grid(rings).ravel().tolist()])

        coarse = stack(_halved(rings), ceil(per_ring / 2))
        return cls("cylinder", stack(rings, per_ring), coarse, _indices(per_ring, rings))

    @classmethod
    def cone(cls, rings: int) -> "Layout":
        """Return the paper's cone: an apex at (0, 0, 1) above rings of 4, 8, 12, … nodes."""
        _check_size(rings)
        _check_size(1 + 2 * rings * (rings + 1))

        def stack(rings: int) -> Array:
            return np.vstack(
                [_ring(4 * i or 1, i / rings, 1 - 2 * i / rings) for i in range(rings + 1)]
            )

        cells = [
            (2 * rings + step - (size - 1) / 2 - 0.5, ring)
            for ring, size in enumerate(4 * i or 1 for i in range(rings + 1))
            for step in range(size)
        ]
        return cls("cone", stack(rings), stack(ceil(rings / 2)), np.array(cells))

    @classmethod
    def spiral(cls, n_nodes: int) -> "Layout":
        """Return a flat Archimedean spiral whose turns lie about as far apart as its nodes."""
        _check_size(n_nodes)
        radius = np.sqrt(np.arange(1, n_nodes + 1) / np.pi)
        angle = 2 * np.pi * radius
        nodes = (radius / radius[-1] * [np.cos(angle), np.sin(angle)]).T
        spread = nodes * [1, -1] / _closest_pair(nodes)
        return cls("spiral", nodes, _a_third(nodes), spread - spread.min(axis=0))

    @classmethod
    def from_points(cls, points: ArrayLike) -> "Layout":
        """Return a layout of your own points, in any units.

        Parameters
        ----------
        points : array-like of shape (n_nodes, n_dimensions) or (n_nodes,)
            The nodes. They are drawn on a grid near their first two coordinates.
        """
        nodes = np.array(points, dtype=float)
        if nodes.ndim not in (1, 2) or not nodes.size:
            raise ValueError(
                f"A layout needs a row of coordinates for each node, not shape {nodes.shape}. "
                "For a grid, give its size, such as (5, 18)."
            )
        _check_size(len(nodes))
        nodes = nodes.reshape(len(nodes), -1)
        if not np.isfinite(nodes).all():
            raise ValueError("A layout's points hold missing or infinite values.")
        # This makes the points as widely spread, to the kernels, as those of the square.
        unit = sqrt(nodes.var(axis=0).sum()) / 0.9 or 1.0
        return cls("custom", nodes, _a_third(nodes), _snapped(nodes), unit)


# Odd sides and an even number of rings keep the coarse nodes among the fine ones, as in the paper.
_SHAPES: dict[str, Callable[[int], Layout]] = {
    "line": lambda m: Layout.line(2 * m - 1),
    "square": lambda m: Layout.square(2 * m - 1),
    "rectangle": lambda m: Layout.rectangle(m, round(3.6 * m)),
    "hexagonal": lambda m: Layout.hexagonal(m),
    "cuboid": lambda m: Layout.cuboid((m + 4) // 3, (m + 5) // 3, (m + 3) // 3),
    "cylinder": lambda m: Layout.cylinder(m, 2 * round(1.3 * m)),
    "cone": lambda m: Layout.cone(2 * m - 2),
    "spiral": lambda m: Layout.spiral(8 * m),
}
LAYOUT_NAMES = tuple(_SHAPES)


def resolve_layout(layout: str | Layout | ArrayLike, n_items: int) -> Layout:
    """Turn an estimator's `layout` argument into a Layout, sizing a named one for `n_items`."""
    if isinstance(layout, str):
        return Layout.for_size(layout, n_items)
    if isinstance(layout, tuple | list) and len(layout) in (2, 3) and np.ndim(layout) == 1:
        sides = np.asarray(layout).tolist()
        return Layout.rectangle(*sides) if len(sides) == 2 else Layout.cuboid(*sides)
    resolved = layout if isinstance(layout, Layout) else Layout.from_points(layout)
    if len(np.unique(resolved.nodes, axis=0)) < len(resolved):
        raise ValueError("The layout holds the same point twice.")
    return resolved


def _check_size(*sizes: int) -> None:
    if not all(isinstance(size, Integral) and size > 0 for size in sizes):
        raise ValueError(f"A layout's sizes must be positive whole numbers, not {sizes}.")
    if (n_nodes := prod(sizes)) > MAX_NODES:
        raise ValueError(f"The layout has {n_nodes:,} nodes, and the limit is {MAX_NODES:,}.")


def _halved(size: int) -> int:
    return size // 2 + 1


def _indices(*sides: int) -> Array:
    """Return every grid position, the first axis varying fastest."""
    return np.indices(sides[::-1], dtype=float).reshape(len(sides), -1).T[:, ::-1].copy()


def _grid(*sides: int) -> Array:
    last = np.array(sides) - 1
    return (2 * _indices(*sides) - last) / np.maximum(last, 1)


def _ring(n_nodes: int, radius: float, height: float) -> Array:
    angle = 2 * np.pi * np.arange(n_nodes) / n_nodes
    ring = [radius * np.cos(angle), radius * np.sin(angle), np.full(n_nodes, height)]
    # Rounding turns cos(π/2) into 0, and adding 0 turns −0.0 into 0.0.
    return np.column_stack(ring).round(15) + 0.0


def _hexagon(rings: int) -> Array:
    q, r = (_indices(2 * rings + 1, 2 * rings + 1) - rings).T
    return np.column_stack([q + r / 2, r * sqrt(0.75)])[np.abs(q + r) <= rings] / rings


def _closest_pair(points: Array) -> float:
    """Return the side of the largest squares that can sit on the points without overlapping."""
    gaps = np.abs(points[:, None] - points).max(axis=2)
    return float(gaps[gaps > 0].min(initial=1))


def spread_out(nodes: Array, at_most: int) -> Indices:
    """Return the positions of some nodes, each the farthest from those picked before it."""
    if len(nodes) <= at_most:
        return np.arange(len(nodes))
    picked = []
    distance = np.linalg.norm(nodes - nodes.mean(axis=0), axis=1) + 2 * np.ptp(nodes, axis=0).sum()
    for _ in range(at_most):
        picked.append(distance.argmax())
        distance = np.minimum(distance, np.linalg.norm(nodes - nodes[picked[-1]], axis=1))
    return np.sort(picked)


def _a_third(nodes: Array) -> Array:
    return nodes[spread_out(nodes, max(4, len(nodes) // 3))]


def _snapped(nodes: Array) -> Array:
    """Give each node its own cell of a grid, as near as can be to its first two coordinates."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    if nodes.shape[1] == 1:
        ranks = nodes[:, 0].argsort(kind="stable").argsort()
        return np.column_stack([ranks, np.zeros(len(nodes))]).astype(float)
    flat = nodes[:, :2] * [1, -1]
    flat -= flat.min(axis=0)
    steps = [np.diff(np.unique(axis.round(9))).min(initial=np.inf) for axis in flat.T]
    lattice = (flat / steps).round()
    is_compact = np.prod(lattice.max(axis=0) + 1) <= 6 * len(nodes)
    if is_compact and len(np.unique(lattice, axis=0)) == len(nodes):
        return lattice
    # A far shorter axis is probably in another unit, so it is stretched.
    extent = np.where(flat.any(axis=0), flat.max(axis=0), flat.max() or 1)
    shape = np.maximum(extent, extent.max() / 3)
    shape *= sqrt(2 * len(nodes) / shape.prod())
    flat *= shape / extent
    cells = _indices(*np.ceil(shape).astype(int) + 1)
    _, chosen = linear_sum_assignment(((flat[:, None] - cells) ** 2).sum(axis=2))
    return cells[chosen] - cells[chosen].min(axis=0)
