"""From a stream of frames to tracks, in constant memory."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Pixels, Singles
from playprint.video.camera import Camera
from playprint.video.levels import Levels
from playprint.video.tracking.mean_shift import ITEMS, STEP_X, STEP_Y, WEIGHT, X, Y, follow
from playprint.video.tracking.scene import Scene

_LONGEST_STEP = 3.5  # in usual steps; a figure that goes further has jumped
_FIRST_LOOKS, _LOOK_EVERY = (8, 32), 128  # frames at which the levels are looked at


class Tracker:
    """Gives a row for each frame: (1 + figures, ITEMS + items), in the columns of `mean_shift`.

    Places are in the world. Track 0 is the camera's, and its weight is the pixels that changed.
    """

    def __init__(self, scene: Scene) -> None:
        self.levels = Levels(scene.colors)
        self._scene = scene
        self._camera = Camera() if scene.camera_step else None
        longest = np.maximum(_LONGEST_STEP * scene.steps, 2 * scene.radii)
        self._figures = np.stack([scene.radii, scene.weights, longest], 1, dtype=np.float64)
        self._states = np.zeros((1 + len(scene.figures), ITEMS + len(scene.items)))
        self._before: Pixels | None = None
        self._recorded: Pixels | None = None  # the same frame, with any HDR not undone
        self._count, self._place = 0, 0j

    def push(self, frame: Pixels, ticks: float = 1.0) -> Singles:
        """The row of a contiguous frame that comes `ticks` after the last, and is never changed."""
        if self._count % _LOOK_EVERY == 0 or self._count in _FIRST_LOOKS:
            self.levels.look(frame)
            if self._recorded is not None:  # a revised view of the colours is no change in the game
                self._before = self.levels.standard(self._recorded)
        self._recorded, frame = frame, self.levels.standard(frame)
        shift = self._camera.push(frame) if self._camera else 0j
        before = frame if self._before is None else self._before
        (members, items), levels, states = self._scene.tables, self.levels.table, self._states[1:]
        changed = follow(frame, before, levels, shift, self._figures, members, items, states)
        self._before, self._count, self._place = frame, self._count + 1, self._place + shift
        row = self._states.astype(np.float32)
        row[0, STEP_X], row[0, STEP_Y], row[0, WEIGHT] = shift.real, shift.imag, changed
        if self._camera:
            row[:, X : Y + 1] += self._place.real, self._place.imag
        if ticks != 1:
            row[:, STEP_X : STEP_Y + 1] /= ticks
        return row
