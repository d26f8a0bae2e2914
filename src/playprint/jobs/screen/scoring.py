"""Scoring a log's players, each against the population under the same telemetry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.calendar import calendar
from playprint.features.counts import Tally
from playprint.jobs.screen.model import Fitted, Screen
from playprint.jobs.screen.scorer import Scorer, Scores
from playprint.jobs.screen.telemetry import Telemetry
from playprint.play.channels import TIMES
from playprint.play.crowd import Crowd
from playprint.play.table import Play


class ScreenedLog(NamedTuple):
    crowd: Crowd
    keys: NDArray[np.object_] | None
    """What a model calls each player, if it holds verdicts."""
    end: float | None
    """When the log ends, if it has a calendar."""


class Evidence(NamedTuple):
    """What some players' scores, and the reasons for their flags, are made from."""

    tally: Tally
    hours: Singles | None
    scores: Scores
    left_out: Counter[str]


@dataclass
class Scored:
    """An entry for each player. One that was not scored has an oddness of -1."""

    oddness: Matrix
    groups: Indices
    states: Indices
    settled: Flags
    fits: dict[Telemetry, Fitted] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)

    @classmethod
    def blank(cls, n: int) -> Scored:
        return cls(np.full(n, -1.0), np.full(n, -1), np.zeros(n, np.int64), np.zeros(n, bool))

    def put(self, players: Indices, scores: Scores | Scored) -> None:
        self.oddness[players], self.groups[players] = scores.oddness, scores.groups
        self.states[players], self.settled[players] = scores.states, scores.settled


def score(
    screen: Screen, log: ScreenedLog, parts: Mapping[Telemetry, Indices], by_owner: bool = True
) -> Scored:
    """`parts` has the players to score, by their telemetry."""
    crowd, scored = log.crowd, Scored.blank(len(log.crowd))
    kinds = np.full(len(crowd), -1)
    for telemetry, players in parts.items():
        if len(players):
            kinds[players] = len(scored.fits)
            scored.fits[telemetry] = screen.fitted(telemetry, crowd.pool, by_owner)
    scorers = [(fitted.fit.scorer, telemetry) for telemetry, fitted in scored.fits.items()]
    columns = [kinds] if log.keys is None else [kinds, log.keys]
    if not scorers:
        return scored
    for chunk, found in crowd.map(_chunk, (scorers, log.end), "Screening", *columns):
        for rows, scores, left_out in found:
            scored.put(chunk[rows], scores)
            scored.left_out += left_out
    return scored


def hours_of(events: Play, end: float | None) -> Singles | None:
    """(players, 2, features) of the calendar, if there is one."""
    return None if end is None else np.stack(calendar(events.sequences, events.first, end), 1)


def weigh(
    scorer: Scorer,
    telemetry: Telemetry,
    events: Play,
    keys: NDArray[np.object_] | None,
    end: float | None,
) -> Evidence:
    tally, left_out = scorer.tally(telemetry(events))
    hours = None if TIMES in telemetry.blank else hours_of(events, end)
    if hours is not None and TIMES in dict(telemetry.ticks):
        hours = hours * np.array([1, 1, 0], np.float32)  # any start on a coarse clock is punctual
    return Evidence(tally, hours, scorer(tally, None if keys is None else [*keys], hours), left_out)


def _chunk(
    shared: tuple[list[tuple[Scorer, Telemetry]], float | None],
    events: Play,
    kinds: Indices,
    keys: NDArray[np.object_] | None = None,
) -> list[tuple[Indices, Scores, Counter[str]]]:
    (scorers, end), found = shared, []
    for kind in np.unique(kinds[kinds >= 0]).tolist():
        rows, (scorer, telemetry) = np.flatnonzero(kinds == kind), scorers[kind]
        own = weigh(scorer, telemetry, events.take(rows), None if keys is None else keys[rows], end)
        found.append((rows, own.scores, own.left_out))
    return found
