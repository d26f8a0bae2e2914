"""Measuring frames as they arrive, to the same numbers as a file of them gives."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from playprint.likeness.color_motion import ColorMotion
from playprint.likeness.extractor import Extractor
from playprint.likeness.network_features import network_features
from playprint.likeness.tracking.stream import TrackStream
from playprint.likeness.tracking.track_features import TrackFeatures
from playprint.likeness.windows import Windows, cut
from playprint.video.feed import Feed
from playprint.video.frame_cache import FrameCache
from playprint.video.pictures import Pixels

if TYPE_CHECKING:
    import polars as pl


def live_windows(extractor: Extractor, fps: float) -> TrackStream | LiveColorMotion:
    """What turns frames at `fps` a second into a model's windows."""
    if isinstance(extractor.features, TrackFeatures):
        return TrackStream(extractor.features, extractor.timing, fps)
    return LiveColorMotion(extractor, fps)


class LiveColorMotion:
    """Format 1's windows."""

    def __init__(self, extractor: Extractor, fps: float) -> None:
        self._extractor, self._features = extractor, cast("ColorMotion", extractor.features)
        self._feed = Feed(extractor.preparation.rate, fps)
        self._frames: list[Pixels] = []

    def push(self, frame: object) -> list[tuple[Windows, ...]]:
        """The windows that this frame ends, each in every view."""
        return list(self._ended(frame))

    def _ended(self, frame: object) -> Iterator[tuple[Windows, ...]]:
        extractor, timing = self._extractor, self._extractor.timing
        for picture in self._feed.push(frame):
            self._frames.append(extractor.preparation.frame(picture))
            if len(self._frames) == timing.span:
                cached, self._frames = FrameCache(io.BytesIO()).add(self._frames), []
                motion = cut(self._features.beats(cached, timing), timing.window)
                latents = (
                    network_features(network, extractor.architecture, cached, timing)[1]
                    for network in extractor.networks
                )
                yield tuple(
                    Windows(0, number, motion, cut(latent, timing.window), motion[:, 0, :0])
                    for number, latent in enumerate(latents)
                )


def feature_table(extractor: Extractor, frames: Iterable[object], fps: float) -> pl.DataFrame:
    """The named features of each window, end to end, after its start and end in seconds.

    A habit that takes some seconds to show counts as absent until they have gone by.
    """
    import polars as pl

    live, names = live_windows(extractor, fps), [f.name for f in extractor.features.named]
    windows = (views[0] for frame in frames for views in live.push(frame))
    means = [np.nan_to_num(each.motion[0]).mean(0, dtype=np.float64) for each in windows]
    rows = np.reshape(means, (-1, len(names)))
    edges = np.arange(len(rows) + 1) * extractor.timing.span / extractor.preparation.rate
    return pl.DataFrame(
        {"start": edges[:-1], "end": edges[1:], **dict(zip(names, rows.T, strict=True))}
    )
