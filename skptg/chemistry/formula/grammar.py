"""The second stage of the grammar: find the structure.

::

    formula = part, {"·", part} | part, {("-" | "+"), part}
    part    = [amount], unit, {unit}
    unit    = (symbol | "(", formula, ")"), [amount]
"""

import math
import re

from skptg.chemistry.elements import SYMBOLS

from .errors import FormulaError
from .hints import explain_stray
from .markup import FULL_SIZE
from .mixtures import WATER
from .tree import Part, Unit

MAX_DEPTH = 32

_SYMBOL_OF = {symbol: symbol for symbol in SYMBOLS} | {"D": "H"}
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


class Reader:
    """A recursive-descent reader of one formula that has no markup."""

    def __init__(self, written: str) -> None:
        self.text = written.translate(FULL_SIZE)
        self._tokens = _TOKEN.finditer(written)
        self._token = next(self._tokens)
        self._end = 0

    def read(self) -> list[Part]:
        """Return the outermost parts, whose meaning is still to be checked."""
        parts = self._parts(depth=0)
        if self._token.lastgroup != "end":
            raise self._unexpected()
        return parts

    def _advance(self) -> re.Match[str]:
        token, self._token = self._token, next(self._tokens)
        self._end = token.end()
        return token

    def _unexpected(self) -> FormulaError:
        return explain_stray(self.text, self._token.start())

    def _parts(self, depth: int) -> list[Part]:
        parts = [self._part(depth, joint=None)]
        while (joint := self._token.lastgroup) in ("dot", "dash"):
            sign = self._advance()
            if parts[-1].joint not in (None, joint):
                cause = (
                    "a dot and a dash together leave open what a coefficient covers; add brackets"
                )
                raise FormulaError(cause, sign.start())
            parts.append(self._part(depth, joint))
            if joint == "dot":
                self._check_dot(sign.start(), parts[-2], parts[-1])
        return parts

    def _part(self, depth: int, joint: str | None) -> Part:
        part = Part(self._token.start(), self._amount(), [], joint)
        while (kind := self._token.lastgroup) in ("symbol", "open"):
            part.units.append(self._unit(depth))
        if not part.units or kind in ("amount", "stray"):
            raise self._unexpected()
        return part

    def _unit(self, depth: int) -> Unit:
        position = self._token.start()
        if self._token.lastgroup == "open":
            symbol, parts = "", self._group(depth + 1)
        elif symbol := _SYMBOL_OF.get(self._token[0], ""):
            self._advance()
            parts = []
        else:
            raise self._unexpected()
        start, amount = self._token.start(), self._amount()
        number = "" if amount is None else self.text[start : self._end]
        return Unit(position, symbol, parts, amount, number, self._end)

    def _group(self, depth: int) -> list[Part]:
        opening = self._advance()
        if depth > MAX_DEPTH:
            raise FormulaError(f"brackets are nested more than {MAX_DEPTH} deep", opening.start())
        parts = self._parts(depth)
        if self._token[0] != _CLOSING[opening[0]]:
            raise FormulaError(
                f"{opening[0]!r} has no matching {_CLOSING[opening[0]]!r}", opening.start()
            )
        self._advance()
        return parts

    def _amount(self) -> float | None:
        if self._token.lastgroup != "amount":
            return None
        start, end = self._advance().span()
        number = self.text[start:end]
        numerator, _, denominator = number.partition("/")
        if denominator and not float(denominator):
            raise FormulaError(f"the amount {number} divides by zero", start)
        amount = float(numerator) / float(denominator or 1)
        if not math.isfinite(amount) or (not amount and re.match("[0.]*[1-9]", number)):
            raise FormulaError("the amount is too large or too small for a float", start)
        return amount

    def _check_dot(self, position: int, left: Part, right: Part) -> None:
        """Refuse a raised decimal point, as in La0·7Sr0·3MnO3, or a times sign, as in Fe*2O3."""
        before, after = self.text[position - 1], self.text[position + 1]
        if not after.isdigit() or before == " ":
            return
        amount = left.units[-1].amount
        cut_short = amount == 1 or left.is_element or (right.is_element and before.isdigit())
        if amount == 0 or (cut_short and right.plain not in (*WATER, "H20.0")):
            cause = "the dot may be a decimal point; if it joins two compounds, put spaces round it"
            raise FormulaError(cause, position, re.sub("(?<=[0-9])·(?=[0-9])", ".", self.text))
