"""What a model measures in play: features for each beat, which is about a second of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from playprint.judging.samples import Matrix, Rows
from playprint.judging.tells import Feature
from playprint.store.file import StoredModel, Tensors
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import Footage, Preparation

if TYPE_CHECKING:
    from playprint.jobs.likeness.windows import Windows

Floats = NDArray[np.float32]

WINDOW_BEATS = 6
MAX_BEAT = 60


class Quality(NamedTuple):
    """How a recording's picture suits a model."""

    misfit: float = 0.0  # how badly its colours fit the humans'
    clarity: float = 1.0  # of its figures
    hdr: bool = False  # whether it was an HDR signal
    doubled: float = -1.0  # the share of its frames that the recorder repeated, if that shows
    masked: float = 0.0  # the share of the picture that was found to be overlays


@dataclass(frozen=True)
class Timing:
    """Frames in a beat, and beats in a window: the stretch of play that is judged."""

    beat: int
    window: int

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
class MeasuredBeats:
    """One recording, as a feature set measured it."""

    cached: CachedFrames  # what the networks see
    motion: Rows  # (beats, features); NaN until a feature's past is there
    stills: Floats  # (windows, features) that show the scene and none of the motion
    quality: Quality = field(default_factory=Quality)
    played: NDArray[np.intp] | None = None  # the frames that are play, unless all are
    mask: Pixels | None = None  # one frame, with its overlays marked


class FeatureSet(Protocol):
    """One way to measure play. A model's file holds its name and whatever it has learned."""

    name: ClassVar[str]

    @property
    def widths(self) -> tuple[int, int, int]:
        """How many features it takes from a beat's motion, from a network, and from one frame."""

    @property
    def named(self) -> tuple[Feature, ...]:
        """What `values` gives. A feature without words is never a tell."""

    @property
    def view(self) -> str:
        """The kind of game: "fixed", "scrolling" or "first person"."""

    def values(self, windows: Windows) -> Matrix:
        """(windows, features) in their own units, and NaN where a window does not show one."""

    def read(
        self, preparation: Preparation, timing: Timing, footage: Footage, cache: FrameCache
    ) -> MeasuredBeats:
        """Decode and measure a recording."""

    def pool(self, stretches: Rows) -> Floats:
        """(stretches, beats, features) of motion as a row for each stretch, to be judged."""

    def frozen(self, windows: Rows) -> NDArray[np.bool_]:
        """In which of (windows, beats, features) nothing moves."""

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        """How a recording's capture has destroyed what these features go by, if it has."""

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        """The same features, pooled so as to ignore these recordings' captures too."""

    def to_file(self) -> tuple[dict[str, Any], Tensors]:
        """Its part of a model file's header and tensors."""

    @classmethod
    def from_file(cls, stored: StoredModel, preparation: Preparation) -> Self:
        """The feature set in a model file, checked."""


def per_beat(chunks: Iterable[Floats], beat: int) -> Floats:
    """Average rows of per-frame features over whole beats."""
    means, rest = [], None
    for chunk in chunks:
        rows = chunk if rest is None else np.vstack([rest, chunk])
        whole = len(rows) - len(rows) % beat
        means.append(rows[:whole].reshape(-1, beat, rows.shape[1]).mean(1))
        rest = rows[whole:]
    return np.vstack(means)


def root_mean(stretches: Rows) -> Floats:
    """Each stretch's mean. Most features count rare events, whose spread the root evens out."""
    means = stretches.mean(1, dtype=np.float32)
    return np.asarray(np.copysign(np.sqrt(abs(means)), means), np.float32)
