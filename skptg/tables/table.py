"""The periodic table: what every generator returns, and every featurizer and plot takes."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skptg._support.types import Array, Indices
from skptg.datasets.properties import check_element_frame, standardized
from skptg.gtm.layouts import Layout
from skptg.gtm.smoothness import Smoothness

from . import storage


class PeriodicTable:
    """Elements at points of a latent space.

    Parameters
    ----------
    coordinates : DataFrame
        A row per element, indexed by symbol, and a column per dimension. Distances count alike
        along all of them, so they should share a unit.
    name : str, default="custom"
        Starts the labels of the descriptors that are made from this table.
    layout : Layout, optional
        The nodes, empty ones too. Every element must lie on one. By default they are the
        elements' own points.
    properties : DataFrame, optional
        The element properties that the table was learned from, indexed by symbol.
    smoothness : Smoothness, optional
        The fitted g, r and β on the layout's nodes. By default they are fitted to `properties`
        when a landscape first needs them.
    supervised : bool, optional
        Whether the table was learned from targets. By default, whether `coordinates` or
        `properties` came from a table that was.

    Attributes
    ----------
    supervised : bool
        A table that has seen targets scores too well on their rows, so a comparison refuses it.
        Set this to False to say that it was learned from other data.

    Examples
    --------
    >>> import pandas as pd
    >>> points = pd.DataFrame({"x": [0, 1, 0], "y": [1, 1, 0]}, index=["Li", "Be", "Na"])
    >>> print(PeriodicTable(points))
    Li  Be
    Na
    """

    def __init__(
        self,
        coordinates: pd.DataFrame,
        *,
        name: str = "custom",
        layout: Layout | None = None,
        properties: pd.DataFrame | None = None,
        smoothness: Smoothness | None = None,
        supervised: bool | None = None,
    ) -> None:
        self._coordinates = check_element_frame(coordinates, "coordinates")
        if isinstance(coordinates.columns, pd.RangeIndex):
            self._coordinates.columns = _axis_names(coordinates.shape[1])
        self.name = name
        self.properties = None if properties is None else self._of_own_elements(properties)
        inherited = is_supervised(coordinates) or is_supervised(properties)
        self.supervised = inherited if supervised is None else supervised
        self._layout = layout
        self._smoothness = smoothness
        if layout is not None and not (
            isinstance(layout, Layout)
            and layout.nodes.shape[1] == coordinates.shape[1]
            and np.allclose(layout.nodes[self.node_index], self._coordinates)
            and len(set(self.node_index)) == len(self)
        ):
            raise ValueError("Every element must lie on a node of its own, of a Layout.")

    @classmethod
    def from_nodes(
        cls,
        layout: Layout,
        node_index: Indices,
        properties: pd.DataFrame,
        *,
        name: str,
        smoothness: Smoothness | None = None,
    ) -> "PeriodicTable":
        """Return the table that has each row of `properties` on the given node of `layout`."""
        points = pd.DataFrame(layout.nodes[node_index], index=properties.index)
        return cls(points, name=name, layout=layout, properties=properties, smoothness=smoothness)

    @property
    def coordinates(self) -> pd.DataFrame:
        """A copy of the elements' points: a row per symbol, and a column per dimension.

        Its ``attrs["supervised"]`` carries the table's mark to whatever is made from it.
        """
        frame = self._coordinates.copy()
        frame.attrs = {"supervised": True} if self.supervised else {}
        return frame

    @property
    def layout(self) -> Layout:
        """The nodes, empty ones too, and their flat drawing."""
        return self._own_points if self._layout is None else self._layout

    @cached_property
    def _own_points(self) -> Layout:
        return Layout.from_points(self._coordinates)

    @cached_property
    def node_index(self) -> Indices:
        """Each element's row in ``layout.nodes``."""
        if self._layout is None:
            return np.arange(len(self))
        offsets = self._coordinates.to_numpy()[:, None] - self._layout.nodes
        return np.abs(offsets).sum(axis=2).argmin(axis=1)

    def landscape(self, of: "str | pd.Series", points: ArrayLike | None = None) -> Array:
        """Evaluate a property, g or the length scale anywhere on the table.

        Parameters
        ----------
        of : str or Series
            A column of `properties`, "g", "length_scale", or your own values by symbol, which
            may leave elements out. A column wins over "g" and "length_scale" if it has that name.
        points : array-like of shape (n_points, n_dimensions), optional
            Latent points. By default, the layout's nodes.

        Returns
        -------
        ndarray of shape (n_points,)
            The posterior mean, in the property's own units. The length scale is in those of the
            coordinates.
        """
        from skptg.gtm import interpolation  # imports Numba, which featurizing must not wait for

        layout, axes = self.layout, self._coordinates.columns
        if isinstance(points, pd.DataFrame) and set(points.columns) == set(axes):
            points = points[axes]
        at = (
            layout.nodes
            if points is None
            else interpolation.check_points(points, layout.nodes.shape[1])
        )
        nodes, at = layout.nodes / layout.unit, at / layout.unit
        columns = [] if self.properties is None else list(self.properties.columns)
        if isinstance(of, str) and of not in columns:
            if of not in ("g", "length_scale"):
                choices = ", ".join([*columns, "g", "length_scale"])
                raise ValueError(f"The table has no landscape of {of!r}. Choose from {choices}.")
            g, r, _ = interpolation.carry_smoothness(self._fitted_smoothness(None), nodes, at)
            return g if of == "g" else np.exp(r) * layout.unit

        if isinstance(of, str) and self.properties is not None:
            of = self.properties[of]
        known = check_element_frame(pd.Series(of).dropna().to_frame(), "values")
        known = known[known.index.isin(self._coordinates.index)]
        if known.empty:
            raise ValueError("None of the values belongs to an element of the table.")
        given, values = known.to_numpy(), standardized(known).to_numpy()
        if not values.size:
            return np.full(len(at), given[0, 0])
        smoothness = self._fitted_smoothness(known)
        surface = interpolation.regress(smoothness, nodes, self._nodes_of(known), values, at)
        return given.mean() + given.std() * surface[:, 0]

    def _fitted_smoothness(self, values: pd.DataFrame | None) -> Smoothness:
        """Return the table's own smoothness or, if it has no properties, that of `values`."""
        from skptg.gtm.evidence import fit_smoothness

        if self._smoothness is not None:
            return self._smoothness
        frame = values if self.properties is None else self.properties
        if frame is None:
            raise ValueError("The table has no g or length scale: it was given no properties.")
        X = np.ascontiguousarray(standardized(frame))
        fitted = fit_smoothness(self.layout.nodes / self.layout.unit, self._nodes_of(frame), X)
        if self.properties is not None:
            self._smoothness = fitted
        return fitted

    def _nodes_of(self, frame: pd.DataFrame) -> Indices:
        return self.node_index[self._coordinates.index.get_indexer(frame.index)]

    def _of_own_elements(self, properties: pd.DataFrame) -> pd.DataFrame:
        properties = check_element_frame(properties, "properties")
        if len(missing := self._coordinates.index.difference(properties.index)):
            raise ValueError(f"The properties lack {', '.join(missing)}.")
        return properties.loc[self._coordinates.index]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as versioned JSON, whole or not at all."""
        parts = (self.name, self._coordinates, self._layout, self.properties, self._smoothness)
        storage.write_table(path, *parts, supervised=bool(self.supervised))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "PeriodicTable":
        """Read a table that `save` wrote, or raise a ValueError if the file is damaged or newer."""
        return storage.read_table(path, cls)

    def plot(self, **options: Any) -> Any:
        """Draw the table. The options are those of :func:`skptg.plotting.plot_table`."""
        from skptg.plotting import plot_table

        return plot_table(self, **options)

    def _repr_html_(self) -> str:
        from skptg.plotting import table_html

        return table_html(self)

    def __len__(self) -> int:
        return len(self._coordinates)

    def __repr__(self) -> str:
        n_elements, n_dimensions = self._coordinates.shape
        return f"<PeriodicTable {self.name!r}: {n_elements} elements in {n_dimensions}-D>"

    def __str__(self) -> str:
        marks = np.full(len(self.layout), "·", dtype=object)
        marks[self.node_index] = self._coordinates.index
        x, y = self.layout.cells.T
        lines = [""] * (int(y.max() + 0.5) + 1)
        for node in np.argsort(x):
            row = int(y[node] + 0.5)
            lines[row] = lines[row].ljust(int(4 * x[node] + 0.5)) + marks[node]
        return "\n".join(lines)


def is_supervised(value: object) -> bool:
    """Return whether `value` is a table learned from targets, or a frame of its coordinates."""
    if isinstance(value, pd.DataFrame):
        return bool(value.attrs.get("supervised"))
    return isinstance(value, PeriodicTable) and bool(value.supervised)


def _axis_names(n_dimensions: int) -> list[str]:
    return [f"u{axis + 1}" for axis in range(n_dimensions)]
