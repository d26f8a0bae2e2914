"""Where many values lie among a few knots."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel

_BLOCK = 512  # values, which stay in the nearest cache while all the knots pass


@kernel
def search(knots: NDArray[Any], values: NDArray[Any]) -> NDArray[np.uint8]:
    """How many of at most 255 rising knots lie below each value: 0 for NaN.

    It is `np.searchsorted` with a block's searches side by side, and so with no branch to guess.
    """
    places, size = np.zeros(len(values), np.uint8), 2
    while size <= len(knots):
        size *= 2
    padded = np.full(size, np.inf)
    padded[: len(knots)] = knots
    for start in range(0, len(values), _BLOCK):
        own, found, stride = values[start : start + _BLOCK], places[start : start + _BLOCK], size
        while stride := stride // 2:
            middles = padded[stride - 1 :: 2 * stride]
            for i in range(len(own)):
                found[i] = 2 * found[i] + (middles[found[i]] < own[i])
    return places
