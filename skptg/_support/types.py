"""Type names that the layers share."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Seed = int | np.random.RandomState | None
