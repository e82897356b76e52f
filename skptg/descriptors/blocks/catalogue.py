"""The blocks by name, and the presets that gather them."""

from collections.abc import Iterable

import pandas as pd

from skptg.tables import PeriodicTable

from .base import Block, weighted_mean


def _mean(table: PeriodicTable, elements: pd.DataFrame | None) -> Block:
    points = table.coordinates
    return Block.of(points, weighted_mean, (f"{table.name} mean {axis}" for axis in points))


_MAKERS = {"mean": _mean}
BLOCK_NAMES = tuple(_MAKERS)
PRESETS = {"paper": ("mean",), "full": BLOCK_NAMES}


def make_blocks(
    names: Iterable[str], table: PeriodicTable, elements: pd.DataFrame | None = None
) -> list[Block]:
    """Return the named blocks, in order.

    Parameters
    ----------
    names : iterable of str
        Some of `BLOCK_NAMES`, each at most once.
    table : PeriodicTable
        The table whose coordinates the blocks describe.
    elements : DataFrame, optional
        Element properties, indexed by symbol. By default, the shipped ones.

    Returns
    -------
    list of Block
    """
    names = [names] if isinstance(names, str) else list(names)
    if not names or not set(names) <= set(_MAKERS) or len(set(names)) < len(names):
        raise ValueError(
            f"blocks must name one or more of {', '.join(BLOCK_NAMES)}, each once, not {names}."
        )
    return [_MAKERS[name](table, elements) for name in names]
