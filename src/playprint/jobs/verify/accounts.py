"""Accounts as runs of sessions, in the order of play."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playprint.arrays import Flags, Floats, Indices
from playprint.play.log import ActionLog, offsets_of, ranges
from playprint.play.table import Chunks, Play, places_in_groups

_TASK_EVENTS = 100_000
_TASK_SESSIONS = 4000


@dataclass(frozen=True, eq=False)
class Accounts:
    """Account `a` has the sessions `order[first[a] : first[a + 1]]` of `events`."""

    events: Play
    """Each of its players is one session."""
    order: Indices
    first: Indices
    when: Floats
    """For each of `order`, its time on a clock of all accounts, or else its place in its own."""
    new: Flags
    """For each of `order`, whether it is from the second of two logs."""

    @classmethod
    def of(cls, events: Play) -> Accounts:
        """Players' sessions as they stand, or by the shared clock if they have one."""
        count, starts = len(events.sequences), events.sequences.starts
        sessions = Play.of_sessions(events.sequences)
        order = np.arange(count) if starts is None else np.lexsort((starts, events.session_owners))
        return cls(sessions, order, events.first, np.zeros(count), np.zeros(count, bool))

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def counts(self) -> Indices:
        """Each account's number of sessions."""
        return np.diff(self.first)

    @cached_property
    def owners(self) -> Indices:
        return np.arange(len(self)).repeat(self.counts)

    @cached_property
    def lengths(self) -> Indices:
        """Each session's number of events."""
        return self.events.lengths[self.order]

    @cached_property
    def cuts(self) -> Indices:
        """Where each account's events would begin, were they in order."""
        return offsets_of(self.lengths)[self.first]

    def places(self, chosen: Indices | list[int]) -> Indices:
        """Where the chosen accounts' sessions are in `order`."""
        return ranges(self.first[chosen], self.counts[chosen])[0]

    def take(self, chosen: ArrayLike) -> Accounts:
        """The chosen accounts, with copies of their events in order."""
        chosen = np.asarray(chosen, np.int64)
        places, first = ranges(self.first[chosen], self.counts[chosen])
        events = self.events.take(self.order[places])
        return Accounts(events, np.arange(len(places)), first, self.when[places], self.new[places])

    def chunks(self, chosen: Indices | None = None, copies: int = 1) -> Chunks[Accounts]:
        """Tasks that stay small even if each is measured in so many `copies`."""
        events, sessions = _TASK_EVENTS // copies, _TASK_SESSIONS // copies
        return Chunks(self, chosen, most_events=events, most_sessions=sessions)

    def only(self, kept: Flags) -> Accounts:
        """Some of the sessions. An account may be left with none."""
        first = offsets_of(kept)[self.first]
        return Accounts(self.events, self.order[kept], first, self.when[kept], self.new[kept])

    def sample(self, chosen: Indices, events: int, sessions: int) -> Accounts:
        """Some of the chosen accounts, evenly spread, that hold about this much play at most."""
        places = self.places(chosen)
        excess = max(self.lengths[places].sum() / events, len(places) / sessions, 1)
        count = max(int(len(chosen) / excess), min(len(chosen), 100))
        return self.take(chosen[np.arange(count) * len(chosen) // count])


def read_accounts(
    logs: Sequence[ActionLog], admit: Callable[[ActionLog], Play]
) -> tuple[Accounts, list[str], list[str]]:
    """The accounts of one log or two, their ids in sorted order, and the names of `events`."""
    ids = sorted({player for log in logs for player in log.players})
    numbers = {player: number for number, player in enumerate(ids)}
    parts, names, keys = [], [], []
    for number, log in enumerate(logs):
        # Each session passes as a player, so that it is known again if others are dropped.
        parts.append(admit(replace(log, players=list(map(str, range(len(log)))))))
        kept = np.array(parts[-1].players, np.int64)
        parts[-1] = replace(parts[-1], players=[""] * len(kept))
        owners = np.array([numbers[player] for player in log.players])
        places, when = places_in_groups(owners), _openings(log, owners)
        own = log.sessions or [str(place + 1) for place in places.tolist()]
        names += [own[session] for session in kept.tolist()]
        keys.append(
            np.array([owners, owners * 0 + number, places if when is None else when])[:, kept]
        )
    owners, new, when = np.hstack(keys)
    order = np.lexsort((when, new, owners))
    first = np.searchsorted(owners[order], np.arange(len(ids) + 1))
    if len(logs) > 1 and any(log.sequences.starts is None for log in logs):
        when = new  # all that two logs without a shared clock say of time
    events = parts[0] if len(parts) == 1 else parts[0].joined(parts[1])
    return Accounts(events, order, first, when[order].astype(float), new[order] > 0), ids, names


def _openings(log: ActionLog, owners: Indices) -> NDArray[Any] | None:
    """When each session began, unless the clock starts again in each."""
    sequences, opens = log.sequences, log._opens
    if sequences.starts is not None or opens is None or sequences.times is None:
        return sequences.starts
    order = np.lexsort((opens, owners))
    middles = (opens + sequences.times[sequences.offsets[:-1] + sequences.lengths // 2])[order]
    apart = (opens[order][1:] > middles[:-1])[np.diff(owners[order]) == 0]
    return opens if 10 * apart.sum() > 9 * len(apart) else None
