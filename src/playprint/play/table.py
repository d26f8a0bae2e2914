"""A log's events grouped by player, and the ways to cut them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playprint.play.channels import TIMES, Values
from playprint.play.log import ActionLog, Sequences

Indices = NDArray[np.int64]

_CHUNK_EVENTS = 200_000
_CHUNK_PLAYERS = 2000


@dataclass(frozen=True, eq=False)
class Play:
    """Player `p` owns the sessions `sequences[first[p] : first[p + 1]]`."""

    players: list[str]
    sequences: Sequences
    first: Indices

    @classmethod
    def of(cls, log: ActionLog) -> Play:
        """The players in order of their first session, with times in seconds if that is known."""
        numbers: dict[str, int] = {}
        owners = np.array([numbers.setdefault(player, len(numbers)) for player in log.players])
        sequences = log.sequences
        if (np.diff(owners) < 0).any():
            sequences = sequences[np.argsort(owners, kind="stable")]
        if sequences.times is not None and sequences.per_second not in (None, 1):
            seconds = sequences.times / (sequences.per_second or 1)
            sequences = replace(sequences, times=seconds, per_second=1.0)
        return cls(list(numbers), sequences, _offsets(np.bincount(owners)))

    def __len__(self) -> int:
        return len(self.players)

    @cached_property
    def cuts(self) -> Indices:
        """Where each player's events begin, and where the last one's end."""
        return self.sequences.offsets[self.first]

    @cached_property
    def lengths(self) -> Indices:
        """Each player's number of events."""
        return np.diff(self.cuts)

    @property
    def owners(self) -> Indices:
        """Each event's player."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def columns(self) -> dict[str, Values]:
        """The times, under `TIMES`, and the fields."""
        times = self.sequences.times
        return ({} if times is None else {TIMES: times}) | dict(self.sequences.fields)

    def with_columns(self, columns: Mapping[str, Values]) -> Play:
        """The same events with other numbers in some of their `columns`."""
        fields = self.columns | dict(columns)
        times = fields.pop(TIMES, None)
        return replace(self, sequences=replace(self.sequences, times=times, fields=fields))

    def readings(self, column: str) -> Values:
        """A field's values or, for the times, the pause before each event. NaN is none."""
        if column != TIMES:
            return self.sequences.fields[column]
        pauses = np.diff(self.columns[TIMES], prepend=0).round(6)
        pauses[self.sequences.offsets[:-1]] = np.nan
        return pauses

    def count(self, marked: NDArray[np.bool_]) -> Indices:
        """How many of each player's events are `marked`."""
        return np.add.reduceat(marked, self.cuts[:-1], dtype=np.int64)

    def spans(self, owners: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Play:
        """A player for each of `owners`, who has that one's events from `starts` up to `ends`."""
        owners = np.asarray(owners)
        sizes = np.minimum(ends, self.lengths[owners]) - starts
        cuts = _offsets(sizes)
        events = np.repeat(self.cuts[owners] + starts - cuts[:-1], sizes) + np.arange(cuts[-1])
        return self._of_events(owners, events, cuts)

    def only(self, kept: NDArray[Any]) -> Play:
        """Some of the events, and the players who have any of them. A 2 keeps an event twice."""
        if (kept == 1).all():
            return self
        sizes, events = self.count(kept), np.arange(len(kept)).repeat(kept)
        return self._of_events(np.flatnonzero(sizes), events, _offsets(sizes[sizes > 0]))

    def _of_events(self, owners: Indices, events: Indices, cuts: Indices) -> Play:
        old = self.sequences
        sessions = np.searchsorted(old.offsets, events, "right")
        opens = np.diff(sessions, prepend=0) != 0
        opens[cuts[:-1]] = True
        offsets = np.append(np.flatnonzero(opens), cuts[-1])
        sequences = replace(
            old,
            codes=old.codes[events],
            offsets=offsets,
            times=None if old.times is None else old.times[events],
            fields={name: values[events] for name, values in old.fields.items()},
            starts=None if old.starts is None else old.starts[sessions[opens] - 1],
        )
        players = [self.players[p] for p in owners.tolist()]
        return Play(players, sequences, np.searchsorted(offsets, cuts))

    def take(self, chosen: ArrayLike) -> Play:
        """The chosen players, in that order."""
        return self.spans(chosen, 0, self.lengths[np.asarray(chosen)])

    def cut(self, lengths: ArrayLike) -> Play:
        """Each player's first events."""
        return self.spans(np.arange(len(self)), 0, lengths)

    def joined(self, other: Play) -> Play:
        """These players and then another log's, whose alphabet begins with this one's."""
        a, b = self.sequences, other.sequences
        sequences = replace(
            b,
            codes=np.append(a.codes, b.codes),
            offsets=np.append(a.offsets, a.offsets[-1] + b.offsets[1:]),
            times=None if a.times is None or b.times is None else np.append(a.times, b.times),
            fields={name: np.append(a.fields[name], b.fields[name]) for name in a.fields},
            starts=None,
        )
        first = np.append(self.first, self.first[-1] + other.first[1:])
        return Play(self.players + other.players, sequences, first)

    def shuffle(self, seed: int) -> Indices:
        """An order that looks random and depends on ids alone, so that samples of two logs meet."""
        ids = (f"{seed} {player}".encode(errors="surrogatepass") for player in self.players)
        return np.argsort(np.array([digest(name) for name in ids], np.uint64), kind="stable")

    def sample(self, chosen: Indices, events: int) -> Play:
        """The chosen players, of whom the longest are cut until `events` hold them all."""
        lengths = np.sort(self.lengths[chosen])
        shares = (events - _offsets(lengths)[:-1]) // np.arange(len(lengths), 0, -1)
        return self.spans(chosen, 0, max(shares.max(), 1))


class Chunks:
    """All players, or the `chosen`, as tasks for `Workers.map`. Each is made when it is due."""

    def __init__(self, events: Play, chosen: Indices | None = None) -> None:
        chosen = np.arange(len(events)) if chosen is None else chosen
        keys = _offsets(events.lengths[chosen])[:-1] // _CHUNK_EVENTS
        keys += np.arange(len(chosen)) // _CHUNK_PLAYERS
        self.events, self.players = (
            events,
            np.split(chosen, np.unique(keys, return_index=True)[1])[1:],
        )

    def __len__(self) -> int:
        return len(self.players)

    def __getitem__(self, number: int) -> Play:
        return self.events.take(self.players[number])


def digest(data: Any) -> int:
    """64 bits that stand for some bytes."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _offsets(sizes: ArrayLike) -> Indices:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
