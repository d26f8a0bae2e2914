"""From a stream of frames to features for each beat, in constant memory."""

from __future__ import annotations

import numpy as np

from playprint.jobs.likeness.feature_set import Floats
from playprint.jobs.likeness.tracking.feature_table import FeatureTable
from playprint.jobs.likeness.tracking.lookback import HISTORY
from playprint.jobs.likeness.tracking.mean_shift import WEIGHT
from playprint.jobs.likeness.tracking.scene import Scene
from playprint.jobs.likeness.tracking.tracker import Tracker
from playprint.video.pictures import Pixels


class BeatMeter:
    """Tracks frames as they are added, and when asked gives the beats that they completed."""

    def __init__(self, scene: Scene, table: FeatureTable, beat: int) -> None:
        self.tracker = Tracker(scene)
        self.count = 0  # frames added
        self._scene, self._table, self._beat = scene, table, beat
        self._rows: list[Floats] = []
        self._given = 0  # frames of the beats that were asked for
        self._weights, self._sightings = np.zeros((2, len(scene.figures)))

    def add(self, frame: Pixels, ticks: float = 1.0) -> None:
        """Track the next frame."""
        self._rows.append(self.tracker.push(frame, ticks))
        self.count += 1

    @property
    def pending(self) -> int:
        """How many whole beats are waiting."""
        return (self.count - self._given) // self._beat

    @property
    def clarity(self) -> float:
        """How much of their usual colour the figures had when seen; 1 if none was."""
        seen = self._sightings > 0
        shares = self._weights[seen] / self._sightings[seen] / self._scene.weights[seen]
        return float(shares.mean()) if seen.any() else 1.0

    def beats(self) -> Floats:
        """(beats, features) since it was last called. When that is has no effect on them."""
        new, first = self.pending * self._beat, self.count - len(self._rows)
        if not new:
            return np.empty((0, len(self._table.named)), np.float32)
        past = self._given - first
        rows = np.stack(self._rows[: past + new])
        self._weights += rows[past:, 1:, WEIGHT].sum(0)
        self._sightings += (rows[past:, 1:, WEIGHT] > 0).sum(0)
        self._given += new
        del self._rows[: max(0, past + new - HISTORY)]
        values = self._table.values(rows, first)[past:]
        return np.asarray(values.reshape(-1, self._beat, values.shape[1]).mean(1))
