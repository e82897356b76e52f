"""The blocks by name, and the presets that gather them."""

from collections.abc import Callable, Iterable
from functools import cache

import pandas as pd

from skptg.tables import PeriodicTable, load_table

from . import amounts, bonding, estimates, pooling, positions, properties
from .base import Block
from .pooling import Pool

_OF_TABLE = {
    "mean": positions.mean,
    "bounds": positions.bounds,
    "spread": positions.spread,
    "density": positions.density,
    "tables": positions.other_tables,
}
_OF_ELEMENTS = {
    "properties": properties.means,
    "extremes": properties.extremes,
    "contrasts": properties.contrasts,
    "distributions": properties.distributions,
}
_FIXED: dict[str, Callable[[], Block]] = {
    "fractions": amounts.fractions,
    "stoichiometry": amounts.stoichiometry,
    "orbitals": bonding.orbitals,
    "charge": bonding.charge,
    "mixing": bonding.mixing,
    "pretrained": estimates.pretrained,
}
BLOCK_NAMES = (*_OF_TABLE, *_OF_ELEMENTS, *_FIXED)
PRESETS = {
    "paper": ("mean",),
    # It has seen no compound's properties, so that it can be compared with any descriptor.
    "full": tuple(name for name in BLOCK_NAMES if name != "pretrained"),
    "pretrained": BLOCK_NAMES,
}
#: Every block's pool. Model files store these names, so none may change.
POOLS: dict[str, Pool] = {
    "mean": pooling.MEAN,
    "extremes": pooling.EXTREMES,
    "contrasts": pooling.CONTRASTS,
    "subset means": pooling.SUBSET_MEANS,
    "fractions": amounts.FRACTIONS,
    "stoichiometry": amounts.STOICHIOMETRY,
    "charge": bonding.CHARGE,
    "mixing": bonding.MIXING,
    "estimates": estimates.ESTIMATES,
}


def make_blocks(
    names: Iterable[str], table: PeriodicTable | str, elements: pd.DataFrame | None = None
) -> list[Block]:
    """Return the named blocks, in order.

    Parameters
    ----------
    names : iterable of str
        Some of `BLOCK_NAMES`, each at most once.
    table : PeriodicTable or str
        The table whose coordinates the blocks describe, or the name of a built-in one.
    elements : DataFrame, optional
        Element properties, indexed by symbol. By default, the shipped ones.

    Returns
    -------
    list of Block
    """
    names = [names] if isinstance(names, str) else list(names)
    if not names or not set(names) <= set(BLOCK_NAMES) or len(set(names)) < len(names):
        raise ValueError(
            f"blocks must name one or more of {', '.join(BLOCK_NAMES)}, each once, not {names}. "
            "For a preset, use from_preset."
        )
    blocks = [_make_block(name, table, elements) for name in names]
    labels = pd.Index([label for block in blocks for label in block.labels])
    if labels.has_duplicates:
        raise ValueError(
            f"Two columns would be named {labels[labels.duplicated()][0]!r}: rename the table or "
            "the element property."
        )
    return blocks


def _make_block(name: str, table: PeriodicTable | str, elements: pd.DataFrame | None) -> Block:
    if name in _OF_TABLE:
        return _of_built_in(name, table) if isinstance(table, str) else _OF_TABLE[name](table)
    if name in _OF_ELEMENTS and elements is not None:
        return _OF_ELEMENTS[name](elements)
    return _of_shipped_data(name)


@cache
def _of_built_in(name: str, table: str) -> Block:
    return _OF_TABLE[name](load_table(table))


@cache
def _of_shipped_data(name: str) -> Block:
    return _OF_ELEMENTS[name](None) if name in _OF_ELEMENTS else _FIXED[name]()
