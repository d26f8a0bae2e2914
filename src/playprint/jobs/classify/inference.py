"""A fitted method with its training players, applied to new players a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from playprint.distances.nearest import Index
from playprint.jobs.classify.methods import Settings
from playprint.jobs.classify.methods.base import Method, Nearest
from playprint.parallel import Workers
from playprint.play.cohort import Cohort, Indices

Value = TypeVar("Value")

Batch = tuple[Cohort, Indices]
"""Players, and for each the key of the training players who may not be its neighbours."""

_BATCH_SESSIONS = 512
_BATCH_EVENTS = 200_000
_BATCH_DISTANCES = 8_000_000


@dataclass(frozen=True, eq=False)
class Trained:
    settings: Settings
    cohort: Cohort
    method: Method

    @cached_property
    def index(self) -> Index:
        return Index.of(self.settings.measure, self.cohort.sequences, self.cohort.owners)

    def nearest(
        self, batch: Batch, keys: Indices, count: int, **options: Any
    ) -> tuple[Indices, NDArray[np.float64]]:
        """`Index.nearest` among the training players whose key is not the player's own."""
        players, barred = batch
        count, keys = min(count, len(self.cohort)), keys[self.cohort.owners]
        found = self.index.nearest(
            players.sequences, count, barred[players.owners], keys, **options
        )
        if options.get("shortlist") is not None and len(
            short := np.flatnonzero(found[0][:, -1] < 0)
        ):
            # These shortlists hold many sessions of too few players.
            found[0][short], found[1][short] = self.index.nearest(
                players.sequences[short], count, barred[players.owners[short]], keys
            )
        return found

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
        if self.method.votes:
            _ = self.index  # once here, not once on each worker
        return np.vstack(list(self.batches(_probabilities, (self, keys), players, barred, pool)))


def _probabilities(shared: tuple[Trained, Indices], batch: Batch) -> NDArray[Any]:
    model, keys = shared
    return model.method.probabilities(batch[0], partial(model.nearest, batch, keys))


def searched_once(search: Callable[[], tuple[Indices, NDArray[np.float64]]]) -> Nearest:
    """The first neighbours of one search, which runs only if they are asked for."""
    once = cache(search)
    return lambda count: (once()[0][:, :count], once()[1][:, :count])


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
