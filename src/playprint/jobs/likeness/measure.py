"""The work done on one recording, wherever it runs: decode, predict, and measure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from playprint.arrays import Indices, Pixels, Singles
from playprint.errors import InputError, counted
from playprint.features.footage.feature_set import FeatureSet, MeasuredBeats, Quality, Stream
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness.moments import MomentScale, find_moments
from playprint.jobs.likeness.result import Moment, Replay
from playprint.judging.samples import evenly
from playprint.network.clips import CLIP
from playprint.network.options import Architecture, TrainedNetworks
from playprint.video.batch import threads_each
from playprint.video.frame_cache import CachedFrames, frame_cache
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage
from playprint.video.recordings import Recording

_CHART_POINTS = 400
_REPLAY_FRAMES = 20


@dataclass(frozen=True)
class Meter:
    """All that is needed to measure a recording. A cluster is sent it once."""

    features: FeatureSet
    networks: TrainedNetworks | None
    scale: MomentScale | None = None  # for moments
    threads: int = 1  # for decoding

    @property
    def running(self) -> tuple[int, ...]:
        """The networks that can run here."""
        return self.networks.numbers if self.networks else ()

    def predicted(
        self, reading: MeasuredBeats, numbers: Sequence[int]
    ) -> tuple[MeasuredBeats, list[Singles], list[Singles]]:
        """A recording after some networks have seen it, and their errors by frame and by beat."""
        networks, beat = self.networks, self.features.timing.beat
        errors = [networks.built.errors(n, reading.cached) for n in numbers] if networks else []
        beats = reading.played[::beat][: len(reading.motion)] // beat
        by_beat = [own[: len(own) // beat * beat].reshape(-1, beat).mean(1) for own in errors]
        return reading, errors, [own[beats] for own in by_beat]

    def stream(self, fps: float) -> Stream:
        """What measures frames that come one at a time."""
        return self.features.stream(fps)

    @contextmanager
    def threads_each(self, n_jobs: int, n_tasks: int) -> Iterator[int]:
        """Share cores among recordings that are measured side by side, and yield each's share."""
        with ExitStack() as stack:
            share = stack.enter_context(threads_each(n_jobs, n_tasks))
            if self.running:
                from playprint.network.devices import torch_threads

                stack.enter_context(torch_threads(share))
            yield share


@dataclass(frozen=True)
class PlayerRecording:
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
    errors: Singles  # the mean in each of a few hundred stretches; none without a network
    windows: Windows  # a short recording has a short one, and one shorter than a beat has none
    quality: Quality
    moments: tuple[Moment, ...]
    spans: Indices  # (beats, 2): the frame at which each starts, and the one after its last
    n_cut: int  # frames that are not play
    mask: Pixels | None  # one frame, with its overlays marked

    @property
    def beats(self) -> int:
        """The length of its windows, which is less than the model's if the recording is short."""
        return int(self.windows.motion.shape[1]) if self.windows else 0

    def frozen(self, features: FeatureSet) -> bool:
        """Whether it has windows, and nothing moves in any."""
        return bool(self.windows and features.frozen(self.windows.motion).all())


def measure(meter: Meter, task: PlayerRecording) -> Measurement | InputError:
    """Measure a recording, or return why it cannot be read."""
    timing, networks = meter.features.timing, meter.networks
    with frame_cache() as cache:
        try:
            footage = Footage.open(task.recording, meter.threads)
            reading = meter.features.read(footage, cache)
            check_length(
                task.recording, reading.cached, networks.architecture if networks else None
            )
        except InputError as error:
            return error
        reading, errors, beat_errors = meter.predicted(reading, task.networks)
        cached, motion = reading.cached, reading.motion
        points = min(cached.count, _CHART_POINTS)
        stretches = np.array_split(np.mean(errors, 0), points) if errors else []
        spans = reading.played[: len(motion) * timing.beat].reshape(-1, timing.beat)[:, [0, -1]]
        spans[:, 1] += 1
        window = min(timing.window, max(1, len(motion)))
        return Measurement(
            task.recording,
            footage.stated,
            cached.fingerprint,
            cached.count,
            networks.built.regularity(errors) if networks and errors else None,
            np.array([stretch.mean() for stretch in stretches]),
            Windows.of(motion, window, task.player, reading.stills),
            reading.quality,
            _moments(meter, task, reading, beat_errors, spans) if task.n_shown else (),
            spans,
            cached.count - len(reading.played),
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


def _moments(
    meter: Meter,
    task: PlayerRecording,
    reading: MeasuredBeats,
    errors: list[Singles],
    spans: Indices,
) -> tuple[Moment, ...]:
    rate, cached, moments = meter.features.rate, reading.cached, []
    found = find_moments(reading.motion, errors, meter.scale, meter.features.timing.window)
    for rank, (beats, surprise) in enumerate(found):
        frames = range(spans[beats.start, 0], spans[beats.stop - 1, 1])
        shown, replay = rank < task.n_shown, None
        if shown and meter.networks and task.networks:
            seen = cached.read(frames.start, frames.stop)
            images = seen, *meter.networks.built.replay(cached, frames)
            replay = Replay(*(each[evenly(len(frames), _REPLAY_FRAMES)] for each in images))
        times = (round(frames.start / rate, 3), round(frames.stop / rate, 3))
        moments.append(Moment(*times, surprise, shown, replay))
    return tuple(moments)
