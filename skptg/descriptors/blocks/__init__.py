"""Named groups of descriptor columns, each a function of a batch's atomic fractions."""

from .base import Block, Descriptor, covered, descriptor_of, featurize
from .catalogue import BLOCK_NAMES, POOLS, PRESETS, make_blocks
from .pooling import Pool

__all__ = [
    "BLOCK_NAMES",
    "POOLS",
    "PRESETS",
    "Block",
    "Descriptor",
    "Pool",
    "covered",
    "descriptor_of",
    "featurize",
    "make_blocks",
]
