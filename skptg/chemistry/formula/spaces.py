"""Spaces that part a formula from a word or from a second formula."""

import re
from itertools import pairwise

from .errors import AmbiguityError
from .names import is_name
from .tree import ANIONS, METALS, WEAK_ANIONS, Part, Unit

_STRUCTURE_TYPE = re.compile("B2|B19|C1[45]|C36|[OP][23]")
# Shapes, grades of purity, and the usual supports and reinforcements.
_LAST_WORD = re.compile(
    "B2|B19|C1[45]|C36|N[FS]s?|SC|U?HP|UFG|IV|VI|N2|H2O"
    "|Al2O3|Y2O3|(?:Si|Ti|Zr|Ce)O2|(?:Mg|Ni|Zn)O|(?:Si|Ti|W|B4)C|(?:B|Ti|Al)N|Si3N4|TiB2"
)
_SYMBOL = re.compile("[A-Z][a-z]?")
_TERM = re.compile(r"[A-Z][a-z]?(?:[0-9.][0-9./eE+-]*)?")
_BRACKETS = "()[]{}"


def check_spaces(part: Part, text: str) -> None:
    """Raise an AmbiguityError if a space within a part of `text` seems to end the formula."""
    if " " not in text:
        return
    tokens = _tokens(part, text)
    words = [text[token[0].position : token[-1].end].replace(" ", "") for token in tokens]
    # pymatgen and crystal structure files put a space after every element.
    if len(tokens) == 1 or all(map(_TERM.fullmatch, words)):
        return
    # Text copied from a PDF has a space on each side of every number.
    numbered = [unit for unit in part.units if unit.number]
    is_copied = bool(numbered) and all(
        text[unit.end - len(unit.number) - 1] == " " for unit in numbered
    )
    if not is_copied and (is_name(words[0]) or _STRUCTURE_TYPE.fullmatch(words[0])):
        raise _error(words[0], tokens[0])
    last = words[-1].strip(_BRACKETS)
    if is_name(last) or (not is_copied and _LAST_WORD.fullmatch(last)):
        is_whole_text = part.position == 0 and tokens[-1][-1].end == len(text)
        formula = text[: tokens[-1][0].position].strip()
        raise _error(last, tokens[-1], formula if is_whole_text and is_name(last) else None)
    for (left, left_word), (right, word) in pairwise(zip(tokens, words, strict=True)):
        if not is_copied and _ends_formula(left, left_word, right, word.strip(_BRACKETS)):
            raise _error(word, right)


def _error(word: str, token: list[Unit], spelling: str | None = None) -> AmbiguityError:
    cause = (
        f"{word[:20]!r} may be a word or a second formula; leave it out, "
        "or give each compound its share, as in 0.7BiFeO3-0.3BaTiO3"
    )
    return AmbiguityError(cause, token[0].position, spelling)


def _tokens(part: Part, text: str) -> list[list[Unit]]:
    """Split a part at each space between two units."""
    tokens = [[part.units[0]]]
    for unit in part.units[1:]:
        if text[unit.position - 1] == " ":
            tokens.append([])
        tokens[-1].append(unit)
    return tokens


def _ends_formula(left: list[Unit], left_word: str, right: list[Unit], right_word: str) -> bool:
    """Tell Fe2O3 TiO2 and ZnO Al from La0.7Sr0.3 MnO3, LiFeP O4 and Li6PS5 Cl."""
    before, after = _SYMBOL.findall(left_word), _SYMBOL.findall(right_word)
    if len(before) < 2 or any(unit.number == "1" for unit in left):
        return False
    if right[0].parts and right[0].amount is not None:
        return False
    is_repeat = not set(before).isdisjoint(after)
    is_hydride = before[0] in METALS and before[1:] == ["H"]
    # The P and C of Fe75P15 C10 are no anions, as those of GaP and WC are.
    is_weak = before[-1] in WEAK_ANIONS and not all(unit.number for unit in left)
    is_complete = before[-1] in ANIONS or is_hydride or is_weak
    if not is_complete or (left[-1].parts and left[-1].count % 1):
        return is_repeat and len(after) > 1 and "H" not in before
    if right_word == "OH" or (len(after) == 1 and right[0].count % 1 and not is_repeat):
        return False
    return is_repeat or after[0] not in ANIONS or right_word in ("S1", "F1", "N1")
