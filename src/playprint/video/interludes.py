"""Cutting what is not play out of a stream of frames: menus, loading screens and freezes.

An interlude begins at a break, where the picture's look changes at once, and hardly anything stirs
in the second after it. A player who stands still makes no break.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from playprint.arrays import Pixels
from playprint.video.ticks import change

Item = TypeVar("Item")

WALKING, _RESTING = 0.7, 0.1  # pixels of travel a frame

_LONGEST_FREEZE = 60  # seconds
_BREAK = 0.35  # of the pixels change their grey level's bin. A turn or a scroll keeps most
_SAME = 0.15
_BUSY = 0.3  # of a second's frames stir in play. A menu's cursor moves less often


class Interludes(Generic[Item]):
    """Passes on the items of the frames that are play, in order, up to a second late."""

    def __init__(self, rate: float, opening: float = 0.0) -> None:
        """A still start is held for `opening` seconds, and is cut if a break ends it."""
        self._second, self._opening = max(4, round(rate)), round(opening * rate)
        self._held: deque[tuple[Item, bool]] = deque()  # each with whether it stirred
        self._look: Any = None
        self._play: Any = None  # the look before the break
        self._cutting = False

    def push(self, item: Item, gray: Pixels, stirred: bool) -> list[Item]:
        """Take a frame's item. It `stirred` if more changed than a cursor or a spinner would."""
        before, self._look = self._look, cv2.calcHist([gray], [0], None, [16], [0, 256]) / gray.size
        broke = before is not None and _distance(before, self._look) > _BREAK
        if self._opening:
            if (before is None or not stirred) and len(self._held) < self._opening:
                self._held.append((item, False))
                return []
            self._opening = 0
            if broke and len(self._held) >= self._second:
                self._held.clear()
            return [*self.finish(), item]
        if self._cutting and broke and _distance(self._play, self._look) < _SAME:
            self._held.clear()  # the game is back as it was left
            return [*self.finish(), item]
        if broke and not self._cutting:
            released = self.finish()
            self._play = before
            self._held.append((item, False))
            return released
        if not self._held:
            return [item]
        self._held.append((item, stirred))
        stirs = [each for _, each in self._held]
        if sum(stirs) > _BUSY * self._second:
            for _ in range(stirs.index(True) if self._cutting else 0):
                self._held.popleft()
            self._cutting = False
            return self.finish()
        if len(self._held) == self._second:
            self._cutting = True
            self._held.popleft()
        return []

    def finish(self) -> list[Item]:
        """What is still held back, unless it belongs to an interlude."""
        released = [] if self._cutting else [item for item, _ in self._held]
        self._held.clear()
        self._cutting = False
        return released


class Freezes(Generic[Item]):
    """Drops the items of a standstill that a first-person walk enters and leaves at full speed.

    No player can do that in a game whose walks have been seen to start and stop gradually.
    """

    def __init__(self, rate: float) -> None:
        self._least, self._most = round(rate / 2), round(_LONGEST_FREEZE * rate)
        self._held: list[Item] = []
        self._last = self._entered = 0j  # the travel in the last frame, and before the standstill
        self._walked, self._between, self._inertia = False, 0, 0

    def push(self, item: Item, travel: complex, *, still: bool) -> list[Item]:
        """Take a frame's item, with its travel in pixels and whether the camera stood `still`."""
        last, self._last = self._last, travel
        if still and not self._held and abs(last) > WALKING and self._inertia > 0:
            self._entered, self._held = last, [item]
            return []
        if still and 0 < len(self._held) < self._most:
            self._held.append(item)
            return []
        held = self.finish()
        if len(held) >= self._least and abs(travel - self._entered) < abs(self._entered) * 2 / 3:
            return [item]
        if _RESTING < abs(travel) < WALKING:
            self._between += 1
        else:
            if self._walked != (abs(travel) >= WALKING):
                self._inertia += 1 if self._between > 1 else -1
            self._walked, self._between = abs(travel) >= WALKING, 0
        return [*held, item]

    def finish(self) -> list[Item]:
        """What is still held back."""
        held, self._held = self._held, []
        return held


class FlatPlay:
    """The frames of a flat game that are play, each with its number and its ticks.

    Such play may change a single pixel, so any change counts as much.
    """

    def __init__(self, rate: float, *, cutting: bool = True) -> None:
        self._interludes = Interludes[tuple[int, Pixels, float]](rate) if cutting else None
        self._before: Pixels | None = None
        self.count = 0

    def push(self, frame: Pixels, ticks: float) -> list[tuple[int, Pixels, float]]:
        """Take an RGB frame, and give those that it settles."""
        item, before = (self.count, frame, ticks), self._before
        self.count, self._before = self.count + 1, frame
        if self._interludes is None:
            return [item]
        gray = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)
        return self._interludes.push(item, gray, before is None or change(before, frame) > 0)

    def of(self, frames: Iterable[tuple[Pixels, float]]) -> Iterator[tuple[int, Pixels, float]]:
        """The play in a whole recording."""
        for frame, ticks in frames:
            yield from self.push(frame, ticks)
        yield from self.finish()

    def finish(self) -> list[tuple[int, Pixels, float]]:
        """The frames that were still held back."""
        return self._interludes.finish() if self._interludes else []


def _distance(first: Any, second: Any) -> float:
    return float(np.abs(first - second).sum()) / 2
