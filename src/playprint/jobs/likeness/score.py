"""Scoring candidates against a model's humans: read, measure, judge, result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np

from playprint.errors import InputError, collect_warnings, warn
from playprint.features.footage.feature_set import FeatureSet
from playprint.files import expanded, is_path
from playprint.jobs.candidate_result import warn_of_null_distances
from playprint.jobs.likeness.caveats import (
    admissible,
    blindness,
    can_judge,
    controls,
    suited,
    warn_of_limits,
)
from playprint.jobs.likeness.measure import Measurement, PlayerRecording, mean_regularity, measure
from playprint.jobs.likeness.moments import N_MOMENTS, MomentScale
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.result import Candidate, Comparison, ScoredRecording
from playprint.jobs.likeness.tell_clips import known_mean, people_clips, tell_clips, tell_values
from playprint.jobs.likeness.verdicts import judged, rank_recordings, with_change
from playprint.judging.comparison import Assessment
from playprint.judging.tells import Tell
from playprint.network.options import EXTRA
from playprint.parallel import Workers
from playprint.video.batch import readable
from playprint.video.excerpts import Excerpt, filmed
from playprint.video.recordings import Recording
from playprint.video.spooling import Source, open_recordings, where

MAX_SHOWN = 4  # moments of one candidate


def score(
    reference: Reference,
    sources: Mapping[str, Source],
    baseline: str | None,
    fps: float | None,
    humans: Source | None,
    seed: int,
    pool: Workers,
) -> Comparison:
    """Score named candidates. `fps` replaces their timestamps.

    `humans` are the recordings that it was trained on, if the report is to show them.
    """
    features, networks, meter = reference.features, reference.networks, reference.meter
    usual = features.framing.fps
    with ExitStack() as stack:
        # Read
        found = {
            name: stack.enter_context(open_recordings(source, fps, usual))
            for name, source in sources.items()
        }
        people: list[Recording] = []
        if humans is not None:
            with collect_warnings(silent=True):  # training has given them
                people = stack.enter_context(open_recordings(humans, reference.stated_fps, usual))
        warn_of_limits(reference)
        if networks and not meter.running:
            warn(f"Regularity alone is null, as the model's networks need {EXTRA}")

        # Measure
        threads = stack.enter_context(
            meter.threads_each(pool.n_jobs, sum(map(len, found.values())))
        )
        measured = measure_all(reference, sources, found, threads, pool)

        # Judge each candidate by itself, so that none moves another's figures
        fitting = {name: suited(reference, name, own) for name, own in measured.items()}
        usable = {name: admissible(fitting[name], name, own) for name, own in measured.items()}
        candidates: list[Candidate] = []
        for name, own in measured.items():
            pool.report("Judging", len(candidates), len(measured))
            model, players = fitting[name], len({each.recording.player for each in own})
            ranks = rank_recordings(model, own, pool.report)
            assessment, figures, evidence = judged(model, name, usable[name], players, seed)
            if baseline is not None and baseline != name:
                earlier = baseline, usable[baseline]
                assessment = with_change(assessment, model, usable[name], earlier, seed)
            candidate = _candidate(model, name, sources[name], own, ranks, assessment, evidence)
            read = {each.recording for each in own}
            unreadable = tuple(each.path for each in found[name] if each not in read)
            candidates.append(replace(candidate, unreadable=unreadable, **figures))
        if can_judge(reference):
            warn_of_null_distances(candidates, baseline)
        if people:
            candidates = _beside_people(reference, candidates, people, film=not is_path(humans))

    # Result
    _, _, width, height = features.framing.preparation.area
    return Comparison(
        baseline_regularity=reference.baseline_regularity if meter.running else None,
        window_seconds=round(features.window_seconds, 3),
        view=features.view,
        candidates=tuple(candidates),
        baseline=baseline,
        n_references=len(reference.humans),
        images=networks.architecture.images if networks else "",
        steps=networks.steps if networks else (),
        aspect=width / height,
        usual_error=reference.usual_error,
        controls=controls(reference),
        rate=usual,
    )


def _candidate(
    reference: Reference,
    name: str,
    source: Source,
    measured: Sequence[Measurement],
    ranks: Sequence[tuple[float | None, float]],
    assessment: Assessment,
    evidence: Sequence[Measurement],
) -> Candidate:
    features, tells = reference.features, assessment.tells
    own = [replace(m, moments=()) if blindness(reference, m) else m for m in measured]
    regularity, gap = mean_regularity(own), None
    if regularity is not None and reference.baseline_regularity is not None:
        gap = abs(regularity - reference.baseline_regularity)
    clips = [tell_clips(features, tells, evidence), _moment_clips(own, features)]
    if not is_path(source):  # its frames will be gone when a report asks for them
        clips = [filmed(group, features.framing.fps) for group in clips]
    masked = max(own, key=lambda each: each.quality.masked)
    return Candidate(
        name=name,
        path=str(source) if is_path(source) else None,
        location=expanded(source).absolute() if is_path(source) else None,
        too_short=float(np.mean([each.beats < features.timing.window for each in own])),
        regularity=regularity,
        regularity_gap=gap,
        recordings=tuple(_scored(features, m, *r, tells) for m, r in zip(own, ranks, strict=True)),
        **vars(assessment),
        mask=masked.mask if masked.quality.masked else None,
        tell_clips=tuple(clips[0]),
        moment_clips=tuple(clips[1]),
    )


def _beside_people(
    reference: Reference, candidates: list[Candidate], people: list[Recording], *, film: bool
) -> list[Candidate]:
    """The candidates with a person's clip for each tell, filmed now if their frames will go."""
    wanted = [
        (tell, excerpt.recording)
        for candidate in candidates
        for tell, excerpt in zip(candidate.tells, candidate.tell_clips, strict=True)
    ]
    clips = people_clips(reference, people, wanted)
    if film:
        loops = iter(filmed([clip for clip in clips if clip], reference.features.framing.fps))
        clips = [clip and next(loops) for clip in clips]
    rest = iter(clips)
    return [replace(c, people_clips=tuple(islice(rest, len(c.tells)))) for c in candidates]


def measure_all(
    reference: Reference,
    sources: Mapping[str, Source],
    found: Mapping[str, Sequence[Recording]],
    threads: int,
    pool: Workers,
) -> dict[str, list[Measurement]]:
    """Each candidate's readable recordings, measured in one queue."""
    meter, humans = reference.meter, reference.humans
    scale = MomentScale.of(reference.features, humans, reference.typicality) if humans else None
    queue = [task for recordings in found.values() for task in _tasks(recordings, meter.running)]
    if not all(map(is_path, sources.values())):
        pool = pool.local()  # a cluster cannot see frames that were in memory
    ready = replace(meter, scale=scale, threads=threads)
    outcomes = pool.map(measure, ready, queue, "Scoring recordings")
    with closing(cast("Generator[Measurement | InputError]", outcomes)):  # ends running tasks
        measured = {
            name: _with_few_shown(readable(islice(outcomes, len(own)), where(sources[name])))
            for name, own in found.items()
        }
    if not humans:
        return measured
    # Play that outlasts all the humans' would stand out by the long habits that only it can show.
    longest = max(humans, key=len)
    return {
        name: [replace(m, windows=m.windows.seen_as(longest)) for m in own]
        for name, own in measured.items()
    }


def _tasks(recordings: Sequence[Recording], networks: tuple[int, ...]) -> list[PlayerRecording]:
    players = {name: number for number, name in enumerate(sorted({r.player for r in recordings}))}
    n_shown = min(N_MOMENTS, max(1, MAX_SHOWN // len(recordings)))
    return [PlayerRecording(r, players[r.player], networks, n_shown=n_shown) for r in recordings]


def _with_few_shown(measurements: Iterable[Measurement]) -> list[Measurement]:
    """The measurements. A few are shown: surprising ones, of various players and names."""
    kept: list[Measurement] = []
    showing: list[int] = []
    for measurement in measurements:
        if measurement.moments:
            showing.append(len(kept))
        kept.append(measurement)
        if len(showing) > MAX_SHOWN:
            shown = [kept[index] for index in showing]
            players = Counter(each.recording.player for each in shown)
            names = Counter(each.recording.name for each in shown)
            worth = [
                (-players[m.recording.player] - names[m.recording.name], m.moments[0].surprise)
                for m in shown
            ]
            dullest = showing.pop(worth.index(min(worth)))
            bare = tuple(
                replace(moment, shown=False, replay=None) for moment in kept[dullest].moments
            )
            kept[dullest] = replace(kept[dullest], moments=bare)
    return kept


def _moment_clips(measurements: Sequence[Measurement], features: FeatureSet) -> list[Excerpt]:
    shown = [(m, each.recording) for each in measurements for m in each.moments if m.shown]
    shown.sort(key=lambda pair: -pair[0].surprise)
    turning = features.view == "first person"
    return [
        Excerpt(recording, moment.start, moment.end, "", turning) for moment, recording in shown
    ]


def _scored(
    features: FeatureSet,
    measurement: Measurement,
    typicality: float | None,
    excess: float,
    tells: Sequence[Tell],
) -> ScoredRecording:
    values = (known_mean(tell_values(features, tell, measurement)) for tell in tells)
    return ScoredRecording(
        measurement.recording.path,
        measurement.recording.player,
        measurement.regularity,
        typicality,
        measurement.moments,
        round(measurement.n_cut / features.rate, 3),
        round(measurement.quality.masked, 3),
        measurement.count / features.rate,
        tuple(measurement.errors.tolist()),
        measurement.recording.name,
        excess,
        tuple(map(float, values)) if measurement.windows else (),
    )
