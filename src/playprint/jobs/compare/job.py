"""Setting candidates before the judge: can they be told from the population, and by what?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from playprint.errors import counted, listing, warn
from playprint.features.extractor import Extractor
from playprint.features.scaling import NormalScores, Table
from playprint.features.wording import in_real_units
from playprint.jobs.candidate_result import warn_of_null_distances
from playprint.jobs.compare.action_rates import action_rates
from playprint.jobs.compare.result import CandidateLog, Cohorts
from playprint.jobs.learn.job import FittedPopulation
from playprint.jobs.learn.reference_sample import (
    ReferenceSample,
    trace,
)
from playprint.jobs.traces import Trace
from playprint.judging.guidance import Side, guide
from playprint.judging.judge import MIN_PLAYERS, SIGNIFICANT, judge
from playprint.judging.samples import Rows, Sample
from playprint.judging.tells import Tell, find_tells
from playprint.parallel import Workers
from playprint.play.sampling import matched, sampled, unequal_lengths
from playprint.play.table import Play

_TRACED = 3


def compare(
    model: FittedPopulation,
    logs: Mapping[str, Play],
    baseline: str | None,
    seed: int,
    pool: Workers,
) -> Cohorts:
    """Judge a sample of each log and count all its actions. An id is one person anywhere."""
    reference, plain = model.reference, [each.plain for each in model.extractor.features]
    features = list(compress(model.extractor.features, plain))
    samples = {name: sampled(events, events.shuffle(model.seed)) for name, events in logs.items()}
    traces = {name: _traces(events, range(len(events)), True) for name, events in samples.items()}
    samples = {name: reference.pseudonyms.hide(events) for name, events in samples.items()}
    ids = (player for events in (reference.events, *samples.values()) for player in events.players)
    numbers = {player: number for number, player in enumerate(dict.fromkeys(ids))}
    scaling = model.scaling

    def side(events: Play, rows: Table, judged: Rows) -> Side:
        named = in_real_units(rows[:, plain], features)
        return Side(_samples(events, judged, numbers), _samples(events, named, numbers))

    usual, sides, cohorts = scaling(reference.rows), {}, []
    shared = reference, numbers, seed
    judged = pool.map(_judge, shared, list(samples.items()), "Judging")
    for (name, sample), cohort in zip(samples.items(), judged, strict=True):
        # Take off what the candidate's lengths would do to the population's own features.
        theirs, ours = matched(reference.events, sample)
        shift = scaling(model.extractor.rows(theirs)).mean(0) - usual.mean(0)
        rows = model.extractor.rows(ours)
        sides[name] = side(ours, rows, scaling(rows) - shift)
        actions = action_rates(model.actions, logs[name], (theirs, ours))
        cohorts.append(
            replace(cohort, n_players=len(logs[name]), actions=actions, traces=traces[name])
        )
        _mention(cohorts[-1], unequal_lengths(reference.events, sample))
    humans = side(reference.events, reference.rows, usual)
    guidance = guide(humans, sides, features, baseline, seed, who=CandidateLog.WHO, paired=True)
    cohorts = [replace(c, **vars(replace(guidance[c.name], tells=c.tells))) for c in cohorts]
    warn_of_null_distances(cohorts, baseline)
    theirs_traced = _traces(reference.events, np.flatnonzero(reference.ordinary).tolist(), False)
    return Cohorts(candidates=tuple(cohorts), baseline=baseline, traces=theirs_traced)


def _traces(events: Play, players: Sequence[int], named: bool) -> tuple[Trace, ...]:
    return tuple(trace(events, p, named=named) for p in players[:_TRACED])


def _judge(
    shared: tuple[ReferenceSample, Mapping[str, int], int], task: tuple[str, Play]
) -> CandidateLog:
    (reference, numbers, seed), (name, sample) = shared, task
    theirs, ours = matched(reference.events, sample)
    cohort = CandidateLog(
        name=name,
        path=None,
        n_players=len(sample),
        n_shared=len(set(sample.players) & set(theirs.players)),
        traces=(),
    )
    if len(sample) < MIN_PLAYERS:
        warn(
            f"{name} has {counted(len(sample), 'player')}, and the judge takes {MIN_PLAYERS}, so "
            "its likeness is null. Give each run an id of its own, or use `actions screen`."
        )
        return cohort
    # Features that were chosen on the population alone would tell any other players from it.
    both = theirs.joined(ours)
    extractor = Extractor.learn(both.take(both.shuffle(seed)))
    rows, count = extractor.rows(both), len(theirs)
    scores = _samples(both, NormalScores.learn(rows)(rows), numbers)
    verdict = judge(scores[:count], scores[count:], seed, paired=True)
    testable = verdict.least_p_value <= SIGNIFICANT
    if not testable:
        warn(f"{name} has too few players for a test to tell it apart, so its p_value is null.")
    cohort = replace(
        cohort,
        human_likeness=verdict.likeness,
        human_likeness_interval=verdict.interval,
        player_auroc=verdict.sample_auroc,
        p_value=verdict.p_value if testable else None,
    )

    def tells(columns: Any) -> tuple[Tell, ...]:
        named = _samples(both, in_real_units(rows, extractor.features)[:, columns], numbers)
        features = [extractor.features[column] for column in columns]
        return find_tells(
            named[:count], named[count:], features, seed, who=CandidateLog.WHO, paired=True
        )

    found = tells(np.flatnonzero([feature.plain for feature in extractor.features]))
    if not found and cohort.told_apart:
        found = tells(np.arange(rows.shape[1]))
    return replace(cohort, tells=found)


def _samples(events: Play, rows: Rows, numbers: Mapping[str, int]) -> list[Sample]:
    return [Sample(numbers[p], row[None]) for p, row in zip(events.players, rows, strict=True)]


def _mention(cohort: CandidateLog, lengths: str) -> None:
    if lengths:
        warn(
            f"{cohort.name}: {lengths}. The longer play was cut to match, so length is no part of "
            "the score."
        )
    if gone := [rate.action for rate in cohort.actions if rate.change == "gone"]:
        warn(f"{cohort.name} never uses {listing(gone)}, unlike the population.")
