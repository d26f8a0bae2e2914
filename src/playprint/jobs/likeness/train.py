"""Learning from human recordings: read them, train any networks, learn features, and measure."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from playprint.errors import collect_warnings, counted, warn
from playprint.features.footage.camera_features import CameraFeatures
from playprint.features.footage.camera_trials import CameraTrials
from playprint.features.footage.capture_trials import CaptureTrials
from playprint.features.footage.feature_set import Clip, Control, FeatureSet
from playprint.features.footage.windows import Timing
from playprint.jobs.likeness.caveats import warn_of_humans
from playprint.jobs.likeness.measure import (
    Measurement,
    Meter,
    PlayerRecording,
    check_length,
    mean_regularity,
    measure,
)
from playprint.jobs.likeness.reference import MAX_REFERENCE_WINDOWS, MAX_REFERENCES, Reference
from playprint.judging.judge import MIN_HUMANS, Judge
from playprint.judging.samples import Sample, evenly
from playprint.network.clips import Split
from playprint.network.options import Architecture, TrainedNetworks
from playprint.parallel import Workers
from playprint.video.batch import each, readable, threads_each
from playprint.video.frame_cache import CachedFrames, FrameCache, frame_cache
from playprint.video.interludes import FlatPlay
from playprint.video.prepare import Box, Footage, Framing, Preparation
from playprint.video.recordings import Recording, named
from playprint.video.steady import FlatFraming
from playprint.video.survey import find_framing, probe

_CLIPS, _CLIP_FRAMES = 14, 120
_LATEST_CLIP = 300  # seconds into a recording


@dataclass(frozen=True)
class Plan:
    """Training's options, checked."""

    architecture: Architecture | None  # None for no network
    fps: float | None
    boxes: tuple[Box | None, tuple[Box, ...]]  # the crop and the masks
    max_steps: int | None
    max_seconds: float
    device: str
    seed: int
    checkpoint: Path | None
    resume: bool


@dataclass(frozen=True)
class Human:
    """A training recording, with its frames as the networks see them."""

    recording: Recording
    footage: Footage
    cached: CachedFrames


def train(recordings: Sequence[Recording], where: object, plan: Plan, pool: Workers) -> Reference:
    """Train on recordings. Messages say that they are in `where`."""
    rng = np.random.default_rng(plan.seed)
    preset = plan.architecture.preset if plan.architecture else None
    with frame_cache() as cache:
        # Read
        with threads_each(pool.n_jobs, len(recordings)) as threads:
            found, usual = probe(recordings, where, pool, threads)
            framing, speeds = find_framing(found, usual, plan.boxes, preset, pool)
            humans = _read(found, where, framing, plan, cache, pool)
        rate, counts = framing.preparation.rate, [human.cached.count for human in humans]
        timing, halves = Timing.fitting(rate, counts), _split(humans, rng, 2)

        # A network for each half. Splits are drawn even without, so that none changes a verdict.
        splits = [_network_split(half, rng) for half in halves]
        networks = _networks(splits, humans, framing.preparation, plan, pool)

        # Learn from clips what to follow, and what capture does to it
        with threads_each(pool.n_jobs, len(humans)):
            clips = _cut_clips(humans, framing, timing, cache, rng, pool)
            captures = [human.footage.stated for human in humans]
            trials = (
                CaptureTrials(framing, timing, clips, captures, rng, pool)
                if isinstance(framing, FlatFraming)
                else CameraTrials(CameraFeatures.draft(framing, timing, speeds), clips, rng, pool)
            )

    # Measure the humans, and put the features to their controls
    meter = Meter(trials.draft, networks)
    with meter.threads_each(pool.n_jobs, len(humans)):
        measured = _measure(meter, halves, where, pool)
        whole = [each.windows for each in measured if each.beats == timing.window]
        features = trials.finish([each.motion for each in whole], [m.quality for m in measured])
        positive, negative = _controls(features, trials.controls, plan.seed)
    if short := [each.recording for each in measured if each.beats < timing.window]:
        warn(
            f"Typicality and the judge leave out {counted(len(short), 'human recording')} shorter "
            f"than a window of {features.window_seconds:.3g} s: {named(short)}."
        )
    warn_of_humans(features, measured, negative)
    return Reference(
        features,
        networks,
        usual.codec,
        tuple(whole) if len(halves) > 1 else (),
        tuple(human.cached.fingerprint for half in halves for human in half),
        mean_regularity(measured),
        float(np.mean([each.errors.mean() for each in measured])) if networks else None,
        float(np.median(counts)) / rate,
        positive,
        negative,
        plan.fps,
        sum(each.n_cut for each in measured) / rate,
        float(np.mean([each.quality.masked for each in measured])),
    )


def _read(
    found: dict[Recording, Footage],
    where: object,
    framing: Framing,
    plan: Plan,
    cache: FrameCache,
    pool: Workers,
) -> list[Human]:
    """The readable, distinct recordings."""

    def decode(recording: Recording) -> Human:
        frames = (framing.square(frame) for frame, _ in framing.frames(found[recording]))
        cached = cache.add(frames)
        check_length(recording, cached, plan.architecture)
        return Human(recording, found[recording], cached)

    distinct: dict[bytes, Human] = {}
    copies = []
    for human in readable(each(pool, decode, list(found), "Reading recordings"), where):
        if distinct.setdefault(human.cached.fingerprint, human) is not human:
            copies.append(human.recording)
    if copies:
        warn(f"Left out {counted(len(copies), 'duplicate recording')}: {named(copies)}.")
    return list(distinct.values())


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


def _networks(
    splits: list[Split], humans: list[Human], preparation: Preparation, plan: Plan, pool: Workers
) -> TrainedNetworks | None:
    if plan.architecture is None:
        return None
    from playprint.network.training import train_networks

    data = [(human.recording.player, human.cached.fingerprint) for human in humans]
    # Stored checkpoints hold this digest, and so pin the names and fields in these reprs.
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


def _cut_clips(
    humans: Sequence[Human],
    framing: Framing,
    timing: Timing,
    cache: FrameCache,
    rng: np.random.Generator,
    pool: Workers,
) -> list[Clip]:
    """A few windows each of a few recordings, by as many players as there are."""
    shuffled = [humans[index] for index in rng.permutation(len(humans))]
    players = [human.recording.player for human in shuffled]
    ranks = [
        (human.cached.count < timing.span, players[:place].count(players[place]))
        for place, human in enumerate(shuffled)
    ]
    chosen = [shuffled[place] for place in sorted(range(len(ranks)), key=ranks.__getitem__)][
        :_CLIPS
    ]
    least = _CLIP_FRAMES if isinstance(framing, FlatFraming) else 2 * timing.span
    length, latest = (
        -(-least // timing.span) * timing.span,
        int(_LATEST_CLIP * framing.preparation.rate),
    )
    starts = [rng.integers(1 + min(latest, max(0, h.cached.count - length))) for h in chosen]

    def cut(_: None, task: tuple[Human, np.integer]) -> Clip:
        human, start = task[0], int(task[1])
        with collect_warnings(silent=True):  # reading it whole has given them
            frames = framing.frames(human.footage)
            if isinstance(framing, FlatFraming):  # a first-person clip is cut as it is followed
                frames = (each[1:] for each in FlatPlay(framing.preparation.rate).of(frames))
            # The last frames up to there, as the play may end sooner than the recording.
            kept = deque((frame for frame, _ in islice(frames, start + length)), length)
            return Clip(human.recording.player, cache.add(kept))

    return list(
        pool.local().map(cut, None, list(zip(chosen, starts, strict=True)), "Cutting clips")
    )


def _measure(
    meter: Meter, halves: list[list[Human]], where: object, pool: Workers
) -> list[Measurement]:
    """Measure each half. Its regularity is by the other half's network."""
    everyone = [(human.recording, number) for number, half in enumerate(halves) for human in half]
    players = sorted({recording.player for recording, _ in everyone})
    networks = meter.running[::-1]
    tasks = [
        PlayerRecording(recording, players.index(recording.player), networks[half : half + 1])
        for index in evenly(len(everyone), MAX_REFERENCES)
        for recording, half in [everyone[index]]
    ]
    most = MAX_REFERENCE_WINDOWS // len(tasks)
    with collect_warnings(silent=True):  # reading them has given any
        return [
            replace(each, windows=each.windows.thinned(most))
            for each in readable(pool.map(measure, meter, tasks, "Measuring humans"), where)
        ]


def _controls(
    features: FeatureSet, clips: Sequence[Control], seed: int
) -> tuple[float | None, float | None]:
    """How well the judge tells the clips from themselves shuffled, and re-captured."""
    players = sorted({clip.player for clip in clips})
    if len(players) < MIN_HUMANS:
        return None, None
    plain, shuffled, recaptured = zip(
        *(
            [Sample(players.index(player), features.pool(windows)) for windows in kinds]
            for player, *kinds in clips
        ),
        strict=True,
    )
    positive, negative = (Judge(plain, s, paired=True).auroc(seed) for s in (shuffled, recaptured))
    return positive, negative
