"""Type names that the layers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Features = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
#: The positions of the training rows and of the test rows.
Fold = tuple[Indices, Indices]
Seed = int | np.random.RandomState | None
