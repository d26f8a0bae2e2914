"""What each figure, and the camera, did in each frame: the events that habits count."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Singles
from playprint.video.tracking.lookback import SHORT, ago, earlier, since
from playprint.video.tracking.mean_shift import ITEMS, JUMPED, STEP_X, STEP_Y, WEIGHT, X, Y
from playprint.video.tracking.scene import Scene

MOVE = 0.35  # of a usual step: less is no move
LEAST_MOVE = 0.25  # pixels
HOLDS = 0.28  # of an item's usual weight. Blur takes much from an item, and adds little

_CAMERA_MOVE = 0.17  # a camera glides to rest, and its smallest steps are measured well
_NUDGE, _LEAST_NUDGE = 0.042, 0.4  # of a figure's width, and in pixels: less is noise


class Movements:
    """Arrays of (frames, tracks), where track 0 is the camera's. Places are x + iy in the world.

    Lengths are in a track's own usual steps, and so do not depend on the capture's size.
    """

    def __init__(self, rows: Singles, scene: Scene) -> None:
        self.steps = np.concatenate([[scene.camera_step or 1], scene.steps])
        self.widths = np.concatenate([[0], 2 * scene.radii])
        self.changed = rows[:, :1, WEIGHT] / max(scene.usual_change, 1)
        self.seen = (rows[..., WEIGHT] > 0) & (self.widths > 0)
        self.place = rows[..., X] + 1j * rows[..., Y]

        step = rows[..., STEP_X] + 1j * rows[..., STEP_Y]
        size = abs(step) * (rows[..., JUMPED] == 0)
        self.scrolled = size[:, :1] > 0  # which blurs anything finer than a move
        least = np.where(self.widths > 0, MOVE, _CAMERA_MOVE)
        self.moved = (size > least * self.steps) & (size > LEAST_MOVE)
        self.pace = self.moved * size / self.steps
        self.heading = self.moved * step / np.maximum(size, LEAST_MOVE)
        self.waited = since(self.moved) - 1  # still frames just before this one
        self.ran = since(~self.moved) - 1  # and moving ones
        self.stopped = ~self.moved & (self.waited == 0)
        self.resumed = self.moved & (self.waited < SHORT)  # so its last heading is known
        cosine = (self.heading * ago(self.heading, self.waited + 1).conj()).real
        self.ahead, self.back = self.resumed & (cosine > 0.7), self.resumed & (cosine < -0.7)
        self.corner = self.resumed & ~self.ahead & ~self.back

        loads = np.vstack([np.zeros(len(scene.items)), scene.loads])
        shares = rows[..., ITEMS:] / np.where(loads > 0, loads, np.inf)
        # The item that it carries, from 1; or 0 if it has hardly any.
        self.holds = np.concatenate([np.full((*size.shape, 1), HOLDS), shares], 2).argmax(2)
        # It takes or leaves something.
        self.handled = (self.holds != earlier(self.holds)) & earlier(self.seen) & self.seen
        # A figure that turns on the spot shifts its centre a little, as does handling.
        nudge = np.maximum(_NUDGE * self.widths, _LEAST_NUDGE)
        self.nudged = ~self.moved & ~self.handled & (size > nudge) & ~self.scrolled
