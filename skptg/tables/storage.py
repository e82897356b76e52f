"""The JSON format of a saved table."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from skptg._support.atomic import whole_file
from skptg._support.types import Array
from skptg.gtm.layouts import Layout
from skptg.gtm.smoothness import Smoothness

FORMAT = "skptg periodic table"
VERSION = 2
Table = TypeVar("Table")


def write_table(
    path: str | os.PathLike[str],
    name: str,
    coordinates: pd.DataFrame,
    layout: Layout | None,
    properties: pd.DataFrame | None,
    smoothness: Smoothness | None,
    *,
    supervised: bool,
) -> None:
    """Write a table's parts, a line for each."""
    parts = {
        "format": FORMAT,
        "version": VERSION,
        "name": name,
        "supervised": supervised,
        "symbols": list(coordinates.index),
        "coordinates": coordinates.to_dict("list"),
        "layout": None if layout is None else vars(layout),
        "properties": None if properties is None else properties.to_dict("list"),
        "smoothness": None if smoothness is None else smoothness._asdict(),
    }
    lines = (
        f'"{key}": {json.dumps(part, default=np.ndarray.tolist)}' for key, part in parts.items()
    )
    with whole_file(path) as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_table(path: str | os.PathLike[str], build: Callable[..., Table]) -> Table:
    """Read a table's parts and hand them to `build`."""
    try:
        parts = json.loads(Path(path).read_bytes())
        if not isinstance(parts, dict) or parts.get("format") != FORMAT:
            raise ValueError(f'it lacks the mark "format": "{FORMAT}"')
        if parts["version"] <= VERSION:
            return build(**_arguments(parts))
    except (KeyError, IndexError, TypeError, ValueError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged, or is not a saved table: {cause}") from None
    raise ValueError(
        f"{path} has format version {parts['version']}, and this skptg reads up to {VERSION}. "
        "A newer release saved it: upgrade skptg."
    )


def _arguments(parts: dict[str, Any]) -> dict[str, Any]:
    coordinates = pd.DataFrame(parts["coordinates"], index=parts["symbols"])
    name = str(parts["name"])
    # Version 1 recorded it in the name alone.
    supervised = name.startswith("supervised") if parts["version"] == 1 else parts["supervised"]
    if not isinstance(supervised, bool):
        raise ValueError('"supervised" must be true or false')
    arguments = {"coordinates": coordinates, "name": name, "supervised": supervised}
    n_nodes, n_dimensions = coordinates.shape
    if parts["properties"] is not None:
        arguments["properties"] = pd.DataFrame(parts["properties"], index=parts["symbols"])
    if (layout := parts["layout"]) is not None:
        n_nodes = len(layout["nodes"])
        arguments["layout"] = Layout(
            str(layout["kind"]),
            _numbers(layout, "nodes", n_nodes, n_dimensions),
            _numbers(layout, "coarse_nodes", len(layout["coarse_nodes"]), n_dimensions),
            _numbers(layout, "cells", n_nodes, 2),
            float(_numbers(layout, "unit", above=0)),
        )
    if (smoothness := parts["smoothness"]) is not None:
        arguments["smoothness"] = Smoothness(
            _numbers(smoothness, "g", n_nodes, above=0),
            _numbers(smoothness, "r", n_nodes),
            float(_numbers(smoothness, "beta", above=0)),
        )
    return arguments


def _numbers(part: dict[str, Any], key: str, *shape: int, above: float = -np.inf) -> Array:
    values = np.array(part[key], dtype=float)
    if values.shape != shape or not np.all(np.isfinite(values) & (values > above)):
        raise ValueError(f"{key!r} has the wrong shape or an impossible value")
    return values
