"""A formula's way through the three stages, and the message when it is refused."""

import math
import re
from functools import lru_cache
from itertools import groupby
from typing import Literal

from skptg.chemistry.elements import SYMBOLS

from .doubts import Refusal, hidden_adduct
from .grammar import Reader
from .markup import LATTICES, BareText
from .terms import read_terms
from .weights import atomic_weights, join_by_weight

Amounts = Literal["atoms", "weight"]

MAX_LENGTH = 5_000
NO_ATOMS = "it has no atoms"
TOO_MANY_ATOMS = "its amounts are too large for a float"

_MAX_REPAIRS = 6
_MAX_SHOWN = 60


def _symbol_pattern() -> str:
    """Return a branch for each capital, which is quicker to match than one for each symbol."""
    branches = []
    for capital, group in groupby(sorted(SYMBOLS), key=lambda symbol: symbol[0]):
        seconds = "".join(symbol[1:] for symbol in group)
        optional = "?+" if capital in SYMBOLS else ""
        branches.append(f"{capital}[{seconds}]{optional}" if seconds else capital)
    return f"(?:{'|'.join(branches)})"


_SYMBOL = _symbol_pattern()
_NUMBER = r"(?!0[0-9])[0-9]{1,30}+(?:\.[0-9]{1,30}+|)(?:e[-+][0-9][0-9]?+|)"
_TERMS = rf"(?:{_SYMBOL}(?:{_NUMBER}|) ?+)++"
_GROUP = rf"\((?!(?:[IV]+|[A-Z][a-z]?|{LATTICES}) ?\)){_TERMS}\)(?:{_NUMBER}|) ?+"
# Text that the first two stages would leave as it is, short of the doubts that plain_form checks.
_PLAIN = {
    "atoms": re.compile(rf"(?!(?:{LATTICES}) )(?:{_TERMS}|{_GROUP})++"),
    "weight": re.compile(rf"(?:{_SYMBOL}{_NUMBER} ?+)++"),
}


def parse_formula(formula: str, *, amounts: Amounts = "atoms") -> dict[str, float]:
    """Read a chemical formula as people write it, or say why it cannot be read.

    Brackets, fractions, subscripts in Unicode, LaTeX or HTML, hydrates, molar mixtures and phase
    labels are all understood. Text with a variable, or with two readings, is refused.

    Parameters
    ----------
    formula : str
        At most 5,000 characters, with brackets at most 32 deep.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers count atoms or are shares by weight.

    Returns
    -------
    dict of str to float
        The atoms of each element, in the order written and without those of amount zero. Shares
        by weight become atomic fractions.

    Raises
    ------
    ValueError
        With the position, the cause and, where there is one, a spelling that would work.

    Examples
    --------
    >>> parse_formula("CuSO4·5H2O")
    {'Cu': 1.0, 'S': 1.0, 'O': 9.0, 'H': 10.0}
    >>> round(parse_formula("Ti90Al6V4", amounts="weight")["Al"], 3)
    0.102
    >>> parse_formula("FE2O3")
    Traceback (most recent call last):
    ValueError: Cannot read 'FE2O3': at character 2, 'E' is no element symbol. Did you mean 'Fe2O3'?
    """
    check_amounts(amounts)
    try:
        if not isinstance(formula, str):
            raise ValueError(why_not_text(formula))
        _, columns, counts = read_terms([plain_form(formula, amounts)])
        if amounts == "weight":
            counts = counts / atomic_weights()[columns]
        atoms: dict[str, float] = {}
        for column, count in zip(columns.tolist(), counts.tolist(), strict=True):
            atoms[SYMBOLS[column]] = atoms.get(SYMBOLS[column], 0.0) + count
        total = sum(atoms.values())
        if not 0 < total < math.inf:
            raise ValueError(TOO_MANY_ATOMS if total else NO_ATOMS)
    except ValueError as error:
        raise ValueError(f"Cannot read {shown(formula)}: {explain(error, amounts)}") from None
    if amounts == "weight":
        return {symbol: count / total for symbol, count in atoms.items()}
    return atoms


def check_amounts(amounts: object) -> None:
    """Raise a ValueError unless `amounts` names a way to read amounts."""
    if amounts not in ("atoms", "weight"):
        raise ValueError(f"amounts must be 'atoms' or 'weight', not {amounts!r}.")


def plain_form(formula: str, amounts: Amounts) -> str:
    """Return the formula in the form that `read_terms` takes, or raise a ValueError."""
    if len(formula) > MAX_LENGTH:
        raise ValueError(f"it has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}")
    if (
        _PLAIN[amounts].fullmatch(formula)
        and "II" not in formula
        and not ("." in formula and hidden_adduct(formula))
    ):
        return formula
    return rewrite(formula, amounts)


@lru_cache(maxsize=4096)
def rewrite(formula: str, amounts: Amounts) -> str:
    """Run the first two stages, whether or not they have anything to do."""
    bare = BareText(formula)
    if not bare.text:
        raise ValueError("it is empty")
    try:
        reader = Reader(bare.text)
        parts = reader.read()
        if amounts == "atoms":
            return reader.join(parts)
        if deuterium := re.search("D(?![a-z])", bare.text):
            raise Refusal("deuterium cannot be read by weight", deuterium.start())
        return join_by_weight(parts)
    except Refusal as refusal:
        refusal.position = min(bare.origin(refusal.position), len(formula) - 1)
        raise


def explain(error: ValueError, amounts: Amounts) -> str:
    """Return an error's position, its cause and any spelling that is sure to be read."""
    if not isinstance(error, Refusal):
        return f"{error}."
    message = f"at character {error.position + 1}, {error.cause}."
    spelling = error.spelling
    # Mending one fault may bring the next to light.
    for _ in range(_MAX_REPAIRS):
        if not spelling:
            break
        try:
            rewrite(spelling, amounts)
        except ValueError as next_error:
            spelling = getattr(next_error, "spelling", None)
        else:
            return f"{message} Did you mean {spelling!r}?"
    return message


def why_not_text(value: object) -> str:
    """Say why a value that is no string cannot be a formula."""
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return (
            "the value is missing; if a file held the compound NaN, "
            "read it with keep_default_na=False"
        )
    return f"a value of type {type(value).__name__} is no formula"


def shown(value: object) -> str:
    """Return a value's repr, cut to a length that suits a message."""
    text = repr(str(value[: 2 * _MAX_SHOWN]) if isinstance(value, str) else value)
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}…"
