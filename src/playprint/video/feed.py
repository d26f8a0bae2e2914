"""Frames that arrive one at a time, resampled as a file of them would be."""

from __future__ import annotations

import av
from av.video.reformatter import VideoReformatter

from playprint.video.pictures import Picture
from playprint.video.write import as_rgb


class Feed:
    """Turns frames at `fps` a second into pictures at `rate` a second."""

    def __init__(self, rate: float, fps: float) -> None:
        self._rate, self._fps = rate, fps
        self._count = self._tick = 0
        self._scaler = VideoReformatter()

    def push(self, frame: object) -> list[Picture]:
        """The frame, once for each tick at which it is on screen."""
        rgb, first = as_rgb(frame), self._tick
        self._count += 1
        slack = 0.49 / max(self._rate, self._fps)
        while self._tick / self._rate + slack < self._count / self._fps:
            self._tick += 1
        if self._tick == first:
            return []
        picture = Picture(av.VideoFrame.from_ndarray(rgb, format="rgb24"), self._scaler)
        return [picture] * (self._tick - first)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_scaler"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _scaler=VideoReformatter())  # FFmpeg's cannot be copied
