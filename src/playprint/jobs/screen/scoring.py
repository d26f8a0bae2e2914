"""Scoring a log's players, each against the population under the same telemetry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from playprint.features import calendar
from playprint.features.counts import Tally
from playprint.features.scaling import Table
from playprint.jobs.screen.model import Fitted, Screen
from playprint.jobs.screen.norm import Flags, Matrix
from playprint.jobs.screen.scorer import Scorer, Scores
from playprint.jobs.screen.telemetry import Telemetry
from playprint.parallel import Workers
from playprint.play.channels import TIMES
from playprint.play.table import Chunks, Indices, Play


class ScreenedLog(NamedTuple):
    events: Play
    keys: list[str] | None
    """What a model calls each player, if it holds verdicts."""
    calendar: Table | None
    """(players, 2, features)"""

    @classmethod
    def of(cls, events: Play, keys: list[str] | None) -> ScreenedLog:
        if (end := calendar.last_moment(events.sequences)) is None:
            return cls(events, keys, None)
        return cls(
            events, keys, np.stack(calendar.calendar(events.sequences, events.first, end), 1)
        )


class Evidence(NamedTuple):
    """What the reasons for a flag are made from."""

    telemetry: Telemetry
    tally: Tally
    scores: Scores


@dataclass
class Scored:
    """An entry for each player. One that was not scored has an oddness of -1."""

    oddness: Matrix
    groups: Indices
    states: Indices
    settled: Flags
    fits: dict[Telemetry, Fitted] = field(default_factory=dict)
    suspects: dict[int, Evidence] = field(default_factory=dict)
    """The players who are odd enough for a flag."""
    left_out: Counter[str] = field(default_factory=Counter)


def score(
    screen: Screen,
    log: ScreenedLog,
    parts: Mapping[Telemetry, Indices],
    false_alarms: float,
    pool: Workers,
    by_owner: bool = True,
) -> Scored:
    """`parts` has the players to score, by their telemetry."""
    n = len(log.events)
    scored = Scored(np.full(n, -1.0), np.full(n, -1), np.zeros(n, np.int64), np.zeros(n, bool))
    for telemetry, players in parts.items():
        if not len(players):
            continue
        fitted = scored.fits[telemetry] = screen.fitted(telemetry, pool, by_owner)
        tasks, limit = _Tasks(log, Chunks(log.events, players)), fitted.null.limit(false_alarms)
        found = pool.map(_chunk, (fitted.fit.scorer, telemetry, limit), tasks, "Screening")
        for own, (scores, odd, left_out) in zip(tasks.chunks.players, found, strict=True):
            scored.oddness[own], scored.groups[own] = scores.oddness, scores.groups
            scored.states[own], scored.settled[own] = scores.states, scores.settled
            scored.left_out += left_out
            for row, p in enumerate(np.flatnonzero(scores.oddness > limit).tolist()):
                figures = Scores._make(each[[p]] for each in scores)
                scored.suspects[int(own[p])] = Evidence(telemetry, odd[[row]], figures)
    return scored


@dataclass(frozen=True)
class _Tasks:
    log: ScreenedLog
    chunks: Chunks[Play]

    def __len__(self) -> int:
        return len(self.chunks)

    def __getitem__(self, number: int) -> ScreenedLog:
        (_, keys, hours), own = self.log, self.chunks.players[number]
        return ScreenedLog(
            self.chunks[number],
            keys and [keys[p] for p in own],
            None if hours is None else hours[own],
        )


def _chunk(
    shared: tuple[Scorer, Telemetry, float], log: ScreenedLog
) -> tuple[Scores, Tally, Counter[str]]:
    scorer, telemetry, limit = shared
    tally, left_out = scorer.tally(telemetry(log.events))
    hours = None if TIMES in telemetry.blank else log.calendar
    if hours is not None and TIMES in dict(telemetry.ticks):
        hours = hours * np.array([1, 1, 0], np.float32)  # any start on a coarse clock is punctual
    scores = scorer(tally, log.keys, hours)
    return scores, tally[scores.oddness > limit], left_out
