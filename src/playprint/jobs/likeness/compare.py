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
from playprint.jobs.likeness.extractor import (
    Measurement,
    RecordingMeter,
    Task,
    mean_regularity,
    measure,
    readable,
)
from playprint.jobs.likeness.moments import N_MOMENTS, MomentScale
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.result import Candidate, Comparison, ScoredRecording
from playprint.jobs.likeness.tell_clips import known_mean, people_clips, tell_clips, tell_values
from playprint.jobs.likeness.verdicts import guidance, judged, rank_recordings, same_stage
from playprint.judging.guidance import Guidance
from playprint.judging.tells import Tell
from playprint.network.options import EXTRA
from playprint.parallel import Workers
from playprint.video.excerpts import Excerpt, filmed
from playprint.video.pictures import Pixels
from playprint.video.recordings import Recording
from playprint.video.spooling import Source, open_recordings, where

MAX_SHOWN = 4  # moments of one candidate


def compare(
    reference: Reference,
    sources: Mapping[str, Source],
    baseline: str | None,
    humans: Source | None,
    seed: int,
    pool: Workers,
) -> Comparison:
    """Score named candidates. The reference's extractor has their frame rate and the device.

    `humans` are the recordings that it was trained on, if the report is to show them.
    """
    extractor, usual = reference.extractor, reference.capture.fps or 0
    with ExitStack() as stack:
        # Read
        found = {
            name: stack.enter_context(open_recordings(source, extractor.fps, usual))
            for name, source in sources.items()
        }
        people: list[Recording] = []
        if humans is not None:
            with collect_warnings(silent=True):  # training has given them
                people = stack.enter_context(open_recordings(humans, reference.stated_fps, usual))
        warn_of_limits(reference)
        if reference.steps and not extractor.weights:
            warn(f"Regularity alone is null, as the model's networks need {EXTRA}")

        # Measure
        count = sum(map(len, found.values()))
        threads = stack.enter_context(extractor.threads_each(pool.n_jobs, count))
        measured = measure_all(reference, sources, found, threads, pool)

        # Judge each candidate by itself, so that none moves another's figures
        fitting = {name: suited(reference, name, own) for name, own in measured.items()}
        usable = {name: admissible(fitting[name], name, own) for name, own in measured.items()}
        candidates: list[Candidate] = []
        for name, own in measured.items():
            pool.report("Judging", len(candidates), len(measured))
            ranks = iter(rank_recordings(fitting[name], own, pool.report))
            staged, evidence = same_stage(fitting[name], name, usable[name])
            guided = guidance(staged, {name: evidence}, None, seed)[name]
            if baseline not in (None, name):
                guided = _with_change(guided, fitting[name], usable, name, str(baseline), seed)
            tells, source, extractor = guided.tells, sources[name], staged.extractor
            own = [replace(m, moments=()) if blindness(staged, m) else m for m in own]
            regularity, gap = mean_regularity(own), None
            if regularity is not None and reference.baseline_regularity is not None:
                gap = abs(regularity - reference.baseline_regularity)
            read = {each.recording for each in own}
            clips = [
                tell_clips(extractor, tells, evidence),
                _moment_clips(own, extractor),
            ]
            if not is_path(source):  # its frames will be gone when a report asks for them
                clips = [filmed(group, usual) for group in clips]
            candidate = Candidate(
                name=name,
                path=str(source) if is_path(source) else None,
                location=expanded(source).absolute() if is_path(source) else None,
                unreadable=tuple(each.path for each in found[name] if each not in read),
                too_short=float(np.mean([each.beats < extractor.timing.window for each in own])),
                regularity=regularity,
                regularity_gap=gap,
                recordings=tuple(_scored(extractor, each, *next(ranks), tells) for each in own),
                **vars(guided),
                mask=_largest_mask(own),
                tell_clips=tuple(clips[0]),
                moment_clips=tuple(clips[1]),
            )
            candidates.append(judged(staged, candidate, evidence, seed))
        if can_judge(reference):
            warn_of_null_distances(candidates, baseline)
        if people:
            candidates = _beside_people(reference, candidates, people, film=not is_path(humans))

    # Result
    preparation = extractor.preparation
    _, _, width, height = preparation.crop or (0, 0, preparation.width, preparation.height)
    return Comparison(
        baseline_regularity=reference.baseline_regularity if extractor.weights else None,
        window_seconds=round(extractor.timing.span / preparation.rate, 3),
        view=extractor.features.view,
        candidates=tuple(candidates),
        baseline=baseline,
        n_references=len(reference.humans),
        images=extractor.architecture.images if extractor.architecture else "",
        steps=reference.steps,
        aspect=width / height,
        usual_error=reference.usual_error,
        controls=controls(reference),
        rate=usual,
    )


def _with_change(
    guided: Guidance,
    reference: Reference,
    usable: Mapping[str, Sequence[Measurement]],
    name: str,
    baseline: str,
    seed: int,
) -> Guidance:
    """A candidate's guidance with its change, by what its capture and the baseline's both show."""
    reference, pair = reference.suited_to(usable[baseline]), dict[str, list[Measurement]]()
    shortest = reference
    with collect_warnings(silent=True):  # each has given its own
        for each in (baseline, name):
            staged, pair[each] = same_stage(reference, each, usable[each])
            shortest = min(shortest, staged, key=lambda r: sum(map(len, r.humans)))
    both = guidance(shortest, pair, baseline, seed)[name]
    return replace(
        guided,
        change=both.change,
        changed_tells=both.changed_tells,
        runs_to_settle=both.runs_to_settle,
    )


def _largest_mask(measurements: Sequence[Measurement]) -> Pixels | None:
    most = max(measurements, key=lambda each: each.quality.masked)
    return most.mask if most.quality.masked else None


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
        loops = iter(filmed([clip for clip in clips if clip], reference.capture.fps or 0))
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
    extractor, n_networks = reference.extractor, len(reference.extractor.weights)
    humans = reference.humans
    scale = MomentScale.of(extractor.features, humans, extractor.n_views) if humans else None
    queue = [task for recordings in found.values() for task in _tasks(recordings, n_networks)]
    if not all(map(is_path, sources.values())):
        pool = pool.local()  # a cluster cannot see frames that were in memory
    ready = replace(extractor, scale=scale, threads=threads)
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
        name: [replace(m, views=tuple(view.seen_as(longest) for view in m.views)) for m in own]
        for name, own in measured.items()
    }


def _tasks(recordings: Sequence[Recording], n_networks: int) -> list[Task]:
    players = {name: number for number, name in enumerate(sorted({r.player for r in recordings}))}
    n_shown = min(N_MOMENTS, max(1, MAX_SHOWN // len(recordings)))
    networks = tuple(range(n_networks))
    return [Task(r, players[r.player], networks, n_shown=n_shown) for r in recordings]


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


def _moment_clips(measurements: Sequence[Measurement], extractor: RecordingMeter) -> list[Excerpt]:
    shown = [(m, each.recording) for each in measurements for m in each.moments if m.shown]
    shown.sort(key=lambda pair: -pair[0].surprise)
    fps, turning = extractor.fps, extractor.features.view == "first person"
    return [
        Excerpt(recording, moment.start, moment.end, fps, "", turning)
        for moment, recording in shown
    ]


def _scored(
    extractor: RecordingMeter,
    measurement: Measurement,
    typicality: float | None,
    excess: float,
    tells: Sequence[Tell],
) -> ScoredRecording:
    values = (known_mean(tell_values(extractor, tell, measurement)) for tell in tells)
    return ScoredRecording(
        measurement.recording.path,
        measurement.recording.player,
        measurement.regularity,
        typicality,
        measurement.moments,
        round(measurement.n_cut / extractor.preparation.rate, 3),
        round(measurement.quality.masked, 3),
        measurement.count / extractor.preparation.rate,
        tuple(measurement.errors.tolist()),
        measurement.recording.name,
        excess,
        tuple(map(float, values)) if measurement.views else (),
    )
