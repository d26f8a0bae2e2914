"""Groups of players who lie far from the rest of a log, and near each other.

Such a group would teach a norm that its play is ordinary. It may be bots or an honest style, and
the log cannot say which. A lone oddity is no group: any population has those, and more will come.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.utils.extmath import randomized_svd

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.counts import Tally
from playprint.jobs.screen.norm import FOLDS, CountNorm, Standard, left_out
from playprint.jobs.screen.sample import LISTED_AT

_CORE = 0.8  # of the players, to whom a norm is fitted while groups are sought
_FAR = 3.0  # spreads from that norm, which about 5 in 100 people exceed
_OUTLYING = 4  # times the gap from the median to the 85th centile; 2 in 700 chess players exceed it
_FEW = 0.035  # of the players. More of the mouse's people lie that far out
_ALIKE = 0.4  # a cosine, where unrelated departures in hundreds of features give about 0
_FEWEST, _LARGEST = 3, 0.3  # players, and a share of them
_ROUNDS = 8
_ALIGNED = 0.6  # of the members' median cosine with their centre
# Players between a group and the rest, for each in it. Mere tails of the chess and mouse logs gave
# 0.5 to 1.9, and planted styles and bots 0 to 0.4.
_BETWEEN = 0.5
_RADIUS = 3.5  # deviations of the members' distances from their centre: the usual bar for outliers


@dataclass(frozen=True, eq=False)
class Centre:
    """Where a group lies under one norm, and how far from there its members do."""

    scores: Singles
    towards: Singles
    """The discriminant, along which the rest are at 0 and the typical member at 1."""
    limits: Matrix

    @classmethod
    def of(cls, norm: CountNorm, members: Singles) -> Centre:
        n, scores = len(members), members.mean(0)
        others = (n * scores - members) / max(1, n - 1)  # the centre without each
        own = norm.distances(members - others, np.inf)
        middle = np.median(own, 0)
        deviations = np.maximum(1.48 * np.median(abs(own - middle), 0), 0.1)
        parts = zip(norm.whiteners, np.split(scores, [len(norm.whiteners[0])]), strict=True)
        towards = np.concatenate([whitener @ (part @ whitener) for whitener, part in parts])
        typical = np.median((norm.whitened(members) * norm.whitened(others)).sum(1))
        return cls(scores, towards / max(typical, 1e-6), middle + _RADIUS * deviations)

    def holds(self, norm: CountNorm, scores: Singles) -> Flags:
        """Whether players are nearer to the group than to the rest, and odd in no other way."""
        nearer = scores @ self.towards > 0.5
        nearer[nearer] = (norm.distances(scores[nearer] - self.scores, np.inf) <= self.limits).all(
            1
        )
        return np.asarray(nearer)


def find_groups(tally: Tally, folds: Indices, n_of_channels: int) -> Indices:
    """Each player's group, with the largest first, or -1. One group may hide the next."""
    groups = np.full(len(tally), -1)
    while (rest := groups < 0).mean() > 1 - _LARGEST and len(np.unique(folds[rest])) == FOLDS:
        found = _outermost(tally[rest], folds[rest], n_of_channels, bool(rest.all()))
        if found.max() < 0:
            break
        groups[rest] = np.where(found < 0, -1, found + groups.max() + 1)
    sizes = np.bincount(groups[groups >= 0])
    return np.append(np.argsort(np.argsort(-sizes, kind="stable")), -1).take(groups)


def _outermost(tally: Tally, folds: Indices, n_of_channels: int, first: bool) -> Indices:
    oddness = _off_axis(CountNorm.fit(tally, n_of_channels).scores(tally))
    for _ in range(2):
        core = oddness <= np.quantile(oddness, _CORE)
        distances = left_out(tally, core, folds, n_of_channels)
        oddness = Standard.fit(distances[core], tally.lengths[core])(distances, tally.lengths)
    far, groups = np.flatnonzero(oddness > _FAR), np.full(len(tally), -1)
    if len(far) < _FEWEST:
        return groups
    # Each fold is seen through a norm without it, or chance would part any players from the rest.
    core, views = oddness <= np.quantile(oddness, _CORE), []
    for fold in np.unique(folds):
        norm = CountNorm.fit(tally[core & (folds != fold)], n_of_channels)
        views.append((folds == fold, norm.whitened(norm.scores(tally))))
    median, high = np.quantile(oddness, [0.5, 0.85])
    beyond = oddness > median + _OUTLYING * (high - median)
    beyond &= first and beyond.mean() < _FEW  # or the log's people simply vary a great deal
    kinds = alike(CountNorm.fit(tally[core], n_of_channels).scores(tally[far]))
    for kind in range(kinds.max() + 1):
        seeds = np.isin(np.arange(len(tally)), far[kinds == kind]) & (groups < 0)
        members = _separate(seeds, groups < 0, views)
        if not members.any():  # a few bots may lie at the end of a tail of people, and far past it
            members = seeds & beyond
            members &= members.sum() >= _FEWEST
        # A small group will be flagged, so it must lie twice as far out.
        least = _FAR * (1 + (members.mean() <= 2 * LISTED_AT))
        if members.any() and np.median(oddness[members]) > least:
            groups[members] = groups.max() + 1
    return groups


def _separate(members: Flags, free: Flags, views: list[tuple[Flags, Singles]]) -> Flags:
    """The players past halfway from the rest to `members`, if few lie between. Otherwise none.

    Started in a mere tail, the halfway mark slides down it and takes in the crowd.
    """
    along, cosines = np.zeros((2, len(members)))
    for _ in range(_ROUNDS):
        if not _FEWEST <= members.sum() <= _LARGEST * len(members):
            break
        for inside, points in views:
            towards = points[members & ~inside].sum(0) / max(1, (members & ~inside).sum())
            along[inside] = points[inside] @ towards
            sizes = np.linalg.norm(points[inside], axis=1) * np.linalg.norm(towards)
            cosines[inside] = along[inside] / np.maximum(sizes, 1e-9)
        low, high = np.median(along[free & ~members]), np.median(along[members])
        places = (along - low) / max(high - low, 1e-9)
        # Someone who is far out in another direction is past the mark too.
        aligned = cosines > _ALIGNED * np.median(cosines[members])
        members, before = free & (places > 0.5) & aligned, members
        if (members != before).sum() <= before.sum() // 20:
            between, beyond = (np.count_nonzero(free & (places > mark)) for mark in (0.3, 0.6))
            most = between - beyond + 1.5 * np.sqrt(between - beyond + 1)  # that luck may hide
            if members.sum() >= max(_FEWEST, most / _BETWEEN):
                return members
            break
    return np.zeros_like(members)


def alike(scores: Singles) -> Indices:
    """Kinds of players who depart from the rest in one direction, with the commonest first."""
    tree = linkage(scores + 1e-6, "average", "cosine")
    kinds = fcluster(tree, 1 - _ALIKE, "distance") - 1
    return np.asarray(np.argsort(np.argsort(-np.bincount(kinds), kind="stable"))[kinds])


def _off_axis(scores: Singles) -> Matrix:
    """Robust distance along the main axes. A group makes an axis of its own."""
    along = scores @ randomized_svd(scores, min(10, *scores.shape), random_state=0)[2].T
    along -= np.median(along, 0)
    return np.asarray(np.square(along / (np.median(abs(along), 0) + 1e-3)).sum(1), np.float64)
