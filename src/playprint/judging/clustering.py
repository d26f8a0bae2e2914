"""Clusters of points: how many there are, how stable each is, and how well each point fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from playprint.arrays import Floats, Indices, Matrix

STABLE = 0.85  # a count this stable may be preferred to one with a higher silhouette
_UNSTABLE = 0.75
_WEAK = 0.15  # a silhouette below this shows no separate groups
_NEAR_BEST = 0.8  # a silhouette with this share of the best is about as good
_TIED = 0.02
_ALWAYS_TRIED = 20
_RESAMPLES = 10
_RESAMPLED_SHARE = 2 / 3


@dataclass(frozen=True, slots=True)
class Count:
    """How well one number of clusters does."""

    n_clusters: int
    silhouette: float
    stability: float
    """The mean over the points of their cluster's stability."""


class Membership(NamedTuple):
    cluster: Indices
    fit: Floats
    """1 at the cluster's centre, and 0 where the runner-up is as near. NaN without a runner-up."""
    runner_up: Indices
    """The second nearest cluster, or -1."""


@dataclass(frozen=True, eq=False)
class Clustering:
    """The chosen clusters, largest first, and the score of each count that was tried."""

    centres: Matrix
    stabilities: Floats
    """Each cluster's mean overlap (Jaccard) with its best match among a resample's clusters."""
    silhouette: float | None
    """None for one cluster, or for one a point."""
    counts: tuple[Count, ...]

    def doubts(self, noun: str, flag: str) -> list[str]:
        """Warnings, for clusters that are called `noun` and whose number `flag` sets."""
        if self.silhouette is None:
            return [f"The silhouette is null: it needs two {noun}s, one with several players."]
        notes, size = [], len(self.centres)
        if self.silhouette < _WEAK:
            notes.append(
                f"The silhouette is only {self.silhouette:.2f}, so these {noun}s overlap a great "
                "deal. Treat them as slices of one population, not as separate kinds of player."
            )
        if rivals := _rivals(self.counts, size, self.silhouette):
            others = " or ".join(f"{each.n_clusters} ({each.silhouette:.2f})" for each in rivals)
            why = ", and it is the finest that is stable" * (rivals[0].silhouette > self.silhouette)
            notes.append(
                f"The choice of {size} {noun}s is flat: its silhouette of {self.silhouette:.2f} is "
                f"about that of {others}{why}. To see another, pass {flag} {rivals[0].n_clusters}."
            )
        if unstable := int((self.stabilities < _UNSTABLE).sum()):
            notes.append(
                f"{unstable} of the {size} {noun}s {'is' if unstable == 1 else 'are'} unstable "
                f"(below {_UNSTABLE}): another sample of these players would be grouped otherwise."
            )
        return notes


def distinct(points: Matrix) -> int:
    """How many different points there are, and so the most clusters that they can form."""
    return len(np.unique(points.round(6), axis=0))


def find_clusters(
    points: Matrix,
    n_clusters: int | None,
    seed: int,
    *,
    most: int,
    distances: Floats | None = None,
    report: Callable[[str, float, float], None] | None = None,
) -> Clustering:
    """Group the points by k-means, into `n_clusters` or else a chosen number up to `most`.

    `n_clusters` is at most `distinct(points)`. The silhouette is taken on `distances`, by default
    the points' own. Time and memory grow with the square of the points, so pass a few thousand.
    """
    distances = cdist(points, points) if distances is None else distances
    rng, size = np.random.default_rng(seed), int(np.ceil(_RESAMPLED_SHARE * len(points)))
    whole = _Hierarchy(points)
    resamples = [_Hierarchy(rng.permutation(points)[:size]) for _ in range(_RESAMPLES)]
    most = min(most, whole.distinct, max(2, len(points) // 2))
    sizes = [n_clusters] if n_clusters else list(range(2, most + 1)) or [1]
    fits, counts = {}, list[Count]()
    with threadpool_limits(1):  # OpenMP threads would hang a forked child, and reorder sums
        for done, size in enumerate(sizes):
            if size > _ALWAYS_TRIED and counts and not _promising(counts):
                break
            if report:
                report("Clustering", done, len(sizes))
            centres = whole.centres(size)
            labels = assign(points, centres).cluster
            others = (assign(points, each.centres(size)).cluster for each in resamples)
            stabilities = np.mean([_overlaps(labels, other) for other in others], axis=0)
            fits[size] = centres, stabilities
            if 1 < size < len(points):
                silhouette = float(silhouette_score(distances, labels, metric="precomputed"))
                counts.append(Count(size, silhouette, float(stabilities[labels].mean())))
    if not counts:
        return Clustering(*fits[sizes[0]], None, ())
    chosen = _choose(counts)
    return Clustering(*fits[chosen.n_clusters], chosen.silhouette, tuple(counts))


def assign(points: Matrix, centres: Matrix) -> Membership:
    """Each point's nearest centre and its second nearest."""
    gaps, rows = cdist(points, centres), np.arange(len(points))
    cluster = gaps.argmin(axis=1)
    if len(centres) == 1:
        return Membership(cluster, np.full(len(points), np.nan), cluster - 1)
    own = gaps[rows, cluster]
    gaps[rows, cluster] = np.inf
    return Membership(cluster, 1 - own / gaps.min(axis=1), gaps.argmin(axis=1))


class _Hierarchy:
    """Ward's tree of some points. Its cuts start k-means better than ten random starts do."""

    def __init__(self, points: Matrix) -> None:
        self.points, self.distinct = points, distinct(points)
        self.tree: Any = ward(points) if self.distinct > 1 else None

    def centres(self, count: int) -> Matrix:
        """The centres of `count` clusters, or of as many as there can be, largest first."""
        count = min(count, self.distinct)
        if count == 1:
            return np.atleast_2d(self.points.mean(axis=0))
        # Cut by the order of the merges, since their heights can tie.
        steps = np.arange(len(self.tree), dtype=float)
        cut = fcluster(self.tree, len(self.points) - count - 1, "monocrit", monocrit=steps)
        start = np.array([self.points[cut == part].mean(axis=0) for part in np.unique(cut)])
        fit = KMeans(count, init=start, n_init=1, tol=0).fit(self.points)
        centres: Matrix = fit.cluster_centers_[np.argsort(-np.bincount(fit.labels_), kind="stable")]
        return centres


def _overlaps(labels: Indices, other: Indices) -> Floats:
    """For each cluster, the largest Jaccard index with any of the `other` clusters."""
    both = np.zeros((labels.max() + 1, other.max() + 1))
    np.add.at(both, (labels, other), 1)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    overlaps: Floats = (both / either).max(axis=1)
    return overlaps


def _promising(counts: Sequence[Count]) -> bool:
    """Whether the last few counts did well enough that a larger one may still be chosen."""
    bar = max(_WEAK, _NEAR_BEST * max(each.silhouette for each in counts))
    return any(each.silhouette >= bar for each in counts[-3:])


def _peaks(counts: Sequence[Count]) -> list[Count]:
    """The counts that beat both their neighbours, and are about as good as the best."""
    scores = [each.silhouette for each in counts]
    bar = min(max(scores), _NEAR_BEST * max(scores))
    return [
        each
        for place, each in enumerate(counts)
        if each.silhouette >= max(bar, *scores[max(0, place - 1) : place + 2])
    ]


def _choose(counts: Sequence[Count]) -> Count:
    """The best silhouette, or a stable peak with more clusters.

    Groups within groups give several peaks of about one height, and the finest says most.
    """
    best = max(counts, key=lambda each: each.silhouette)
    stable = [p for p in _peaks(counts) if p.stability >= STABLE and p.silhouette >= _WEAK]
    return max([best, *stable], key=lambda each: each.n_clusters)


def _rivals(counts: Sequence[Count], chosen: int, silhouette: float) -> list[Count]:
    """The best few counts that could as well have been chosen: other peaks, or else ties."""
    others = [each for each in counts if each.n_clusters != chosen]
    peaks = [each for each in _peaks(counts) if each in others]
    rivals = peaks or [each for each in others if each.silhouette >= silhouette - _TIED]
    return sorted(rivals, key=lambda each: -each.silhouette)[:3]
