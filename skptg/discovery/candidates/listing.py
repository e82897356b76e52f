"""What every list of candidates shares: its limits, its batches and its text."""

from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skptg._support.arrays import row_tuples
from skptg._support.types import Array, Indices
from skptg.chemistry import SYMBOLS, format_formula
from skptg.chemistry.elements import ATOMIC_NUMBER, check_symbols
from skptg.chemistry.formula.parsing import plain_forms

#: The most combinations that are tried for one frame, and for a stream of frames.
MAX_IN_MEMORY, MAX_STREAMED = 5_000_000, 1_000_000_000
ROWS_AT_ONCE = 2**16


def element_list(symbols: Iterable[str] | str) -> Indices:
    """Return the atomic numbers, less one, of a site's distinct elements. Text is one symbol."""
    distinct = check_symbols(dict.fromkeys([symbols] if isinstance(symbols, str) else symbols))
    return np.array([ATOMIC_NUMBER[symbol] - 1 for symbol in distinct], np.intp)


def check_count(count: int, limit: int, remedy: str) -> None:
    """Refuse more combinations than the limit."""
    if count > limit:
        raise ValueError(f"{count:,} combinations are more than {limit:,}. {remedy}")


def delivered(
    frames: Iterator[pd.DataFrame], n_tried: int, batch_size: int | None, remedy: str
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """Check the limit at once. Return one frame, or an iterator of frames of `batch_size` rows."""
    check_count(n_tried, MAX_STREAMED, remedy)
    if batch_size is None:
        check_count(n_tried, MAX_IN_MEMORY, f"{remedy} Or stream them, with batch_size.")
        return _as_input(pd.concat(frames))
    check_scalar(batch_size, "batch_size", Integral, min_val=1)
    return map(_as_input, _in_batches(frames, batch_size))


def _as_input(frame: pd.DataFrame) -> pd.DataFrame:
    """Move all but the formulas to the index, since a model takes other columns as conditions."""
    labels = pd.MultiIndex.from_frame(frame.drop(columns="formula"))
    formulas = frame[["formula"]].set_axis(labels)
    # A model that was made with amounts="weight" then still reads them as atoms.
    formulas.attrs["amounts"] = "atoms"
    return formulas


def _in_batches(frames: Iterator[pd.DataFrame], size: int) -> Iterator[pd.DataFrame]:
    waiting, n_waiting = [], 0
    for frame in filter(len, frames):
        waiting.append(frame)
        n_waiting += len(frame)
        if n_waiting >= size:
            rows, n_whole = pd.concat(waiting), n_waiting - n_waiting % size
            yield from (rows.iloc[start : start + size] for start in range(0, n_whole, size))
            waiting, n_waiting = [rows.iloc[n_whole:]], n_waiting - n_whole
    if n_waiting:
        yield pd.concat(waiting)


def formula_texts(elements: Indices, amounts: Array | Indices) -> list[str]:
    """Return what `format_formula` writes for each row of amounts, of shape (n_rows, n_sites)."""
    symbols = np.broadcast_to(np.array(SYMBOLS, object)[elements], amounts.shape)
    codes, values = pd.factorize(amounts.ravel())
    numbers = np.array(["" if n == 1 else f"{n:.12g}" for n in values.tolist()], object)
    pieces = np.stack([symbols, numbers[codes].reshape(amounts.shape)], axis=2)
    pieces[amounts == 0] = ""
    texts = list(map("".join, row_tuples(pieces.reshape(len(amounts), 2 * amounts.shape[1]))))
    # The usual spelling may be refused as a name or a slip, as Ti6Al4V is.
    _, refused = plain_forms(texts, "atoms")
    for row in refused:
        texts[row] = format_formula(dict(zip(symbols[row], amounts[row], strict=True)))
    return texts
