"""What the two kinds of recording have in common: pictures, and how they were captured."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from playprint.arrays import Pixels
from playprint.errors import InputError

MAX_PIXELS = 8192 * 8192
SIZE_LIMIT = f"the limit of {MAX_PIXELS:,} pixels (8192x8192)"


@dataclass(frozen=True)
class Capture:
    """How a recording was made. `fps` is None where it has no timestamps."""

    fps: float | None
    width: int
    height: int
    codec: str


@dataclass(frozen=True)
class Picture:
    """A decoded frame, which is only converted if somebody wants its pixels."""

    frame: av.VideoFrame
    scaler: VideoReformatter  # one a recording, as setting it up costs more than using it
    time: float | None = None
    turns: int = 0  # quarter turns anticlockwise that make it upright
    mirrored: bool = False  # left to right, before turning
    aspect: float = 1.0  # a stored pixel's width over its height, as it is shown

    @property
    def size(self) -> tuple[int, int]:
        """Upright width and height, in square pixels."""
        width, height = max(1, round(self.frame.width * self.aspect)), self.frame.height
        return (height, width) if self.turns % 2 else (width, height)

    def pixels(self, size: tuple[int, int]) -> Pixels:
        """Upright (height, width, 3) RGB at the given width and height."""
        width, height = size[::-1] if self.turns % 2 else size
        method = None if size == self.size else "AREA"
        scaled = self.scaler.reformat(
            self.frame, width, height, "rgb24", interpolation=method, threads=1
        )
        rgb = np.asarray(scaled.to_ndarray(), np.uint8)
        return np.rot90(rgb[:, ::-1] if self.mirrored else rgb, self.turns)


def check_size(path: Path, width: int, height: int) -> None:
    """Refuse a frame size before a frame of it is decoded."""
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path}: its frames are {width:,}x{height:,}, above {SIZE_LIMIT}. Scale it down."
        )
