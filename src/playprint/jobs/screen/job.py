"""A log to its players in order of oddness, with the reasons for each flag."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import stats

from playprint.arrays import Flags, Indices
from playprint.errors import counted, warn
from playprint.features.calendar import last_moment
from playprint.jobs.learn.reference_sample import Pseudonyms
from playprint.jobs.screen import drift
from playprint.jobs.screen.learning import examples
from playprint.jobs.screen.model import Fitted, Screen
from playprint.jobs.screen.reasons import Reasons
from playprint.jobs.screen.result import Screened, Screening
from playprint.jobs.screen.scoring import Evidence, Scored, ScreenedLog, score, weigh
from playprint.jobs.screen.telemetry import Telemetry, allow_for
from playprint.jobs.traces import Trace, trace
from playprint.judging.tells import MOST_TELLS, Tell
from playprint.play.crowd import Crowd, glance, in_words
from playprint.play.spoiling import BOTH_ENDS, CUT_SHORT, JOINED_LATE, WHOLE
from playprint.play.units import BULK

Parts = dict[Telemetry, Indices]
Why = tuple[bool, tuple[Tell, ...]]
"""Whether a flagged player is like the banned, and its reasons."""

_TRACED = 8  # flagged players


def screen(
    model: Screen,
    pseudonyms: Pseudonyms,
    crowd: Crowd,
    false_alarms: float,
    before: set[str] | None,
) -> Screening:
    """`crowd` is in the population's units and names. `before` were flagged last time."""
    events, parts, allowed, left_out = allow_for(model.sample.events, crowd)
    changes = in_words(crowd.changes, len(crowd))
    keys = np.array(pseudonyms(events.players), object) if model.verdicts else None
    log = ScreenedLog(events, keys, last_moment(glance(events).sequences))
    parts, scored, drifted = _scored(model, log, parts)
    main = scored.fits[_largest(parts)]
    typicality, flagged = np.ones(len(events)), np.zeros(len(events), bool)
    for telemetry, own in parts.items():
        null = scored.fits[telemetry].null
        typicality[own] = null.typicality(scored.oddness[own])
        flagged[own] = scored.oddness[own] > null.limit(false_alarms)
    listed = model.awaiting_review(false_alarms)
    groups = np.where(np.append(listed, False)[scored.groups], scored.groups, -1)
    flagged &= groups < 0
    names = [*(group.name for group in model.groups), None]
    verdicts = [model.verdicts.get(key) for key in ([""] * len(events) if keys is None else keys)]
    new = flagged & [before is not None and p not in before for p in events.players]
    decided = np.array([verdict is not None for verdict in verdicts])
    order = np.lexsort(
        (np.array(events.players, object), -scored.oddness, typicality, ~new, decided)
    )
    limit, has_bans = main.null.limit(false_alarms), any(model.verdicts.values())
    reasons = dict(_reasons(log, scored, parts, flagged, limit))
    columns = typicality, flagged, scored.oddness, events.lengths, groups, new
    rows = zip(order.tolist(), *(each[order].tolist() for each in columns), strict=True)
    players, words = [], {True: "banned", False: "cleared", None: None}
    for p, share, flag, oddness, length, group, is_new in rows:
        like, tells = reasons.get(p, (False, ()))
        players.append(
            Screened(
                events.players[p],
                share,
                flag,
                oddness,
                length,
                tells,
                group=names[group],
                like_banned=like if has_bans else None,
                new=None if before is None else is_new,
                verdict=words[verdicts[p]],
            )
        )
    found = []
    for number in np.flatnonzero(listed).tolist():
        size, own = int((groups == number).sum()), np.flatnonzero((groups == number) & ~decided)
        seen = examples(events.players, own, scored.oddness)
        found.append(
            replace(model.groups[number], n_players=size, share=size / len(events), examples=seen)
        )
    _mention(int(flagged.sum()), len(events), main, false_alarms)
    sample, ordinary = model.sample, np.flatnonzero(model.sample.ordinary)
    return Screening(
        false_alarms=false_alarms,
        n_reference=len(main.null.usual),
        changes=(*changes, *allowed, *_cuts(main, events, scored), *drifted),
        groups=tuple(found),
        left_out=dict(left_out + scored.left_out),
        players=tuple(players),
        limit=limit,
        usual=main.null.usual,
        traces=_traces(events, order[flagged[order]][:_TRACED]),
        ordinary=trace(
            sample.events,
            ordinary[np.argsort(main.fit.oddness[WHOLE, ordinary])[len(ordinary) // 4]],
            named=False,
        ),
    )


def _scored(model: Screen, log: ScreenedLog, parts: Parts) -> tuple[Parts, Scored, list[str]]:
    """Scores that the log's own bulk bears out, and what had to give for that."""
    if model.sample.shares_owners and len(log.crowd) >= BULK:
        # A few people's ids look like many people of a few classes. Only then do others fit.
        scored = score(model, log, parts, by_owner=False)
        if scored.fits[_largest(parts)].null.fits_whole(scored.oddness):
            return parts, scored, []
    scored, changes = score(model, log, parts), []
    main = scored.fits[largest := _largest(parts)]
    if main.null.fits(scored.oddness):
        return parts, scored, []
    warn(
        "Hardly any part of this log is like the population, so it was taken for a change to the "
        "game. If it is a list of suspects, screen them together with ordinary players of the day."
    )
    order = log.crowd.shuffle(0)
    some = log.crowd.sample(order[np.isin(order, parts[largest])][:1000], 400_000)
    if changes := drift.in_words(gone := drift.moved(main, largest(some))):
        merged: Parts = {}
        for telemetry, players in parts.items():
            key = drift.without(telemetry, gone)
            merged[key] = np.union1d(merged.get(key, players), players)
        parts, scored = merged, score(model, log, merged)
        main = scored.fits[_largest(parts)]
    if not main.null.fits(scored.oddness):
        scored.oddness = main.null.recentred(scored.oddness)
        changes.append(
            "the typical player is unlike the population, so each is set against this log's"
        )
    return parts, scored, changes


def _largest(parts: Parts) -> Telemetry:
    return max(parts, key=lambda telemetry: len(parts[telemetry]))


def _reasons(
    log: ScreenedLog, scored: Scored, parts: Parts, flagged: Flags, limit: float
) -> Iterator[tuple[int, Why]]:
    """The flagged are weighed again, as keeping the tallies of a wave of bots would fill memory."""
    for telemetry, players in parts.items():
        if not flagged[players].any():
            continue
        sample, fit, _ = scored.fits[telemetry]
        reasons = Reasons(sample, fit)
        for own, events in log.crowd.batches(players[flagged[players]]):
            keys = None if log.keys is None else log.keys[own]
            evidence = weigh(fit.scorer, telemetry, events, keys, log.end)
            for row, p in enumerate(own.tolist()):
                yield p, _why(evidence, row, "" if keys is None else keys[row], reasons, limit)


def _why(evidence: Evidence, row: int, key: str, reasons: Reasons, limit: float) -> Why:
    tally, hours, scores = evidence.tally[[row]], evidence.hours, evidence.scores
    state, bar, tells = int(scores.states[row]), min(limit, scores.oddness[row]), list[Tell]()
    if like := bool(scores.likeness[row] >= bar or scores.settled[row]):
        tells += reasons.like_banned(tally, state)
    if hours is not None and scores.calendar[row] >= bar:
        tells += reasons.awake(hours[row])
    if scores.play[row] >= bar or not tells:
        told = {tell.feature.topic for tell in tells}
        tells += [tell for tell in reasons.odd(tally, state, key) if tell.feature.topic not in told]
    return like, tuple(tells[:MOST_TELLS])


def _traces(crowd: Crowd, chosen: Indices) -> dict[str, Trace]:
    if not len(chosen):
        return {}
    events = crowd.take(chosen)
    return {player: trace(events, p) for p, player in enumerate(events.players)}


def _cuts(main: Fitted, events: Crowd, scored: Scored) -> list[str]:
    """How the log is cut or thinned for most players. The norms allow for it whether or not."""
    usual, found = main.fit.tallies[CUT_SHORT], []
    states = scored.states, main.fit.scorer.chances(usual).argmax(1)
    late, usually = (np.isin(each, (JOINED_LATE, BOTH_ENDS)).mean() for each in states)
    if len(events) >= BULK and late > 0.5 > 3 * usually:
        found.append("most sessions lack their opening")
    ours, theirs = np.median(events.lengths), np.median(main.sample.events.lengths)
    fewer = stats.mannwhitneyu(events.lengths, main.sample.events.lengths, alternative="less")
    if len(events) >= BULK and fewer.pvalue < 1e-4 and ours < 0.95 * theirs:
        found.append(
            f"a player has typically {counted(round(ours), 'event')}, against {theirs:,.0f} before"
        )
    return found


def _mention(flagged: int, total: int, main: Fitted, false_alarms: float) -> None:
    rate, n_usual = f"{100 * false_alarms:.3g}%", len(main.null.usual)
    if main.null.limit(false_alarms) == math.inf:
        learnt = f"the model learnt from {n_usual:,}"
        if main.sample.shares_owners:
            learnt = f"the model's {main.sample.n_learnt:,} ids seem to be {n_usual:,} people's"
        warn(
            f"Nobody can be flagged: false alarms of {rate} take a population of at least "
            f"{math.ceil(1 / false_alarms - 1e-9) - 1:,} players, and {learnt}. Learn from more, "
            f"or pass --false-alarms {math.ceil(1e3 / (n_usual + 1)) / 1e3:g}. The ranking still "
            "holds."
        )
    elif flagged > max(total / 5, stats.binom.isf(1e-6, total, min(1, 3 * false_alarms))):
        cause = "Part of the log still fits the population, as in a wave of bots."
        if total < BULK:
            cause = "They are too few to show whether the game has changed for everybody."
        warn(f"{flagged / total:.0%} of the {counted(total, 'player')} are flagged. {cause}")
