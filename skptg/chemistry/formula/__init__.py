"""One grammar for chemical formulas, in three stages.

`markup` takes away typography and labels, `grammar` checks the structure and
writes it in a plain form, and `terms` does the arithmetic of that form for a whole batch.
Most formulas are plain as they stand, so that the first two stages have nothing to do.
"""

from .parsing import Amounts, check_amounts, parse_formula

__all__ = ["Amounts", "check_amounts", "parse_formula"]
