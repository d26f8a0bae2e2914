"""Equal-length windows of a recording: all that typicality and the judge see of it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.likeness.feature_set import FeatureSet, root_mean
from playprint.judging.samples import Matrix, Rows, Sample

MAX_WINDOWS = 64  # of one recording, spread evenly over it

Halves = NDArray[np.float16]


@dataclass(frozen=True)
class Windows:
    """One recording as one network saw it."""

    player: int
    network: int  # for a human, the one that never trained on them
    motion: Halves  # (windows, beats, features), the same for both networks
    latent: Halves  # (windows, beats, features), comparable only within one network
    stills: Halves  # (windows, features)

    def __len__(self) -> int:
        return len(self.motion)

    def sample(self, features: FeatureSet, beats: int | None = None) -> Sample:
        """A row to judge for each window, or for each stretch of `beats` that fits in one."""
        length = beats or self.motion.shape[1]
        each = self.motion.shape[1] // length
        motion, latent = (
            part[:, : each * length].reshape(len(self) * each, length, part.shape[2])
            for part in (self.motion, self.latent)
        )
        return pooled(features, motion, latent, self.player, self.network)

    def still_sample(self) -> Sample:
        """What the single-frame control sees: one frame of each window, and no motion."""
        return Sample(self.player, root_mean(self.stills[:, None]), self.network)

    @property
    def unknown(self) -> NDArray[np.intp]:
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
        motion = np.where(unknown, np.nan, self.motion[:, :beats])
        return replace(self, motion=motion, latent=self.latent[:, :beats])

    def thinned(self, most: int) -> Windows:
        """At most `most` windows, spread evenly."""
        return self if len(self) <= most else self.take(spread(len(self), most))

    def take(self, kept: NDArray[np.intp | np.bool_]) -> Windows:
        """Some of the windows."""
        return replace(
            self, motion=self.motion[kept], latent=self.latent[kept], stills=self.stills[kept]
        )


def pooled(features: FeatureSet, motion: Rows, latent: Rows, player: int, network: int) -> Sample:
    """(stretches, beats, features) of motion and of a network as a row for each stretch."""
    rows = np.hstack([features.pool(motion), root_mean(latent)])
    return Sample(player, rows, network, latent.shape[2])


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` of `count` indices, evenly spaced."""
    kept = min(count, most)
    return ((np.arange(kept) + 0.5) * count / max(kept, 1)).astype(np.intp)


def cut(beats: Rows, window: int) -> Halves:
    """(beats, features) as (windows, window, features)."""
    count = len(beats) // window
    windows = beats[: count * window].reshape(count, window, beats.shape[1])
    return windows[spread(count, MAX_WINDOWS)].astype(np.float16)
