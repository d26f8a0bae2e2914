"""Where many values lie among a few knots."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel

_CELLS = 4096


@kernel
def search(knots: NDArray[Any], values: NDArray[Any]) -> NDArray[np.uint8]:
    """How many of at most 255 rising knots lie below each value: 0 for NaN.

    It is `np.searchsorted`, begun from a table of even cells, of which few hold more than one knot.
    """
    places, padded = np.zeros(len(values), np.uint8), np.append(knots.astype(np.float64), np.inf)
    if not len(knots):
        return places
    cells, before = _cells(values, padded[0], padded[-2]), np.zeros(_CELLS + 1, np.uint8)
    for cell in _cells(padded[:-1], padded[0], padded[-2]):
        before[cell + 1 :] += np.uint8(1)
    for i in range(len(values)):
        place = np.uint64(before[cells[i]])
        place += np.uint64(padded[place] < values[i])
        while padded[place] < values[i]:
            place += np.uint64(1)
        places[i] = place
    return places


@kernel
def _cells(values: NDArray[Any], low: float, high: float) -> NDArray[np.uint16]:
    """No value has a later cell than a larger one. NaN has the first."""
    cells, scale = np.empty(len(values), np.uint16), _CELLS / (high - low)
    for i in range(len(values)):
        cell = (values[i] - low) * scale
        cell = cell if cell > 0 else 0.0
        cells[i] = np.int32(cell if cell < _CELLS - 1 else _CELLS - 1.0)
    return cells
