"""The first stage of the grammar: take away typography, markup and labels.

What is left is ASCII but for the middle dot and the subscript digits. Those stay distinct from
full-size digits, so that the 4 and the 5 of "SO₄5H₂O" never run together.
"""

import html
import re
import unicodedata
from collections.abc import Callable

DIGITS = "0123456789"
SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
FULL_SIZE = str.maketrans(SUBSCRIPTS, DIGITS)
_LOWERED = str.maketrans(DIGITS, SUBSCRIPTS, " ")
_RAISED = str.maketrans(DIGITS + "+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_SAME_AS = {
    **dict.fromkeys("•⋅∙・･‧∗⁎●⸱·᛫", "·"),
    **dict.fromkeys("‐‑‒–—―−﹣", "-"),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("′’", "'"),
    "″": "''",
    "\t": " ",
    **dict.fromkeys("\u034f\ufe0e\ufe0f", ""),
}


def _any_word(words: str) -> str:
    """Match any of the words, but with no capital past the first: BeTa and GaS are compounds."""
    return f"(?:{'|'.join(f'[{word[0]}{word[0].upper()}]{word[1:]}' for word in words.split())})"


#: The only labels that could also be read as elements.
LATTICES = "BCC|FCC|HCP"
_GREEK_NAMES = _any_word(
    "alpha beta gamma epsilon zeta eta theta kappa lambda mu sigma tau phi chi omega"
)
_GREEK = rf"(?:[α-γε-ωµϵ]|\\?{_GREEK_NAMES})[0-9₀-₉]?'{{0,2}}"
# Any other word might change the composition, as "(hydrate)" and the ligand in "Cu(acac)" do.
_PHASE = f"{LATTICES}|" + _any_word(
    "bcc fcc hcp bct dhcp amorphous crystalline glass bulk cubic tetragonal hexagonal trigonal "
    "rhombohedral orthorhombic monoclinic triclinic anatase rutile brookite wurtzite zincblende "
    "sphalerite rocksalt perovskite spinel fluorite pyrochlore garnet olivine corundum quartz "
    "cristobalite tridymite calcite aragonite hematite magnetite maghemite pyrite graphite "
    "diamond solid liquid gas aqueous"
)
_POLYTYPE = "(?:[1-9][0-9]?[HR]|3C|1T[d']?)"
_PREFIX = (
    rf"(?:{_GREEK}|δ|\\?[dD]elta|{_PHASE})(?: *- *| +)|{_GREEK}"
    rf"|(?:[acghmnoprtw]|nc|wz|zb|nano|poly|{_POLYTYPE}) *- *"
)
_SUFFIX = rf"(?:[slgc]|aq|cr|am|liq|sol|vit|{_GREEK}|{_PHASE}|{_POLYTYPE})\.?"
_AMOUNT = r" *([0-9.,][0-9.,/]*+(?:[eE][-+]?[0-9]+)?) *"

_Replacement = str | Callable[[re.Match[str]], str]
_Rule = tuple[re.Pattern[str], _Replacement]
# Where it starts, and the lengths of the old and the new text.
_Edit = tuple[int, int, int]


def _character(match: re.Match[str]) -> str:
    character = match[0]
    if character in _SAME_AS:
        return _SAME_AS[character]
    category = unicodedata.category(character)
    if category in ("Cf", "Zs"):
        return " " if category == "Zs" else ""
    # NFKC is safe for these kinds alone: it would also turn the charge of SO₄²⁻ into an amount.
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind in ("<wide>", "<font>"):
        return unicodedata.normalize("NFKC", character)
    if kind == "<fraction>":
        return f" {unicodedata.normalize('NFKC', character).replace('⁄', '/')} "
    return character


def _rules(*rules: tuple[str, _Replacement]) -> list[_Rule]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


def _subscript(match: re.Match[str]) -> str:
    return match[1].translate(_LOWERED)


def _superscript(match: re.Match[str]) -> str:
    return match[1].translate(_RAISED)


_CHARACTERS = _rules(
    (r"&#?\w{1,8};", lambda match: html.unescape(match[0])),
    (r"[^ -~₀-₉·]", _character),
    # Exports leave quotation marks round a cell.
    (r"""\A\s*+["'`“”„‘«]++([^"`“”»]*?)["'`“”»]++\s*+\Z""", lambda match: match[1]),
)
_MARKUP = _rules(
    (r"(?i)</?(?:i|b|em|strong)>", ""),
    (rf"(?i)<(?:sub|inf)>{_AMOUNT}</(?:sub|inf)>", _subscript),
    (r"(?i)<sub>(\([a-z]+\))</sub>", lambda match: match[1]),
    (r"\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}", lambda match: f" {match[1]}/{match[2]} "),
    (rf"(?:_(?:\\mathrm|\\text)?|\\textsubscript) *\{{{_AMOUNT}\}}", _subscript),
    (r"_\{(\([a-z]+\))\}", lambda match: match[1]),
    (r"_([0-9]*\.?[0-9]+(?:/[0-9]+|[eE][-+]?[0-9]+)?|\.(?=\$))", _subscript),
    (r"(?i)<sup>([0-9]?[-+])</sup>", _superscript),
    (r"(?:\^|\\textsuperscript)\{([0-9]?[-+])\}", _superscript),
    (r"\^([0-9][-+]|[-+](?![0-9]))", _superscript),
    (r"\\(?:cdot|bullet|textperiodcentered)(?![a-z])", "·"),
    (r"\\(?:rm|left|right)(?![a-z]) *|\\!|(?<![_^])\{\}", ""),
    (r"\\[,;: ]", " "),
    (r"\\(?:ce|ch|mathrm|mathit|mathbf|text|textrm)\{([^{}]*)\}", lambda match: match[1]),
    (r"\{([A-Z][a-z]?)\}", lambda match: match[1]),
)
_LATEX_LEFTOVERS = _rules(
    # LaTeX hides bare braces, so "{TiO}$_2$" shows as TiO₂. The mark makes the grammar refuse it.
    (r"(?<!\\)\}(?=[$ ]*[₀-₉])", "}_"),
    (r"\$|\\(?=[{}])", ""),
)
_LABELS = _rules(
    # A full-size digit before a lone sign may belong to the charge, as in SO42⁻.
    (r"(?:[⁰¹²³⁴-⁹]|(?<![0-9]))[⁺⁻]", " "),
    # No decimal point has a space after it, or a subscript before it and a full-size digit after.
    (r"(?:(?<=[₁-₉])\.|\. +)(?=[1-9][0-9]? *[HD] *[2₂] *O)", "·"),
    (rf"\A(?:\s*+(?:{_PREFIX})(?=[A-Z(\[])|\s++)", ""),
    (rf"[(\[] *{_SUFFIX}(?: *, *{_SUFFIX})? *[)\]](?=\s*(?:\Z|[-+·*]))", " "),
)
_DECIMAL_COMMAS = _rules((r"(?<=[0-9₀-₉]),(?=[0-9₀-₉])", "."))
_MARKED_UP = re.compile(r"[<\\_^$]")
_ZERO_COMMA = re.compile(r"(?<![0-9₀-₉.])[0₀],[0-9₀-₉]")
# Markup nests, as in \mathrm{Fe_{\text{2}}}, and a pass removes at least one level.
_MARKUP_PASSES = 4


def _edits(match: re.Match[str], new: str) -> list[_Edit]:
    """Describe a replacement, so that text which only loses a wrapper keeps its positions."""
    lead = match[0].rfind(new)
    if lead < 0:
        return [(match.start(), len(match[0]), len(new))]
    end = match.start() + lead + len(new)
    return [(match.start(), lead, 0), (end, match.end() - end, 0)]


class BareText:
    """A formula without its markup and labels, which can trace a position back to the original."""

    def __init__(self, original: str) -> None:
        self.text = original
        self._history: list[list[_Edit]] = []
        self._apply(_CHARACTERS)
        if _MARKED_UP.search(self.text):
            is_latex = any(mark in self.text for mark in "$\\_")
            for _ in range(_MARKUP_PASSES):
                if not self._apply(_MARKUP):
                    break
            if is_latex:
                self._apply(_LATEX_LEFTOVERS)
        self._apply(_LABELS)
        # After a lone zero a comma can only be a decimal mark, which settles the others too.
        if "," in self.text and _ZERO_COMMA.search(self.text):
            self._apply(_DECIMAL_COMMAS)
        self.text = self.text.rstrip()

    def origin(self, position: int) -> int:
        """Return where in the original the character at `position` came from."""
        for edits in reversed(self._history):
            shift = 0
            for start, old_length, new_length in edits:
                if position + shift < start:
                    break
                if position + shift < start + new_length:
                    shift = start - position
                    break
                shift += old_length - new_length
            position += shift
        return position

    def _apply(self, rules: list[_Rule]) -> bool:
        """Apply each rule once, and return whether any changed the text."""
        before = self.text
        for pattern, replacement in rules:
            if not pattern.search(self.text):
                continue
            pieces, edits, done = [], [], 0
            for match in pattern.finditer(self.text):
                new = replacement if isinstance(replacement, str) else replacement(match)
                pieces += [self.text[done : match.start()], new]
                edits += _edits(match, new)
                done = match.end()
            self.text = "".join(pieces) + self.text[done:]
            self._history.append(edits)
        return self.text != before
