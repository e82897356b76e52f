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
_LOWERED = str.maketrans(DIGITS, SUBSCRIPTS, " ")
_SAME_AS = {
    **dict.fromkeys("•⋅∙・･‧∗⁎●⸱·᛫", "·"),
    **dict.fromkeys("‐‑‒–—―−﹣", "-"),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("′’", "'"),
    "″": "''",
    "\t": " ",
}

_GREEK_NAMES = "alpha|beta|gamma|epsilon|zeta|eta|theta|kappa|lambda|mu|sigma|tau|phi|chi|omega"
_GREEK = rf"(?:[α-γε-ωµϵ]|\\?(?i:{_GREEK_NAMES}))[0-9₀-₉]?'{{0,2}}"
# Any other word might change the composition, as "(hydrate)" and the ligand in "Cu(acac)" do.
_PHASE = (
    "(?i:bcc|fcc|hcp|bct|dhcp|amorphous|crystalline|glass|bulk|cubic|tetragonal|hexagonal|trigonal"
    "|rhombohedral|orthorhombic|monoclinic|triclinic|anatase|rutile|brookite|wurtzite|zinc ?blende"
    "|sphalerite|rock ?salt|perovskite|spinel|fluorite|pyrochlore|garnet|olivine|corundum|quartz"
    "|cristobalite|tridymite|calcite|aragonite|ha?ematite|magnetite|maghemite|pyrite|graphite"
    "|diamond|solid|liquid|gas|aqueous)"
)
_POLYTYPE = "(?:[1-9][0-9]?[HR]|3C|1T[d']?)"
_PREFIX = (
    rf"(?:{_GREEK}|δ|\\?delta|{_PHASE})(?: *- *| +)|{_GREEK}"
    rf"|(?:[acghmnoprtw]|nc|wz|zb|nano|poly|{_POLYTYPE}) *- *"
)
_SUFFIX = rf"(?:[slgc]|aq|cr|am|liq|sol|vit|{_GREEK}|{_PHASE}|{_POLYTYPE})\.?"
_AMOUNT = r" *([0-9.,][0-9.,/]*+(?:[eE][-+]?[0-9]+)?) *"
_CHARGE = "[0-9]?[-+]"

_Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], str]]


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


def _rules(*rules: tuple[str, str | Callable[[re.Match[str]], str]]) -> list[_Rule]:
    return [
        (re.compile(pattern), new if callable(new) else lambda _, text=new: text)  # type: ignore[misc]
        for pattern, new in rules
    ]


def _subscript(match: re.Match[str]) -> str:
    return match[1].translate(_LOWERED)


_CHARACTERS = _rules(
    (r"&#?\w{1,8};", lambda match: html.unescape(match[0])),
    (r"[^ -~₀-₉·]", _character),
)
_MARKUP = _rules(
    (r"(?i)</?(?:i|b|em|strong)>", ""),
    (rf"(?i)<(?:sub|inf)>{_AMOUNT}</(?:sub|inf)>", _subscript),
    (r"(?i)<sub>(\([a-z]+\))</sub>", lambda match: match[1]),
    (r"\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}", lambda match: f" {match[1]}/{match[2]} "),
    (rf"(?:_|\\textsubscript) *\{{{_AMOUNT}\}}", _subscript),
    (r"_\{(\([a-z]+\))\}", lambda match: match[1]),
    (r"_([0-9]*\.?[0-9]+(?:/[0-9]+|[eE][-+]?[0-9]+)?|\.(?=\$))", _subscript),
    (rf"(?i)<sup>{_CHARGE}</sup>|(?:\^|\\textsuperscript)\{{{_CHARGE}\}}|\^{_CHARGE}", " "),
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
    (r"[⁰¹²³⁴-⁹]?[⁺⁻]", " "),
    (rf"\A\s*+(?:(?:{_PREFIX})(?=[A-Z(\[]))?", ""),
    (rf"[(\[] *{_SUFFIX}(?: *, *{_SUFFIX})? *[)\]](?=\s*(?:\Z|[-+·*]))", " "),
)
_DECIMAL_COMMAS = _rules((r"(?<=[0-9₀-₉]),(?=[0-9₀-₉])", "."))
_MARKED_UP = re.compile(r"[<\\_^$]")
_ZERO_COMMA = re.compile(r"(?<![0-9₀-₉.])[0₀],[0-9₀-₉]")
# Markup nests, as in \mathrm{Fe_{\text{2}}}, and a pass removes at least one level.
_MARKUP_PASSES = 4


class BareText:
    """A formula without its markup and labels, which can trace a position back to the original."""

    def __init__(self, original: str) -> None:
        self.text = original
        self._edits: list[list[tuple[int, int, int]]] = []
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
        for edits in reversed(self._edits):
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
                new = replacement(match)
                pieces += [self.text[done : match.start()], new]
                edits.append((match.start(), len(match[0]), len(new)))
                done = match.end()
            self.text = "".join(pieces) + self.text[done:]
            self._edits.append(edits)
        return self.text != before
