"""Learning from human recordings: split the players, train on each half, measure the other."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from playprint.errors import counted, warn
from playprint.files import PathLike
from playprint.judging.judge import MIN_HUMANS, control_auroc
from playprint.likeness.checkpoints import Checkpoint
from playprint.likeness.color_motion import ColorMotion
from playprint.likeness.devices import threads_each
from playprint.likeness.extractor import Extractor, Task, cache_frames, each, measure, readable
from playprint.likeness.feature_set import Timing
from playprint.likeness.palette import learn_palette
from playprint.likeness.predictor import Architecture
from playprint.likeness.reference import MAX_REFERENCE_WINDOWS, MAX_REFERENCES, Reference
from playprint.likeness.trainer import Trainer, train
from playprint.likeness.windows import Windows, spread
from playprint.parallel import Workers
from playprint.video.captures import differences, usual_capture
from playprint.video.clips import Clips
from playprint.video.frame_cache import CachedFrames, FrameCache, frame_cache
from playprint.video.frames import DEFAULT_FPS, MAX_FPS, MIN_FPS, read_capture
from playprint.video.pictures import Capture
from playprint.video.prepare import Box, Preparation
from playprint.video.recordings import Recording, named


@dataclass(frozen=True)
class Plan:
    """Training's options, checked."""

    architecture: Architecture
    fps: float | None
    crop: Box | None
    masks: tuple[Box, ...]
    max_steps: int | None
    max_seconds: float
    device: str
    seed: int
    checkpoint: Path | None
    resume: bool


@dataclass(frozen=True)
class _Human:
    recording: Recording
    cached: CachedFrames


def cross_fit(
    recordings: Sequence[Recording], path: PathLike, plan: Plan, pool: Workers
) -> Reference:
    """Train on recordings. Messages call them `path`."""
    rng = np.random.default_rng(plan.seed)
    with frame_cache() as cache:
        with threads_each(pool.n_jobs, len(recordings)) as threads:
            preparation, codec, humans = _read(path, recordings, plan, pool, cache, threads)
        halves = _split(humans, rng, 2)
        trainers = [_trainer(half, plan, rng) for half in halves]
        _train(trainers, humans, preparation, plan, pool)
        extractor = Extractor(
            plan.architecture,
            preparation,
            Timing.fitting(preparation.rate, [human.cached.count for human in humans]),
            ColorMotion(learn_palette([human.cached for human in humans], rng)),
            tuple(trainer.final for trainer in trainers),
        )
        steps = tuple(trainer.standing.steps for trainer in trainers)
        with threads_each(pool.n_jobs, len(humans)):
            return _reference(path, extractor, codec, halves, steps, plan, pool)


def _read(
    path: PathLike,
    recordings: Sequence[Recording],
    plan: Plan,
    pool: Workers,
    cache: FrameCache,
    threads: int,
) -> tuple[Preparation, str, list[_Human]]:
    """Decode the recordings into the cache, at their usual frame rate."""

    def probe(recording: Recording) -> tuple[Recording, Capture]:
        return recording, read_capture(recording.location)

    captures = dict(readable(each(pool, probe, recordings, "Opening recordings"), path))
    stated = [replace(capture, fps=plan.fps or capture.fps) for capture in captures.values()]
    usual = usual_capture(stated)
    rate = min(max(usual.fps or DEFAULT_FPS, MIN_FPS), MAX_FPS)
    if untimed := sum(capture.fps is None for capture in stated):
        warn(
            f"No timestamps in {counted(untimed, 'recording')}: assuming {rate:.4g} frames a "
            "second. Pass --fps if that is wrong."
        )
    if odd := differences(stated, usual):
        warn(f"The human recordings were not all captured alike: {odd}.")
    sharp = plan.architecture.preset == "fast"
    preparation = Preparation(rate, usual.width, usual.height, plan.crop, plan.masks, sharp)

    def decode(recording: Recording) -> _Human:
        frames = preparation.frames(recording.location, captures[recording], plan.fps, threads)
        return _Human(recording, cache_frames(cache, recording, frames, plan.architecture.horizon))

    distinct: dict[bytes, _Human] = {}
    copies = []
    for human in readable(each(pool, decode, list(captures), "Reading recordings"), path):
        if distinct.setdefault(human.cached.fingerprint, human) is not human:
            copies.append(human.recording)
    if copies:
        warn(f"Left out {counted(len(copies), 'duplicate recording')}: {named(copies)}.")
    return preparation, usual.codec, list(distinct.values())


def _split(humans: list[_Human], rng: np.random.Generator, parts: int) -> list[list[_Human]]:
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


def _trainer(half: list[_Human], plan: Plan, rng: np.random.Generator) -> Trainer:
    """A trainer that stops early by a fifth of its half's players."""

    def clips(humans: list[_Human]) -> Clips:
        cached = [human.cached for human in humans]
        return Clips(cached, plan.architecture.images, plan.architecture.horizon)

    *rest, held_out = _split(half, rng, 5)
    learned = [human for group in rest for human in group] or held_out
    seed = int(rng.integers(2**32))
    return Trainer(plan.architecture, clips(learned), clips(held_out), seed, plan.device)


def _train(
    trainers: list[Trainer],
    humans: list[_Human],
    preparation: Preparation,
    plan: Plan,
    pool: Workers,
) -> None:
    if plan.checkpoint is None:
        train(trainers, pool, plan.max_steps, plan.max_seconds, 0.0, lambda seconds: None)
        return
    data = [(human.recording.player, human.cached.fingerprint) for human in humans]
    job = hashlib.sha256(ascii((plan.architecture, preparation, plan.seed, data)).encode())
    checkpoint = Checkpoint(plan.checkpoint, job.hexdigest(), trainers)
    spent = checkpoint.restore() if plan.resume else 0.0
    train(trainers, pool, plan.max_steps, plan.max_seconds, spent, checkpoint.save)


def _reference(
    path: PathLike,
    extractor: Extractor,
    codec: str,
    halves: list[list[_Human]],
    steps: tuple[int, ...],
    plan: Plan,
    pool: Workers,
) -> Reference:
    """Measure each half with the other half's network."""
    everyone = [(human, number) for number, half in enumerate(halves) for human in half]
    players = sorted({human.recording.player for human, _ in everyone})
    tasks = [
        Task(
            human.recording,
            players.index(human.recording.player),
            networks=((half + 1) % len(halves),),
            cached=None if pool.client else human.cached,
            shuffle_seed=plan.seed + int(index),
        )
        for index in spread(len(everyone), MAX_REFERENCES)
        for human, half in [everyone[index]]
    ]
    ready = replace(extractor, device=plan.device, fps=plan.fps)
    humans: list[Windows] = []
    shuffled: list[Windows] = []
    regularities, errors, short = [], [], []
    for measurement in readable(pool.map(measure, ready, tasks, "Measuring held-out humans"), path):
        regularities.append(measurement.regularity)
        errors.append(measurement.errors.mean())
        if not measurement.shuffled:
            short.append(measurement.recording)
        elif len(halves) > 1:  # it is held out
            humans.append(measurement.views[0].thinned(MAX_REFERENCE_WINDOWS // len(tasks)))
            shuffled.append(measurement.shuffled)
    if short:
        warn(
            f"Typicality and the judge leave out {counted(len(short), 'human recording')} shorter "
            f"than a window of {ready.timing.span / ready.preparation.rate:.3g} s: {named(short)}."
        )
    judged = len({human.player for human in humans}) >= MIN_HUMANS
    sides = [[windows.sample(ready.features) for windows in side] for side in (humans, shuffled)]
    return Reference(
        extractor,
        codec,
        tuple(humans),
        tuple(human.cached.fingerprint for human, _ in everyone),
        float(np.mean(regularities)),
        float(np.mean(errors)),
        float(np.median([human.cached.count for human, _ in everyone])) / ready.preparation.rate,
        control_auroc(sides[0], sides[1], plan.seed, paired=True) if judged else None,
        steps,
    )
