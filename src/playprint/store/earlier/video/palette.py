"""Format 1's colours of the things that move in a game.

Shrinking a frame blends a small sprite with the floor that it stands on. The blend lies on the
line from the floor's colour to the sprite's, so colours are grouped by their direction from the
floor, and their distance from it says how much of the sprite a pixel holds. A grey game has only
one such line, and is grouped by shade.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Pixels, Singles
from playprint.store.schema import Array

COLORS = 12

_THRESHOLD = 32  # of 255, in any channel: above the noise of a lossy codec
_NEAR_FLOOR = 24
_LONGEST = 442  # from black to white


@dataclass(frozen=True)
class Palette:
    """A floor colour, and the (COLORS, 3) directions in which moving things differ from it."""

    floor: Annotated[Singles, Array(3, low=0, high=256)]
    directions: Annotated[Singles, Array(COLORS, 3, low=-2, high=2)]
    by_shade: bool

    def look_up(self, pixels: Pixels) -> tuple[Pixels, Singles]:
        """Each RGB pixel's colour, and how strongly it has it."""
        colors, strengths = self._table
        codes = _code(pixels)
        return colors[codes], strengths[codes]

    @cached_property
    def _table(self) -> tuple[Pixels, Singles]:
        directions, strengths = _rays(self.floor, self.by_shade)
        return _gaps(directions, self.directions).argmin(1).astype(np.uint8), strengths


def changed(old: Pixels, new: Pixels) -> NDArray[np.bool_]:
    """Which RGB pixels differ by more than noise."""
    far = np.maximum(old, new) - np.minimum(old, new) > _THRESHOLD
    return far[..., 0] | far[..., 1] | far[..., 2]


def _rays(floor: Singles, by_shade: bool) -> tuple[Singles, Singles]:
    """The direction and strength of each 15-bit colour. Squaring favours a sprite's pure core."""
    offsets = _grid() - floor
    distances = np.linalg.norm(offsets, axis=1)
    strengths = (distances > _NEAR_FLOOR) * (distances / 255) ** 2
    return offsets / (_LONGEST if by_shade else np.maximum(distances[:, None], 1)), strengths


def _grid() -> Singles:
    return np.asarray(np.indices((32, 32, 32)).reshape(3, -1).T * 8 + 3.5, np.float32)


def _code(pixels: Pixels) -> NDArray[np.uint16]:
    coarse = (pixels >> 3).astype(np.uint16)
    return np.asarray(coarse[..., 0] << 10 | coarse[..., 1] << 5 | coarse[..., 2], np.uint16)


def _gaps(points: Singles, centres: Singles) -> Any:
    return sum((points[:, None, channel] - centres[:, channel]) ** 2 for channel in range(3))
