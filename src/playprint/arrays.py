"""Names for the arrays that rooms pass to each other. The store reads dtypes from them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]
Indices = NDArray[np.int64]  # places in another array, or numbers of them
Floats = NDArray[np.float64]
Matrix = NDArray[np.float64]  # of two dimensions
Singles = NDArray[np.float32]
Rows = NDArray[np.floating[Any]]  # of either precision
Pixels = NDArray[np.uint8]
