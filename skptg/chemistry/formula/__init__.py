"""One grammar for chemical formulas, in four stages.

`markup` takes away typography and labels, and `grammar` finds the structure. `ambiguities`,
`names`, `slips`, `spaces`, `mixtures` and `brackets` then settle what the writer meant, or refuse.
`terms` does the arithmetic for a whole batch. Most formulas are `plain`, and go straight to it.
"""

from .parsing import Amounts, check_amounts, format_formula, parse_formula

__all__ = ["Amounts", "check_amounts", "format_formula", "parse_formula"]
