"""From arrays to Python's own values."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def row_tuples(array: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """Yield each row of a matrix as a tuple.

    ``tolist`` is several times slower, since a list for each row keeps the garbage collector busy.
    """
    return zip(*array.T.tolist(), strict=True)
