"""What to tell the user about the first character that the grammar has no place for."""

import re
import unicodedata

from skptg.chemistry.elements import SYMBOLS

from .errors import FormulaError

_LATIN = str.maketrans(
    "АВСЕНІКМОРЅТХУасеіорѕухΑΒΕΖΗΙΚΜΝΟΡΤΥΧοK", "ABCEHIKMOPSTXYaceiopsyxABEZHIKMNOPTYXoK"
)
_BY_LOWER_CASE = {symbol.lower(): symbol for symbol in SYMBOLS[:94]}
_ABBREVIATIONS = {"MA": "(CH3NH3)", "FA": "(CH(NH2)2)"}
_CATION = re.compile("[MF]A(?=Pb|Sn|Ge|[0-9.])")
# GDC10 and PA66 are no GdC10 and Pa66, but CAF2 is CaF2.
_CODE = re.compile("[A-Z]{2,}[0-9]{2,}[A-Z]?|[A-Z]{2}[0-9]|[A-Z]*[^OSFLNE0-9][0-9]")
_VARIABLE = "is a variable; put a number in its place"

# The first pattern that matches at the character gives the cause, and what may replace the match.
_HINTS: list[tuple[str, str, str | None]] = [
    (
        r"(?<=[-+])\Z|[⁺⁻]|[-+][0-9]?\)",
        "a charge is unclear unless all of it is raised, as in SO4^2-",
        None,
    ),
    (r"(?<=[0-9])\Z", "a number needs an element or a compound to count", None),
    (r"\Z", "an element is missing", None),
    (r"(?:wt|at|mol|vol)?\.? *%", "a percentage has no stated basis; give every amount", None),
    (r"[x×](?= *[0-9]+ *[HD]2O)", "a hydrate takes a middle dot", "·"),
    (r"(?<=[A-Z][a-z])[a-w][a-z]*", "this is a word, not a formula", None),
    (r"[-+.][xyznδ](?![a-z])", "{found!r} holds a variable; put a number in its place", None),
    (r"[δΔxyzn](?![a-z])|(?<=[-+])d(?![a-z])|\\delta", "{found!r} " + _VARIABLE, None),
    (r"(?:_\{?|<sub>)[^A-Z]*?[a-zδ](?![a-z>])|[₊₋]?[ₓₙ]|[₊₋]", "the subscript " + _VARIABLE, None),
    (r"(?<=\})_", "LaTeX does not show these braces; use round brackets or none", None),
    (r"_|<sub>", "a subscript must be a number", None),
    (r"[⁰¹²³⁴-⁹^]|<sup>", "a superscript must be a charge; leave out a mass number", None),
    (
        r"T(?![a-z])",
        "'T' may be tritium, a placeholder or a wrong capital; write H for tritium",
        None,
    ),
    (r"[A-Z][a-z]{2,}|[a-z]{3,}", "{found!r} is no element symbol or known label", None),
    (r"[A-Za-z][a-z]?", "{found!r} is no element symbol", None),
    (r"(?<=[0-9]),(?=[0-9])", "the comma may be a decimal mark or part two formulas", "."),
    (r"(?<=[0-9]),(?= *[A-Z][^(]*\))", "a comma lists alternatives on a site", ""),
    (r"[,;\n\r]", "{found!r} lists alternatives or several formulas; give one, with amounts", None),
    (r"[:/@]", "{found!r} leaves the ratio unknown; give every element's amount", None),
    (r"\.\Z", "a full stop ends the formula", ""),
    (r"\.(?=[ 0-9./]*[HD] *2 *O)", "a full stop before water may be a decimal point", None),
    (r"(?<=[0-9] )(?=[0-9./]+ *[HD] *2 *O)", "two numbers follow each other", "·"),
    (r"[0-9.]", "two numbers follow each other", None),
    (r"(?<=[(\[{])[)\]}]", "the brackets are empty", None),
    (
        r"(?<=[(\[{][0-9])\)|(?<=[(\[{][0-9]{2})\)|(?<=[(\[{][0-9]{3})\)",
        "brackets hold only a number",
        None,
    ),
    (r"[)\]}]", "{found!r} closes no bracket, or closes it too early", None),
    (r"[-+·*]", "{found!r} must stand between two compounds", None),
]


def explain_stray(text: str, position: int) -> FormulaError:
    """Return the FormulaError of a text that cannot go on at `position`."""
    character, pair = text[position : position + 1], text[position : position + 2]
    if character != character.translate(_LATIN):
        cause = f"{_named(character)} only looks like a Latin letter"
        return FormulaError(cause, position, text.translate(_LATIN))
    for start in (position, position - 1):
        if cation := _CATION.match(text, start):
            spelled = text[:start] + _ABBREVIATIONS[cation[0]] + text[cation.end() :]
            return FormulaError(f"{cation[0]!r} is an abbreviation", start, spelled)
    if re.fullmatch("[A-Z][xyz]", pair) and character in SYMBOLS:
        position += 1
    for pattern, cause, replacement in _HINTS:
        if match := re.compile(pattern).match(text, position):
            spelling = None if _CODE.fullmatch(text) else recased(text)
            if replacement is not None:
                spelling = text[:position] + replacement + text[match.end() :]
            return FormulaError(cause.replace("{found!r}", repr(match[0][:20])), position, spelling)
    return FormulaError(f"{_named(character)} has no place in a formula", position)


def _named(character: str) -> str:
    return f"{character!r} (U+{ord(character):04X} {unicodedata.name(character, 'unnamed')})"


def recased(text: str) -> str | None:
    """Return Fe2O3 for fe2o3 or FE2O3, if there is just one way to set the capitals."""
    if not (text.islower() or text.isupper()) or not re.search("[0-9]", text) or len(text) > 40:
        return None
    pieces = re.split("([a-z]+)", text.lower())
    readings = [_as_symbols(letters) for letters in pieces[1::2]]
    if any(len(ways) != 1 for ways in readings):
        return None
    pieces[1::2] = [ways[0] for ways in readings]
    return "".join(pieces)


def _as_symbols(letters: str) -> list[str]:
    """Return up to two ways in which lower-case letters spell a run of symbols."""
    ways: list[list[str]] = [[""]]
    for end in range(1, len(letters) + 1):
        ways.append(
            [
                way + _BY_LOWER_CASE[letters[start:end]]
                for start in range(max(end - 2, 0), end)
                if letters[start:end] in _BY_LOWER_CASE
                for way in ways[start]
            ][:2]
        )
    return ways[-1]
