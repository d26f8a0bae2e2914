"""The closest pairs of players, found a strip of sessions at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from playprint.arrays import Floats, Indices
from playprint.distances.nearest import Index
from playprint.parallel import Workers
from playprint.play.log import Sequences

_STRIPS = 24
_HEIGHTS = (16, 128)


class SessionPairs(NamedTuple):
    """Pairs of sessions, and their distances."""

    firsts: Indices
    seconds: Indices
    distances: Floats


class _Strip(NamedTuple):
    sessions: Indices
    start: int = 0
    limit: float = math.inf


def nearest_others(
    index: Index, sequences: Sequences, sessions: Indices, count: int, pool: Workers
) -> SessionPairs:
    """For some of the indexed `sequences`, the `count` nearest other players."""
    strips = [_Strip(part) for part in np.array_split(sessions, -(-len(sessions) // _HEIGHTS[0]))]
    parts = pool.map(_search, (index, sequences, count), strips, "Finding neighbours", native=True)
    return _joined(parts)


def closest_pairs(
    index: Index, sequences: Sequences, known: SessionPairs, top: int, pool: Workers
) -> SessionPairs:
    """The `top` closest pairs of players. Any that are `known` make the search quicker."""
    strips = _Strips(index, top, known)
    owners, (firsts, _, distances) = index.owners, strips.best
    count = min(top, int(owners[-1]))
    if len(distances) == top and distances[-1] == 0:
        # Only a pair with an earlier player can now win the tie.
        early = np.flatnonzero(owners <= owners[firsts[-1]])
        if len(early) < len(owners) / 2:
            strips.keep(nearest_others(index, sequences, early, count, pool))
            return strips.best
    shared = index, sequences, count
    for found in pool.map(_search, shared, strips, "Measuring distances", native=True):
        strips.keep(found)
    return strips.best


def best(found: SessionPairs, owners: Indices, top: int) -> SessionPairs:
    """The `top` distinct pairs of players, by distance and then by number."""
    firsts, seconds = owners[found.firsts], owners[found.seconds]
    order = np.lexsort((found.seconds, found.firsts, seconds, firsts, found.distances))
    distinct = np.unique(firsts[order] << 32 | seconds[order], return_index=True)[1]
    kept = order[np.sort(distinct)[:top]]
    return SessionPairs(found.firsts[kept], found.seconds[kept], found.distances[kept])


class _Strips:
    """Tasks that compare sessions with those after them, each as far as the best pairs so far."""

    def __init__(self, index: Index, top: int, known: SessionPairs) -> None:
        self.index, self.top, self.best = index, top, known
        self.height = int(np.clip(len(index.order) // _STRIPS, *_HEIGHTS))
        self.keep(known)

    def keep(self, found: SessionPairs) -> None:
        ones, others, distances = _joined([self.best, found])
        both = SessionPairs(np.minimum(ones, others), np.maximum(ones, others), distances)
        self.best = best(both, self.index.owners, self.top)

    def __len__(self) -> int:
        return -(-len(self.index.order) // self.height)

    def __getitem__(self, number: int) -> _Strip:
        start, distances = number * self.height, self.best.distances
        limit = distances[-1] if len(distances) == self.top else math.inf
        return _Strip(self.index.order[start : start + self.height], start, limit)


def _joined(parts: Iterable[SessionPairs]) -> SessionPairs:
    return SessionPairs(*map(np.concatenate, zip(*parts, strict=True)))


def _search(shared: tuple[Index, Sequences, int], strip: _Strip) -> SessionPairs:
    (index, sequences, count), (own, start, limit) = shared, strip
    owners = index.owners
    others, distances = index.nearest(
        sequences[own], count, owners[own], owners, start=start, limit=limit
    )
    rows, ranks = np.nonzero(others >= 0)
    return SessionPairs(own[rows], others[rows, ranks], distances[rows, ranks])
