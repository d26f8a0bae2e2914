"""The work done on one recording, wherever it runs: decode, predict, and measure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from playprint.errors import InputError, warn
from playprint.likeness.feature_set import FeatureSet, Floats, Timing
from playprint.likeness.moments import MomentScale, find_moments, replay
from playprint.likeness.network import Network
from playprint.likeness.network_features import network_features, regularity
from playprint.likeness.predictor import Architecture
from playprint.likeness.windows import MAX_WINDOWS, Windows, cut, spread
from playprint.modelfile import Tensors
from playprint.parallel import Workers
from playprint.results.comparison import Moment
from playprint.video.clips import CLIP
from playprint.video.frame_cache import CachedFrames, FrameCache, NoRoomError, frame_cache
from playprint.video.frames import read_capture
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import Preparation
from playprint.video.recordings import Recording

Value = TypeVar("Value")

_CHART_POINTS = 400
_CONTROL_WINDOWS = 2  # of a human recording, to shuffle


@dataclass(frozen=True)
class Extractor:
    """All that is needed to measure a recording. A cluster is sent it once."""

    architecture: Architecture
    preparation: Preparation
    timing: Timing
    features: FeatureSet
    weights: tuple[Tensors, ...]  # one set a network
    device: str = "cpu"
    scale: MomentScale | None = None  # for moments
    fps: float | None = None  # replaces the recordings' timestamps
    threads: int = 1  # for decoding

    @cached_property
    def networks(self) -> list[Network]:
        """The networks, built where they are first used."""
        return [self.architecture.with_weights(weights, self.device) for weights in self.weights]


@dataclass(frozen=True)
class Task:
    """A recording to measure."""

    recording: Recording
    player: int
    networks: tuple[int, ...]
    cached: CachedFrames | None = None  # its frames, if they are on this machine already
    shuffle_seed: int | None = None  # set for a human, to measure the positive control too
    n_replays: int = 0


@dataclass(frozen=True)
class Measurement:
    """What is kept of a recording once its frames are gone."""

    recording: Recording
    capture: Capture
    fingerprint: bytes
    count: int  # frames
    regularity: float
    errors: Floats  # the mean in each of a few hundred stretches
    views: tuple[
        Windows, ...
    ]  # one a network that adds features; a short recording has one short window
    shuffled: Windows | None = None
    moments: tuple[Moment, ...] = ()

    @property
    def beats(self) -> int:
        """The length of its windows, which is less than the model's if the recording is short."""
        return int(self.views[0].motion.shape[1]) if self.views else 0


def measure(extractor: Extractor, task: Task) -> Measurement | InputError:
    """Measure a recording, or return why it cannot be read."""
    with frame_cache() as cache:
        try:
            capture = read_capture(task.recording.location)
            cached = task.cached or cache_frames(
                cache,
                task.recording,
                extractor.preparation.frames(
                    task.recording.location, capture, extractor.fps, extractor.threads
                ),
                extractor.architecture.horizon,
            )
        except InputError as error:
            return error
        errors, motion, latents = _series(extractor, cached, task.networks)
        scored = [series[extractor.architecture.horizon :] for series in errors]
        stretches = np.array_split(np.mean(errors, 0), min(cached.count, _CHART_POINTS))
        measurement = Measurement(
            task.recording,
            replace(capture, fps=extractor.fps or capture.fps),
            cached.fingerprint,
            cached.count,
            float(np.mean([regularity(series) for series in scored])),
            np.array([stretch.mean() for stretch in stretches]),
            _views(extractor, task, cached, motion, latents),
        )
        if task.shuffle_seed is not None:
            return replace(measurement, shuffled=_control(extractor, task, cached, cache))
        return replace(measurement, moments=_moments(extractor, task, cached, motion, latents))


def cache_frames(
    cache: FrameCache, recording: Recording, frames: Iterable[Pixels], horizon: int
) -> CachedFrames:
    """A recording's frames in a cache, if there are enough for a clip."""
    cached = cache.add(frames)
    if cached.count < CLIP + horizon:
        raise InputError(
            f"{recording.path} is shorter than a clip: it has {cached.count} frames at the model's "
            f"frame rate, and a clip takes {CLIP + horizon}. Record for longer, or check --fps."
        )
    return cached


def readable(outcomes: Iterable[Value | InputError], where: object) -> Iterator[Value]:
    """The outcomes that are not errors. Those are reported and skipped, unless all are."""
    errors, any_read = [], False
    for outcome in outcomes:
        if isinstance(outcome, NoRoomError):
            raise outcome
        if isinstance(outcome, InputError):
            errors.append(outcome)
        else:
            any_read = True
            yield outcome
    if len(errors) == 1 and not any_read:
        raise errors[0]
    if not any_read:
        raise InputError(
            f"None of the {len(errors)} recordings in {where} can be used. {errors[0]}"
        )
    for error in errors:
        warn(f"Skipped a recording. {error}")


def each(
    pool: Workers, function: Callable[[Recording], Value], items: Sequence[Recording], stage: str
) -> Iterator[Value | InputError]:
    """`function` of each recording on this machine's threads, or the InputError that it raised."""

    def attempt(_: None, recording: Recording) -> Value | InputError:
        try:
            return function(recording)
        except InputError as error:
            return error

    return pool.local().map(attempt, None, items, stage)


def _series(
    extractor: Extractor, cached: CachedFrames, networks: Sequence[int]
) -> tuple[list[Floats], Floats, list[Floats]]:
    """Each network's error a frame; motion features a beat; each network's features a beat."""
    timing = extractor.timing
    measured = [
        network_features(extractor.networks[network], extractor.architecture, cached, timing)
        for network in networks
    ]
    motion = extractor.features.beats(cached, timing)
    return [errors for errors, _ in measured], motion, [latent for _, latent in measured]


def _views(
    extractor: Extractor, task: Task, cached: CachedFrames, motion: Floats, latents: list[Floats]
) -> tuple[Windows, ...]:
    if not len(motion):
        return ()
    window = min(extractor.timing.window, len(motion))
    length = window * extractor.timing.beat
    middles = spread(len(motion) // window, MAX_WINDOWS) * length + length // 2
    frames = np.vstack([cached.read(middle, middle + 1) for middle in middles])
    stills = extractor.features.stills(frames).astype(np.float16)
    moving = cut(motion, window)
    if not extractor.features.widths[1]:
        return (Windows(task.player, 0, moving, moving[..., :0], stills),)
    return tuple(
        Windows(task.player, network, moving, cut(latent, window), stills)
        for network, latent in zip(task.networks, latents, strict=True)
    )


def _control(
    extractor: Extractor, task: Task, cached: CachedFrames, cache: FrameCache
) -> Windows | None:
    """A few of a recording's windows, each with its frames in random order."""
    rng = np.random.default_rng(task.shuffle_seed)
    length = extractor.timing.span
    starts = spread(cached.count // length, _CONTROL_WINDOWS) * length
    if not len(starts):
        return None
    mixed = cache.add(
        frame for start in starts for frame in rng.permutation(cached.read(start, start + length))
    )
    _, motion, latents = _series(extractor, mixed, task.networks)
    return _views(extractor, task, mixed, motion, latents)[0]


def _moments(
    extractor: Extractor, task: Task, cached: CachedFrames, motion: Floats, latents: list[Floats]
) -> tuple[Moment, ...]:
    beat, rate = extractor.timing.beat, extractor.preparation.rate
    found = find_moments(motion, latents, extractor.scale, extractor.timing.window)
    moments = []
    for rank, (beats, surprise) in enumerate(found):
        frames = range(beats.start * beat, beats.stop * beat)
        shown = None
        if rank < task.n_replays:
            network, span = extractor.networks[0], extractor.timing.span
            shown = replay(network, extractor.architecture, cached, frames, span)
        times = (round(frames.start / rate, 3), round(frames.stop / rate, 3))
        moments.append(Moment(*times, surprise, shown))
    return tuple(moments)
