"""Scoring candidates against a model's humans: read, measure, judge, result."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import cast

import numpy as np

from playprint.errors import InputError
from playprint.files import PathLike
from playprint.likeness.devices import threads_each
from playprint.likeness.evidence import captured_alike, warn_of_limits
from playprint.likeness.extractor import Measurement, Task, measure, readable
from playprint.likeness.moments import N_MOMENTS, MomentScale
from playprint.likeness.reference import Reference
from playprint.likeness.verdicts import judged, rank_recordings
from playprint.parallel import Workers
from playprint.results.comparison import Candidate, Comparison, ScoredRecording
from playprint.video.recordings import Recording, find_recordings

MAX_REPLAYS = 12  # of one candidate


def compare(
    reference: Reference,
    paths: Mapping[str, PathLike],
    fps: float | None,
    device: str,
    seed: int,
    pool: Workers,
) -> Comparison:
    """Score named candidates."""
    extractor, humans = reference.extractor, reference.humans
    preparation, n_networks = extractor.preparation, len(extractor.weights)

    # Read
    tasks = {name: _tasks(find_recordings(path), n_networks) for name, path in paths.items()}
    queue = list(chain(*tasks.values()))
    warn_of_limits(reference)

    with threads_each(pool.n_jobs, len(queue)) as threads:
        # Measure
        scale = MomentScale.of(extractor.features, humans, n_networks) if humans else None
        ready = replace(extractor, device=device, scale=scale, fps=fps, threads=threads)
        outcomes = pool.map(measure, ready, queue, "Scoring recordings")
        with closing(cast("Generator[Measurement | InputError]", outcomes)):  # ends running tasks
            measured = {
                name: _with_few_replays(readable(islice(outcomes, len(group)), paths[name]))
                for name, group in tasks.items()
            }

        # Judge
        ranks = iter(rank_recordings(reference, list(chain(*measured.values())), pool.report))
        candidates: list[Candidate] = []
        for name, group in measured.items():
            pool.report("Judging", len(candidates), len(measured))
            regularity = float(np.mean([each.regularity for each in group]))
            candidate = Candidate(
                name=name,
                path=str(paths[name]),
                regularity=regularity,
                regularity_gap=abs(regularity - reference.baseline_regularity),
                recordings=tuple(_scored(each, next(ranks), preparation.rate) for each in group),
                _captured_alike=captured_alike(reference, name, group),
            )
            candidates.append(judged(reference, candidate, group, seed))

    # Result
    _, _, width, height = preparation.crop or (0, 0, preparation.width, preparation.height)
    return Comparison(
        baseline_regularity=reference.baseline_regularity,
        window_seconds=round(extractor.timing.span / preparation.rate, 3),
        candidates=tuple(candidates),
        _n_references=len(humans),
        _images=extractor.architecture.images,
        _aspect=width / height,
        _usual_error=reference.usual_error,
    )


def _tasks(recordings: Sequence[Recording], n_networks: int) -> list[Task]:
    players = {name: number for number, name in enumerate(sorted({r.player for r in recordings}))}
    n_replays = N_MOMENTS if len(recordings) * N_MOMENTS <= MAX_REPLAYS else 1
    networks = tuple(range(n_networks))
    return [Task(r, players[r.player], networks, n_replays=n_replays) for r in recordings]


def _with_few_replays(measurements: Iterable[Measurement]) -> list[Measurement]:
    """The measurements, of which only those with the most surprising moments keep their frames."""
    kept: list[Measurement] = []
    showing: list[int] = []
    for measurement in measurements:
        if measurement.moments:
            showing.append(len(kept))
        kept.append(measurement)
        if len(showing) > MAX_REPLAYS:
            dullest = min(showing, key=lambda index: kept[index].moments[0]._surprise)
            showing.remove(dullest)
            bare = tuple(replace(moment, _replay=None) for moment in kept[dullest].moments)
            kept[dullest] = replace(kept[dullest], moments=bare)
    return kept


def _scored(measurement: Measurement, typicality: float | None, rate: float) -> ScoredRecording:
    return ScoredRecording(
        measurement.recording.path,
        measurement.recording.player,
        measurement.regularity,
        typicality,
        measurement.moments,
        measurement.count / rate,
        tuple(measurement.errors.tolist()),
    )
