"""Parts joined by dashes: molar mixtures, and the names of alloys."""

import math

from .errors import FormulaError
from .tree import Part

WATER = ("H2.0O", "(H2.0O)")


def with_balance(base: str, additions: list[tuple[str, float]]) -> str:
    """Return the formula in percent of an alloy whose base makes up the rest."""
    rest = 100 - sum(share for _, share in additions)
    return "".join(f"{symbol}{share:.12g}" for symbol, share in [(base, rest), *additions])


def balanced_alloy(parts: list[Part]) -> str | None:
    """Return Ti90Al6V4 for the parts of Ti-6Al-4V, or None if they are no such alloy."""
    base, *additions = parts
    shares = [(part.plain, part.coefficient) for part in additions if part.coefficient is not None]
    if not additions or len(shares) < len(additions) or additions[0].joint != "dash":
        return None
    total = sum(share for _, share in shares)
    if not all(part.is_bare_element for part in parts) or total >= 100:
        return None
    if base.coefficient is not None and not math.isclose(base.coefficient + total, 100):
        return None
    return with_balance(base.plain, shares)


def check_molar(parts: list[Part], text: str) -> None:
    """Refuse coefficients unless they are sure to count moles."""
    first, last = parts[0], parts[-1]
    if len(parts) == 1 and first.coefficient is not None:
        cause = "a leading number may be a coefficient, a mass number or part of a name"
        raise FormulaError(cause, first.position)
    if last.joint != "dash":
        return
    if alloy := balanced_alloy(parts):
        cause = f"an alloy's name gives percentages: write {alloy}, with amounts='weight' for wt%"
        raise FormulaError(cause, first.position)
    if last.is_bare_element and last.coefficient is None and last.plain in ("Y", "H"):
        cause = f"{text[-1]!r} is a variable in capitals, or lacks its share; give the number"
        raise FormulaError(cause, last.position)
    for part in parts:
        if not part.has_share and last.plain in WATER:
            dash = len(text[: last.position].rstrip()) - 1
            spelling = f"{text[:dash]}·{text[dash + 1 :]}"
            raise FormulaError("a hydrate takes a middle dot", dash, spelling)
        if not part.has_share:
            cause = "each part of a mixture needs its share, as in 0.7BiFeO3-0.3BaTiO3"
            raise FormulaError(cause, part.position)
    total = sum(part.coefficient or 0 for part in parts)
    if any(part.is_bare_element for part in parts) and total > 1.5:
        cause = (
            "shares of metals, as in 94WC-6Co, may be by weight; "
            "use amounts='weight', or write 0.94WC-0.06Co for moles"
        )
        raise FormulaError(cause, first.position)
