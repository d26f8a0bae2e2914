"""The feature set of model format 1, which follows what moves by its colour.

Pixels that change are sorted by colour into a small palette. Where a colour is gained in one place
and lost in another, something of that colour moved, and the two centres give its direction. That
needs no background model and no detector, and an avatar of one pixel counts as much as a large one.

Every window starts with no memory of the one before, as a recording's first must. Otherwise first
windows would stand out, and a judge would tell short recordings from long ones.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.likeness.color_motion_names import named
from playprint.jobs.likeness.feature_set import (
    Floats,
    MeasuredBeats,
    Quality,
    Timing,
    per_beat,
    root_mean,
)
from playprint.jobs.likeness.palette import COLORS, Palette, changed
from playprint.jobs.likeness.windows import MAX_WINDOWS, Windows, spread
from playprint.judging.samples import Matrix, Rows
from playprint.network.options import N_FEATURES
from playprint.parallel import stop_point
from playprint.store.file import StoredModel, Tensors
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import SIDE, Footage, Preparation, network_images

LAGS = (1, 4)  # frames between the two pictures compared: twitches, and courses
PER_COLOR = 28
PER_FRAME = 14
N_MOTION = len(LAGS) * (COLORS * PER_COLOR + PER_FRAME)

_MEMORY = 16  # steps that a feature looks back


@dataclass(frozen=True)
class ColorMotion:
    """A `FeatureSet` of how each colour moves, to which the networks add theirs."""

    name: ClassVar[str] = "color-motion"
    palette: Palette
    widths = (N_MOTION, N_FEATURES, 2 * 64 + COLORS)
    named = named(LAGS)
    view = "fixed"

    def read(
        self, preparation: Preparation, timing: Timing, footage: Footage, cache: FrameCache
    ) -> MeasuredBeats:
        cached = cache.add(preparation.frames(footage))
        if cached.count < timing.beat:
            return MeasuredBeats(cached, np.empty((0, N_MOTION)), np.empty((0, 0), np.float32))
        motion = self.beats(cached, timing)
        length = min(timing.window, len(motion)) * timing.beat
        middles = spread(len(motion) * timing.beat // length, MAX_WINDOWS) * length + length // 2
        return MeasuredBeats(
            cached, motion, self._stills(np.array(list(map(cached.frame, middles))))
        )

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        return []

    def values(self, windows: Windows) -> Matrix:
        return windows.means()

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        return self

    def beats(self, cached: CachedFrames, timing: Timing) -> Floats:
        """(beats, features) of cached frames."""
        return per_beat(motion_features(cached, self.palette, timing.span), timing.beat)

    def pool(self, stretches: Rows) -> Floats:
        return root_mean(stretches)

    def frozen(self, windows: Rows) -> NDArray[np.bool_]:
        return np.asarray(~windows[..., COLORS * PER_COLOR :: N_MOTION // len(LAGS)].any((1, 2)))

    def _stills(self, frames: Pixels) -> Floats:
        """Where each frame is bright and has edges, and in which colours."""
        blocks = [
            network_images(frames, images).reshape(-1, 8, SIDE // 8, 8, SIDE // 8).mean((2, 4))
            for images in ("gray", "gradient")
        ]
        parts = [block.reshape(-1, 64) / 255 for block in blocks]
        colors, strengths = self.palette.look_up(frames.reshape(len(frames), -1, 3))
        amounts = [
            np.bincount(*pixels, minlength=COLORS) for pixels in zip(colors, strengths, strict=True)
        ]
        return np.hstack([*parts, np.array(amounts) / SIDE**2], dtype=np.float32)

    def to_file(self) -> tuple[dict[str, Any], Tensors]:
        floor, directions = self.palette.floor, self.palette.directions
        tensors = {"palette.floor": floor, "palette.directions": directions}
        return {"by_shade": self.palette.by_shade}, tensors

    @classmethod
    def from_file(cls, stored: StoredModel, preparation: Preparation) -> Self:
        floor = stored.tensor("palette.floor", np.float32, 3).clip(0, 255)
        directions = stored.tensor("palette.directions", np.float32, COLORS, 3).clip(-1, 1)
        return cls(Palette(floor, directions, bool(stored.header["by_shade"])))


def motion_features(cached: CachedFrames, palette: Palette, span: int) -> Iterator[Floats]:
    """(frames, N_MOTION) features of each `span` frames in turn, from those frames alone."""
    longest = LAGS[-1]
    for start in range(0, cached.count, span):
        stop_point()
        count = min(span, cached.count - start)
        padding = ((longest, -count % longest), (0, 0), (0, 0))
        frames = np.pad(cached.read(start, start + count).reshape(-1, SIDE**2, 3), padding, "edge")
        parts = [
            _describe(frames[longest - lag : -lag], frames[longest:], palette, lag) for lag in LAGS
        ]
        yield np.hstack(parts)[:count]


def _describe(old: Pixels, new: Pixels, palette: Palette, lag: int) -> Floats:
    count, pixels = len(new), np.flatnonzero(changed(old, new))
    frame, y, x = np.unravel_index(pixels, (count, SIDE, SIDE))
    (was, before), (now, after) = (
        palette.look_up(rgb.reshape(-1, 3)[pixels]) for rgb in (old, new)
    )
    kept = (was == now) * np.minimum(before, after)

    def centres(colors: Pixels, amounts: Floats) -> tuple[Any, Any]:
        """How much of each colour, and where as x + iy; both (steps, lag, COLORS)."""
        total, across, down = (
            np.bincount(frame * COLORS + colors, weights, count * COLORS).reshape(-1, lag, COLORS)
            for weights in (amounts, amounts * x, amounts * y)
        )
        return total, ((across + 1j * down) / np.maximum(total, 1e-6)).astype(np.complex64)

    things = _courses(*centres(now, after - kept), *centres(was, before - kept))
    whole = _activity(np.bincount(frame, minlength=count).reshape(-1, lag), things[..., 0].sum(-1))
    return np.hstack([things.reshape(count, -1), whole.reshape(count, -1)])


def _courses(gained: Any, arrival: Any, lost: Any, departure: Any) -> Floats:
    """(steps, lag, COLORS, PER_COLOR): how each colour starts, stops, turns and meets others."""
    step = arrival - departure
    moved = (gained > 0) & (lost > 0) & (abs(step) > 0.5)
    heading = np.where(moved, step / np.maximum(abs(step), 0.5), 0)
    paused = _earlier(_since(moved), 1, _MEMORY)  # still steps just before this one
    run = _earlier(_since(~moved), 1, 0)  # moving steps just before this one
    known = moved & (paused < _MEMORY)
    cosine = (heading * _earlier(_held(heading, moved), 1).conj()).real
    ahead, back = known & (cosine > 0.7), known & (cosine < -0.7)
    turn = known & ~ahead & ~back
    place = _held(arrival, moved)
    returned = np.zeros_like(moved)
    for delay in range(3, _MEMORY):
        returned |= _earlier(moved, delay) & (abs(place - _earlier(place, delay)) < 1)
    # The nearest other moving colour, leaving out those that are parts of the same thing.
    offsets = place[..., None, :] - place[..., None]
    apart = np.where((_since(moved) < 4)[..., None, :] & (abs(offsets) > 3), abs(offsets), np.inf)
    nearest = np.take_along_axis(offsets, apart.argmin(-1)[..., None], -1)[..., 0]
    close = moved * np.exp(-apart.min(-1) / 10)
    toward = (heading * nearest.conj()).real / np.maximum(abs(nearest), 1)
    stopped = ~moved & (run > 0)
    columns = [
        moved,
        np.sqrt(gained) / 4,
        ~moved & (gained + lost > 0),
        moved * np.minimum(abs(step), 16) / 8,
        *(way & wait for way in (ahead, turn, back) for wait in _bins(paused, 0, 1, 2)),
        *(moved & wait for wait in _bins(paused, 2, 3, 5, 9)),
        ~moved & (paused > 8),
        *(stopped & length for length in _bins(run, 1, 2, 3, 5)),
        back & _earlier(_held(back, moved), 1),
        turn & _earlier(_held(turn, moved), 1),
        moved & returned,
        close * toward.clip(0),
        close * (-toward).clip(0),
        close * back,
    ]
    return np.stack(columns, -1, dtype=np.float32)


def _activity(n_changed: Any, movers: Any) -> Floats:
    """(steps, lag, PER_FRAME): how much of the whole picture changes, and in what rhythm."""
    level = np.log1p(n_changed) / 4
    still, was_still = n_changed == 0, _earlier(n_changed == 0, 1)
    columns = [
        level,
        abs(level - _earlier(level, 1)),
        abs(level - _earlier(level, 2)),
        *_bins(n_changed, 0, 1, 8, 24, 64, 160, 512),
        still & was_still,
        still & ~was_still,
        movers / 4,
        abs(movers - _earlier(movers, 1)) / 4,
    ]
    return np.stack(columns, -1, dtype=np.float32)


def _bins(values: Any, *starts: int) -> list[Any]:
    ends = (*starts[1:], np.inf)
    return [(low <= values) & (values < high) for low, high in zip(starts, ends, strict=True)]


def _earlier(values: Any, steps: int, fill: int = 0) -> Any:
    shifted = np.full_like(values, fill)
    shifted[steps:] = values[:-steps]
    return shifted


def _latest(flags: Any) -> Any:
    """The last step, up to each one, at which a flag was set; far in the past if none."""
    steps = np.arange(len(flags))[:, None, None]
    return np.maximum.accumulate(np.where(flags, steps, -_MEMORY))


def _since(flags: Any) -> Any:
    return np.minimum(np.arange(len(flags))[:, None, None] - _latest(flags), _MEMORY)


def _held(values: Any, flags: Any) -> Any:
    """The value at the last flagged step."""
    return np.take_along_axis(values, _latest(flags).clip(0), 0)
