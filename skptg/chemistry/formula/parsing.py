"""A formula's way through the stages, and the message when it is refused."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from skptg.chemistry.elements import ATOMIC_NUMBER

from .ambiguities import check_one_reading
from .brackets import share_out
from .errors import AmbiguityError, FormulaError
from .grammar import Reader
from .markup import FULL_SIZE, BareText
from .mixtures import check_molar
from .names import check_name
from .plain import not_plain
from .slips import check_letters, check_slips
from .spaces import check_spaces
from .terms import count_atoms
from .tree import Part, brackets, plain
from .weights import atomic_weights, join_by_weight
from .writing import spellings

Amounts = Literal["atoms", "weight"]

MAX_LENGTH = 5_000
NO_ATOMS = "it has no atoms"
TOO_MANY_ATOMS = "its amounts are too large for a float"

_MAX_REPAIRS = 6
_MAX_SHOWN = 60
_DIGIT = re.compile("[0-9]")


def parse_formula(formula: str, *, amounts: Amounts = "atoms") -> dict[str, float]:
    """Read a chemical formula as people write it, or say why it cannot be read.

    Brackets, fractions, subscripts in Unicode, LaTeX or HTML, hydrates, molar mixtures and phase
    labels are all understood. Text with a variable, or with two readings, is refused, and so
    is a name or a slip that happens to spell elements.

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
        atoms = count_atoms(plain_form(formula, amounts))
        if amounts == "weight":
            weights = atomic_weights().tolist()
            atoms = {symbol: n / weights[ATOMIC_NUMBER[symbol] - 1] for symbol, n in atoms.items()}
        total = sum(atoms.values())
        if not 0 < total < math.inf:
            raise ValueError(TOO_MANY_ATOMS if total else NO_ATOMS)
    except ValueError as error:
        raise ValueError(f"Cannot read {shown(formula)}: {explain(error, amounts)}") from None
    if amounts == "weight":
        return {symbol: count / total for symbol, count in atoms.items()}
    return atoms


def format_formula(atoms: Mapping[str, float]) -> str:
    """Write amounts as the shortest formula that `parse_formula` reads back.

    Parameters
    ----------
    atoms : mapping of str to float
        The amount of each element, which is written to 12 digits.

    Returns
    -------
    str
        Ones are left out, unless the formula would then look like a name.

    Examples
    --------
    >>> format_formula({"Ba": 1, "Ti": 1, "O": 3}), format_formula({"Ti": 6, "Al": 4, "V": 1})
    ('BaTiO3', 'Ti6Al4V1')
    """
    is_valid = all(symbol in ATOMIC_NUMBER and 0 <= n < math.inf for symbol, n in atoms.items())
    if not (is_valid and (formula := _first_readable(spellings(atoms)))):
        raise ValueError(f"Cannot write {shown(atoms)}: give element symbols and their amounts.")
    return formula


def _first_readable(formulas: list[str]) -> str | None:
    for formula in formulas:
        with suppress(ValueError):
            plain_form(formula, "atoms")
            return formula
    return None


def check_amounts(amounts: object) -> None:
    """Raise a ValueError unless `amounts` names a way to read amounts."""
    if amounts not in ("atoms", "weight"):
        raise ValueError(f"amounts must be 'atoms' or 'weight', not {amounts!r}.")


def plain_form(formula: str, amounts: Amounts) -> str:
    """Return the formula in the form that `read_terms` takes, or raise a ValueError."""
    (form,), errors = plain_forms([formula], amounts)
    if errors:
        raise errors[0]
    return form


def plain_forms(
    formulas: Sequence[str], amounts: Amounts
) -> tuple[Sequence[str], dict[int, ValueError]]:
    """Return each formula's plain form, or "" for one that is refused, and the errors by row."""
    forms: dict[str, str] = {}
    refused: dict[str, ValueError] = {}
    for formula in not_plain(formulas, amounts):
        try:
            forms[formula] = rewrite(formula, amounts)
        except ValueError as error:
            forms[formula], refused[formula] = "", error.with_traceback(None)
    errors = {}
    if refused:
        errors = {row: refused[text] for row, text in enumerate(formulas) if text in refused}
    return list(map(forms.get, formulas, formulas)) if forms else formulas, errors


@lru_cache(maxsize=4096)
def rewrite(formula: str, amounts: Amounts) -> str:
    """Run the stages before the arithmetic, whether or not they have anything to do."""
    if len(formula) > MAX_LENGTH:
        raise ValueError(f"it has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}")
    bare = BareText(formula)
    if not bare.text:
        raise ValueError("it is empty")
    text = bare.text.translate(FULL_SIZE)
    # Most marked-up text is plain but for its subscripts.
    if text != bare.text and not _DIGIT.search(bare.text) and not not_plain([text], amounts):
        return text
    try:
        check_one_reading(text)
        return _meaning(Reader(bare.text).read(), text, amounts)
    except FormulaError as error:
        error.position = min(bare.origin(error.position), len(formula) - 1)
        if isinstance(error, AmbiguityError):
            with suppress(FormulaError):
                error.literal = plain(Reader(bare.text).read())
        raise


def _meaning(parts: list[Part], text: str, amounts: Amounts) -> str:
    """Return the plain form of what the writer surely meant, or raise a FormulaError."""
    for bracket in brackets(parts):
        check_molar(bracket.parts, text)
        # A ligand, as in Fe(NCO)2, may spell anything.
        is_ligand = bracket.number.isdigit() and bracket.count < 15
        for part in bracket.parts:
            _check_words(part, text, is_nested=True, may_be_name=not is_ligand)
    if amounts == "atoms":
        check_molar(parts, text)
    for part in parts:
        _check_words(part, text, is_nested=False, may_be_name=True)
    if amounts == "atoms":
        share_out(parts)
        return plain(parts)
    if deuterium := re.search("D(?![a-z])", text):
        raise FormulaError("deuterium cannot be read by weight", deuterium.start())
    return join_by_weight(parts)


def _check_words(part: Part, text: str, *, is_nested: bool, may_be_name: bool) -> None:
    check_slips(part, text, is_nested)
    word = text[part.units[0].position : part.units[-1].end].replace(" ", "")
    if may_be_name:
        check_letters(part, word, text)
        if not any(unit.parts for unit in part.units):
            check_name(part, word)
    check_spaces(part, text)


def explain(error: ValueError, amounts: Amounts) -> str:
    """Return an error's position, its cause and, for each meaning, a spelling that is read."""
    if not isinstance(error, FormulaError):
        return f"{error}."
    message = f"at character {error.position + 1}, {error.cause}."
    if isinstance(error, AmbiguityError) and error.literal and amounts == "atoms":
        literal = _first_readable(spellings(count_atoms(error.literal))[1:])
        message += f" For the atoms as they stand, write {literal!r}." if literal else ""
    if spelling := _mended(error.spelling, amounts):
        message += f" Did you mean {spelling!r}?"
    return message


def _mended(spelling: str | None, amounts: Amounts) -> str | None:
    # Mending one fault may bring the next to light.
    for _ in range(_MAX_REPAIRS):
        if not spelling:
            break
        try:
            rewrite(spelling, amounts)
        except ValueError as error:
            spelling = getattr(error, "spelling", None)
        else:
            return spelling
    return None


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
