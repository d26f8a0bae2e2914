"""Choosing which of a recording's frames to look at, so that its frame rate does not show.

A game that moves in steps is often recorded at a higher rate, with each step shown for several
frames. Looking near the moment of a step would miss some and see others twice.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import cv2
import numpy as np

from playprint.arrays import Pixels

MOST_RATE = 10.5  # looks a second: enough for what hands do, and few recorders give less

_STEP_RATES = (4, 15.5)  # of a game that moves in steps
_STEPPED = 0.72  # how well its changes keep time, from 0 to 1
_LEAST_LOOKS = 120  # that a usual recording keeps
_CHANGED = 48
_FORGETTING = 0.97


class Ticks:
    """Picks frames at `rate` a second out of frames at `fps`: the one in the middle of each tick.

    If the game is `stepped`, the ticks drift until they lie between its steps.
    """

    def __init__(self, rate: float, fps: float, *, stepped: bool) -> None:
        ratio = fps / rate
        self._ratio = round(ratio) if abs(ratio - round(ratio)) < 0.003 * ratio else ratio
        self._stepped, self._locking = stepped, stepped and ratio > 1.2
        self._due, self._count, self._last = self._ratio / 2, 0, -1
        self._before: Pixels | None = None
        self._phasor, self._weight = 0j, 0.0

    def push(self, convert: Callable[[], Pixels]) -> list[tuple[Pixels, float]]:
        """The next frame once for each tick in it, with the ticks that have gone by since the last.

        `convert` gives its pixels, and is called only if they are needed.
        """
        index, self._count = self._count, self._count + 1
        if not self._locking and self._due >= self._count:
            return []
        frame, taken = convert(), []
        if self._locking:
            self._lock(frame, index)
        while self._due < self._count:
            smooth = not self._stepped and 0 <= self._last < index
            taken.append((frame, (index - self._last) / self._ratio if smooth else 1.0))
            self._due, self._last = self._due + self._ratio, index
        return taken

    def _lock(self, frame: Pixels, index: int) -> None:
        before, self._before = self._before, frame
        if before is None or not (weight := change(before, frame)):
            return
        turn = 2 * math.pi / self._ratio
        self._phasor = _FORGETTING * self._phasor + cmath.rect(weight, turn * index)
        self._weight = _FORGETTING * self._weight + weight
        if abs(self._phasor) > 0.3 * self._weight:
            between = cmath.phase(self._phasor) / turn + self._ratio / 2
            self._due += math.remainder(between - self._due, self._ratio)


def change(before: Pixels, after: Pixels) -> float:
    """How much two frames differ beyond noise: the root of a count of pixels."""
    return math.sqrt(np.count_nonzero(cv2.absdiff(before, after) > _CHANGED))


def choose_rate(fps: float, openings: Sequence[Sequence[float]], most: int) -> tuple[float, bool]:
    """The rate at which to look at a game, and whether it moves in steps at that rate.

    `openings` has the `change` at each frame of some recordings, cut off after `most` frames.
    """
    if fps <= MOST_RATE or not openings:
        return fps, True
    if steps := _step_rate(fps, openings):
        return steps, True
    stride, usual = math.ceil(fps / MOST_RATE), int(np.median([len(each) for each in openings])) + 1
    return fps / (stride if usual >= most else min(stride, max(1, usual // _LEAST_LOOKS))), False


def _step_rate(fps: float, openings: Sequence[Sequence[float]]) -> float | None:
    """The lowest rate at which the changes keep time, if they do."""
    size = 1 << 16
    spectrum: Any = sum(abs(np.fft.rfft(each, size)) for each in openings)
    if sum(map(np.count_nonzero, openings)) < 40:
        return None
    rates, kept = np.fft.rfftfreq(size, 1 / fps), spectrum / spectrum[0]
    found = (kept > _STEPPED) & (rates > _STEP_RATES[0]) & (rates < _STEP_RATES[1])
    if not found.any():
        return None
    period = fps / rates[(kept * (rates < 1.2 * rates[found][0]) * found).argmax()]
    plain = float(Fraction(period).limit_denominator(4))
    return fps / (plain if math.isclose(plain, period, rel_tol=0.004) else float(period))
