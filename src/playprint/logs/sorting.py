"""Sorting events exactly and stably, in little memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Order = NDArray[np.int32]

PROBED_ROWS = 200_000  # first rows, which show how a file is ordered without sorting all of it
_STEP = 1 << 18  # rows at a time, to keep temporaries small


def stable_order(keys: Sequence[NDArray[Any]]) -> Order:
    """The rows in order of integer `keys`, first key first; ties stay as they are.

    Equal to `np.lexsort(keys[::-1])`. Logs mostly arrive in time order, so that sorting by the
    first key alone is tried first.
    """
    order = _sort_by(keys[0], np.arange(len(keys[0]), dtype=np.int32))
    if not is_sorted(keys, order):
        for key in reversed(keys):
            order = _sort_by(key, order)
    return order


def changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each value differs from the one before. The first does."""
    return np.concatenate([[True], values[1:] != values[:-1]])


def is_sorted(keys: Sequence[NDArray[Any]], order: Order) -> bool:
    for start in range(0, len(order), _STEP):
        rows = order[start : start + _STEP + 1]
        tied = np.ones(len(rows) - 1, bool)
        for key in keys:
            values = key.take(rows)
            if (tied & (values[1:] < values[:-1])).any():
                return False
            tied &= values[1:] == values[:-1]
            if not tied.any():
                break
    return True


def _sort_by(key: NDArray[Any], order: Order) -> Order:
    """`order[np.argsort(key[order], kind="stable")]`, several times as fast.

    NumPy sorts plain integers with SIMD, so each pass packs some of the key's bits above the row's
    position and sorts those, lowest bits first.
    """
    if is_sorted([key], order):
        return order
    spans = [slice(start, start + _STEP) for start in range(0, len(order), _STEP)]
    least = int(key.min())
    # Milliseconds held as finer fractions share a large factor, and need fewer passes without it.
    factor = 10**18 if least >= 0 else 1
    for span in spans:
        while factor > 1 and (key[span].astype(np.int64) // factor * factor != key[span]).any():
            factor //= 1000
    row_bits = len(order).bit_length()
    packed = np.empty(len(order), np.uint64)
    for shift in range(0, ((int(key.max()) - least) // factor).bit_length(), 64 - row_bits):
        for span in spans:
            digits = (key.take(order[span]).astype(np.int64) - least).view(np.uint64) // factor
            positions = np.arange(span.start, span.start + len(digits), dtype=np.uint64)
            packed[span] = digits >> shift << row_bits | positions
        packed.sort()
        packed &= (1 << row_bits) - 1
        order = order[packed.view(np.int64)]
    return order
