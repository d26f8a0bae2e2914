"""The one table of play: events in sessions, sessions by player, and the ways to select them."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playprint.arrays import Flags, Floats, Indices
from playprint.play.channels import TIMES
from playprint.play.inputs import recoded
from playprint.play.log import ActionLog, Sequences, members, offsets_of, ranges
from playprint.store.schema import Offsets

CHUNK_EVENTS = 200_000
CHUNK_PLAYERS = 2000


@dataclass(frozen=True, eq=False)
class Play:
    """Player `p` owns the sessions `sequences[first[p] : first[p + 1]]`."""

    players: list[str]
    sequences: Sequences
    first: Annotated[Indices, Offsets("players", "sequences")]

    @staticmethod
    def of(log: ActionLog) -> Play:
        """The players in order of their first session, with times in seconds if that is known."""
        play = Play.grouped(*numbered(log.players), log.sequences)
        times, per_second = play.sequences.times, play.sequences.per_second
        if times is None or per_second is None or per_second == 1:
            return play
        sequences = replace(play.sequences, times=times / per_second, per_second=1.0)
        return replace(play, sequences=sequences)

    @staticmethod
    def grouped(owners: Indices, players: list[str], sequences: Sequences) -> Play:
        """Sessions in any order, each with its owner's place in `players`."""
        order = np.argsort(owners, kind="stable")
        return Play(players, sequences[order], offsets_of(np.bincount(owners)))

    @staticmethod
    def of_sessions(sequences: Sequences) -> Play:
        """Each session as a player without an id."""
        return Play([""] * len(sequences), sequences, np.arange(len(sequences) + 1))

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

    @cached_property
    def session_owners(self) -> Indices:
        """Each session's player."""
        return np.repeat(np.arange(len(self)), np.diff(self.first))

    @property
    def columns(self) -> dict[str, Floats]:
        """The times, under `TIMES`, and the fields."""
        times = self.sequences.times
        return ({} if times is None else {TIMES: times}) | dict(self.sequences.fields)

    def with_columns(self, columns: Mapping[str, Floats]) -> Self:
        """The same events with other numbers in some of their `columns`."""
        fields = self.columns | dict(columns)
        times = fields.pop(TIMES, None)
        return replace(self, sequences=replace(self.sequences, times=times, fields=fields))

    def readings(self, column: str) -> Floats:
        """A field's values or, for the times, the pause before each event. NaN is none."""
        if column != TIMES:
            return self.sequences.fields[column]
        pauses = np.diff(self.columns[TIMES], prepend=0).round(6)
        pauses[self.sequences.offsets[:-1]] = np.nan
        return pauses

    def count(self, marked: Flags) -> Indices:
        """How many of each player's events are `marked`."""
        return np.add.reduceat(marked, self.cuts[:-1], dtype=np.int64)

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """Average rows of sessions into rows of players."""
        if len(values) == len(self):
            return values
        return np.asarray((np.add.reduceat(values, self.first[:-1]).T / np.diff(self.first)).T)

    def take(self, chosen: ArrayLike) -> Self:
        """The chosen players, in that order. Adjacent ones share this table's memory."""
        chosen = np.asarray(chosen, np.int64)
        sessions, first = members(self.first, chosen)
        return self._selection(chosen, self.sequences[sessions], first)

    def head(self, sessions: int, least: int = 1) -> Self:
        """As many of the first players as have `sessions` in all, but at least `least`."""
        count = max(least, int(np.searchsorted(self.first, sessions, "right")) - 1)
        return self if count >= len(self) else self.take(np.arange(count))

    def spans(self, owners: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Self:
        """A player for each of `owners`, who has that one's events from `starts` up to `ends`."""
        owners = np.asarray(owners)
        sizes = np.minimum(ends, self.lengths[owners]) - starts
        return self._of_events(owners, *ranges(self.cuts[owners] + starts, sizes))

    def cut(self, lengths: ArrayLike) -> Self:
        """Each player's first events."""
        return self.spans(np.arange(len(self)), 0, lengths)

    def sample(self, chosen: Indices, events: int) -> Self:
        """The chosen players, of whom the longest are cut until `events` hold them all."""
        return self.spans(chosen, 0, longest(self.lengths[chosen], events))

    def only(self, kept: NDArray[Any]) -> Self:
        """Some of the events, and the players who have any of them. A 2 keeps an event twice."""
        if (kept == 1).all():
            return self
        sizes, events = self.count(kept), np.arange(len(kept)).repeat(kept)
        return self._of_events(np.flatnonzero(sizes), events, offsets_of(sizes[sizes > 0]))

    def _of_events(self, owners: Indices, events: Indices, cuts: Indices) -> Self:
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
        return self._selection(owners, sequences, np.searchsorted(offsets, cuts))

    def _selection(self, chosen: Indices, sequences: Sequences, first: Indices) -> Self:
        """Every selection ends here, so a table with more columns for a player extends this."""
        players = [self.players[p] for p in chosen.tolist()]
        return replace(self, players=players, sequences=sequences, first=first)

    def joined(self, other: Play) -> Play:
        """These players and then another log's. Its new actions come last in the alphabet."""
        a = self.sequences
        b = recoded(other.sequences, tuple(dict.fromkeys(a.alphabet + other.sequences.alphabet)))
        sequences = replace(
            b,
            codes=np.append(a.codes, b.codes),
            offsets=np.append(a.offsets, a.offsets[-1] + b.offsets[1:]),
            times=None if a.times is None or b.times is None else np.append(a.times, b.times),
            fields={name: np.append(a.fields[name], b.fields[name]) for name in a.fields},
            starts=None if a.starts is None or b.starts is None else np.append(a.starts, b.starts),
        )
        first = np.append(self.first, self.first[-1] + other.first[1:])
        return Play(self.players + other.players, sequences, first)

    def shuffle(self, seed: int) -> Indices:
        """An order that looks random and depends on ids alone, so that samples of two logs meet."""
        return np.argsort(id_hashes(self.players, seed), kind="stable")


AnyPlay = TypeVar("AnyPlay", bound=Play)
Part_co = TypeVar("Part_co", covariant=True)


class Divisible(Protocol[Part_co]):
    """`Play`, or another grouping of sessions with the same three members."""

    @property
    def first(self) -> Indices: ...
    @property
    def cuts(self) -> Indices: ...
    def take(self, chosen: ArrayLike) -> Part_co: ...


class Chunks(Generic[Part_co]):
    """All players, or the `chosen`, as tasks for `Workers.map`. Each is made when it is due.

    A chunk ends with the player who reaches any of its limits.
    """

    def __init__(
        self,
        events: Divisible[Part_co],
        chosen: Indices | None = None,
        *,
        most_events: int | None = None,
        most_sessions: int | None = None,
    ) -> None:
        chosen = np.arange(len(events.first) - 1) if chosen is None else chosen
        keys = np.arange(len(chosen)) // CHUNK_PLAYERS
        limits = (events.cuts, most_events or CHUNK_EVENTS), (events.first, most_sessions)
        for offsets, most in limits:
            if most:
                keys += offsets_of(np.diff(offsets)[chosen])[:-1] // most
        self.events = events
        self.players = np.split(chosen, np.flatnonzero(np.diff(keys, prepend=-1)))[1:]

    def __len__(self) -> int:
        return len(self.players)

    def __getitem__(self, number: int) -> Part_co:
        return self.events.take(self.players[number])

    def __iter__(self) -> Iterator[Part_co]:
        return map(self.events.take, self.players)


def session_chunks(sequences: Sequences, most_events: int | None = None) -> list[Sequences]:
    """`Chunks` of sessions whose players do not matter. They share the memory of `sequences`."""
    return [each.sequences for each in Chunks(Play.of_sessions(sequences), most_events=most_events)]


def numbered(values: Iterable[Hashable]) -> tuple[Indices, list[Any]]:
    """Number values by first appearance."""
    numbers: dict[Hashable, int] = {}
    places = [numbers.setdefault(value, len(numbers)) for value in values]
    return np.array(places, np.int64), list(numbers)


def places_in_groups(groups: Indices) -> Indices:
    """How many earlier entries each has in its group."""
    order, places = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def longest(lengths: Indices, events: int) -> int:
    """The length to which the longest players must be cut for `events` to hold them all."""
    lengths = np.sort(lengths)
    shares = (events - offsets_of(lengths)[:-1]) // np.arange(len(lengths), 0, -1)
    return max(int(shares.max()), 1)


def id_hashes(players: Iterable[str], seed: int) -> NDArray[np.uint64]:
    ids = (f"{seed} {player}".encode(errors="surrogatepass") for player in players)
    return np.array([digest(name) for name in ids], np.uint64)


def digest(data: Any) -> int:
    """64 bits that stand for some bytes."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
