"""A cheap sketch of each series, which puts alike series side by side. It decides no result."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.distances.series import Series
from playprint.jit import kernel

_ACTIONS = 32
_PARTS = 4
_POWER_STEPS = 6


def sketched_actions(series: Series) -> NDArray[np.int64]:
    """For each action, its place among the most widely used, or -1."""
    users = np.bincount(series.actions)
    chosen = np.argsort(-users, kind="stable")[:_ACTIONS]
    places = np.full(len(users), -1)
    places[chosen] = np.arange(len(chosen))
    return places


@kernel
def outlines(series: Series, places: Any) -> Any:
    """Each series' total of every sketched action in each quarter."""
    found = np.zeros((len(series.lengths), (places.max() + 1) * _PARTS), np.float32)
    for s in range(len(found)):
        n = series.lengths[s]
        for row in range(series.first_row[s], series.first_row[s + 1]):
            if series.actions[row] < len(places) and places[series.actions[row]] >= 0:
                first = places[series.actions[row]] * _PARTS
                for j in range(n):
                    found[s, first + j * _PARTS // n] += series.values[series.starts[row] + j]
    return found


def neighborly_order(points: NDArray[np.float32], size: int) -> NDArray[np.int64]:
    """An order in which each run of `size` points is compact: halve along the widest direction."""
    if len(points) <= size:
        return np.arange(len(points))
    centred = points - points.mean(axis=0)
    along = centred @ centred[np.square(centred).sum(axis=1).argmax()]
    for _ in range(_POWER_STEPS):
        along = centred @ (along / (np.abs(along).max() or 1) @ centred)
    halves = np.split(np.argsort(along), [size * (-(-len(points) // size) // 2)])
    return np.concatenate([half[neighborly_order(points[half], size)] for half in halves])
