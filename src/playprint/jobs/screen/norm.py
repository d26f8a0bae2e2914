"""What ordinary counts are like, and how rare a score is among ordinary players."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.counts import Tally
from playprint.features.scaling import NormalScores
from playprint.features.shares import arcsine_roots, bounded, residuals
from playprint.judging.outliers import distances, whitener

FOLDS = 5
# These were chosen for the bots flagged at 1%, on one split of the chess trial and four of the
# mouse's. Chess hardly minds them; on the mouse, BOUND and _LEAST_SPREAD matter most.
_EXTREMES = 20
_RIDGE = 0.1
BOUND = 2.5
_LEAST_SPREAD = 0.08
_HANDICAPS = np.array([1, 0, 2, 1.5])  # people differ more in what they do than in how
_LUCK = 1.5  # standard errors of a count that it takes to give one of oddness
_BAND, _BANDS, _FEWEST = 100, 5, 15  # players in a band of lengths; in the two outermost


@dataclass(frozen=True, eq=False)
class CountNorm:
    """Some players' counts as normal scores, and how those vary together."""

    means: Singles
    """Of each share's arcsine root, whose noise depends on its trials alone."""
    variances: Singles
    """Of the same between players, without that noise."""
    scaling: NormalScores
    whiteners: tuple[Singles, ...] = ()
    """For the channels, and for the actions."""

    @classmethod
    def fit(cls, tally: Tally, n_of_channels: int) -> CountNorm:
        angles, seen = arcsine_roots(tally.hits, tally.trials), tally.trials > 0
        weights = (seen / np.maximum(seen.sum(0), 1)).astype(np.float32)
        means = (weights * angles).sum(0)
        between = (weights * ((angles - means) ** 2 - 1 / (4 * tally.trials + 2))).sum(0)
        variances = np.maximum(between, 0) + np.float32(1e-4)
        rows = np.arange(len(tally))
        scaling = NormalScores.learn(residuals(tally.hits, tally.trials, rows, means, variances)[0])
        parts = np.hsplit(cls(means, variances, scaling).scores(tally), [n_of_channels])
        return cls(
            means,
            variances,
            scaling,
            tuple(whitener(part.clip(-BOUND, BOUND), _RIDGE) for part in parts),
        )

    def scores(self, tally: Tally, chosen: Any = slice(None)) -> Singles:
        """No score exceeds what its count can show once one event is forgiven. Missing is 0."""
        rows = np.arange(len(tally))[chosen]
        found, bounds = residuals(tally.hits, tally.trials, rows, self.means, self.variances)
        return bounded(self.scaling(found), bounds, np.float32(_LUCK))

    def whitened(self, scores: Singles) -> Singles:
        parts = np.hsplit(scores, [len(self.whiteners[0])])
        return np.hstack(list(map(np.matmul, parts, self.whiteners)))

    def distances(self, scores: Singles, bound: float = BOUND) -> Matrix:
        """(players, 4), as logarithms: two for the channels, and two for the actions."""
        return np.log1p(distances(scores, self.whiteners, _EXTREMES, bound))


@dataclass(frozen=True, eq=False)
class Standard:
    """Four distances as one figure: the soft maximum of each against players of the same length."""

    lengths: Matrix
    medians: Matrix
    spreads: Matrix

    @classmethod
    def fit(cls, distances: Matrix, lengths: Indices) -> Standard:
        order, ends = np.argsort(lengths, kind="stable"), max(_FEWEST, len(lengths) // 25)
        nodes, (medians,) = _banded(distances, lengths, [0.5], [order[:ends], order[-ends:]])
        gaps = distances - _along(lengths, nodes, medians)
        return cls(nodes, medians, np.maximum(np.quantile(gaps, 0.84, 0), _LEAST_SPREAD))

    def __call__(self, distances: Matrix, lengths: Indices) -> Matrix:
        gaps = distances - _along(lengths, self.lengths, self.medians)
        parts = gaps / self.spreads - _HANDICAPS
        return np.asarray(np.logaddexp.reduce(2 * parts, axis=1) / 2)


@dataclass(frozen=True, eq=False)
class Rarity:
    """A score as minus the logarithm of the share of ordinary players of its length who reach it.

    Past the last that is counted, it goes on as the top fifth began.
    """

    lengths: Matrix
    medians: Matrix
    ranges: Matrix
    """From the median to the ninth decile."""
    knots: Matrix
    levels: Matrix
    slope: float

    @classmethod
    def fit(cls, scores: Matrix, lengths: Indices, least_range: float, tail: float = 0) -> Rarity:
        """Players in the `tail`, a share of them, are not counted one by one."""
        nodes, (medians, highs) = _banded(scores[:, None], lengths, [0.5, 0.9], [])
        ranges = np.maximum(highs - medians, least_range)
        standard = (scores[:, None] - _along(lengths, nodes, medians)) / _along(
            lengths, nodes, ranges
        )
        ordered, n = np.sort(standard[:, 0]), len(scores)
        top, fifth = n - max(1, int(tail * n)), n - max(1, n // 5)
        knots, first = np.unique(ordered[: top + 1], return_index=True)
        slope = np.log(8) / max(ordered[n - min(max(3, n // 40), n)] - ordered[fifth], 0.5)
        return cls(nodes, medians, ranges, knots, -np.log((n - first + 1) / (n + 1)), slope)

    def __call__(self, scores: Matrix, lengths: Indices) -> Matrix:
        median, spread = (
            _along(lengths, self.lengths, v)[:, 0] for v in (self.medians, self.ranges)
        )
        standard = (scores - median) / spread
        past = np.maximum(standard - self.knots[-1], 0)
        return np.asarray(
            np.interp(standard, self.knots, self.levels) + 4 * np.log1p(past * self.slope / 4)
        )


def left_out(tally: Tally, kept: Flags, folds: Indices, n_of_channels: int) -> Matrix:
    """Each player's distances from the norm of the `kept` players of the other folds, unbounded."""
    found = np.empty((len(tally), len(_HANDICAPS)))
    for fold in np.unique(folds):
        norm = CountNorm.fit(tally[kept & (folds != fold)], n_of_channels)
        found[folds == fold] = norm.distances(norm.scores(tally, folds == fold), np.inf)
    return found


def _banded(
    values: Matrix, lengths: Indices, levels: list[float], more: list[Indices]
) -> tuple[Matrix, Any]:
    """The logarithms of some lengths, and (levels, lengths, columns) quantiles around each."""
    count = np.clip(len(values) // _BAND, 1, _BANDS)
    bands = [*np.array_split(np.argsort(lengths, kind="stable"), count), *more]
    nodes, same = np.unique([np.median(lengths[band]) for band in bands], return_inverse=True)
    joined = (
        [b for b, n in zip(bands, same, strict=True) if n == node] for node in range(len(nodes))
    )
    quantiles = [np.quantile(values[np.concatenate(each)], levels, 0) for each in joined]
    return np.log(nodes), np.stack(quantiles, 1)


def _along(lengths: Indices, nodes: Matrix, values: Matrix) -> Matrix:
    logs = np.log(lengths)
    return np.column_stack([np.interp(logs, nodes, column) for column in values.T])
