"""What a model measures in play: features for each beat, which is about a second of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np

from playprint.arrays import Flags, Indices, Matrix, Pixels, Rows, Singles
from playprint.features.footage.windows import Timing, Windows
from playprint.judging.samples import Sample
from playprint.judging.tells import Feature
from playprint.video.frame_cache import CachedFrames, FrameCache
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage, Framing


class Quality(NamedTuple):
    """How a recording's picture suits a model."""

    misfit: float = 0.0  # how badly its colours fit the humans'
    clarity: float = 1.0  # of its figures
    hdr: bool = False  # whether it was an HDR signal
    doubled: float = -1.0  # the share of its frames that the recorder repeated, if that shows
    masked: float = 0.0  # the share of the picture that was found to be overlays


@dataclass(frozen=True)
class MeasuredBeats:
    """One recording, as a feature set measured it."""

    cached: CachedFrames  # what the networks see
    motion: Rows  # (beats, features); NaN until a feature's past is there
    stills: Singles  # (windows, features) that show the scene and none of the motion
    played: Indices  # the frames that are play
    quality: Quality = field(default_factory=Quality)
    mask: Pixels | None = None  # one frame, with its overlays marked


@dataclass(frozen=True)
class Clip:
    """A stretch of one player's frames, to learn a feature set from."""

    player: str
    frames: CachedFrames


class Control(NamedTuple):
    """One clip's (windows, beats, features) as it is, with its frames shuffled, and re-captured."""

    player: str
    plain: Singles
    shuffled: Singles
    recaptured: Singles


class Stream(Protocol):
    """Measures frames as they arrive, to the same numbers as a file of them gives."""

    def push(self, frame: object) -> list[Windows]:
        """The windows that this frame ends."""


@dataclass(frozen=True, eq=False)
class FeatureSet(ABC):
    """One way to measure play, with whatever it has learned of a game."""

    framing: Framing
    timing: Timing

    @property
    @abstractmethod
    def widths(self) -> tuple[int, int]:
        """How many features it takes from a beat, and from one frame."""

    @property
    @abstractmethod
    def named(self) -> tuple[Feature, ...]:
        """What `values` gives. A feature without words is never a tell."""

    @property
    @abstractmethod
    def view(self) -> str:
        """The kind of game: "fixed", "scrolling" or "first person"."""

    @abstractmethod
    def read(self, footage: Footage, cache: FrameCache) -> MeasuredBeats:
        """Decode and measure a recording."""

    @abstractmethod
    def stream(self, fps: float) -> Stream:
        """What measures frames that come one at a time, `fps` a second."""

    @abstractmethod
    def values(self, windows: Windows) -> Matrix:
        """(windows, features) in their own units, and NaN where a window does not show one."""

    @abstractmethod
    def pool(self, stretches: Rows) -> Singles:
        """(stretches, beats, features) of motion as a row for each stretch, to be judged."""

    @abstractmethod
    def frozen(self, windows: Rows) -> Flags:
        """In which of (windows, beats, features) nothing moves."""

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        """How a recording's capture has destroyed what these features go by, if it has."""
        return []

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        """The same features, pooled so as to ignore these recordings' captures too."""
        return self

    @property
    def rate(self) -> float:
        """The frames that it looks at in a second."""
        return self.framing.preparation.rate

    @property
    def window_seconds(self) -> float:
        return self.timing.span / self.rate

    def sample(self, windows: Windows, beats: int | None = None) -> Sample:
        """A row to judge for each window, or for each stretch of `beats` that fits in one."""
        _, window, width = windows.motion.shape
        length = beats or window
        stretches = windows.motion[:, : window // length * length].reshape(-1, length, width)
        return Sample(windows.player, self.pool(stretches))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


def root_mean(stretches: Rows) -> Singles:
    """Each stretch's mean. Most features count rare events, whose spread the root evens out."""
    means = stretches.mean(1, dtype=np.float32)
    return np.asarray(np.copysign(np.sqrt(abs(means)), means), np.float32)
