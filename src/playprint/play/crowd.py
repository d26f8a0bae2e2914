"""A log of any size as chunks of players, which are slices of memory or of buckets on disk.

Jobs decide what holds for the whole log on a sample, and then map over the chunks. Both depend on
the players' ids alone, so an answer is the same wherever the log is and however its rows lie.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Indices
from playprint.errors import counted
from playprint.parallel import Workers, stop_point
from playprint.play import table
from playprint.play.log import offsets_of
from playprint.play.table import AnyPlay, Play, id_hashes, longest

Value = TypeVar("Value")
Loader = Callable[[], Play]
Step = Callable[[Any], tuple[Any, Counter[str]]]
"""Play -> the same players' play, and how many of them each change was made to."""

_GLANCED = 4000  # players, among whom a change for 1% of the log shows 40 times
_GLANCED_EVENTS = (400_000, 2_000_000)  # the least is what any decision looks at


class Bucket(NamedTuple):
    """Who is in a bucket, in the order of `Play.shuffle(0)`."""

    players: list[str]
    lengths: Indices
    chunks: list[Indices]
    alphabet: tuple[str, ...]

    @classmethod
    def of(cls, play: Play) -> Bucket:
        return cls(play.players, play.lengths, _chunks(play), play.sequences.alphabet)


@dataclass(eq=False)
class Crowd:
    players: list[str]
    lengths: Indices
    tasks: list[list[Indices]]
    """The players of each task's chunks. End to end, they are in the order of `shuffle(0)`."""
    store: Play | Sequence[Loader]
    """All the play, or what loads each task's."""
    pool: Workers
    steps: tuple[Step, ...] = ()
    """What is done to play as it is loaded."""
    changes: Counter[str] = field(default_factory=Counter, init=False)
    """What the steps did in the last `map`, each with how many players it was done to."""

    @classmethod
    def of(cls, play: Play, pool: Workers) -> Crowd:
        return cls(play.players, play.lengths, [[chunk] for chunk in _chunks(play)], play, pool)

    @classmethod
    def on_disk(cls, buckets: list[Bucket], loaders: Sequence[Loader], pool: Workers) -> Crowd:
        starts = offsets_of([len(bucket.players) for bucket in buckets])
        tasks = [[c + n for c in b.chunks] for b, n in zip(buckets, starts, strict=False)]
        players = [player for bucket in buckets for player in bucket.players]
        return cls(players, np.concatenate([b.lengths for b in buckets]), tasks, loaders, pool)

    def __len__(self) -> int:
        return len(self.players)

    def then(self, *steps: Step) -> Crowd:
        return replace(self, steps=(*self.steps, *steps))

    def shuffle(self, seed: int) -> Indices:
        """As `Play.shuffle`."""
        return np.argsort(id_hashes(self.players, seed), kind="stable") if seed else self._order

    @cached_property
    def _order(self) -> Indices:
        return np.concatenate([chunk for task in self.tasks for chunk in task])

    def map(
        self, function: Callable[..., Value], shared: Any, stage: str, *columns: NDArray[Any]
    ) -> Iterator[tuple[Indices, Value]]:
        """Each chunk's players, and `function(shared, its play, its rows of each of columns)`."""
        tasks, self.changes = _Tasks(self, columns), Counter()
        found = self.pool.map(_run, (self.steps, function, shared), tasks, stage)
        for chunks, results in zip(self.tasks, found, strict=True):
            for chunk, (value, changes) in zip(chunks, results, strict=True):
                self.changes += changes
                yield chunk, value

    def sample(self, chosen: Indices, events: int) -> Play:
        """As `Play.sample`."""
        return self.take(chosen, longest(self.lengths[chosen], events))

    def batches(self, chosen: Indices) -> Iterator[tuple[Indices, Play]]:
        """Players who are spread thinly over the chunks, gathered into a few new ones."""
        chosen = self._order[np.isin(self._order, chosen)]
        keys = offsets_of(self.lengths[chosen])[:-1] // table.CHUNK_EVENTS
        keys += np.arange(len(chosen)) // table.CHUNK_PLAYERS
        for own in np.split(chosen, np.flatnonzero(np.diff(keys, prepend=-1)))[1:]:
            yield own, self.take(own)

    def take(self, chosen: Indices, most: int | None = None) -> Play:
        """Some players, in memory and in that order, each with up to `most` events."""
        if isinstance(self.store, Play):
            return _taken((self.steps, most), (self.store, chosen))
        starts = [chunks[0][0] for chunks in self.tasks]
        order = np.argsort(chosen)
        shares = np.split(chosen[order], np.searchsorted(chosen[order], starts[1:]))
        own = zip(self.store, shares, starts, strict=True)
        tasks = [(load, rows - start) for load, rows, start in own if len(rows)]
        taken = reduce(Play.joined, self.pool.map(_taken, (self.steps, most), tasks))
        return taken.take(np.argsort(order))


def glance(events: Play | Crowd) -> Play:
    """The sample on which to decide what holds for a whole log. A small log is its own."""
    order, (least, most) = events.shuffle(0), _GLANCED_EVENTS
    enough = int(np.searchsorted(events.lengths[order].cumsum(), least))
    return events.sample(order[: max(_GLANCED, enough)], most)


def applied(steps: Sequence[Step], events: AnyPlay) -> tuple[AnyPlay, Counter[str]]:
    changes: Counter[str] = Counter()
    for step in steps:
        events, made = step(events)
        changes += made
    return events, changes


def in_words(changes: Counter[str], n_players: int) -> list[str]:
    """Each change, with how many players it befell unless that is all."""
    return [
        f"for {count:,} of {counted(n_players, 'player')}, " * (count < n_players) + change
        for change, count in changes.items()
    ]


@dataclass(frozen=True)
class _Tasks:
    crowd: Crowd
    columns: tuple[NDArray[Any], ...]

    def __len__(self) -> int:
        return len(self.crowd.tasks)

    def __getitem__(self, number: int) -> tuple[Play | Loader, list[int], list[Any]]:
        store, chunks = self.crowd.store, self.crowd.tasks[number]
        rows = [[column[chunk] for column in self.columns] for chunk in chunks]
        play = store.take(chunks[0]) if isinstance(store, Play) else store[number]
        return play, list(map(len, chunks)), rows


def _run(
    job: tuple[Sequence[Step], Callable[..., Value], Any],
    task: tuple[Play | Loader, list[int], list[Any]],
) -> list[tuple[Value, Counter[str]]]:
    (steps, function, shared), (source, sizes, rows), found = job, task, []
    play = source if isinstance(source, Play) else source()
    for start, size, own in zip(offsets_of(sizes), sizes, rows, strict=False):
        stop_point()
        events, changes = applied(steps, play.take(start + np.arange(size)))
        found.append((function(shared, events, *own), changes))
    return found


def _taken(job: tuple[Sequence[Step], int | None], task: tuple[Play | Loader, Indices]) -> Play:
    (steps, most), (source, rows) = job, task
    play = applied(steps, (source if isinstance(source, Play) else source()).take(rows))[0]
    return play.cut(most or play.lengths)  # a copy, which holds on to no bucket


def _chunks(play: Play) -> list[Indices]:
    """Halve the range of the ids' hashes until each piece is small. A bucket is one such range."""
    hashes = id_hashes(play.players, 0)
    return _halved(np.argsort(hashes, kind="stable"), 63, hashes, play.lengths)


def _halved(own: Indices, bit: int, hashes: NDArray[np.uint64], lengths: Indices) -> list[Indices]:
    small = len(own) <= table.CHUNK_PLAYERS and lengths[own].sum() <= table.CHUNK_EVENTS
    if small or len(own) == 1 or bit < 0:
        return [own] if len(own) else []
    high = hashes[own] >> np.uint64(bit) & 1 == 1
    return [c for half in (~high, high) for c in _halved(own[half], bit - 1, hashes, lengths)]
