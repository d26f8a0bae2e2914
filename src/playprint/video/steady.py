"""Frames as they are tracked: at one rate and one size, whatever a recording's own."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from playprint.arrays import Pixels
from playprint.video.frames import pixels
from playprint.video.pictures import Picture
from playprint.video.prepare import SIDE, Footage, Framing
from playprint.video.ticks import Ticks

_LEAST_PIXELS, _MOST_PIXELS = 200 * 112, 640 * 360  # of a play area that is shrunk
_MOST_SHRINK = 4  # so that a figure of 8 pixels keeps two
_LARGE = 400_000  # pixels of a picture that is scaled before it is converted to RGB


@dataclass(frozen=True)
class FlatFraming(Framing):
    """A framing that keeps the picture's shape, and enough of its size to see small figures."""

    stepped: bool  # whether the game moves in steps at the preparation's rate

    @cached_property
    def shrink(self) -> int:
        """How many of the humans' pixels lie along a side of one that is tracked."""
        _, _, width, height = self.preparation.area
        factor = min(_MOST_SHRINK, math.isqrt(width * height // _LEAST_PIXELS))
        return max(1, factor, math.ceil(math.sqrt(width * height / _MOST_PIXELS)))

    @cached_property
    def size(self) -> tuple[int, int]:
        """The width and height to which a whole frame is scaled, before it is cropped."""
        width, height = self.preparation.width, self.preparation.height
        return max(1, round(width / self.shrink)), max(1, round(height / self.shrink))

    def ticks(self, fps: float) -> Ticks:
        """What picks the frames to track out of frames at `fps` a second."""
        return Ticks(self.preparation.rate, fps, stepped=self.stepped)

    def frames(self, footage: Footage) -> Iterator[tuple[Pixels, float]]:
        own = footage.rate(self.fps)
        ticks = self.ticks(own)

        def convert(picture: Picture) -> Pixels:
            large = picture.size[0] * picture.size[1] > _LARGE and not picture.frame.format.is_rgb
            return self.frame(pixels(footage.path, picture, self.size if large else picture.size))

        for picture in footage.pictures(own, own):
            yield from ticks.push(partial(convert, picture))

    def frame(self, rgb: Pixels) -> Pixels:
        """A new, contiguous copy of a whole frame of any size: scaled, masked and cropped."""
        scaled = np.asarray(cv2.resize(rgb, self.size, interpolation=cv2.INTER_AREA), np.uint8)
        return np.ascontiguousarray(self.preparation.boxed(scaled, scaled=self.shrink > 1))

    def square(self, frame: Pixels) -> Pixels:
        sharp = self.preparation.sharp and max(frame.shape) < SIDE
        method = cv2.INTER_NEAREST_EXACT if sharp else cv2.INTER_AREA
        return np.asarray(cv2.resize(frame, (SIDE, SIDE), interpolation=method), np.uint8)
