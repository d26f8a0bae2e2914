"""The work done on one recording, wherever it runs: decode, predict, and measure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from playprint.errors import InputError, counted, warn
from playprint.likeness.devices import choose_device, on_device
from playprint.likeness.feature_set import FeatureSet, Floats, Quality, Reading, Timing, per_beat
from playprint.likeness.moments import MomentScale, find_moments, replay
from playprint.likeness.network import Network
from playprint.likeness.network_features import network_features, prediction_errors, regularity
from playprint.likeness.predictor import Architecture
from playprint.likeness.windows import Windows, cut
from playprint.modelfile import Tensors
from playprint.parallel import Workers
from playprint.results.comparison import Moment
from playprint.video.clips import CLIP
from playprint.video.frame_cache import CachedFrames, NoRoomError, frame_cache
from playprint.video.frames import read_capture
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage, Preparation
from playprint.video.recordings import Recording

Value = TypeVar("Value")

_CHART_POINTS = 400


@dataclass(frozen=True)
class Extractor:
    """All that is needed to measure a recording. A cluster is sent it once."""

    architecture: Architecture
    preparation: Preparation
    timing: Timing
    features: FeatureSet
    weights: tuple[Tensors, ...]  # one set a network
    device: str = "cpu"  # as the user named it
    scale: MomentScale | None = None  # for moments
    fps: float | None = None  # replaces the recordings' timestamps
    threads: int = 1  # for decoding

    @cached_property
    def own_device(self) -> str:
        """The device, on the machine that measures."""
        return choose_device(self.device)

    @cached_property
    def networks(self) -> list[Network]:
        """The networks, built where they are first used."""
        return [self.architecture.with_weights(each, self.own_device) for each in self.weights]

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Task:
    """A recording to measure."""

    recording: Recording
    player: int
    networks: tuple[int, ...]
    n_replays: int = 0  # with none, no moments are looked for


@dataclass(frozen=True)
class Measurement:
    """What is kept of a recording once its frames are gone."""

    recording: Recording
    capture: Capture
    fingerprint: bytes
    count: int  # frames
    regularity: float
    errors: Floats  # the mean in each of a few hundred stretches
    # One for each network that adds features, or else one. A short recording has a short window.
    views: tuple[Windows, ...]
    quality: Quality
    moments: tuple[Moment, ...]

    @property
    def beats(self) -> int:
        """The length of its windows, which is less than the model's if the recording is short."""
        return int(self.views[0].motion.shape[1]) if self.views else 0


def measure(extractor: Extractor, task: Task) -> Measurement | InputError:
    """Measure a recording, or return why it cannot be read."""
    features, path, device = extractor.features, task.recording.location, extractor.own_device
    with frame_cache() as cache:
        try:
            footage = Footage(path, read_capture(path), extractor.fps, extractor.threads)
            reading = features.read(extractor.preparation, extractor.timing, footage, cache)
            check_length(task.recording, reading.cached, extractor.architecture.horizon)
        except InputError as error:
            return error
        cached = reading.cached
        errors, latents = on_device(device, partial(_predicted, extractor, cached, task.networks))
        scored = [series[extractor.architecture.horizon :] for series in errors]
        stretches = np.array_split(np.mean(errors, 0), min(cached.count, _CHART_POINTS))
        return Measurement(
            task.recording,
            footage.stated,
            cached.fingerprint,
            cached.count,
            float(np.mean([regularity(series) for series in scored])),
            np.array([stretch.mean() for stretch in stretches]),
            _views(extractor, task, reading, latents),
            reading.quality,
            _moments(extractor, task, reading, latents) if task.n_replays else (),
        )


def check_length(recording: Recording, cached: CachedFrames, horizon: int) -> None:
    """Refuse a recording that has too few frames for a clip."""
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
    extractor: Extractor, cached: CachedFrames, networks: Sequence[int]
) -> tuple[list[Floats], list[Floats]]:
    """Each network's error a frame, and its features a beat, of which the error is the first."""
    architecture, timing = extractor.architecture, extractor.timing
    chosen = [extractor.networks[number] for number in networks]
    if extractor.features.widths[1]:
        measured = [network_features(network, architecture, cached, timing) for network in chosen]
        return [errors for errors, _ in measured], [latent for _, latent in measured]
    errors = [prediction_errors(network, architecture, cached) for network in chosen]
    return errors, [per_beat([series[:, None]], timing.beat) for series in errors]


def _views(
    extractor: Extractor, task: Task, reading: Reading, latents: list[Floats]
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
    extractor: Extractor, task: Task, reading: Reading, latents: list[Floats]
) -> tuple[Moment, ...]:
    timing, rate, cached = extractor.timing, extractor.preparation.rate, reading.cached
    n_latent = extractor.features.widths[1]
    judged = [latent[:, :n_latent] for latent in latents] if extractor.scale else latents
    found = find_moments(reading.motion, judged, extractor.scale, timing.window)
    moments = []
    for rank, (beats, surprise) in enumerate(found):
        frames = range(beats.start * timing.beat, beats.stop * timing.beat)
        shown = None
        if rank < task.n_replays:
            run = timing.span if n_latent else cached.count  # frames that were predicted in a row
            work = partial(
                replay, extractor.networks[0], extractor.architecture, cached, frames, run
            )
            shown = on_device(extractor.own_device, work)
        times = (round(frames.start / rate, 3), round(frames.stop / rate, 3))
        moments.append(Moment(*times, surprise, shown))
    return tuple(moments)
