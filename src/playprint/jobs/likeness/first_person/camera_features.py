"""The feature set of first-person games: how the player aims and walks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from playprint.jobs.likeness.feature_set import Floats, MeasuredBeats, Quality, Timing
from playprint.jobs.likeness.first_person import tallies
from playprint.jobs.likeness.settings import check_fps, check_number
from playprint.jobs.likeness.windows import MAX_WINDOWS, Windows, cut, spread
from playprint.judging.samples import Matrix, Rows
from playprint.judging.tells import Feature
from playprint.parallel import read_ahead
from playprint.store.file import StoredModel, Tensors
from playprint.video.captures import shortfalls
from playprint.video.feed import Feed
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.glances import Glancing
from playprint.video.motion import Motion, Move
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import Footage, Preparation

_GRID = 4  # of the single-frame control
_PRIOR = 3.0  # beats of the humans' play that stand in where a window shows little of a habit
# What aim assistance shows in counts double, which raised its AUROC by 0.01 over 20 splits.
_INSTANT = ("snaps", "reversals")
_MORE_DOUBLED = 0.2  # of frames. At a quarter, simulated on people's moves, one split in five fails
_SHRINK = 0.7  # of what stutter does. Removing all of it took 0.02 from aim assistance's AUROC
_LEAST_WIDTH = 0.7  # of the frames that are followed


@dataclass(frozen=True, eq=False)
class CameraFeatures:
    """A `FeatureSet` of the camera's motion alone."""

    name: ClassVar[str] = "first person"
    steadying: Glancing
    usual_speed: float  # of the humans' turns, in degrees a second
    usual: Floats | None = None  # their tallies in a beat
    scale: Floats | None = None  # (2, features): the mean and spread of their pooled features
    doubled: float = 0.0  # the share of repeated frames in their recordings
    axes: Floats | None = None  # (features, 2), orthonormal: where a stuttering capture moves them

    @property
    def widths(self) -> tuple[int, int, int]:
        return tallies.WIDTH, 0, _GRID**2

    @property
    def named(self) -> tuple[Feature, ...]:
        return tallies.FEATURES

    @property
    def view(self) -> str:
        return "first person"

    def values(self, windows: Windows) -> Matrix:
        return tallies.values(windows.motion).astype(np.float64)

    def pool(self, stretches: Rows) -> Floats:
        values = np.nan_to_num(tallies.values(stretches, _PRIOR * self._known(self.usual)))
        # A root evens out a share's spread, but would flatten the burst of snaps in a fight.
        roots = np.where([feature.share for feature in self.named], np.sqrt(values), values)
        centre, spread = self._known(self.scale)
        rows = (roots - centre) / spread
        if self.axes is not None:
            rows -= _SHRINK * rows @ self.axes @ self.axes.T
        return np.asarray(rows, np.float32)

    def fitted(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> Self:
        """These features, given the windows and the quality of each human recording."""
        windows = np.concatenate(humans or [np.zeros((1, 1, tallies.WIDTH), np.float32)])
        unit = np.repeat(np.float32([[0], [1]]), len(self.named), 1)  # type: ignore[arg-type]
        plain = replace(self, usual=windows.mean((0, 1), dtype=np.float32), scale=unit)
        roots = plain.pool(windows)
        # Without a least spread, a habit that no human showed would outweigh all the rest.
        least = np.float32([0.03 if feature.share else 1 for feature in self.named])  # type: ignore[arg-type]
        weights = np.array([1 + (each.topic in _INSTANT) for each in self.named], np.float32)
        scale = np.stack([roots.mean(0), np.hypot(roots.std(0), least) / weights])
        return replace(plain, scale=scale, doubled=float(np.median([q.doubled for q in qualities])))

    def ignoring(self, plain: Rows, *spoiled: Rows) -> Self:
        """These features, shrunk along the mean shift from some windows to each spoiled copy."""
        shifts = [self.pool(each).mean(0) - self.pool(plain).mean(0) for each in spoiled]
        return replace(self, axes=np.linalg.qr(np.transpose(shifts))[0].astype(np.float32))

    def frozen(self, windows: Rows) -> NDArray[np.bool_]:
        return np.asarray(~(windows[..., tallies.STIRRED] > 0.1).any(1))

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        preparation = self.steadying.preparation
        zoom = preparation.area[2] / preparation.width * capture.width / self.steadying.size[0]
        checks = {
            "a picture too small to follow the view as closely as the humans'": zoom < _LEAST_WIDTH,
            "far more or fewer repeated frames than the humans' have": (
                abs(quality.doubled - self.doubled) > _MORE_DOUBLED
                and min(quality.doubled, self.doubled) >= 0
            ),
        }
        return shortfalls(capture, preparation) or [why for why, fails in checks.items() if fails]

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        return self

    def motion(self) -> Motion:
        """What follows one stream of frames."""
        return Motion(self.steadying.head(), self.steadying.preparation.rate)

    def beats(self, moves: Sequence[Move] | Floats, timing: Timing) -> Floats:
        """(beats, tallies) of some moves. Each window is tallied by itself, as a live one is."""
        rate, starts = self.steadying.preparation.rate, range(0, len(moves), timing.span)
        parts = (moves[start : start + timing.span] for start in starts)
        whole = (part for part in parts if len(part) >= timing.beat)
        rows = [tallies.tally(part, rate, timing.beat, self.usual_speed) for part in whole]
        return np.vstack([np.empty((0, tallies.WIDTH), np.float32), *rows])

    def read(
        self, preparation: Preparation, timing: Timing, footage: Footage, cache: FrameCache
    ) -> MeasuredBeats:
        cached, moves, quality, mask = self._follow(footage, cache)
        motion, frames = self.beats(moves, timing), moves[:, 0].astype(np.intp)
        windows = spread(len(motion) // timing.window or min(len(motion), 1), MAX_WINDOWS)
        stills = [_still(cached.frame(frames[window * timing.span])) for window in windows]
        shown = np.reshape(stills, (-1, _GRID**2)).astype(np.float32)
        return MeasuredBeats(cached, motion, shown, quality, frames, mask)

    def _follow(
        self, footage: Footage, cache: FrameCache
    ) -> tuple[CachedFrames, Floats, Quality, Pixels | None]:
        motion, moves, most, picture = self.motion(), list[Floats](), 0.0, None
        waiting: list[Move] = []

        def squares() -> Iterator[Pixels]:
            nonlocal most, picture
            for gray, _ in frames:
                settled = motion.push(gray)
                waiting.extend(settled)
                if len(waiting) >= 64:
                    moves.append(np.array(waiting, np.float32))
                    waiting.clear()
                    if (masked := float(motion.head.overlays.cells.mean())) >= most and settled:
                        most, picture = masked, motion.head.picture(gray)
                yield self.steadying.square(gray)

        with read_ahead(self.steadying.frames(footage), footage.threads) as frames:
            cached = cache.add(squares())
        rest = np.reshape([*waiting, *motion.finish()], (-1, len(Move._fields)))
        quality = Quality(doubled=motion.doubled, masked=most)
        return cached, np.vstack([*moves, rest], dtype=np.float32), quality, picture

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def to_file(self) -> tuple[dict[str, Any], Tensors]:
        header = {
            "fps": self.steadying.fps,
            "field_of_view": self.steadying.fov,
            "usual_speed": self.usual_speed,
            "doubled": self.doubled,
        }
        tensors = {"camera.usual": self.usual, "camera.scale": self.scale}
        none = np.zeros((len(self.named), 2), np.float32)
        tensors["camera.axes"] = none if self.axes is None else np.ascontiguousarray(self.axes)
        return header, {name: self._known(tensor) for name, tensor in tensors.items()}

    @classmethod
    def from_file(cls, stored: StoredModel, preparation: Preparation) -> Self:
        header, width = stored.header, len(tallies.FEATURES)
        fov = check_number("field_of_view", header["field_of_view"], 10, 170)
        return cls(
            Glancing(preparation, check_fps(header["fps"]), fov, bool(header["architecture"])),
            check_number("usual_speed", header["usual_speed"], 1e-3, 1e6),
            stored.tensor("camera.usual", np.float32, tallies.WIDTH).clip(0, 1e3),
            stored.tensor("camera.scale", np.float32, 2, width).clip(1e-3, 1e3),
            check_number("doubled", header["doubled"], -1, 1),
            stored.tensor("camera.axes", np.float32, width, 2).clip(-1, 1),
        )

    @staticmethod
    def _known(array: Floats | None) -> Floats:
        if array is None:
            raise RuntimeError("The features are not fitted to the humans yet.")
        return array


class CameraStream:
    """Turns frames at `fps` a second into the windows that a file of them gives."""

    def __init__(self, features: CameraFeatures, timing: Timing, fps: float) -> None:
        self._features, self._timing, self._motion = features, timing, features.motion()
        self._feed = Feed(features.steadying.preparation.rate, fps)
        self._moves: list[Move] = []

    def push(self, frame: object) -> list[tuple[Windows, ...]]:
        """The windows that this frame ends, each in its one view."""
        for picture in self._feed.push(frame):
            self._moves += self._motion.push(self._features.steadying.frame(picture))
        whole = len(self._moves) // self._timing.span * self._timing.span
        if not whole:
            return []
        windows = cut(self._features.beats(self._moves[:whole], self._timing), self._timing.window)
        del self._moves[:whole]
        return [(Windows(0, 0, one, one[..., :0], one[:, 0, :0]),) for one in windows[:, None]]


def _still(square: Pixels) -> Floats:
    """Which parts of a frame are light and which dark, whatever its levels."""
    cells = cv2.resize(square[..., 0], (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel()
    return np.asarray((cells - cells.mean()) / (cells.std() + 1), np.float32)
