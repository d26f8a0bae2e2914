"""The feature set of model format 1, which follows what moves by its colour.

Pixels that change are sorted by colour into a small palette. Where a colour is gained in one place
and lost in another, something of that colour moved, and the two centres give its direction. That
needs no background model and no detector, and an avatar of one pixel counts as much as a large one.

Every window starts with no memory of the one before, as a recording's first must. Otherwise first
windows would stand out, and a judge would tell short recordings from long ones.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Matrix, Pixels, Rows, Singles
from playprint.features.footage.feature_set import FeatureSet, MeasuredBeats, Stream, root_mean
from playprint.features.footage.windows import MAX_WINDOWS, Windows
from playprint.judging.samples import evenly
from playprint.judging.tells import Feature
from playprint.parallel import stop_point
from playprint.store.earlier.video.frames import SquareFraming
from playprint.store.earlier.video.palette import COLORS, Palette, changed
from playprint.video.feed import Feed
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.prepare import SIDE, Footage, network_images

LAGS = (1, 4)  # frames between the two pictures compared: twitches, and courses
PER_COLOR = 28
PER_FRAME = 14
N_MOTION = len(LAGS) * (COLORS * PER_COLOR + PER_FRAME)
N_LATENT = 8 + 4 * 32  # from one network: totals, and four summaries of its state's channels
N_JOINED = 2 * N_LATENT + 2  # columns that `two_networks` appends

_MEMORY = 16  # steps that a feature looks back
_OF_A_COLOR = (
    *("moves", "area", "changes_in_place", "speed"),
    *(f"{way}_after_pause_{n}" for way in ("ahead", "turn", "back") for n in ("0", "1", "2_up")),
    *(f"starts_after_pause_{frames}" for frames in ("2", "3_4", "5_8", "9_up")),
    "idle",
    *(f"stops_after_run_{frames}" for frames in ("1", "2", "3_4", "5_up")),
    *("back_twice", "turn_twice", "returns", "approaches", "retreats", "back_when_near"),
)
_OF_THE_PICTURE = (
    *("change", "change_jitter_1", "change_jitter_2", "still"),
    *(f"pixels_{n}" for n in ("1_7", "8_23", "24_63", "64_159", "160_511", "512_up")),
    *("stays_still", "halts", "movers", "movers_jitter"),
)
# Colours are directions in colour space, which have no names, so only the picture has words.
_WORDS = {
    "still_lag1": ("everything is paused for", "of the time"),
    "halts_lag1": ("a pause of everything begins in", "of frames"),
    "still_lag4": ("the picture is as it was four frames before for", "of the time"),
}
_OF_A_LAG = (*(f"color{n}_{name}" for n in range(COLORS) for name in _OF_A_COLOR), *_OF_THE_PICTURE)
_NAMES = [f"{name}_lag{lag}" for lag in LAGS for name in _OF_A_LAG]


@dataclass(frozen=True, eq=False)
class ColorMotion(FeatureSet):
    """How each colour moves, as means over frames."""

    framing: SquareFraming
    palette: Palette

    widths = (N_MOTION + N_JOINED, 2 * 64 + COLORS + N_JOINED)
    named = tuple(Feature(n, *_WORDS.get(n, ("", "")), share=n in _WORDS) for n in _NAMES)
    view = "fixed"

    def read(self, footage: Footage, cache: FrameCache) -> MeasuredBeats:
        return self.measured(cache.add(frame for frame, _ in self.framing.frames(footage)))

    def measured(self, cached: CachedFrames) -> MeasuredBeats:
        """The beats of frames that are prepared already."""
        beat, played = self.timing.beat, np.arange(cached.count)
        parts = motion_features(cached, self.palette, self.timing.span)
        motion = np.vstack(
            [per_beat(part, beat) for part in parts] or [np.empty((0, N_MOTION), "f")]
        )
        if not len(motion):
            return MeasuredBeats(cached, motion, np.empty((0, 0), np.float32), played)
        window = min(self.timing.window, len(motion))
        middles = evenly(len(motion) // window, MAX_WINDOWS) * window * beat + window * beat // 2
        stills = self._stills(np.array(list(map(cached.frame, middles))))
        return MeasuredBeats(cached, motion, stills, played)

    def stream(
        self, fps: float, completed: Callable[[MeasuredBeats], MeasuredBeats] | None = None
    ) -> Stream:
        return _ColorStream(self, fps, completed)

    def values(self, windows: Windows) -> Matrix:
        return windows.means()[:, :N_MOTION]

    def pool(self, stretches: Rows) -> Singles:
        return root_mean(stretches)

    def frozen(self, windows: Rows) -> NDArray[np.bool_]:
        changes = windows[..., COLORS * PER_COLOR : N_MOTION : N_MOTION // len(LAGS)]
        return np.asarray(~changes.any((1, 2)))

    def _stills(self, frames: Pixels) -> Singles:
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


class _ColorStream:
    def __init__(
        self,
        features: ColorMotion,
        fps: float,
        completed: Callable[[MeasuredBeats], MeasuredBeats] | None,
    ) -> None:
        self._features, self._completed = features, completed
        self._feed, self._frames = Feed(features.rate, fps), list[Pixels]()

    def push(self, frame: object) -> list[Windows]:
        features, ended = self._features, []
        for picture in self._feed.push(frame):
            self._frames.append(features.framing.frame(picture))
            if len(self._frames) == features.timing.span:
                cached, self._frames = FrameCache(io.BytesIO()).add(self._frames), []
                reading = features.measured(cached)
                reading = self._completed(reading) if self._completed else reading
                ended.append(Windows.of(reading.motion, features.timing.window))
        return ended


def per_beat(rows: Singles, beat: int) -> Singles:
    """The mean of each whole beat of (frames, features)."""
    return np.asarray(rows[: len(rows) // beat * beat].reshape(-1, beat, rows.shape[1]).mean(1))


def motion_features(cached: CachedFrames, palette: Palette, span: int) -> Iterator[Singles]:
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


def _describe(old: Pixels, new: Pixels, palette: Palette, lag: int) -> Singles:
    count, pixels = len(new), np.flatnonzero(changed(old, new))
    frame, y, x = np.unravel_index(pixels, (count, SIDE, SIDE))
    (was, before), (now, after) = (
        palette.look_up(rgb.reshape(-1, 3)[pixels]) for rgb in (old, new)
    )
    kept = (was == now) * np.minimum(before, after)

    def centres(colors: Pixels, amounts: Singles) -> tuple[Any, Any]:
        """How much of each colour, and where as x + iy; both (steps, lag, COLORS)."""
        total, across, down = (
            np.bincount(frame * COLORS + colors, weights, count * COLORS).reshape(-1, lag, COLORS)
            for weights in (amounts, amounts * x, amounts * y)
        )
        return total, ((across + 1j * down) / np.maximum(total, 1e-6)).astype(np.complex64)

    things = _courses(*centres(now, after - kept), *centres(was, before - kept))
    whole = _activity(np.bincount(frame, minlength=count).reshape(-1, lag), things[..., 0].sum(-1))
    return np.hstack([things.reshape(count, -1), whole.reshape(count, -1)])


def _courses(gained: Any, arrival: Any, lost: Any, departure: Any) -> Singles:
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


def _activity(n_changed: Any, movers: Any) -> Singles:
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
