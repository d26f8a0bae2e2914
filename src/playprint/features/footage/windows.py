"""Equal-length windows of a recording: all that typicality and the judge see of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from playprint.arrays import Indices, Matrix, Rows
from playprint.judging.samples import evenly
from playprint.store.schema import Array, Natural

WINDOW_BEATS = 6  # long enough for a few moves, and short enough that a minute holds many
MAX_BEAT = 60  # frames
MAX_WINDOWS = 64  # of one recording, spread evenly over it

Halves = NDArray[np.float16]


@dataclass(frozen=True)
class Timing:
    """Frames in a beat, and beats in a window: the stretch of play that is judged."""

    beat: Annotated[int, Interval(ge=1, le=MAX_BEAT)]
    window: Annotated[int, Interval(ge=1, le=WINDOW_BEATS)]

    @property
    def span(self) -> int:
        """Frames in a window."""
        return self.beat * self.window

    @classmethod
    def fitting(cls, rate: float, lengths: Iterable[int]) -> Timing:
        """Six beats of a second, or less if a fifth of the recordings lack two such windows."""
        room = int(np.quantile(list(lengths), 0.2, method="lower")) // 2
        beat = max(4, min(round(rate), MAX_BEAT, room))
        return cls(beat, max(1, min(WINDOW_BEATS, room // beat)))


@dataclass(frozen=True)
class Windows:
    """Some or all of one recording's windows, in order."""

    player: Natural
    motion: Annotated[Halves, Array("kept", None, None, blanks=True, empty=False)]
    """(windows, beats, features); NaN until a feature's past is there."""
    stills: Annotated[Halves, Array("kept", None)]  # (windows, features) of one frame each
    length: Natural  # of the play that they are spread over, in windows

    @classmethod
    def of(cls, beats: Rows, window: int, player: int = 0, stills: Rows | None = None) -> Windows:
        """Cut (beats, features) into windows of so many beats."""
        count = len(beats) // window
        whole = beats[: count * window].reshape(count, window, beats.shape[1])
        motion = whole[evenly(count, MAX_WINDOWS)].astype(np.float16)
        shown = motion[:, 0, :0] if stills is None else stills.astype(np.float16)
        return cls(player, motion, shown, count)

    def __len__(self) -> int:
        return len(self.motion)

    @property
    def unknown(self) -> Indices:
        """How many values each window lacks, as the play had not lasted long enough for them."""
        return np.asarray(np.isnan(self.motion).sum((1, 2)))

    def means(self) -> Matrix:
        """(windows, features) of motion, over the beats that are known. It is NaN if none is."""
        with np.errstate(invalid="ignore"):
            totals = np.nansum(self.motion, 1, dtype=np.float64)
            return np.asarray(totals / (~np.isnan(self.motion)).sum(1))

    def seen_as(self, other: Windows) -> Windows:
        """These windows, measured as if in a recording as short as `other`.

        They are cut to its beats, and any run of as many windows lacks what it does not know yet.
        """
        beats = min(self.motion.shape[1], other.motion.shape[1])
        unknown = np.isnan(other.motion[:, :beats])[np.arange(len(self)) % len(other)]
        return replace(self, motion=np.where(unknown, np.nan, self.motion[:, :beats]))

    def opening(self, length: int) -> Windows:
        """Those that lie in the first `length` windows of the play, and at least one."""
        kept = max(1, round(len(self) * length / self.length))
        return replace(self.take(np.arange(kept)), length=length)

    def thinned(self, most: int) -> Windows:
        """At most `most` windows, spread evenly."""
        return self if len(self) <= most else self.take(evenly(len(self), most))

    def take(self, kept: NDArray[np.intp | np.bool_]) -> Windows:
        """Some of the windows."""
        return replace(self, motion=self.motion[kept], stills=self.stills[kept])
