"""The stretches of a recording that look least human."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playprint.arrays import Rows, Singles
from playprint.features.footage.feature_set import FeatureSet, root_mean
from playprint.features.footage.windows import Windows
from playprint.judging.samples import Sample
from playprint.judging.typicality import Norm, Typicality

N_MOMENTS = 3

_MOMENT_BEATS = 2


@dataclass(frozen=True)
class MomentScale:
    """What the humans' stretches of a moment's length are like."""

    features: FeatureSet
    norm: Norm
    # Their median and 90th percentile distance at each beat of a window, as later beats remember
    # more and so lie further out.
    levels: Singles

    @classmethod
    def of(
        cls, features: FeatureSet, humans: Sequence[Windows], typicality: type[Typicality]
    ) -> MomentScale:
        """Fit to at least one human recording."""
        window = features.timing.window
        length = min(_MOMENT_BEATS, window)

        def stretches(windows: Rows) -> Rows:
            """One from each beat on. The last ones run on into the first window."""
            return _sliding(np.vstack([*windows, windows[0, : length - 1]]), length)

        slid = [Sample(human.player, features.pool(stretches(human.motion))) for human in humans]
        norm = typicality.norm(slid)
        distances = np.concatenate([np.square(norm(sample.rows)).sum(1) for sample in slid])
        return cls(features, norm, np.quantile(distances.reshape(-1, window), [0.5, 0.9], axis=0))

    def surprise(self, stretches: Rows) -> Rows:
        """The distance of each of a recording's stretches, where the humans' run from 0 to 1."""
        distances = np.square(self.norm(self.features.pool(stretches))).sum(1)
        usual, high = self.levels[:, np.arange(len(stretches)) % self.features.timing.window]
        # The floor serves a handful of human windows, whose spread may be nil at some beat.
        unit = np.maximum(high - usual, 0.5 * np.mean(high - usual) + 1e-6)
        return np.asarray((distances - usual) / unit)


def find_moments(
    motion: Rows, errors: Sequence[Singles], scale: MomentScale | None, window: int
) -> list[tuple[range, float]]:
    """Beats that do not overlap, each with its distance from human play, the furthest first.

    Without held-out humans, the networks' `errors` in each beat stand in for it.
    """
    length = min(_MOMENT_BEATS, window, len(motion))
    if not length or not (scale or errors):
        return []
    if scale:
        surprise = scale.surprise(_sliding(motion, length))
    else:
        surprise = np.mean([root_mean(_sliding(own[:, None], length))[:, 0] for own in errors], 0)
    found: list[tuple[range, float]] = []
    for start in np.argsort(-surprise, kind="stable").tolist():
        if all(abs(start - beats.start) >= length for beats, _ in found):
            found.append((range(start, start + length), float(surprise[start])))
        if len(found) == N_MOMENTS:
            break
    return found


def _sliding(beats: Rows, length: int) -> Rows:
    return sliding_window_view(beats, length, axis=0).transpose(0, 2, 1)
