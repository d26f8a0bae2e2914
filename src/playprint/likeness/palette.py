"""The colours of the things that move in a game.

Shrinking a frame blends a small sprite with the floor that it stands on. The blend lies on the
line from the floor's colour to the sprite's, so colours are grouped by their direction from the
floor, and their distance from it says how much of the sprite a pixel holds. A grey game has only
one such line, and is grouped by shade.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.likeness.feature_set import Floats
from playprint.video.frame_cache import CachedFrames
from playprint.video.pictures import Pixels

COLORS = 12

_THRESHOLD = 32  # of 255, in any channel: above the noise of a lossy codec
_NEAR_FLOOR = 24
_LEAST_GAP = 0.08  # between two colours' directions, so that one sprite is not split
_LONGEST = 442  # from black to white
_PAIRS = 600
_PAIR_LAG = 4


@dataclass(frozen=True)
class Palette:
    """A floor colour, and the (COLORS, 3) directions in which moving things differ from it."""

    floor: Floats
    directions: Floats
    by_shade: bool

    def look_up(self, pixels: Pixels) -> tuple[Pixels, Floats]:
        """Each RGB pixel's colour, and how strongly it has it."""
        colors, strengths = self._table
        codes = _code(pixels)
        return colors[codes], strengths[codes]

    @cached_property
    def _table(self) -> tuple[Pixels, Floats]:
        directions, strengths = _rays(self.floor, self.by_shade)
        return _gaps(directions, self.directions).argmin(1).astype(np.uint8), strengths


def learn_palette(recordings: Sequence[CachedFrames], rng: np.random.Generator) -> Palette:
    """Cluster the colours that changing pixels take, by weighted k-means."""
    moving, anywhere = np.zeros((2, 1 << 15))
    for cached in (recordings[index] for index in rng.integers(len(recordings), size=_PAIRS)):
        last = int(rng.integers(cached.count))
        pair = cached.read(last - _PAIR_LAG, last + 1, _PAIR_LAG).reshape(2, -1, 3)
        codes = _code(pair[:, changed(pair[0], pair[1])]).ravel()
        np.add.at(moving, codes, 1 / max(1, len(codes)))  # a cut or a flash is just one more frame
        np.add.at(anywhere, _code(pair[0]), 1)
    floor = _grid()[(moving * np.sqrt(anywhere)).argmax()]
    by_shade = bool(moving @ (np.ptp(_grid(), axis=1) > _NEAR_FLOOR) < 0.01 * moving.sum())
    directions, strengths = _rays(floor, by_shade)
    weights = np.sqrt(moving) * strengths  # the root gives rarer things a place
    if not weights.any():
        return Palette(floor, np.zeros((COLORS, 3), np.float32), by_shade)
    points, weights = directions[weights > 0], weights[weights > 0]
    centres = points[[weights.argmax()]]
    for _ in range(COLORS - 1):
        gaps = _gaps(points, centres).min(1)
        need = weights * gaps * (gaps > _LEAST_GAP**2)
        if need.any():
            centres = np.vstack([centres, points[need.argmax()]])
    for _ in range(20):
        nearest = _gaps(points, centres).argmin(1)
        for color in np.unique(nearest):
            centres[color] = np.average(points[nearest == color], 0, weights[nearest == color])
    # Spare entries repeat the others, and so are never the first nearest.
    return Palette(floor, np.resize(centres, (COLORS, 3)), by_shade)


def changed(old: Pixels, new: Pixels) -> NDArray[np.bool_]:
    """Which RGB pixels differ by more than noise."""
    far = np.maximum(old, new) - np.minimum(old, new) > _THRESHOLD
    return far[..., 0] | far[..., 1] | far[..., 2]


def _rays(floor: Floats, by_shade: bool) -> tuple[Floats, Floats]:
    """The direction and strength of each 15-bit colour. Squaring favours a sprite's pure core."""
    offsets = _grid() - floor
    distances = np.linalg.norm(offsets, axis=1)
    strengths = (distances > _NEAR_FLOOR) * (distances / 255) ** 2
    return offsets / (_LONGEST if by_shade else np.maximum(distances[:, None], 1)), strengths


def _grid() -> Floats:
    return np.asarray(np.indices((32, 32, 32)).reshape(3, -1).T * 8 + 3.5, np.float32)


def _code(pixels: Pixels) -> NDArray[np.uint16]:
    coarse = (pixels >> 3).astype(np.uint16)
    return np.asarray(coarse[..., 0] << 10 | coarse[..., 1] << 5 | coarse[..., 2], np.uint16)


def _gaps(points: Floats, centres: Floats) -> Any:
    return sum((points[:, None, channel] - centres[:, channel]) ** 2 for channel in range(3))
