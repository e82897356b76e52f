"""Named groups of descriptor columns, each a function of a batch's atomic fractions."""

from .base import Block, Pool, covered, featurize
from .catalogue import BLOCK_NAMES, POOLS, PRESETS, make_blocks

__all__ = [
    "BLOCK_NAMES",
    "POOLS",
    "PRESETS",
    "Block",
    "Pool",
    "covered",
    "featurize",
    "make_blocks",
]
