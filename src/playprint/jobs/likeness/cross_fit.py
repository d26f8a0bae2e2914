"""Learning from human recordings: read and measure them, and train any network on each half."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playprint.errors import collect_warnings, counted, warn
from playprint.jobs.likeness.caveats import warn_of_humans
from playprint.jobs.likeness.extractor import (
    Measurement,
    RecordingMeter,
    Task,
    mean_regularity,
    measure,
    readable,
)
from playprint.jobs.likeness.feature_set import Timing
from playprint.jobs.likeness.first_person.camera_features import CameraFeatures
from playprint.jobs.likeness.first_person.camera_trials import CameraTrials
from playprint.jobs.likeness.reference import MAX_REFERENCE_WINDOWS, MAX_REFERENCES, Reference
from playprint.jobs.likeness.settings import Plan
from playprint.jobs.likeness.tracking.capture_trials import CaptureTrials
from playprint.jobs.likeness.training_set import Human, cut_clips, read_humans
from playprint.jobs.likeness.windows import spread
from playprint.network.clips import Split
from playprint.parallel import Workers
from playprint.store.file import Tensors
from playprint.video.frame_cache import frame_cache
from playprint.video.prepare import Preparation
from playprint.video.recordings import Recording, named
from playprint.video.threads import threads_each


def cross_fit(
    recordings: Sequence[Recording], where: object, plan: Plan, pool: Workers
) -> Reference:
    """Train on recordings. Messages say that they are in `where`."""
    rng = np.random.default_rng(plan.seed)
    with frame_cache() as cache:
        with threads_each(pool.n_jobs, len(recordings)) as threads:
            looking, codec, humans = read_humans(recordings, where, plan, pool, cache, threads)
        steadying = looking.steadying if isinstance(looking, CameraFeatures) else looking
        preparation, counts = steadying.preparation, [human.cached.count for human in humans]
        timing, halves = Timing.fitting(preparation.rate, counts), _split(humans, rng, 2)
        # Drawn with or without networks, so that they change no verdict.
        splits = [_network_split(half, rng) for half in halves]
        weights, steps = _train(splits, humans, preparation, plan, pool)
        with threads_each(pool.n_jobs, len(humans)):
            clips = cut_clips(humans, steadying, timing, cache, rng, pool)
            captures = [human.footage.stated for human in humans]
            trials: Any = (
                CameraTrials(looking, timing, clips, rng, pool)
                if isinstance(looking, CameraFeatures)
                else CaptureTrials(looking, timing, clips, captures, rng, pool)
            )
    extractor = RecordingMeter(plan.architecture, preparation, timing, trials.draft, weights)
    with extractor.threads_each(pool.n_jobs, len(humans)):
        measured = _measure(
            replace(extractor, device=plan.device, fps=plan.fps), halves, where, pool
        )
        whole = [each for each in measured if each.beats == timing.window]
        features = trials.finish([m.views[0].motion for m in whole], [m.quality for m in measured])
        positive, negative = trials.controls(features, plan.seed)
    if short := [each.recording for each in measured if each.beats < timing.window]:
        warn(
            f"Typicality and the judge leave out {counted(len(short), 'human recording')} shorter "
            f"than a window of {timing.span / preparation.rate:.3g} s: {named(short)}."
        )
    warn_of_humans(features, measured, negative)
    return Reference(
        replace(extractor, features=features),
        codec,
        tuple(each.views[0] for each in whole) if len(halves) > 1 else (),
        tuple(human.cached.fingerprint for half in halves for human in half),
        mean_regularity(measured),
        float(np.mean([each.errors.mean() for each in measured])) if weights else None,
        float(np.median(counts)) / preparation.rate,
        positive,
        steps,
        negative,
        plan.fps,
        sum(each.n_cut for each in measured) / preparation.rate,
        float(np.mean([each.quality.masked for each in measured])),
    )


def _split(humans: list[Human], rng: np.random.Generator, parts: int) -> list[list[Human]]:
    """Up to `parts` random groups of players; of recordings, if there is only one player."""
    owners = [human.recording.player for human in humans]
    if len(set(owners)) == 1:
        owners = [human.recording.path for human in humans]
    distinct = list(dict.fromkeys(owners))
    group = dict(zip(distinct, rng.permutation(len(distinct)) % parts, strict=True))
    return [
        [human for human, owner in zip(humans, owners, strict=True) if group[owner] == part]
        for part in range(min(parts, len(distinct)))
    ]


def _network_split(half: list[Human], rng: np.random.Generator) -> Split:
    """A network stops early by a fifth of its half's players."""
    *rest, held_out = ([human.cached for human in group] for group in _split(half, rng, 5))
    learned = [cached for group in rest for cached in group] or held_out
    return Split(learned, held_out, int(rng.integers(2**32)))


def _train(
    splits: list[Split], humans: list[Human], preparation: Preparation, plan: Plan, pool: Workers
) -> tuple[tuple[Tensors, ...], tuple[int, ...]]:
    if plan.architecture is None:
        return (), ()
    from playprint.network.training import train_networks

    data = [(human.recording.player, human.cached.fingerprint) for human in humans]
    job = hashlib.sha256(ascii((plan.architecture, preparation, plan.seed, data)).encode())
    return train_networks(
        plan.architecture,
        splits,
        pool,
        max_steps=plan.max_steps,
        max_seconds=plan.max_seconds,
        device=plan.device,
        checkpoint=plan.checkpoint,
        job=job.hexdigest(),
        resume=plan.resume,
    )


def _measure(
    extractor: RecordingMeter, halves: list[list[Human]], where: object, pool: Workers
) -> list[Measurement]:
    """Measure each half. Its regularity is by the other half's network."""
    everyone = [(human.recording, number) for number, half in enumerate(halves) for human in half]
    players = sorted({recording.player for recording, _ in everyone})
    networks = tuple(range(len(extractor.weights)))[::-1]
    tasks = [
        Task(recording, players.index(recording.player), networks[half : half + 1])
        for index in spread(len(everyone), MAX_REFERENCES)
        for recording, half in [everyone[index]]
    ]
    most = MAX_REFERENCE_WINDOWS // len(tasks)
    with collect_warnings(silent=True):  # reading them has given any
        return [
            replace(each, views=tuple(view.thinned(most) for view in each.views))
            for each in readable(pool.map(measure, extractor, tasks, "Measuring humans"), where)
        ]
