"""Rows of numbers with their players: all that this package sees of any play."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playprint.arrays import Indices, Matrix, Rows

_COMPONENTS = 160  # which bounds the time of each refit
_FLOOR = 0.5  # of the mean variance, so that no feature is magnified much more than the usual one


@dataclass(frozen=True)
class Sample:
    """Some of one player's play, such as a recording, as (rows, features) in order of time."""

    player: int
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)


def evenly(count: int, most: int) -> Indices:
    """Up to `most` of `count` indices, evenly spaced."""
    kept = min(count, most)
    return ((np.arange(kept) + 0.5) * count / max(kept, 1)).astype(np.intp)


def n_players(samples: Sequence[Sample]) -> int:
    """How many players made these samples."""
    return len({sample.player for sample in samples})


def scales(rows: Rows) -> Matrix:
    """Each feature's spread, with a floor so that one that hardly varies is not magnified."""
    variance = rows.var(0, dtype=np.float64)
    return np.asarray(np.sqrt(variance + _FLOOR * variance.sum() / max(1, len(variance)) + 1e-8))


def principal_axes(rows: Matrix) -> Matrix:
    """The directions in which centred rows vary most. The others would be shrunk away."""
    count, width = rows.shape
    size = min(count, width)
    kept = min(_COMPONENTS, size)
    gram = rows.T @ rows if width <= count else rows @ rows.T
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[size - kept :], vectors[:, size - kept :]
    if width <= count:
        return vectors
    return np.asarray(rows.T @ vectors / np.sqrt(np.maximum(values, 1e-6)))
