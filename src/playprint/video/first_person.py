"""First-person frames as they are followed: small and grey, whatever a recording's own size."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from annotated_types import Interval

from playprint.arrays import Pixels
from playprint.video.camera_tracker import PIXELS, CameraTracker, Lens
from playprint.video.frames import pixels
from playprint.video.pictures import Picture
from playprint.video.prepare import SIDE, Footage, Framing

# Any faster capture is looked at as one of this rate would show it, which leaves its own rate no
# way to show. Nearly every recorder reaches it.
MOST_RATE = 30.0

_PLANAR = ("yuv420p", "yuv422p", "yuv444p", "nv12")  # whose first plane is 8-bit luma
_LEAST_SIDE, _THUMBNAIL = 32, 16


@dataclass(frozen=True)
class FirstPersonFraming(Framing):
    """The framing of a first-person view."""

    fov: Annotated[float, Interval(gt=0, lt=180)]  # degrees across the play area
    networked: bool = False  # whether networks see the frames too

    @cached_property
    def size(self) -> tuple[int, int]:
        """The width and height to which the play area is scaled."""
        _, _, width, height = self.preparation.area
        scale = min(1.0, math.sqrt(PIXELS / (width * height)))
        if 0.9 < scale * (halved := 2 ** round(-math.log2(scale))) < 1.1:
            scale = 1 / halved  # which is far quicker
        return max(_LEAST_SIDE, round(width * scale)), max(_LEAST_SIDE, round(height * scale))

    def tracker(self) -> CameraTracker:
        """What follows one stream of frames, outside the masks that the user gave."""
        lens = Lens(self.size, self.fov)
        shown = self.preparation.boxed(np.full((360, 640), 255, np.uint8), scaled=False)
        return CameraTracker(
            lens, cv2.resize(shown, lens.cells, interpolation=cv2.INTER_AREA) < 180
        )

    def frames(self, footage: Footage, rate: float | None = None) -> Iterator[tuple[Pixels, float]]:
        """The frames at the model's rate or another, each one tick after the last."""
        last, gray = None, np.empty(0, np.uint8)
        for picture in footage.pictures(rate or self.preparation.rate, self.fps):
            if picture is not last:
                last, gray = picture, self.frame(picture, footage.path)
            yield gray, 1.0

    def frame(self, picture: Picture, path: Path = Path("A frame")) -> Pixels:
        """One picture's play area."""
        gray, whole = _luma(picture, path), self.preparation
        (x, y, w, h), (height, width) = whole.area, gray.shape
        top, left = y * height // whole.height, x * width // whole.width
        gray = gray[
            top : max(top + 1, (y + h) * height // whole.height),
            left : max(left + 1, (x + w) * width // whole.width),
        ]
        while gray.shape[1] >= 2 * self.size[0] and not (gray.shape[0] | gray.shape[1]) & 1:
            gray = cv2.resize(gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(gray, self.size, interpolation=cv2.INTER_AREA), np.uint8)

    def square(self, gray: Pixels) -> Pixels:
        """What the networks see of a frame; without them, enough to know a recording by."""
        side = SIDE if self.networked else _THUMBNAIL
        method = cv2.INTER_AREA if self.networked else cv2.INTER_LINEAR
        small = cv2.resize(gray, (side, side), interpolation=method)
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_GRAY2RGB), np.uint8)


def _luma(picture: Picture, path: Path) -> Any:
    frame = picture.frame
    if frame.format.name not in _PLANAR or picture.turns or picture.mirrored:
        return cv2.cvtColor(pixels(path, picture, picture.size), cv2.COLOR_RGB2GRAY)
    plane: Any = frame.planes[0]
    rows = np.frombuffer(plane, np.uint8, frame.height * plane.line_size)
    return rows.reshape(frame.height, -1)[:, : frame.width]
