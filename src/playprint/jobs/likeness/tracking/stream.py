"""Format 2's windows of frames that arrive one at a time: the same as a file of them gives."""

from __future__ import annotations

from playprint.jobs.likeness.feature_set import Timing
from playprint.jobs.likeness.tracking.track_features import TrackFeatures
from playprint.jobs.likeness.windows import Windows, cut
from playprint.video.write import as_rgb


class TrackStream:
    """Turns frames at `fps` a second into windows."""

    def __init__(self, tracks: TrackFeatures, timing: Timing, fps: float) -> None:
        self._steadying, self._window = tracks.steadying, timing.window
        self._ticks, self._meter = tracks.steadying.ticks(fps), tracks.meter(timing)
        self._play = tracks.play()

    def push(self, frame: object) -> list[tuple[Windows, ...]]:
        """The windows that this frame ends, each in its one view."""
        rgb, ended = as_rgb(frame), list[tuple[Windows, ...]]()
        looks = self._ticks.push(lambda: self._steadying.frame(rgb))
        for _, steady, ticks in (each for look in looks for each in self._play.push(*look)):
            self._meter.add(steady, ticks)
            if self._meter.pending == self._window:
                motion = cut(self._meter.beats(), self._window)
                ended.append((Windows(0, 0, motion, motion[..., :0], motion[:, 0, :0]),))
        return ended
