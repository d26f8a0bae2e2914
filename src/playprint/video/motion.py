"""A first-person recording as play: the camera's rates of turn and travel in each frame."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from playprint.arrays import Pixels
from playprint.video.camera_tracker import CameraStep, CameraTracker, Sight
from playprint.video.interludes import WALKING, Freezes, Interludes

WALK = 0.12  # of `forward`. A camera that stands still is estimated below it

_NOISE = 8  # grey levels that a codec adds to a repeated frame
_FROZEN, _QUIET = 0.002, 0.03  # shares of the world's pixels that changed
_LONGEST_REPEAT = 0.075  # seconds for which a recorder shows a frame again when it falls behind
_OPENING = 60  # seconds that a title or loading screen may last
_SURE = 0.12  # the match below which a step is too often wrong to count a habit by


class Move(NamedTuple):
    """One frame of play. Rates are a second, and NaN where the view was lost."""

    frame: int
    turn: float  # degrees, left positive
    pitch: float  # degrees, up positive
    forward: float  # in distances to what is in view
    right: float
    sure: bool  # False if it is a poor match, or a share of a step that spans repeated frames
    stirred: bool  # whether anything in the picture moved


class Motion:
    """Turns frames at `rate` a second into moves, without the interludes, in constant memory."""

    def __init__(self, tracker: CameraTracker, rate: float) -> None:
        self.tracker, self._rate = tracker, rate
        self.count = 0
        self._interludes = Interludes[Move](rate, _OPENING)
        self._freezes = Freezes[tuple[Move, Pixels, bool]](rate)
        self._before: Pixels | None = None
        self._last = CameraStep()
        self._repeats: list[Pixels] = []
        self._fresh = self._doubled = 0

    @property
    def doubled(self) -> float:
        """The share of repeated frames in walks, which no player causes; -1 with too few walks."""
        total = self._fresh + self._doubled
        return self._doubled / total if total > 2 * self._rate else -1.0

    def push(self, gray: Pixels) -> list[Move]:
        """The moves that this frame settles."""
        self.count += 1
        changed = self._changed(gray)
        if changed <= _FROZEN and self._before is not None:
            self._repeats.append(self._before)
            moving = self._pixels(self._last.yaw, self._last.pitch, *self._last.travel) > 0.5
            if moving and len(self._repeats) <= _LONGEST_REPEAT * self._rate:
                return []
            return self._settle(CameraStep(), self._repeats, changed)
        self._before, step = gray, self.tracker.push(Sight.of(gray))
        if self._walking(self._last) and self._walking(step):
            self._fresh, self._doubled = self._fresh + 1, self._doubled + len(self._repeats)
        return self._settle(step, [*self._repeats, gray], changed)

    def finish(self) -> list[Move]:
        """The moves that were still held back."""
        last = self._settle(CameraStep(), self._repeats, 0) if self._repeats else []
        return last + self._play(self._freezes.finish()) + self._interludes.finish()

    def _changed(self, gray: Pixels) -> float:
        if self._before is None:
            return 1.0
        changed = cv2.threshold(cv2.absdiff(gray, self._before), _NOISE, 1, cv2.THRESH_BINARY)[1]
        world = self.tracker.world
        return cv2.countNonZero(changed & world) / max(cv2.countNonZero(world), 1)

    def _settle(self, step: CameraStep, frames: list[Pixels], changed: float) -> list[Move]:
        """Share a step among the latest frames."""
        right, _, ahead = step.travel
        travel = 0j if step.lost else complex(right, ahead) * self.tracker.lens.focal
        still = self._pixels(step.yaw, step.pitch, right, ahead) < 0.1
        self._last, self._repeats = step, []
        each = math.nan if step.lost else self._rate / len(frames)
        rates = np.multiply([math.degrees(step.yaw), math.degrees(step.pitch), ahead, right], each)
        stirred = changed > _FROZEN
        sure = not stirred or (len(frames) == 1 and step.match >= _SURE)
        moves: list[Move] = []
        for frame, gray in enumerate(frames, self.count - len(frames)):
            move = Move(frame, rates[0], rates[1], rates[2], rates[3], sure, stirred)
            moves += self._play(
                self._freezes.push((move, gray, changed > _QUIET), travel, still=still)
            )
        return moves

    def _play(self, items: list[tuple[Move, Pixels, bool]]) -> list[Move]:
        return [move for item in items for move in self._interludes.push(*item)]

    def _walking(self, step: CameraStep) -> bool:
        return not step.lost and self._pixels(step.travel[0], step.travel[2]) > WALKING

    def _pixels(self, *amounts: float) -> float:
        return math.hypot(*amounts) * self.tracker.lens.focal
