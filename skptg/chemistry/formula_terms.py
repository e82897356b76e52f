"""The last stage of the grammar: the arithmetic of plain formulas, a whole batch at a time."""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from .elements import SYMBOLS

# A term is a head, which is a symbol, a bracket or a formula's end, and then perhaps an amount.
_HEADS = (ascii_uppercase + "()\n").encode()
_OPEN, _CLOSE, _END = range(len(SYMBOLS), len(SYMBOLS) + 3)
_IS_HEAD = bytes(code in _HEADS for code in range(256))
_ONLY_AMOUNTS = bytes.maketrans(_HEADS + b"^", b"," * len(_HEADS) + b"e")
_NOT_AMOUNTS = (ascii_lowercase + " ").encode()


def _kinds_by_byte_pair() -> NDArray[np.uint8]:
    kinds = np.zeros((256, 256), np.uint8)
    # Short heads go first, so that "Fe" overwrites its place in the row of "F".
    for kind, head in sorted(enumerate([*SYMBOLS, *"()\n"]), key=lambda item: len(item[1])):
        kinds[tuple(head.encode())] = kind
    return kinds.ravel()


_KINDS = _kinds_by_byte_pair()


def read_terms(
    formulas: Sequence[str],
) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.float64]]:
    """Return the row, the atomic number less one and the amount of each symbol, as written.

    The formulas must be in the plain form, or empty. Brackets are multiplied out, and symbols
    whose amount is zero are left out.
    """
    text = "\n".join([*formulas, " "]).encode()
    # The e of an exponent must outlive the removal of the symbols' lower-case letters.
    text = text.replace(b"e-", b"^-").replace(b"e+", b"^+")
    byte_pairs = np.ndarray(len(text) - 1, ">u2", text, strides=(1,))
    kinds = _KINDS.take(byte_pairs.compress(np.frombuffer(text.translate(_IS_HEAD), bool)))
    numbers = text.translate(_ONLY_AMOUNTS, _NOT_AMOUNTS).split(b",")[1:]
    amounts = np.array([float(number) if number else 1.0 for number in numbers])
    if b"(" in text:
        _multiply_out(kinds, amounts)
    kept = np.logical_and(kinds < _OPEN, amounts).nonzero()[0]
    return (kinds == _END).cumsum()[kept], kinds[kept], amounts[kept]


def _multiply_out(kinds: NDArray[np.uint8], amounts: NDArray[np.float64]) -> None:
    """Multiply each amount, in place, by those of the brackets round it, innermost first."""
    closes = kinds == _CLOSE
    depths = np.subtract(kinds == _OPEN, closes, dtype=np.int8).cumsum()
    with np.errstate(all="ignore"):
        for depth in range(depths.max(), 0, -1):
            ends = (closes & (depths == depth - 1)).nonzero()[0]
            inside = (depths >= depth).nonzero()[0]
            amounts[inside] *= amounts[ends[ends.searchsorted(inside)]]
