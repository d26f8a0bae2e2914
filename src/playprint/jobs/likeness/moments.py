"""The stretches of a recording that look least human."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playprint.jobs.likeness.feature_set import FeatureSet, Floats, root_mean
from playprint.jobs.likeness.windows import Windows, pooled
from playprint.judging.samples import Rows
from playprint.judging.typicality import Norm

N_MOMENTS = 3

_MOMENT_BEATS = 2


@dataclass(frozen=True)
class MomentScale:
    """What the humans' stretches of a moment's length are like."""

    features: FeatureSet
    norms: tuple[Norm, ...]  # one for each view
    # Their median and 90th percentile distance at each beat of a window, as later beats remember
    # more and so lie further out.
    levels: Floats

    @classmethod
    def of(cls, features: FeatureSet, humans: Sequence[Windows], n_views: int) -> MomentScale:
        """Fit to at least one human recording."""
        window = humans[0].motion.shape[1]
        length = min(_MOMENT_BEATS, window)

        def stretches(windows: Rows) -> Rows:
            """One from each beat on. The last ones run on into the first window."""
            return _sliding(np.vstack([*windows, windows[0, : length - 1]]), length)

        slid = [
            pooled(features, stretches(h.motion), stretches(h.latent), h.player, h.network)
            for h in humans
        ]
        norms = tuple(Norm.of(slid, view) for view in range(n_views))
        distances = np.concatenate([norms[sample.view].distances(sample) for sample in slid])
        return cls(features, norms, np.quantile(distances.reshape(-1, window), [0.5, 0.9], axis=0))


def find_moments(
    motion: Rows, latents: Sequence[Floats], scale: MomentScale | None, window: int
) -> list[tuple[range, float]]:
    """Beats that do not overlap, each with its distance from human play, the furthest first.

    Without held-out humans, the first of `latents`, the prediction error, stands in for it.
    """
    length = min(_MOMENT_BEATS, window, len(motion))
    if not length or not latents:
        return []
    if scale:
        moving = _sliding(motion, length)
        distances = [
            norm.distances(pooled(scale.features, moving, _sliding(latent, length), 0, 0))
            for norm, latent in zip(scale.norms, latents, strict=True)
        ]
        usual, high = scale.levels[:, np.arange(len(moving)) % window]
        # The floor serves a handful of human windows, whose spread may be nil at some beat.
        unit = np.maximum(high - usual, 0.5 * np.mean(high - usual) + 1e-6)
        surprise = (np.mean(distances, 0) - usual) / unit
    else:
        surprise = np.mean([root_mean(_sliding(latent, length))[:, 0] for latent in latents], 0)
    found: list[tuple[range, float]] = []
    for start in np.argsort(-surprise, kind="stable").tolist():
        if all(abs(start - beats.start) >= length for beats, _ in found):
            found.append((range(start, start + length), float(surprise[start])))
        if len(found) == N_MOMENTS:
            break
    return found


def _sliding(beats: Rows, length: int) -> Rows:
    return sliding_window_view(beats, length, axis=0).transpose(0, 2, 1)
