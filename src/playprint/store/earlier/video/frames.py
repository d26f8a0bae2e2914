"""Format 1's frames: every one, at the humans' rate, squeezed to what the networks see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Pixels
from playprint.video.frames import pixels
from playprint.video.pictures import Picture
from playprint.video.prepare import SIDE, Footage, Framing

_ROUGH_SIDE = 3 * SIDE  # FFmpeg scales a larger play area down to this; the rest is exact


@dataclass(frozen=True)
class SquareFraming(Framing):
    """Its frames are (SIDE, SIDE, 3)."""

    def frames(self, footage: Footage) -> Iterator[tuple[Pixels, float]]:
        last, small = None, np.empty(0, np.uint8)
        for picture in footage.pictures(self.preparation.rate, self.fps):
            if picture is not last:
                last, small = picture, self.frame(picture, footage.path)
            yield small, 1.0

    def square(self, frame: Pixels) -> Pixels:
        return frame

    def frame(self, picture: Picture, path: Path = Path("A frame")) -> Pixels:
        """One picture's play area."""
        whole, size = self.preparation, picture.size
        _, _, width, height = whole.area
        limit = (_ROUGH_SIDE * whole.width // width, _ROUGH_SIDE * whole.height // height)
        if size[0] * size[1] > 2 * limit[0] * limit[1]:
            size = min(size[0], limit[0]), min(size[1], limit[1])
        rgb = whole.boxed(pixels(path, picture, size), scaled=size != picture.size)
        return resize(rgb, sharp=whole.sharp)


def resize(rgb: Pixels, *, sharp: bool = False) -> Pixels:
    """Resize (height, width, 3) to (SIDE, SIDE, 3): each new pixel is the mean of its area."""
    height, width, _ = rgb.shape
    rows = _areas(height, sharp) @ rgb.reshape(height, width * 3).astype(np.float32)
    planes = np.ascontiguousarray(rows.reshape(SIDE, width, 3).transpose(0, 2, 1))
    small = planes.reshape(SIDE * 3, width) @ _areas(width, sharp).T
    return (small + 0.5).astype(np.uint8).reshape(SIDE, 3, SIDE).transpose(0, 2, 1).copy()


@lru_cache(maxsize=16)
def _areas(size: int, sharp: bool) -> NDArray[np.float32]:
    """(SIDE, size): the share that each old pixel has in each new one."""
    edges, cells = np.arange(SIDE + 1)[:, None] * size / SIDE, np.arange(size)
    shares: NDArray[np.float64]
    if sharp and size < SIDE:
        shares = 1.0 * (cells == (edges[:-1] + edges[1:]) // 2)
    else:
        shares = (np.minimum(edges[1:], cells + 1) - np.maximum(edges[:-1], cells)).clip(0)
    return np.asarray(shares / shares.sum(1, keepdims=True), np.float32)
