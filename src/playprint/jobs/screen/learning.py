"""Learning a screen from a log, and from what reviewers have decided about its players."""

from __future__ import annotations

import heapq
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playprint.arrays import Flags, Indices
from playprint.features.calendar import last_moment
from playprint.jobs.learn.reference_sample import Pseudonyms
from playprint.jobs.screen.model import AS_LEARNT, Screen
from playprint.jobs.screen.sample import BANNED, CLEARED, UNDECIDED
from playprint.jobs.screen.scorer import grouped
from playprint.jobs.screen.scoring import Scored, ScreenedLog, hours_of, score
from playprint.jobs.screen.telemetry import allow_for
from playprint.parallel import Workers
from playprint.play.crowd import Crowd
from playprint.play.sampling import sampled
from playprint.play.table import Play

EXAMPLES = 5
_BANNED, _REVIEWED_EVENTS = 300, 1_000_000  # that a model keeps
_NULL = 20_000  # players, whose ranks make a rate of 1% into 0.86% to 1.14%, 19 times in 20


class Learnt(NamedTuple):
    screen: Screen
    order: Indices
    """The population, in random order: the log's players, less the banned and their like."""
    groups: Indices
    """The group of each of the log's players, or -1."""


def learn(
    events: Play,
    order: Indices,
    verdicts: Mapping[str, bool],
    pseudonyms: Pseudonyms,
    pool: Workers,
) -> Learnt:
    """`verdicts` says of some ids whether they were banned, and `order` is a random one."""
    words = {True: BANNED, False: CLEARED, None: UNDECIDED}
    decided = np.array([words[verdicts.get(player)] for player in events.players])
    screen, scored = _fit(events, order, decided, pseudonyms, pool)
    if (banned := decided == BANNED).any():
        settled = screen.settled_groups(
            scored.groups[banned], scored.groups[decided == CLEARED], pool
        )
        gone = np.append(settled, False)[scored.groups] | (scored.settled & (scored.groups < 0))
        if (gone := gone & (decided == UNDECIDED)).any():
            decided = np.where(gone, BANNED, decided)
            screen, scored = _fit(events, order, decided, pseudonyms, pool)
    staying, groups = decided != BANNED, []
    for number, group in enumerate(screen.groups):
        members = scored.groups == number
        votes = np.bincount(decided[members], minlength=3)
        own = np.flatnonzero(members & (decided == UNDECIDED))
        size = int((members & staying).sum())
        groups.append(
            replace(
                group,
                n_players=size,
                share=size / staying.sum(),
                examples=examples(events.players, own, scored.oddness),
                cleared=bool(votes[CLEARED] > max(1, votes[BANNED])),
            )
        )
    keyed = dict(sorted(zip(pseudonyms(verdicts), verdicts.values(), strict=True)))
    outside = order[staying[order]][screen.sample.n_learnt :]
    others = np.sort(scored.oddness[outside][scored.oddness[outside] >= 0])
    screen = replace(screen, groups=tuple(groups), others=others, verdicts=keyed)
    return Learnt(screen, order[staying[order]], scored.groups)


def examples(players: list[str], members: Indices, oddness: np.ndarray) -> tuple[str, ...]:
    """A few members from the middle of a group, since its edges may hold strays."""
    if not len(members):
        return ()
    gaps = abs(oddness[members] - np.median(oddness[members]))
    ranked = heapq.nsmallest(
        EXAMPLES, zip(gaps.tolist(), (players[p] for p in members), strict=True)
    )
    return tuple(player for _, player in ranked)


def _fit(
    log: Play, order: Indices, decided: Indices, pseudonyms: Pseudonyms, pool: Workers
) -> tuple[Screen, Scored]:
    """A screen of the players who are not banned, and what it makes of every player."""
    staying: Flags = decided[order] != BANNED
    events = sampled(log, order[staying])
    chosen, rest = np.split(order[staying], [n_learnt := len(events)])
    if len(reviewed := np.append(order[~staying][:_BANNED], rest[decided[rest] == CLEARED])):
        events = events.joined(log.sample(reviewed, _REVIEWED_EVENTS))
        chosen = np.append(chosen, reviewed)
    hours = hours_of(log.take(chosen), end := last_moment(log.sequences))
    screen = Screen.of(pseudonyms.hide(events), n_learnt, decided[chosen], hours, pool)
    # Groups and the banned are counted among everybody. For the null, a large sample will do.
    enough = len(log) if screen.groups or not staying.all() else max(_NULL, len(log) // 5)
    tried = np.union1d(order[:enough], chosen)
    # Players whose telemetry differs from the sample's say nothing of the ordinary.
    crowd, parts, *_ = allow_for(screen.sample.events, Crowd.of(log.take(tried), pool))
    places = np.searchsorted(tried, chosen)
    plain = {AS_LEARNT: np.setdiff1d(parts.get(AS_LEARNT, places), places[:n_learnt])}
    scored = Scored.blank(len(log))
    scored.put(tried, score(screen, ScreenedLog(crowd, None, end), plain))
    _, fit, _ = screen.fitted(AS_LEARNT, pool)
    # Members of a large group count as the sample's do, and those of a small one not at all.
    members = np.flatnonzero(scored.groups >= 0)
    shaping = np.unique(screen.sample.groups[screen.sample.shaping])
    ranks = grouped(fit.scorer.groups[:, 0], scored.groups[members], scored.oddness[members])
    scored.oddness[members] = np.where(np.isin(scored.groups[members], shaping), ranks, -1)
    own, whole = chosen[:n_learnt], fit.tallies[0][:n_learnt]
    scored.groups[own] = screen.sample.groups[:n_learnt]
    scored.oddness[own] = fit.oddness[0, :n_learnt]
    scored.settled[own] = fit.scorer(whole, None, None).settled
    return screen, scored
