"""Setting candidates before the judge: can they be told from the population, and by what?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from playprint.arrays import Rows, Singles
from playprint.errors import counted, listing, warn
from playprint.features.extractor import Extractor
from playprint.features.scaling import NormalScores
from playprint.features.wording import in_real_units
from playprint.jobs.candidate_result import warn_of_null_distances
from playprint.jobs.compare.action_rates import action_rates
from playprint.jobs.compare.result import CandidateLog, Cohorts
from playprint.jobs.learn.job import FittedPopulation
from playprint.jobs.traces import Trace, trace
from playprint.judging.comparison import Assessment, Comparer, Side
from playprint.judging.judge import MIN_PLAYERS
from playprint.judging.samples import Sample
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
    reference, extractor, scaling = model.reference, model.extractor, model.scaling
    samples = {name: sampled(events, events.shuffle(model.seed)) for name, events in logs.items()}
    traces = {name: _traces(events, range(len(events)), True) for name, events in samples.items()}
    samples = {name: reference.pseudonyms.hide(events) for name, events in samples.items()}
    ids = (player for events in (reference.events, *samples.values()) for player in events.players)
    numbers = {player: number for number, player in enumerate(dict.fromkeys(ids))}

    # Distance and change are in the population's own features, which all candidates share
    plain = [each.plain for each in extractor.features]
    features, usual = list(compress(extractor.features, plain)), scaling(reference.rows)

    def side(events: Play, rows: Singles, scaled: Rows) -> Side:
        named = in_real_units(rows[:, plain], features)
        return Side((), _samples(events, scaled, numbers), _samples(events, named, numbers))

    humans = side(reference.events, reference.rows, usual)
    comparer = Comparer(humans, features, seed, CandidateLog.WHO, paired=True)
    cut, sides = {name: matched(reference.events, each) for name, each in samples.items()}, {}
    for name, (theirs, ours) in cut.items():
        # Take off what the candidate's lengths would do to the population's own features.
        shift = scaling(extractor.rows(theirs)).mean(0) - usual.mean(0)
        rows = extractor.rows(ours)
        sides[name] = side(ours, rows, scaling(rows) - shift)

    tasks, cohorts = [(*cut[name], sides[name].scaled) for name in logs], []
    judged = pool.map(_judge, (comparer, numbers), tasks, "Judging")
    for (name, sample), (found, auroc) in zip(samples.items(), judged, strict=True):
        if baseline is not None and baseline != name:
            found = comparer.with_change(found, sides[name], sides[baseline], baseline)
        cohort = CandidateLog(
            name=name,
            path=None,
            **vars(found),
            player_auroc=auroc,
            n_players=len(logs[name]),
            n_shared=len(set(sample.players) & set(reference.events.players)),
            actions=action_rates(model.actions, logs[name], cut[name]),
            traces=traces[name],
        )
        _warn_of(cohort, unequal_lengths(reference.events, sample))
        cohorts.append(cohort)
    warn_of_null_distances(cohorts, baseline)
    theirs_traced = _traces(reference.events, np.flatnonzero(reference.ordinary).tolist(), False)
    return Cohorts(candidates=tuple(cohorts), baseline=baseline, traces=theirs_traced)


def _traces(events: Play, players: Sequence[int], named: bool) -> tuple[Trace, ...]:
    return tuple(trace(events, p, named=named) for p in players[:_TRACED])


def _judge(
    shared: tuple[Comparer, Mapping[str, int]], task: tuple[Play, Play, Sequence[Sample]]
) -> tuple[Assessment, float | None]:
    """A candidate's assessment, and the judge's AUROC of players."""
    (usual, numbers), (theirs, ours, scaled) = shared, task
    # Features that were chosen on the population alone would tell any other players from it.
    both, count = theirs.joined(ours), len(theirs)
    extractor = Extractor.learn(both.take(both.shuffle(usual.seed)))
    rows = extractor.rows(both)
    scores = _samples(both, NormalScores.learn(rows)(rows), numbers)

    def in_words(columns: Sequence[bool]) -> tuple[Comparer, Side]:
        named = _samples(both, in_real_units(rows, extractor.features)[:, columns], numbers)
        reference = Side(scores[:count], usual.reference.scaled, named[:count])
        features = list(compress(extractor.features, columns))
        candidate = Side(scores[count:], scaled, named[count:])
        return replace(usual, reference=reference, features=features), candidate

    comparer, candidate = in_words([feature.plain for feature in extractor.features])
    found, verdict = comparer.compare(candidate)
    if found.told_apart and not found.tells:
        comparer, candidate = in_words([True] * rows.shape[1])
        found = replace(found, tells=comparer.tells(candidate))
    return found, verdict.sample_auroc if verdict else None


def _samples(events: Play, rows: Rows, numbers: Mapping[str, int]) -> list[Sample]:
    return [Sample(numbers[p], row[None]) for p, row in zip(events.players, rows, strict=True)]


def _warn_of(cohort: CandidateLog, lengths: str) -> None:
    name = cohort.name
    if cohort.human_likeness is None:
        warn(
            f"{name} has {counted(cohort.n_players, 'player')}, and the judge takes {MIN_PLAYERS}, "
            "so its likeness is null. Give each run an id of its own, or use `actions screen`."
        )
    elif cohort.p_value is None:
        warn(f"{name} has too few players for a test to tell it apart, so its p_value is null.")
    if lengths:
        warn(
            f"{name}: {lengths}. The longer play was cut to match, so length is no part of "
            "the score."
        )
    if gone := [rate.action for rate in cohort.actions if rate.change == "gone"]:
        warn(f"{name} never uses {listing(gone)}, unlike the population.")
