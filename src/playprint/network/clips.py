"""Cutting clips from stored recordings, on demand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playprint.arrays import Pixels
from playprint.video.frame_cache import CachedFrames
from playprint.video.prepare import SIDE, network_images

CLIP = 10  # frames
STRIDES = (1, 5)


@dataclass(frozen=True)
class Split:
    """The recordings that one network learns from, and those that say when it stops."""

    learned: Sequence[CachedFrames]
    held_out: Sequence[CachedFrames]
    seed: int


class Clips:
    """The clips of some recordings at each frame stride. None crosses from one to the next.

    A clip is the frame before, `CLIP` inputs, and `horizon` more frames for the targets.
    """

    def __init__(self, recordings: Sequence[CachedFrames], images: str, horizon: int) -> None:
        self._images, self._length = images, CLIP + horizon
        self._sources = [
            (cached, stride)
            for cached in recordings
            for stride in STRIDES
            if cached.count > stride * (self._length - 1)
        ]
        self._shares = np.array(
            [cached.count / (stride * CLIP) for cached, stride in self._sources]
        )

    def __len__(self) -> int:
        """How many clips the recordings make end to end: one epoch."""
        return int(self._shares.sum())

    def draw(self, count: int, rng: np.random.Generator) -> Pixels:
        """(count, 1 + CLIP + horizon, SIDE, SIDE) images of clips that start anywhere."""
        clips = np.empty((count, 1 + self._length, SIDE, SIDE), np.uint8)
        picks = rng.choice(len(self._sources), count, p=self._shares / self._shares.sum())
        for clip, pick in zip(clips, picks, strict=True):
            cached, stride = self._sources[pick]
            start = int(rng.integers(cached.count - stride * (self._length - 1)))
            frames = cached.read(start - stride, start + stride * self._length, stride)
            clip[:] = network_images(frames, self._images)
        return clips
