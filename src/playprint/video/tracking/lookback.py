"""Looking back along (frames, tracks) arrays. Nothing looks ahead, so a stream can be measured."""

from __future__ import annotations

from typing import Any

import numpy as np

SHORT, LONG = 16, 80  # frames that a habit looks back: at a move, and at an errand
NEVER = LONG + 2  # frames since something that is longer ago than any habit looks
HISTORY = LONG + 2 * SHORT  # enough for a habit that looks back at a habit


def earlier(values: Any, frames: int = 1, fill: int = 0) -> Any:
    """The values of so many frames before."""
    shifted = np.full_like(values, fill)
    shifted[frames:] = values[:-frames]
    return shifted


def since(flags: Any) -> Any:
    """How many frames ago a flag was last set, leaving out the present frame."""
    now = np.arange(len(flags))[:, None]
    gone = now - np.maximum.accumulate(np.where(flags, now, -NEVER))
    return np.minimum(earlier(gone, 1, NEVER) + 1, NEVER)


def ago(values: Any, frames: Any) -> Any:
    """Each track's value so many frames before, or its first."""
    rows = np.maximum(np.arange(len(values))[:, None] - frames, 0)
    return values[rows, np.arange(values.shape[1])]


def recent(values: Any, frames: int) -> Any:
    """The sum over the last so many frames, the present one included."""
    totals = np.cumsum(values, 0)
    return totals - earlier(totals, frames)
