"""Equal-length windows of a recording: all that typicality and the judge see of it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from playprint.judging.samples import Rows, Sample
from playprint.likeness.feature_set import FeatureSet, root_mean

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

    def opening(self, beats: int) -> Windows:
        """Each window's first `beats`, which are measured as a recording that short would be."""
        return replace(self, motion=self.motion[:, :beats], latent=self.latent[:, :beats])

    def thinned(self, most: int) -> Windows:
        """At most `most` windows, spread evenly."""
        if len(self) <= most:
            return self
        kept = spread(len(self), most)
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
