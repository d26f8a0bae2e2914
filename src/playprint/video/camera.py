"""How far the camera moved between one frame and the next."""

from __future__ import annotations

from functools import cache
from typing import Any

import cv2
import numpy as np

from playprint.arrays import Pixels

_ROUGH_PIXELS = 96 * 64  # phase correlation runs on frames of this size at most
_MISMATCH = 24  # a pixel that differs by more, such as a figure's or an overlay's, counts as this
_LEAST_SHIFT = 0.2  # pixels
_STRIDES, _CLIMB = (3, 1), 8  # pixels of a step from the first guess, and how many are taken
_GRID = 4
_AROUND = (1, -1, 1j, -1j)


class Camera:
    """Follows the scenery. A shift is x + iy, and is the camera's: the scenery moves against it.

    Phase correlation proposes a shift. It is easily led off by a bright figure or a repeating
    pattern, so the proposal must match the frames better than standing still or going on does.
    """

    def __init__(self) -> None:
        self._gray: Any = None
        self._rough: Any = None
        self._whole = 0j

    def push(self, frame: Pixels) -> complex:
        """The shift since the last frame, in pixels."""
        before, rough_before = self._gray, self._rough
        self._gray = gray = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        height, width = gray.shape
        if min(height, width) < 2 * _GRID:
            return 0j
        size = _rough_size(width, height)
        self._rough = cv2.resize(gray, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        if before is None:
            return 0j

        @cache
        def cost(shift: complex) -> float:
            if abs(shift.real) > width / 2 or abs(shift.imag) > height / 2:
                return 2.0 * _MISMATCH
            return float(cv2.mean(_mismatch(before, gray, shift))[0])

        if cost(0j) == 0:
            return 0j
        # What did not change, such as an overlay, would vote for standing still.
        weights = _taper(size) * (cv2.absdiff(self._rough, rough_before) > 1)
        (x, y), _ = cv2.phaseCorrelate(*(_edges(r) * weights for r in (self._rough, rough_before)))
        proposed = complex(round(x * width / size[0]), round(y * height / size[1]))
        best = min(0j, self._whole, proposed, key=cost)
        for stride in _STRIDES:
            for _ in range(_CLIMB):
                start, best = best, min(best, *(best + stride * way for way in _AROUND), key=cost)
                if best == start:
                    break
        self._whole = shift = best
        for axis in (1, 1j):  # between pixels, the cost is a V
            low, middle, high = cost(best - axis), cost(best), cost(best + axis)
            shift += axis * max(-0.5, min(0.5, (low - high) / 2 / (max(low, high) - middle + 1e-6)))
        return shift if abs(shift) >= _LEAST_SHIFT else 0j


def scenery_moved(before: Pixels, after: Pixels, shift: complex) -> bool:
    """Whether a shift explains change all over the picture, and not just one figure's move."""
    whole = complex(round(shift.real), round(shift.imag))
    if not whole:
        return False
    first, second = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (before, after))
    still, moved = (
        cv2.resize(
            _mismatch(first, second, way).astype("f"), (_GRID,) * 2, None, 0, 0, cv2.INTER_AREA
        )
        for way in (0j, whole)
    )
    return bool((moved < 0.7 * still - 0.05).mean() >= 0.4)


def overlap(before: Any, after: Any, shift: complex) -> tuple[Any, Any]:
    """The parts of two frames that show the same scenery, to the nearest pixel."""
    x, y, (height, width) = round(shift.real), round(shift.imag), before.shape[:2]
    return (
        before[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)],
        after[max(-y, 0) : height + min(-y, 0), max(-x, 0) : width + min(-x, 0)],
    )


def _mismatch(before: Any, after: Any, shift: complex) -> Any:
    gaps = cv2.absdiff(*overlap(before, after, shift))
    return cv2.threshold(gaps, _MISMATCH, 0, cv2.THRESH_TRUNC)[1]


def _edges(image: Any) -> Any:
    """Local contrast, clipped so that a bright figure counts for no more than dull scenery."""
    return (image - cv2.blur(image, (5, 5))).clip(-_MISMATCH / 2, _MISMATCH / 2)


def _rough_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, (_ROUGH_PIXELS / (width * height)) ** 0.5)
    # OpenCV's answer is half a pixel off along a side of odd length.
    across, down = (2 * cv2.getOptimalDFTSize(max(2, int(s * scale / 2))) for s in (width, height))
    return across, down


@cache
def _taper(size: tuple[int, int]) -> Any:
    return np.sqrt(cv2.createHanningWindow(size, cv2.CV_32F).clip(0))
