"""The last stage of the grammar: the arithmetic of plain formulas, a whole batch at a time."""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from skptg._support.types import Array, Indices
from skptg.chemistry.elements import SYMBOLS

# A term is a head, which is a symbol, a bracket or a formula's end, and then perhaps an amount.
_HEADS = (ascii_uppercase + "()\n").encode()
_OPEN, _CLOSE, _END = range(len(SYMBOLS), len(SYMBOLS) + 3)
_IS_HEAD = bytes(code in _HEADS for code in range(256))
_ONLY_AMOUNTS = bytes.maketrans(_HEADS + b"^", b"," * len(_HEADS) + b"e")
_NOT_AMOUNTS = (ascii_lowercase + " ").encode()
# Looking a number up is quicker than converting it, which NumPy does for any other.
_usual_amount = ({b"%d" % n: float(n) for n in range(1, 100)} | {b"": 1.0}).get


def _kinds_by_byte_pair() -> Indices:
    """Return each head's number, at the place of its two bytes read as a little-endian integer."""
    kinds = np.zeros((256, 256), np.intp)
    # Short heads go first, so that "Fe" overwrites its place among the pairs that start with "F".
    for kind, head in sorted(enumerate([*SYMBOLS, *"()\n"]), key=lambda item: len(item[1])):
        kinds.T[tuple(head.encode())] = kind
    return kinds.ravel()


_KINDS = _kinds_by_byte_pair()
_BYTE_PAIR = np.dtype("<u2")
_DEPTH_STEPS = np.array([0] * len(SYMBOLS) + [1, -1, 0])


def read_terms(formulas: Sequence[str]) -> tuple[Indices, Indices, Array]:
    """Return the row, the atomic number less one and the amount of each symbol, as written.

    The formulas must be in the plain form, or empty. Brackets are multiplied out, and symbols
    whose amount is zero are left out.
    """
    text = "\n".join([*formulas, " "]).encode()
    # The e of an exponent must outlive the removal of the symbols' lower-case letters.
    text = text.replace(b"e-", b"^-").replace(b"e+", b"^+")
    pair_at = np.ndarray(len(text) - 1, _BYTE_PAIR, text, 0, (1,))
    heads = np.frombuffer(text.translate(_IS_HEAD), bool).nonzero()[0]
    kinds = _KINDS.take(pair_at.take(heads))
    numbers = text.translate(_ONLY_AMOUNTS, _NOT_AMOUNTS).split(b",")[1:]
    amounts = np.fromiter(map(_usual_amount, numbers, numbers), float, len(numbers))
    if b"(" in text:
        _multiply_out(kinds, amounts)
    kept = ((kinds < _OPEN) & amounts.astype(bool)).nonzero()[0]
    return (kinds == _END).cumsum()[kept], kinds[kept], amounts[kept]


def count_atoms(formula: str) -> dict[str, float]:
    """Return the amount of each element of one plain formula, in the order written."""
    _, columns, counts = read_terms([formula])
    atoms: dict[str, float] = {}
    for column, count in zip(columns.tolist(), counts.tolist(), strict=True):
        atoms[SYMBOLS[column]] = atoms.get(SYMBOLS[column], 0.0) + count
    return atoms


@np.errstate(all="ignore")  # The callers refuse amounts that overflow.
def _multiply_out(kinds: Indices, amounts: Array) -> None:
    """Multiply each amount, in place, by those of the brackets round it."""
    depths = np.add.accumulate(_DEPTH_STEPS[kinds])
    depth, outer = 1, (depths == 0).nonzero()[0]
    while len(inner := (depths == depth).nonzero()[0]):
        # The next term that is one level further out is the closing bracket.
        amounts[inner] *= amounts[outer[outer.searchsorted(inner)]]
        depth, outer = depth + 1, inner
