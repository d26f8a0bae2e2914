"""The feature set of first-person games: how the player aims and walks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import cv2
import numpy as np

from playprint.arrays import Flags, Matrix, Pixels, Rows, Singles
from playprint.features.aiming import usual_speed
from playprint.features.footage import tallies
from playprint.features.footage.feature_set import FeatureSet, MeasuredBeats, Quality, Stream
from playprint.features.footage.windows import MAX_WINDOWS, Timing, Windows
from playprint.judging.samples import evenly
from playprint.judging.tells import Feature
from playprint.parallel import read_ahead
from playprint.store.schema import Array, Positive
from playprint.video.captures import shortfalls
from playprint.video.feed import Feed
from playprint.video.first_person import FirstPersonFraming
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.motion import Motion, Move
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage

# These were chosen on recordings of Freedoom, by people and by three kinds of agent.
_GRID = 4  # of the single-frame control
_PRIOR = 3.0  # beats of the humans' play that stand in where a window shows little of a habit
# What aim assistance shows in counts double, which raised its AUROC by 0.01 over 20 splits.
_INSTANT = ("snaps", "reversals")
_MORE_DOUBLED = 0.2  # of frames. At a quarter, simulated on people's moves, one split in five fails
_SHRINK = 0.7  # of what stutter does. Removing all of it took 0.02 from aim assistance's AUROC
_LEAST_WIDTH = 0.7  # of the frames that are followed
# Degrees a second. Slower turns are partly noise: with them, a facecam cut the usual by a fifth.
_LEAST_SPEED = 30.0
_WIDTH = len(tallies.FEATURES)


@dataclass(frozen=True, eq=False)
class CameraFeatures(FeatureSet):
    """It goes by the camera's motion alone."""

    framing: FirstPersonFraming
    usual_speed: Positive  # of the humans' turns, in degrees a second
    usual: Annotated[Singles, Array(tallies.WIDTH, low=0, high=1e6)]  # their tallies in a beat
    centre: Annotated[Singles, Array(_WIDTH, low=0, high=1e6)]  # of their pooled features
    spread: Annotated[Singles, Array(_WIDTH, low=1e-3, high=1e6)]
    axes: Annotated[Singles, Array(_WIDTH, None, low=-2, high=2)]
    """Orthonormal directions in which a stuttering capture moves those."""
    doubled: float = 0.0  # the share of repeated frames in their recordings

    @classmethod
    def draft(cls, framing: FirstPersonFraming, timing: Timing, speeds: Matrix) -> Self:
        """Features that can measure the humans, given some of their turning speeds."""
        speed = usual_speed(speeds[speeds > _LEAST_SPEED]) or _LEAST_SPEED
        usual, zeros = np.zeros(tallies.WIDTH, np.float32), np.zeros(_WIDTH, np.float32)
        return cls(framing, timing, speed, usual, zeros, zeros + 1, zeros[:, None][:, :0])

    @property
    def widths(self) -> tuple[int, int]:
        return tallies.WIDTH, _GRID**2

    @property
    def named(self) -> tuple[Feature, ...]:
        return tallies.FEATURES

    @property
    def view(self) -> str:
        return "first person"

    def values(self, windows: Windows) -> Matrix:
        return tallies.values(windows.motion).astype(np.float64)

    def pool(self, stretches: Rows) -> Singles:
        values = np.nan_to_num(tallies.values(stretches, _PRIOR * self.usual))
        # A root evens out a share's spread, but would flatten the burst of snaps in a fight.
        roots = np.where([feature.share for feature in self.named], np.sqrt(values), values)
        rows = (roots - self.centre) / self.spread
        return np.asarray(rows - _SHRINK * rows @ self.axes @ self.axes.T, np.float32)

    def fitted(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> Self:
        """A draft, fitted to the windows and the quality of each human recording."""
        windows = np.concatenate(humans or [np.zeros((1, 1, tallies.WIDTH), np.float32)])
        plain = replace(self, usual=windows.mean((0, 1), dtype=np.float32))
        roots = plain.pool(windows)
        # Without a least spread, a habit that no human showed would outweigh all the rest.
        least = np.float32([0.03 if feature.share else 1 for feature in self.named])  # type: ignore[arg-type]
        weights = np.array([1 + (each.topic in _INSTANT) for each in self.named], np.float32)
        spread = np.hypot(roots.std(0), least) / weights
        doubled = float(np.median([quality.doubled for quality in qualities]))
        return replace(plain, centre=roots.mean(0), spread=spread, doubled=doubled)

    def ignoring(self, plain: Rows, *spoiled: Rows) -> Self:
        """These features, shrunk along the mean shift from some windows to each spoiled copy."""
        shifts = [self.pool(each).mean(0) - self.pool(plain).mean(0) for each in spoiled]
        return replace(self, axes=np.linalg.qr(np.transpose(shifts))[0].astype(np.float32))

    def frozen(self, windows: Rows) -> Flags:
        return np.asarray(~(windows[..., tallies.STIRRED] > 0.1).any(1))

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        preparation = self.framing.preparation
        zoom = preparation.area[2] / preparation.width * capture.width / self.framing.size[0]
        checks = {
            "a picture too small to follow the view as closely as the humans'": zoom < _LEAST_WIDTH,
            "far more or fewer repeated frames than the humans' have": (
                abs(quality.doubled - self.doubled) > _MORE_DOUBLED
                and min(quality.doubled, self.doubled) >= 0
            ),
        }
        return shortfalls(capture, preparation) or [why for why, fails in checks.items() if fails]

    def motion(self) -> Motion:
        """What follows one stream of frames."""
        return Motion(self.framing.tracker(), self.rate)

    def beats(self, moves: Sequence[Move] | Singles) -> Singles:
        """(beats, tallies) of some moves. Each window is tallied by itself, as a live one is."""
        timing, starts = self.timing, range(0, len(moves), self.timing.span)
        parts = (moves[start : start + timing.span] for start in starts)
        whole = (part for part in parts if len(part) >= timing.beat)
        rows = [tallies.tally(part, self.rate, timing.beat, self.usual_speed) for part in whole]
        return np.vstack([np.empty((0, tallies.WIDTH), np.float32), *rows])

    def stream(self, fps: float) -> Stream:
        return _CameraStream(self, fps)

    def read(self, footage: Footage, cache: FrameCache) -> MeasuredBeats:
        cached, moves, quality, mask = self._follow(footage, cache)
        timing, motion, frames = self.timing, self.beats(moves), moves[:, 0].astype(np.intp)
        windows = evenly(len(motion) // timing.window or min(len(motion), 1), MAX_WINDOWS)
        stills = [_still(cached.frame(frames[window * timing.span])) for window in windows]
        shown = np.reshape(stills, (-1, _GRID**2)).astype(np.float32)
        return MeasuredBeats(cached, motion, shown, frames, quality, mask)

    def _follow(
        self, footage: Footage, cache: FrameCache
    ) -> tuple[CachedFrames, Singles, Quality, Pixels | None]:
        motion, moves, most, picture = self.motion(), list[Singles](), 0.0, None
        waiting: list[Move] = []

        def squares() -> Iterator[Pixels]:
            nonlocal most, picture
            for gray, _ in frames:
                settled = motion.push(gray)
                waiting.extend(settled)
                if len(waiting) >= 64:
                    moves.append(np.array(waiting, np.float32))
                    waiting.clear()
                    if (masked := float(motion.tracker.overlays.cells.mean())) >= most and settled:
                        most, picture = masked, motion.tracker.picture(gray)
                yield self.framing.square(gray)

        with read_ahead(self.framing.frames(footage), footage.threads) as frames:
            cached = cache.add(squares())
        rest = np.reshape([*waiting, *motion.finish()], (-1, len(Move._fields)))
        quality = Quality(doubled=motion.doubled, masked=most)
        return cached, np.vstack([*moves, rest], dtype=np.float32), quality, picture


class _CameraStream:
    def __init__(self, features: CameraFeatures, fps: float) -> None:
        self._features, self._motion = features, features.motion()
        self._feed = Feed(features.rate, fps)
        self._moves: list[Move] = []

    def push(self, frame: object) -> list[Windows]:
        features, timing, ended = self._features, self._features.timing, []
        for picture in self._feed.push(frame):
            self._moves += self._motion.push(features.framing.frame(picture))
        while len(self._moves) >= timing.span:
            ended.append(Windows.of(features.beats(self._moves[: timing.span]), timing.window))
            del self._moves[: timing.span]
        return ended


def _still(square: Pixels) -> Singles:
    """Which parts of a frame are light and which dark, whatever its levels."""
    cells = cv2.resize(square[..., 0], (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel()
    return np.asarray((cells - cells.mean()) / (cells.std() + 1), np.float32)
