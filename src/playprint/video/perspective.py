"""Telling from footage whether a game is seen in first person, and through what field of view.

When a camera turns, the edges of its picture move faster than the middle, and bend; the wider the
view, the more. When a flat world scrolls, all of it moves alike, as in a view of no width at all.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from playprint.arrays import Pixels
from playprint.video.camera_tracker import CameraStep, CameraTracker, Lens, Sight

FIRST_GUESS = 90.0  # degrees

_FLAT = 2.0
_FOVS = (40.0, 55.0, 70.0, 85.0, 100.0, 115.0, 130.0)
_MOVING = 0.15  # of the pixels change when the camera moves
_FRAMES, _SWEEPS = 300, 15  # of one recording: moving frames that are followed, and turns kept
_LEAST_SWEEPS = 8
_SWEEP = (0.02, 0.25)  # widths that the view moves in a turn that shows its perspective
_BETTER = 1.03  # times the match of a flat world


@dataclass
class CameraSurvey:
    """What the start of one recording shows of its camera, at the first guess's field of view."""

    yaws: list[float] = field(default_factory=list)  # radians a frame, where the view moved
    sweeps: list[tuple[Sight, Sight, CameraStep, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, head: CameraTracker, frames: Iterable[Pixels]) -> CameraSurvey:
        """Follow the frames in which much changes, until there are enough."""
        found, before = cls(), None
        sight: Sight | None = None
        for gray in frames:
            if before is None or (cv2.absdiff(gray, before) > 6).mean() < _MOVING:
                before, sight = gray, None
                continue
            if sight is None:
                head.resume(sight := Sight.of(before))
            earlier, sight, before = sight, Sight.of(gray), gray
            step = head.push(sight)
            found.yaws.append(0.0 if step.lost else step.yaw)
            shift = math.hypot(step.yaw - step.travel[0], step.pitch - step.travel[1])
            if not step.lost and _SWEEP[0] < shift * head.lens.focal / gray.shape[1] < _SWEEP[1]:
                found.sweeps.append((earlier, sight, step, head.usable))
                found.sweeps.sort(key=lambda sweep: -sweep[2].match * math.sqrt(abs(sweep[2].yaw)))
                del found.sweeps[_SWEEPS:]
            if len(found.yaws) == _FRAMES:
                break
        return found


def field_of_view(surveys: Sequence[CameraSurvey], size: tuple[int, int]) -> float | None:
    """The degrees across the picture, to the nearest five, or None if the game is flat."""
    sweeps = [sweep for survey in surveys for sweep in survey.sweeps]
    if len(sweeps) < _LEAST_SWEEPS:
        return None
    guessed = Lens(size, FIRST_GUESS).focal

    def match(fov: float, rounds: int = 1) -> float:
        lens = Lens(size, fov)
        scale, total = guessed / lens.focal, 0.0
        for before, after, (yaw, pitch, (right, down, ahead), _), usable in sweeps:
            step = CameraStep(yaw * scale, pitch * scale, (right * scale, down * scale, ahead))
            for _ in range(rounds):
                step = lens.refine(before, after, step, usable)
            total += step.match
        return total

    matches = [match(fov) for fov in _FOVS]
    best = int(np.argmax(matches))
    if matches[best] < _BETTER * match(_FLAT):
        return None
    near = np.clip(np.arange(-10, 16, 5) + _FOVS[best], 30, 140).tolist()
    return float(max(near, key=lambda fov: match(fov, 2)))  # a second round forgets the first guess
