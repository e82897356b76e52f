"""The tables that ship with skptg."""

from pathlib import Path

import numpy as np
import pandas as pd

from skptg.chemistry.elements import GROUP, PERIOD
from skptg.gtm.layouts import Layout

from .table import PeriodicTable

LEARNED_NAMES = ("square", "cone", "cylinder", "cuboid")
#: The built-in tables that have seen no target.
TABLE_NAMES = ("standard", *LEARNED_NAMES)
MATERIALS = "materials"
FOLDER = Path(__file__).parent / "data"


def load_table(name: str) -> PeriodicTable:
    """Return a built-in table.

    Parameters
    ----------
    name : {"standard", "square", "cone", "cylinder", "cuboid", "materials"}
        "standard" holds all 118 elements by group and period, with the f-block spread over
        groups from 3 to below 4. The others hold H–Lr. "materials" was learned from the
        properties of compounds in the Materials Project and OQMD, and is marked as `supervised`.
        The rest were learned from :func:`~skptg.datasets.load_elements`.

    Returns
    -------
    PeriodicTable

    Examples
    --------
    >>> load_table("standard").coordinates.loc["Fe"].tolist()
    [8.0, 4.0]
    """
    if name not in (names := (*TABLE_NAMES, MATERIALS)):
        raise ValueError(
            f"Unknown table {name!r}. Choose from {', '.join(names)}, "
            "or read a file with PeriodicTable.load."
        )
    return _standard_table() if name == "standard" else PeriodicTable.load(FOLDER / f"{name}.json")


def is_materials(table: PeriodicTable) -> bool:
    """Return whether a table has the coordinates of the built-in "materials", whatever its name."""
    return table.coordinates.equals(load_table(MATERIALS).coordinates)


def _standard_table() -> PeriodicTable:
    coordinates = pd.DataFrame({"group": GROUP, "period": PERIOD}, dtype=float)
    nodes = coordinates.to_numpy()
    group, period = nodes.T
    # The f-block is drawn in two rows of its own, below an empty one.
    below = (period >= 6) & (group >= 3) & (group < 4)
    column = np.where(below, 2 + np.round(15 * (group - 3)), group - 1)
    cells = np.column_stack([column, np.where(below, period + 2, period - 1)])
    coarse = nodes[(group % 2 == 1) & (period % 2 == 1)]
    return PeriodicTable(
        coordinates, name="standard", layout=Layout("standard", nodes, coarse, cells, 5.0)
    )
