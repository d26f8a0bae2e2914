"""A fitted method with its training players, applied to new players a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from playprint.distances.measure import Prepared
from playprint.parallel import Workers
from playprint.players.cohort import Cohort, Indices
from playprint.players.methods import Settings
from playprint.players.methods.base import Method

Value = TypeVar("Value")

Batch = tuple[Cohort, Indices]
"""Players, and for each the key of the training players who may not be its neighbours."""

_BATCH_SESSIONS = 512
_BATCH_EVENTS = 200_000
_BATCH_DISTANCES = 2_000_000
_TILE_WIDTH = 2048


@dataclass(frozen=True, eq=False)
class Trained:
    settings: Settings
    cohort: Cohort
    method: Method

    @cached_property
    def prepared(self) -> Prepared:
        return self.settings.measure.prepare(self.cohort.sequences)

    def distances(self, players: Cohort, count: int | None = None) -> NDArray[Any]:
        """From a batch's sessions to all the training sessions, or to the first `count`."""
        count = len(self.cohort.sequences) if count is None else count
        queries = np.arange(len(players.sequences))
        distances = np.empty((len(queries), count))
        if count:
            measure = self.settings.measure
            own = measure.prepare(players.sequences)
            for start in range(0, count, _TILE_WIDTH):
                others = np.arange(start, min(start + _TILE_WIDTH, count))
                distances[:, start : start + len(others)] = measure.tile(
                    own, queries, self.prepared, others
                )
        return distances

    def barring(self, distances: NDArray[Any], batch: Batch, keys: Indices) -> NDArray[Any]:
        """A copy of `distances` that is infinite where the keys match."""
        players, barred = batch
        return np.where(barred[players.owners, None] == keys[self.cohort.owners], np.inf, distances)

    def batches(
        self,
        function: Callable[[Any, Batch], Value],
        shared: Any,
        players: Cohort,
        barred: Indices,
        pool: Workers,
        stage: str | None = "Predicting",
    ) -> Iterator[Value]:
        """Run `function(shared, batch)` over the players, who use the training alphabet."""
        _ = self.prepared  # once here, not once on each worker
        most = min(
            _BATCH_SESSIONS,
            max(16, _BATCH_DISTANCES // len(self.cohort.sequences)),
            max(16, len(players.sequences) // (4 * pool.n_jobs)),
        )
        return pool.map(function, shared, _Batches(players, barred, most), stage, native=True)

    def probabilities(
        self, players: Cohort, barred: Indices, keys: Indices, pool: Workers
    ) -> NDArray[Any]:
        """(players, classes). No player gets a vote from a training player with its key."""
        return np.vstack(list(self.batches(_probabilities, (self, keys), players, barred, pool)))


def _probabilities(shared: tuple[Trained, Indices], batch: Batch) -> NDArray[Any]:
    model, keys = shared
    distances = model.distances(batch[0], model.method.n_compared)
    if model.method.votes:
        distances = model.barring(distances, batch, keys)
    return model.method.probabilities(batch[0], distances)


class _Batches:
    """Runs of whole players, each cut from the cohort only when it is needed."""

    def __init__(self, players: Cohort, barred: Indices, sessions: int) -> None:
        self.players, self.barred = players, barred
        events = players.sequences.offsets[players.first]
        self.cuts = [0]
        while (start := self.cuts[-1]) < len(players):
            by_count = np.searchsorted(players.first, players.first[start] + sessions)
            by_events = np.searchsorted(events, events[start] + _BATCH_EVENTS)
            self.cuts.append(int(min(by_count, by_events, len(players))))

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def __getitem__(self, number: int) -> Batch:
        chosen = np.arange(self.cuts[number], self.cuts[number + 1])
        return self.players.take(chosen), self.barred[chosen]
