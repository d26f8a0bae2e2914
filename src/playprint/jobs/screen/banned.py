"""Likeness to the banned, learnt from a few of them among players whom nobody has reviewed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg, stats

from playprint.arrays import Flags, Matrix, Singles
from playprint.jobs.screen.groups import alike
from playprint.jobs.screen.norm import BOUND

_FEWEST = 2  # bans, since one must be left out to test what the others share
# Standard errors within which the banned are taken not to differ in a feature. Luck takes about one
# feature in a hundred past it.
_SURE = 2.5
_DRAWN_IN, _KEPT_OUT = 0.05, 0.15  # of the unreviewed: the likest, who stand in for more bans
_ROUNDS = 3
# Agreement among the banned, in deviations: enough to rank by, and to take others for them. Five
# poker bots gave 1.7 to 3.5 over ten draws. At 2, five mouse bots took 20 people with them.
_RANKS, _SETTLES = 1.5, 4.0
_CLEARLY = stats.norm.isf(0.001)  # so that one ordinary player in 1,000 at most is taken for them


@dataclass(frozen=True, eq=False)
class Likeness:
    """A direction for each kind of banned player. Along it, the ordinary are about standard."""

    weights: Matrix
    """(features, kinds)"""
    intercepts: Matrix
    bars: Matrix
    """Past one, a player is clearly of that kind: most of the way to it, and far from the rest."""
    means: Matrix
    """(kinds, features): the scores in which each kind differs."""

    @classmethod
    def fit(cls, banned: Singles, others: Singles) -> Likeness | None:
        """None unless some of the banned share more than players picked at random would."""
        if len(banned) < _FEWEST:
            return None
        banned, others = banned.clip(-BOUND, BOUND), others.clip(-BOUND, BOUND)
        kinds = alike(banned)
        kinds[np.bincount(kinds)[kinds] < _FEWEST] = -1  # the indistinct make one kind
        sets = [banned[kinds == kind] for kind in np.unique(kinds)]
        # Any two players who are alike pass for a kind, so a small one must be far out too.
        sets = [own for own in sets if len(own) < len(banned) and _distinct(own, others)]
        sets += [banned] * (len(banned) > sum(map(len, sets)) + 1 or not sets)
        agreements = [_agreement(own, others) for own in sets]
        found = [
            _direction(own, others, each > _SETTLES)
            for own, each in zip(sets, agreements, strict=True)
            if each > _RANKS
        ]
        if not found:
            return None
        weights, intercepts, bars, means = map(np.array, zip(*found, strict=True))
        return cls(weights.T, intercepts, bars, means)

    def __call__(self, scores: Singles) -> Matrix:
        return np.asarray(self._along(scores).max(-1))

    def clearly(self, scores: Singles) -> Flags:
        return np.asarray((self._along(scores) > self.bars).any(-1))

    def shared(self, scores: Singles) -> Matrix:
        """How much each feature of one player adds to its likeness."""
        return np.asarray(np.maximum(scores * self.means[self._along(scores).argmax()], 0))

    def _along(self, scores: Singles) -> Matrix:
        return np.asarray(scores.clip(-BOUND, BOUND) @ self.weights + self.intercepts)


def _weights(own: Singles, count: int, others: Singles) -> tuple[Matrix, Matrix]:
    """Fisher's discriminant on the features whose mean among `count` players is more than luck."""
    centre, spreads = others.mean(0), others.std(0) + 0.1
    own = (own - centre) / spreads
    means, variances = own.mean(0, dtype=np.float64), (own.var(0) * count + 3) / (count + 3)
    means *= np.maximum(1 - _SURE**2 * variances / (count * means**2 + 1e-12), 0)
    chosen, weights = np.flatnonzero(means), np.zeros(len(means))
    rest = (others[:, chosen] - centre[chosen]) / spreads[chosen]
    together = rest.T.astype(np.float64) @ rest / len(rest) + np.eye(len(chosen))
    weights[chosen] = linalg.solve(together, means[chosen], assume_a="pos")
    return weights / spreads, means


def _agreement(banned: Singles, others: Singles) -> float:
    """How well each of the banned is found by what the others share, as a normal deviate."""
    folds, ranks = np.arange(len(banned)) % 10, []
    for fold in np.unique(folds) if len(banned) >= _FEWEST else ():
        weights = _weights(banned[folds != fold], int((folds != fold).sum()), others)[0]
        usual, own = others @ weights, banned[folds == fold] @ weights
        ranks += list(stats.percentileofscore(usual, own, "mean") / 100)
    deviates = stats.norm.ppf(np.clip(ranks, 0.1, 0.995))  # one wrong verdict counts for little
    return float(deviates.sum() / np.sqrt(max(1, len(ranks))))


def _distinct(own: Singles, others: Singles) -> bool:
    sizes = np.square(own).sum(1)
    return len(own) > 4 or bool(np.median(sizes) > np.quantile(np.square(others).sum(1), 0.8))


def _direction(
    banned: Singles, others: Singles, settles: bool
) -> tuple[Matrix, float, float, Matrix]:
    weights, means = _weights(banned, len(banned), others)
    for _ in range(_ROUNDS):
        order = np.argsort(-(others @ weights), kind="stable")
        likest = others[
            order[: min(max(len(banned), int(_DRAWN_IN * len(order))), len(order) // 8)]
        ]
        rest = others[order[int(_KEPT_OUT * len(order)) :]]
        both = np.vstack([banned, banned, likest])
        weights, means = _weights(both, len(banned) + len(likest) // 2, rest)
    # The lower half is free of the likest, and the upper quartile nearly so.
    low, middle, high = np.quantile(others @ weights, [0.16, 0.5, 0.75])
    spread = max(middle - low, (high - middle) / 0.67, 1e-6)
    bar = max(_CLEARLY, 0.7 * (np.median(banned @ weights) - middle) / spread)
    return weights / spread, -middle / spread, bar if settles else np.inf, means
