"""Which features differ between two sides, with players as the units.

The largest statistic is permuted (Westfall and Young's max-T), so that the chance of naming any
feature wrongly is 5% however many were tried.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from playprint.arrays import Flags, Indices, Matrix
from playprint.judging.judge import SIGNIFICANT
from playprint.judging.samples import Sample

_PERMUTATIONS = 999
_WAYS_FOR_RANKS = 1e5  # ways to deal the players, for each feature
_LEAST_SEEN = 2  # players of each side


@dataclass(frozen=True)
class Differences:
    """The features that differ, largest effect first, and each side's (players, features)."""

    columns: list[int]
    effects: list[float]  # of each of those: the gap, over the spread of two players' gap
    reference: Matrix
    candidate: Matrix


def differences(
    reference: Sequence[Sample], candidate: Sequence[Sample], seed: int, *, paired: bool
) -> Differences:
    """Test every feature. If `paired`, a number on both sides is one person."""
    (first, theirs), (second, ours) = player_means(reference), player_means(candidate)
    _, left, right = np.intersect1d(first, second if paired else [], return_indices=True)
    values, side = np.vstack([theirs, ours]), np.repeat([False, True], [len(first), len(second)])
    seen = np.minimum(*((~np.isnan(table)).sum(0) for table in (theirs, ours)))
    span = np.fmax.reduce(values) - np.fmin.reduce(values)
    tried = np.flatnonzero((seen >= _LEAST_SEEN) & (span > 1e-6 * np.fmax.reduce(abs(values))))
    if not len(tried):
        return Differences([], [], theirs, ours)

    scores = _scores(values[:, tried], len(second))
    dealt = _dealings(side, left, len(first) + right, np.random.default_rng(seed))
    sums = dealt.astype(np.float32) @ scores  # the scores are centred, so a sum is a gap
    largest = np.sort(abs(sums).max(1))
    as_large = len(largest) - np.searchsorted(largest, abs(sums[0]) * (1 - 1e-5))
    significant = as_large <= SIGNIFICANT * len(largest)

    # Ranks also move when one side has less play and so more zeros. The means must agree.
    (centre, scatter), (own_centre, own_scatter) = _mean(theirs[:, tried]), _mean(ours[:, tried])
    gap, variances = own_centre - centre, [np.square(s).sum(0) for s in (scatter, own_scatter)]
    variance = sum(variances) - 2 * (scatter[left] * own_scatter[right]).sum(0)
    bar = stats.norm.isf(SIGNIFICANT / 2 / max(1, significant.sum()))
    agreed = (gap * sums[0] > 0) & (gap**2 > bar**2 * variance)
    effects = abs(gap) / np.sqrt(variances[0] * len(first) + variances[1] * len(second) + 1e-24)
    order = np.argsort(-effects, kind="stable")
    found = order[(significant & agreed)[order]]
    return Differences(tried[found].tolist(), effects[found].tolist(), theirs, ours)


def player_means(samples: Sequence[Sample]) -> tuple[Indices, Matrix]:
    """The players in order, and the mean of each one's rows. NaN stays only where all are."""
    owners = np.repeat([sample.player for sample in samples], [len(sample) for sample in samples])
    players, numbers = np.unique(owners, return_inverse=True)
    members = sparse.csr_array((np.ones(len(owners)), (numbers, np.arange(len(owners)))))
    rows = np.vstack([sample.rows for sample in samples])
    with np.errstate(invalid="ignore"):
        return players, (members @ np.nan_to_num(rows)) / (members @ ~np.isnan(rows))


def _mean(values: Matrix) -> tuple[Matrix, Matrix]:
    """Each column's mean, and what each player adds to its error."""
    centre, count = np.nanmean(values, 0), (~np.isnan(values)).sum(0)
    return centre, np.nan_to_num(values - centre) / np.sqrt(count * (count - 1))


def _scores(values: Matrix, n_candidates: int) -> Matrix:
    """Values on one scale, centred, with 0 for the missing. It uses no labels.

    Ranks keep an outlier in one rare feature from setting the bar for all. But among a few players
    some feature ranks the sides apart by luck, and only the size of a gap says more.
    """
    by_rank = math.comb(len(values), n_candidates) > _WAYS_FOR_RANKS * values.shape[1]
    if by_rank:
        ranks = stats.rankdata(values, axis=0, nan_policy="omit")
        values = stats.norm.ppf(ranks / (1 + (~np.isnan(values)).sum(0)))
    centred = np.nan_to_num(values - np.nanmean(values, 0))
    return np.asarray(centred if by_rank else centred / centred.std(0), np.float32)


def _dealings(side: Flags, left: Indices, right: Indices, rng: np.random.Generator) -> Flags:
    """(dealings, players): the true sides, then random ones. A pair's two rows only ever swap."""
    dealt = np.tile(side, (1 + _PERMUTATIONS, 1))
    single = np.setdiff1d(np.arange(len(side)), [left, right])
    dealt[1:, single] = rng.permuted(dealt[1:, single], axis=1)
    dealt[1:, left] = rng.random((_PERMUTATIONS, len(left))) < 0.5
    dealt[:, right] = ~dealt[:, left]
    return dealt
