"""Distance: how far a candidate's mean play lies from the humans', where two people lie 1 apart.

Noise makes any two means differ, and more so with fewer players. What it adds to the squared
distance is estimated from the players' own scatter and taken off, which equals multiplying only
differences from disjoint players (the cross-validated Mahalanobis distance).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from playprint.arrays import Indices, Matrix
from playprint.judging.feature_tests import player_means
from playprint.judging.samples import Sample, n_players
from playprint.judging.typicality import Whitener

MIN_HUMANS = 3  # one to hold out, and two to fit a metric to
MIN_PLAYERS = 2  # for their scatter
MOST_RUNS = 1000  # that are ever advised

_FOLDS = 10
_POWER = 2.8  # standard errors at which a 5% test finds a difference four times in five


@dataclass(frozen=True)
class _Errors:
    """What each player of one side adds to the error of a squared distance."""

    players: Indices
    shifts: Matrix

    @property
    def variance(self) -> float:
        return float(self.shifts @ self.shifts)


@dataclass(frozen=True)
class Distance:
    """A candidate's distance from the humans, with a 95% interval that holds the metric fixed."""

    value: float
    interval: tuple[float, float]
    _squared: float  # unbiased, and so negative at times
    _raw: float  # the distance with its noise left in
    _humans: _Errors
    _own: _Errors


@dataclass(frozen=True)
class Change:
    """A candidate's distance against a baseline's, by a two-sided 5% test."""

    verdict: Literal["closer", "further", "same"]
    runs: int | None
    """If "same": the players a side that would show a gap of the size seen, up to `MOST_RUNS`."""


@dataclass(frozen=True)
class HumanSpread:
    """The humans' mean play and their scatter about it, which gives distance its unit."""

    _whitener: Whitener
    _centre: Matrix
    _players: Indices
    _scatter: Matrix  # (players, features), each by a metric fitted without that player

    @classmethod
    def of(cls, humans: Sequence[Sample]) -> HumanSpread | None:
        """None if the humans are too few, or do not differ."""
        if n_players(humans) < MIN_HUMANS:
            return None
        players, means = player_means(humans)
        if not np.ptp(means, axis=0).any():
            return None
        scatter, folds = np.empty_like(means), np.arange(len(players)) % _FOLDS
        for fold in np.unique(folds):
            out = set(players[folds == fold].tolist())
            whitener = Whitener.of(np.vstack([h.rows for h in humans if h.player not in out]))
            others = means[folds != fold]
            gaps = whitener(means[folds == fold]) - whitener(others.mean(0))
            scatter[folds == fold] = gaps / math.sqrt(1 + 1 / len(others))
        whitener = Whitener.of(np.vstack([human.rows for human in humans]))
        return cls(whitener, means.mean(0), players, scatter)

    def distance(self, candidate: Sequence[Sample], *, paired: bool = False) -> Distance | None:
        """None for a lone player. If `paired`, a number on both sides is one person."""
        if n_players(candidate) < MIN_PLAYERS:
            return None
        players, means = player_means(candidate)
        points = self._whitener(means) - self._whitener(self._centre)
        gap, sizes = points.mean(0), np.square(self._scatter).sum(1)
        unit = 2 * sizes.mean()  # the squared distance between two people
        theirs = -self._scatter / len(sizes)
        ours = (points - gap) / math.sqrt(len(points) * (len(points) - 1))
        noise = np.square(theirs).sum() + np.square(ours).sum()
        if paired:
            _, first, second = np.intersect1d(self._players, players, return_indices=True)
            noise += 2 * (theirs[first] * ours[second]).sum()
        squared = float((gap @ gap - noise) / unit)
        humans = _Errors(self._players, 2 * theirs @ gap / unit)
        own = _Errors(players, 2 * ours @ gap / unit)
        # The unit is an estimate too, with an error of its own.
        of_unit = squared * (sizes / sizes.mean() - 1) / len(sizes)
        margin = _margin([_Errors(self._players, humans.shifts - of_unit), own], paired)
        value = max(squared, 0)
        low, high = math.sqrt(max(value - margin, 0)), math.sqrt(value + margin)
        raw = max(math.sqrt(gap @ gap / unit), 1e-9)
        return Distance(math.sqrt(value), (low, high), squared, raw, humans, own)


def change(baseline: Distance, candidate: Distance, *, paired: bool = False) -> Change:
    """Whether `candidate` is closer to the humans than `baseline`. Both are of one spread."""
    gap = candidate._squared - baseline._squared
    # A square's error grows with the distance, which would hide a build that is far worse. So
    # both builds' errors are taken as they would be midway.
    middle = (baseline._raw + candidate._raw) / 2
    old, new = -middle / baseline._raw, middle / candidate._raw
    shifts = new * candidate._humans.shifts + old * baseline._humans.shifts
    humans = _Errors(baseline._humans.players, shifts)
    sides = [
        _Errors(candidate._own.players, new * candidate._own.shifts),
        _Errors(baseline._own.players, old * baseline._own.shifts),
    ]
    if abs(gap) > _margin([humans, *sides], paired):
        return Change("further" if gap > 0 else "closer", None)
    room = (gap / _POWER) ** 2 - humans.variance  # more runs do not shrink the humans' part
    needed = sum(side.variance * len(side.players) for side in sides)
    if needed >= room * MOST_RUNS:
        return Change("same", None)
    fewest = min(len(side.players) for side in sides)
    return Change("same", max(math.ceil(needed / room), fewest + 1))


def _margin(sides: Sequence[_Errors], paired: bool) -> float:
    """Half of a 95% interval, by Welch's t. A person's errors on several sides add up first."""
    apart = variance = sum(side.variance for side in sides)
    if not apart:
        return 1e-9  # identical runs differ by rounding alone
    if paired:
        people = np.unique(np.concatenate([s.players for s in sides]), return_inverse=True)[1]
        variance = np.square(np.bincount(people, np.concatenate([s.shifts for s in sides]))).sum()
    freedom = 1 / sum((side.variance / apart) ** 2 / (len(side.players) - 1) for side in sides)
    return float(stats.t.ppf(0.975, freedom)) * math.sqrt(variance) + 1e-9
