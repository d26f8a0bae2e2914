"""The work done on one recording, wherever it runs: decode, predict, and measure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, counted, warn
from playprint.jobs.likeness.feature_set import (
    FeatureSet,
    Floats,
    MeasuredBeats,
    Quality,
    Timing,
    per_beat,
)
from playprint.jobs.likeness.moments import MomentScale, find_moments
from playprint.jobs.likeness.result import Moment, Replay
from playprint.jobs.likeness.windows import Windows, cut, spread
from playprint.network.clips import CLIP
from playprint.network.options import Architecture, require_torch
from playprint.parallel import Workers
from playprint.store.file import Tensors
from playprint.video.frame_cache import CachedFrames, NoRoomError, frame_cache
from playprint.video.frames import read_capture
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import Footage, Preparation
from playprint.video.recordings import Recording
from playprint.video.threads import threads_each

if TYPE_CHECKING:
    from playprint.network.trained import Networks

Value = TypeVar("Value")

_CHART_POINTS = 400
_REPLAY_FRAMES = 20


@dataclass(frozen=True)
class RecordingMeter:
    """All that is needed to measure a recording. A cluster is sent it once."""

    architecture: Architecture | None
    preparation: Preparation
    timing: Timing
    features: FeatureSet
    weights: tuple[
        Tensors, ...
    ]  # one set for each network that is to run, of which there may be none
    device: str = "cpu"  # as the user named it
    scale: MomentScale | None = None  # for moments
    fps: float | None = None  # replaces the recordings' timestamps
    threads: int = 1  # for decoding

    @cached_property
    def networks(self) -> Networks:
        """The networks, built on the machine that first uses them."""
        require_torch("Running this model's networks")
        from playprint.network.trained import Networks

        return Networks(self.architecture or Architecture(), self.weights, self.device)

    @property
    def n_views(self) -> int:
        """How many ways a recording is seen: one for each network that adds features, or one."""
        return len(self.weights) if self.features.widths[1] else 1

    @contextmanager
    def threads_each(self, n_jobs: int, n_tasks: int) -> Iterator[int]:
        """Share cores among recordings that are measured side by side, and yield each's share."""
        with ExitStack() as stack:
            share = stack.enter_context(threads_each(n_jobs, n_tasks))
            if self.weights:
                from playprint.network.devices import torch_threads

                stack.enter_context(torch_threads(share))
            yield share

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Task:
    """A recording to measure."""

    recording: Recording
    player: int
    networks: tuple[int, ...] = ()  # that predict it
    n_shown: int = 0  # of its moments, in a report; with none, no moments are looked for


@dataclass(frozen=True)
class Measurement:
    """What is kept of a recording once its frames are gone."""

    recording: Recording
    capture: Capture
    fingerprint: bytes
    count: int  # frames
    regularity: float | None
    errors: Floats  # the mean in each of a few hundred stretches; none without a network
    # One for each network that adds features, or else one. A short recording has a short window.
    views: tuple[Windows, ...]
    quality: Quality
    moments: tuple[Moment, ...]
    spans: NDArray[
        np.intp
    ]  # (beats, 2): the frame at which each starts, and the one after its last
    n_cut: int  # frames that are not play
    mask: Pixels | None  # one frame, with its overlays marked

    @property
    def beats(self) -> int:
        """The length of its windows, which is less than the model's if the recording is short."""
        return int(self.views[0].motion.shape[1]) if self.views else 0


def measure(extractor: RecordingMeter, task: Task) -> Measurement | InputError:
    """Measure a recording, or return why it cannot be read."""
    features, path = extractor.features, task.recording.location
    with frame_cache() as cache:
        try:
            footage = Footage(path, read_capture(path), extractor.fps, extractor.threads)
            reading = features.read(extractor.preparation, extractor.timing, footage, cache)
            check_length(task.recording, reading.cached, extractor.architecture)
        except InputError as error:
            return error
        cached = reading.cached
        errors, latents = _predicted(extractor, cached, task.networks)
        points = min(cached.count, _CHART_POINTS)
        stretches = np.array_split(np.mean(errors, 0), points) if errors else []
        played = np.arange(cached.count) if reading.played is None else reading.played
        beats = played[: len(reading.motion) * extractor.timing.beat]
        spans: NDArray[np.intp] = beats.reshape(-1, extractor.timing.beat)[:, [0, -1]]
        spans[:, 1] += 1
        if not features.widths[1]:
            latents = [each[spans[:, 0] // extractor.timing.beat] for each in latents]
        return Measurement(
            task.recording,
            footage.stated,
            cached.fingerprint,
            cached.count,
            extractor.networks.regularity(errors) if errors else None,
            np.array([stretch.mean() for stretch in stretches]),
            _views(extractor, task, reading, latents),
            reading.quality,
            _moments(extractor, task, reading, latents, spans) if task.n_shown else (),
            spans,
            cached.count - len(played),
            reading.mask,
        )


def mean_regularity(measurements: Iterable[Measurement]) -> float | None:
    """The mean over recordings; None without a network."""
    known = [each.regularity for each in measurements if each.regularity is not None]
    return float(np.mean(known)) if known else None


def check_length(
    recording: Recording, cached: CachedFrames, architecture: Architecture | None
) -> None:
    """Refuse a recording that has too few frames for a clip."""
    horizon = (architecture or Architecture()).horizon
    if cached.count < CLIP + horizon:
        raise InputError(
            f"{recording.path} is shorter than a clip: it has {counted(cached.count, 'frame')} at "
            f"the model's frame rate, and a clip takes {CLIP + horizon}. Record for longer, or "
            "check --fps."
        )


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


def _predicted(
    extractor: RecordingMeter, cached: CachedFrames, networks: Sequence[int]
) -> tuple[list[Floats], list[Floats]]:
    """Each network's error a frame, and its features a beat, of which the error is the first."""
    timing = extractor.timing
    if extractor.features.widths[1]:
        seen = [extractor.networks.features(n, cached, timing.beat, timing.span) for n in networks]
        return [errors for errors, _ in seen], [latent for _, latent in seen]
    errors = [extractor.networks.errors(number, cached) for number in networks]
    return errors, [per_beat([series[:, None]], timing.beat) for series in errors]


def _views(
    extractor: RecordingMeter, task: Task, reading: MeasuredBeats, latents: list[Floats]
) -> tuple[Windows, ...]:
    if not len(reading.motion):
        return ()
    window = min(extractor.timing.window, len(reading.motion))
    moving, stills = cut(reading.motion, window), reading.stills.astype(np.float16)
    if not extractor.features.widths[1]:
        return (Windows(task.player, 0, moving, moving[..., :0], stills),)
    return tuple(
        Windows(task.player, network, moving, cut(latent, window), stills)
        for network, latent in zip(task.networks, latents, strict=True)
    )


def _moments(
    extractor: RecordingMeter,
    task: Task,
    reading: MeasuredBeats,
    latents: list[Floats],
    spans: NDArray[np.intp],
) -> tuple[Moment, ...]:
    timing, rate, cached = extractor.timing, extractor.preparation.rate, reading.cached
    n_latent = extractor.features.widths[1]
    judged = (
        [reading.motion[:, :0].astype(np.float32)] if extractor.scale and not n_latent else latents
    )
    found = find_moments(reading.motion, judged, extractor.scale, timing.window)
    moments = []
    for rank, (beats, surprise) in enumerate(found):
        frames = range(spans[beats.start, 0], spans[beats.stop - 1, 1])
        shown, replay = rank < task.n_shown, None
        if shown and task.networks:
            run = timing.span if n_latent else cached.count
            images = (
                cached.read(frames.start, frames.stop),
                *extractor.networks.replay(cached, frames, run),
            )
            replay = Replay(*(each[spread(len(frames), _REPLAY_FRAMES)] for each in images))
        times = (round(frames.start / rate, 3), round(frames.stop / rate, 3))
        moments.append(Moment(*times, surprise, shown, replay))
    return tuple(moments)
