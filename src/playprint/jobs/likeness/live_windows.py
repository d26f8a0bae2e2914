"""Measuring frames as they arrive, to the same numbers as a file of them gives."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

import numpy as np

from playprint.errors import warn
from playprint.jobs.likeness.color_motion import ColorMotion
from playprint.jobs.likeness.extractor import RecordingMeter
from playprint.jobs.likeness.first_person.camera_features import CameraFeatures, CameraStream
from playprint.jobs.likeness.tracking.stream import TrackStream
from playprint.jobs.likeness.tracking.track_features import TrackFeatures
from playprint.jobs.likeness.windows import Windows, cut
from playprint.video.feed import Feed
from playprint.video.frame_cache import FrameCache
from playprint.video.pictures import Pixels
from playprint.video.write import as_rgb

if TYPE_CHECKING:
    import polars as pl

_SAME_SHAPE = 0.07


class LiveWindows:
    """Turns frames at `fps` a second into a model's windows."""

    def __init__(self, extractor: RecordingMeter, fps: float) -> None:
        features, self._preparation, self._begun = extractor.features, extractor.preparation, False
        self._stream = (
            TrackStream(features, extractor.timing, fps)
            if isinstance(features, TrackFeatures)
            else CameraStream(features, extractor.timing, fps)
            if isinstance(features, CameraFeatures)
            else _ColorMotionStream(extractor, fps)
        )

    def push(self, frame: object) -> list[tuple[Windows, ...]]:
        """The windows that this frame ends, each in every view."""
        if not self._begun:
            (height, width, _), humans = as_rgb(frame).shape, self._preparation
            if not math.isclose(width / height, humans.width / humans.height, rel_tol=_SAME_SHAPE):
                warn(
                    f"These frames are {width}x{height}, another shape than the humans' "
                    f"{humans.width}x{humans.height}. They are stretched to fit, which alone can "
                    "change the scores. Pass the same view of the game."
                )
            self._begun = True
        return self._stream.push(frame)


class _ColorMotionStream:
    """Format 1's windows."""

    def __init__(self, extractor: RecordingMeter, fps: float) -> None:
        self._extractor, self._features = extractor, cast("ColorMotion", extractor.features)
        self._feed = Feed(extractor.preparation.rate, fps)
        self._frames: list[Pixels] = []

    def push(self, frame: object) -> list[tuple[Windows, ...]]:
        extractor, timing, ended = self._extractor, self._extractor.timing, []
        for picture in self._feed.push(frame):
            self._frames.append(extractor.preparation.frame(picture))
            if len(self._frames) == timing.span:
                cached, self._frames = FrameCache(io.BytesIO()).add(self._frames), []
                motion = cut(self._features.beats(cached, timing), timing.window)
                latents = (
                    extractor.networks.features(number, cached, timing.beat, timing.span)[1]
                    for number in range(extractor.n_views)
                )
                views = (
                    Windows(0, number, motion, cut(latent, timing.window), motion[:, 0, :0])
                    for number, latent in enumerate(latents)
                )
                ended.append(tuple(views))
        return ended


def feature_table(extractor: RecordingMeter, frames: Iterable[object], fps: float) -> pl.DataFrame:
    """The named features of each window, end to end, after its start and end in seconds.

    The seconds are of play, without menus. A habit that a window cannot show counts as absent.
    """
    import polars as pl

    live, names = LiveWindows(extractor, fps), [f.name for f in extractor.features.named]
    windows = (views[0] for frame in frames for views in live.push(frame))
    means = [np.nan_to_num(extractor.features.values(each)[0]) for each in windows]
    rows = np.reshape(means, (-1, len(names)))
    edges = np.arange(len(rows) + 1) * extractor.timing.span / extractor.preparation.rate
    return pl.DataFrame(
        {"start": edges[:-1], "end": edges[1:], **dict(zip(names, rows.T, strict=True))}
    )
