"""Segments that last: clusters of fingerprints, named by their traits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist

from playprint.arrays import Indices, Matrix, Singles
from playprint.errors import InputError, counted, warn
from playprint.features.scaling import NormalScores
from playprint.features.wording import Column, in_real_units
from playprint.jobs.segment.result import Segment, SegmentMap, Share
from playprint.judging.clustering import Clustering, assign, distinct, find_clusters
from playprint.judging.traits import contrast, strongest, trait
from playprint.parallel import Workers
from playprint.store.schema import Array, Positive

MOST_SEGMENTS = 100

SEGMENT_AXES = 24
_MOST_TRIED = 12
_CLUSTERED = 2000  # players
_HEAT_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class Segmenter:
    """Centres on the first axes of a fingerprint."""

    centres: Annotated[Matrix, Array("n_segments", "n_segment_axes", empty=False)]
    variance: Positive
    """Of players about their centre, along the lines between centres."""

    @classmethod
    def fit(
        cls, prints: Matrix, wanted: int | None, seed: int, pool: Workers
    ) -> tuple[Segmenter, Clustering]:
        points = prints[:_CLUSTERED, :SEGMENT_AXES]
        if wanted is not None and wanted > distinct(points):
            raise InputError(
                f"The players show only {counted(distinct(points), 'distinct way')} of playing, "
                f"too few for {wanted} segments. Lower --segments."
            )
        found = find_clusters(points, wanted, seed, most=_MOST_TRIED, report=pool.report)
        for doubt in found.doubts("segment", "--segments") if wanted != 1 else ():
            warn(doubt)
        lines = linalg.orth((found.centres - found.centres[0]).T)
        gaps = (points - found.centres[assign(points, found.centres).cluster]) @ lines
        return cls(found.centres, max(np.square(gaps).sum() / max(1, gaps.size), 1e-4)), found

    def __call__(self, prints: Matrix) -> tuple[Indices, Matrix]:
        """Each player's nearest segment, and its chance if the segments are equal Gaussians."""
        squares = cdist(prints[:, :SEGMENT_AXES], self.centres, "sqeuclidean")
        return squares.argmin(1), special.softmax(-squares / (2 * self.variance), 1).max(1)

    def segment_map(
        self, players: list[str], rows: Singles, prints: Matrix, features: Sequence[Column]
    ) -> SegmentMap:
        """A picture of a sample, on the two axes that part the centres best."""
        members, points = self(prints)[0], prints[:, :SEGMENT_AXES]
        spread = np.vstack(
            [self.centres - self.centres.mean(0), 1e-3 * np.eye(points.shape[1])[:2]]
        )
        axes = linalg.svd(spread)[2][:2]
        found = _contrasts(rows, members, len(self.centres), features)
        each = max(1, _HEAT_COLUMNS // len(found))
        columns = list(dict.fromkeys(c for *_, chosen in found for c in chosen[:each]))
        cells = [
            [(_figure(features[c], means.own[c]), float(effects[c])) for c in columns]
            for means, effects, _ in found
        ]
        return SegmentMap(
            players, members, points @ axes.T, [features[c].name for c in columns], cells
        )


def describe(
    rows: Singles, members: Indices, found: Clustering, sizes: Indices, features: Sequence[Column]
) -> tuple[Segment, ...]:
    """Name each segment from a sample's `rows`. `sizes` counts all of its players."""
    segments: dict[str, Segment] = {}
    for number, (means, effects, chosen) in enumerate(
        _contrasts(rows, members, len(sizes), features)
    ):
        headlines = [features[c].headline(bool(effects[c] > 0)) for c in chosen]
        traits = tuple(
            trait(
                headline,
                f"{_figure(features[c], means.own[c])} {features[c].after}".strip(),
                _figure(features[c], means.others[c]),
            )
            for c, headline in zip(chosen, headlines, strict=True)
        )
        fallback = "everyone" if len(sizes) == 1 else f"segment {number + 1}"
        names = [", ".join(headlines[:2]), ", ".join(headlines[:3]), fallback]
        name = next(name for name in names if name and name not in segments)
        share, stability = sizes[number] / sizes.sum(), found.stabilities[number]
        segments[name] = Segment(name, float(share), float(stability), traits)
    return tuple(segments.values())


def shares(
    members: Indices, learnt: Sequence[Segment], n_learnt: int, drift: Matrix
) -> tuple[Share, ...]:
    """Each segment's share, and Agresti and Caffo's interval for its change.

    `drift` is (2, segments): what play of equal lengths would add to each change, and its variance.
    The interval holds the change both with and without it.
    """
    z, found = stats.norm.isf(0.025 / max(1, len(learnt) * (len(learnt) > 2))), []
    sizes = np.bincount(members, minlength=len(learnt))
    for segment, size, (shift, doubt) in zip(learnt, sizes, drift.T, strict=True):
        counts = np.array([size, segment.share * n_learnt]) + 1
        totals = np.array([len(members), n_learnt]) + 2
        now, then = padded = counts / totals
        variance, share = (padded * (1 - padded) / totals).sum(), size / len(members)
        centres = now - then + np.array([0, shift])
        margins = z * np.sqrt(variance + np.array([0, doubt]))
        ends = np.clip([*centres - margins, *centres + margins, share - segment.share], -1, 1)
        interval = float(ends.min()), float(ends.max())
        found.append(Share(segment.name, int(size), float(share), segment.share, interval))
    return tuple(found)


def _contrasts(
    rows: Singles, members: Indices, count: int, features: Sequence[Column]
) -> list[Any]:
    """For each segment: means in real units, effects in normal scores, and its plainest traits."""
    scores = np.where(np.isnan(rows), np.nan, NormalScores.learn(rows)(rows))
    real, found = in_real_units(rows, features), []
    # An action's plain share reads best, and then the other plain features.
    weights = np.array([(0.4 + 0.6 * f.plain) * (1 + 0.25 * (f.name in f.topic)) for f in features])
    for number in range(count):
        means = contrast(real, members == number, 0)
        effects = contrast(scores, members == number, 0.3)
        agreed = np.where(effects.effects * means.effects > 0, effects.effects, 0)
        # What a segment does says more than what it avoids.
        strengths = weights * np.where(
            [f.share for f in features] & (agreed < 0), -0.6, np.sign(agreed)
        )
        found.append((means, agreed, strongest(strengths * agreed, [f.topic for f in features])))
    return found


def _figure(feature: Column, value: float) -> str:
    return "n/a" if np.isnan(value) else feature.figure(float(value))
