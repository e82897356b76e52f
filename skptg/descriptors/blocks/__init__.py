"""Named groups of descriptor columns, each a function of a batch's atomic fractions."""

from .base import Block, covered, describe
from .catalogue import BLOCK_NAMES, PRESETS, make_blocks

__all__ = ["BLOCK_NAMES", "PRESETS", "Block", "covered", "describe", "make_blocks"]
