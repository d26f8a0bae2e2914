"""A log as one run of events for each account, and a tie between two of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Flags, Floats, Indices
from playprint.play.log import ActionLog

_SAMPLED = 200_000  # gaps
_TASK_EVENTS = 100_000


class Tie(NamedTuple):
    """Two accounts, and the stretch in which they are closest."""

    a: int
    b: int
    evidence: float
    """The log of a likelihood ratio: tied, against independent."""
    p_value: float
    """For the whole log: it allows for every pair, stretch and lag."""
    ours: NDArray[np.signedinteger[Any]]
    """The events of `a` that have a counterpart, as places in `Timelines`."""
    theirs: NDArray[np.signedinteger[Any]]
    """Their counterparts."""
    n_tried: int
    """How many of the stretch's events could have had one."""
    expected: float
    in_step: bool
    likeness: tuple[str, ...] = ()
    """What a script's counterparts share besides their action, in words."""


@dataclass(frozen=True, eq=False)
class Timelines:
    """Account `p` has the events `cuts[p] : cuts[p + 1]`, session by session."""

    log: ActionLog
    players: list[str]
    cuts: Indices
    rows: NDArray[np.int32]
    """Each event's place in the log."""
    codes: NDArray[np.int32]
    times: Floats | None
    """In seconds if the log says so, and since `origin` if it has a shared clock."""
    origin: float | None
    opens: Flags
    """The first event of each session."""
    matches: NDArray[np.int32]
    """What each event shares with others by design, or 0."""

    @classmethod
    def of(cls, log: ActionLog, matches: NDArray[np.int32] | None) -> Timelines:
        """Accounts are sorted by id, so that the order of a file's rows changes nothing."""
        sequences, players = log.sequences, sorted(set(log.players))
        numbers = {player: number for number, player in enumerate(players)}
        owners, starts = np.array([numbers[player] for player in log.players]), sequences.starts
        order = np.lexsort((owners,) if starts is None else (starts, owners))
        lengths = sequences.lengths[order]
        heads = lengths.cumsum() - lengths
        rows = (sequences.offsets[order] - heads).astype(np.int32).repeat(lengths)
        rows += np.arange(len(rows), dtype=np.int32)
        opens = np.zeros(len(rows), bool)
        opens[heads] = True
        times, origin = None, None
        if sequences.times is not None:
            times = sequences.times[rows]
            times /= sequences.per_second or 1
            if starts is not None:
                origin = float(np.floor(np.median(starts)))
                times += (starts[order] - origin).repeat(lengths)
        cuts = np.append(0, np.bincount(owners, sequences.lengths).astype(np.int64).cumsum())
        shared = np.zeros(len(rows), np.int32) if matches is None else matches[rows]
        return cls(log, players, cuts, rows, sequences.codes[rows], times, origin, opens, shared)

    def __len__(self) -> int:
        return len(self.players)

    @cached_property
    def some_gaps(self) -> Floats:
        """A sorted sample of the times from one event of a session to the next."""
        if self.times is None:
            return np.empty(0)
        events = np.arange(1, len(self.times), 1 + len(self.times) // _SAMPLED)
        events = events[~self.opens[events]]
        return np.sort((self.times[events] - self.times[events - 1]).round(6))

    @cached_property
    def tick(self) -> float:
        """The least difference that the clock shows."""
        steps = np.diff(np.unique(self.some_gaps))[:20]
        return float(np.median(steps).round(6)) if len(steps) else 0.0


def tasks(cuts: Indices) -> list[tuple[int, int]]:
    """Runs of accounts that have about as many events each."""
    firsts = np.unique(cuts[:-1] // _TASK_EVENTS, return_index=True)[1].tolist()
    return list(zip(firsts, [*firsts[1:], len(cuts) - 1], strict=True))


def owners_of(cuts: Indices) -> NDArray[Any]:
    """Each event's account."""
    return np.arange(len(cuts) - 1, dtype=np.int32).repeat(np.diff(cuts))
