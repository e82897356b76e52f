"""The second stage of the grammar: check the structure, and write it in the plain form.

::

    formula = part, {"·", part} | part, {("-" | "+"), part}
    part    = [amount], unit, {unit}
    unit    = (symbol | "(", formula, ")"), [amount]

The plain form has only symbols, round brackets and the decimal amounts that follow them.
"""

import math
import re
from dataclasses import dataclass

from skptg.chemistry.elements import ATOMIC_NUMBER

from .doubts import Refusal, check_one_reading
from .hints import explain_stray
from .markup import DIGITS, SUBSCRIPTS

MAX_DEPTH = 32

_FULL_SIZE = str.maketrans(SUBSCRIPTS, DIGITS)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
# The # stands for either size of digit. An unsigned capital E is no exponent in Bi2E3.
_NUMBER = (
    r"[#]++ *+/ *+[#]++|[1₁]E[#]++|[#]*+\.[#]++(?:[eE][-+]?[#]++)?"
    r"|[#]++(?:\.?(?:e[-+]?|E[-+])[#]++)?"
)
_TOKEN = re.compile(
    r"(?P<symbol>[A-Z][a-z]?)"
    rf"|(?P<amount>{_NUMBER.replace('#', '0-9')}|{_NUMBER.replace('#', '₀-₉')})"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<dot>[·*]|\.(?= *[A-Z(\[]))|(?P<dash>[-+])"
    r"|(?P<end>\Z)|(?P<stray>[^ ])"
)
_WATER = ("H2.0O", "(H2.0O)")


@dataclass(slots=True)
class Part:
    """One compound of a hydrate, adduct or mixture, or the whole of a simple formula."""

    position: int
    coefficient: float | None
    #: Each is a symbol or a bracketed plain formula, with its amount if one is written.
    units: list[tuple[str, float | None]]
    #: "dot" or "dash": the kind of sign between this part and the one before.
    joint: str | None

    @property
    def plain(self) -> str:
        """The part in the plain form, without its coefficient."""
        return "".join(unit if amount is None else f"{unit}{amount}" for unit, amount in self.units)

    @property
    def is_element(self) -> bool:
        """Whether the part is a single symbol, with or without an amount."""
        return len(self.units) == 1 and self.units[0][0] in ATOMIC_NUMBER

    @property
    def is_bare_element(self) -> bool:
        """Whether the part is a single symbol with no amount after it."""
        return self.is_element and self.units[0][1] is None

    @property
    def has_share(self) -> bool:
        """Whether the part says how much of it there is, as 0.7BiFeO3 and (BiFeO3)0.7 do."""
        is_group = len(self.units) == 1 and not self.is_element
        return self.coefficient is not None or (is_group and self.units[0][1] is not None)


class Reader:
    """A recursive-descent reader of one formula that has no markup."""

    def __init__(self, written: str) -> None:
        self.text = written.translate(_FULL_SIZE)
        self._tokens = _TOKEN.finditer(written)
        self._token = next(self._tokens)

    def read(self) -> list[Part]:
        """Return the outermost parts, whose shares are still to be checked, or raise a Refusal."""
        check_one_reading(self.text)
        parts = self._parts(depth=0)
        if self._token.lastgroup != "end":
            raise self._unexpected()
        return parts

    def join(self, parts: list[Part]) -> str:
        """Return the plain form of parts whose coefficients count moles."""
        first = parts[0]
        if len(parts) == 1:
            if first.coefficient is not None:
                cause = "a leading number may be a coefficient, a mass number or part of a name"
                raise Refusal(cause, first.position)
            return first.plain
        if parts[1].joint == "dash":
            _check_molar(parts, self.text)
        return "".join(
            f"({part.plain}){'' if part.coefficient is None else part.coefficient}"
            for part in parts
        )

    def _advance(self) -> re.Match[str]:
        token, self._token = self._token, next(self._tokens)
        return token

    def _unexpected(self) -> Refusal:
        return explain_stray(self.text, self._token.start())

    def _parts(self, depth: int) -> list[Part]:
        parts = [self._part(depth, joint=None)]
        while (joint := self._token.lastgroup) in ("dot", "dash"):
            sign = self._advance()
            if parts[-1].joint not in (None, joint):
                cause = "a dot and a dash together leave a coefficient's reach open; add brackets"
                raise Refusal(cause, sign.start())
            parts.append(self._part(depth, joint))
            if joint == "dot":
                self._check_dot(sign.start(), parts[-2], parts[-1])
        return parts

    def _part(self, depth: int, joint: str | None) -> Part:
        part = Part(self._token.start(), self._amount(), [], joint)
        while (kind := self._token.lastgroup) in ("symbol", "open"):
            unit = self._symbol() if kind == "symbol" else self._group(depth + 1)
            part.units.append((unit, self._amount()))
        if not part.units or kind in ("amount", "stray"):
            raise self._unexpected()
        return part

    def _symbol(self) -> str:
        symbol = "H" if self._token[0] == "D" else self._token[0]
        if symbol not in ATOMIC_NUMBER:
            raise self._unexpected()
        self._advance()
        return symbol

    def _group(self, depth: int) -> str:
        opening = self._advance()
        if depth > MAX_DEPTH:
            raise Refusal(f"brackets are nested more than {MAX_DEPTH} deep", opening.start())
        parts = self._parts(depth)
        if self._token[0] != _CLOSING[opening[0]]:
            raise Refusal(
                f"{opening[0]!r} has no matching {_CLOSING[opening[0]]!r}", opening.start()
            )
        self._advance()
        return f"({self.join(parts)})"

    def _amount(self) -> float | None:
        if self._token.lastgroup != "amount":
            return None
        start, end = self._advance().span()
        number = self.text[start:end]
        if number[0] == "0" and number[1:2].isdigit():
            cause = "an amount starts with a zero, which may stand for the letter O"
            raise Refusal(cause, start, f"{self.text[:start]}O{self.text[start + 1 :]}")
        numerator, _, denominator = number.partition("/")
        if denominator and not float(denominator):
            raise Refusal(f"the amount {number} divides by zero", start)
        amount = float(numerator) / float(denominator or 1)
        if not math.isfinite(amount) or (not amount and re.match("[0.]*[1-9]", number)):
            raise Refusal("the amount is too large or too small for a float", start)
        return amount

    def _check_dot(self, position: int, left: Part, right: Part) -> None:
        """Refuse a raised decimal point, as in La0·7Sr0·3MnO3, or a times sign, as in Fe*2O3."""
        before, after = self.text[position - 1], self.text[position + 1]
        if not after.isdigit() or before == " ":
            return
        amount = left.units[-1][1]
        cut_short = amount == 1 or left.is_element or (right.is_element and before.isdigit())
        if amount == 0 or (cut_short and right.plain not in _WATER):
            cause = "the dot may be a decimal point; if it joins two compounds, put spaces round it"
            raise Refusal(cause, position, re.sub("(?<=[0-9])·(?=[0-9])", ".", self.text))


def balanced_alloy(parts: list[Part]) -> str | None:
    """Return Ti90Al6V4 for the parts of Ti-6Al-4V, or None if they are no such alloy."""
    base, *additions = parts
    shares = [part.coefficient for part in additions if part.coefficient is not None]
    if not additions or len(shares) < len(additions) or additions[0].joint != "dash":
        return None
    if not all(part.is_bare_element for part in parts) or sum(shares) >= 100:
        return None
    if base.coefficient is not None and not math.isclose(base.coefficient + sum(shares), 100):
        return None
    shares.insert(0, 100 - sum(shares))
    return "".join(f"{part.plain}{share:.12g}" for part, share in zip(parts, shares, strict=True))


def _check_molar(parts: list[Part], text: str) -> None:
    """Refuse parts joined by dashes unless they are a mixture with every share in moles."""
    dash = len(text[: parts[-1].position].rstrip()) - 1
    if alloy := balanced_alloy(parts):
        cause = f"an alloy's name gives percentages: write {alloy}, with amounts='weight' for wt%"
        raise Refusal(cause, parts[0].position)
    for part in parts:
        if not part.has_share and parts[-1].plain in _WATER:
            spelling = f"{text[:dash]}·{text[dash + 1 :]}"
            raise Refusal("a hydrate takes a middle dot", dash, spelling)
        if not part.has_share:
            cause = "each part of a mixture needs its share, as in 0.7BiFeO3-0.3BaTiO3"
            raise Refusal(cause, part.position)
    total = sum(part.coefficient or 0 for part in parts)
    if any(part.is_bare_element for part in parts) and total > 1.5:
        cause = "shares of metals, as in 94WC-6Co, may be by weight; for moles write (WC)94Co6"
        raise Refusal(cause, parts[0].position)
