"""The oddness of ordinary players, and whether a log's own bulk bears it out."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from playprint.arrays import Matrix
from playprint.jobs.screen.sample import ScreenSample
from playprint.play.spoiling import WHOLE
from playprint.play.units import BULK

_TIED = 1e-6
# Of the players with a typicality over 0.2, half have over 0.6, however many bots there are. If
# everyone has moved by half a deviation 36% do, and 3% are flagged.
_LEAST_CORE = 0.4
_LEAST_PART = 0.05  # of a log, that must fit for it to be a wave of bots


@dataclass(frozen=True, eq=False)
class Null:
    usual: Matrix
    """Rising, with an entry for each player or likely owner."""

    @classmethod
    def of(cls, sample: ScreenSample, oddness: Matrix, others: Matrix) -> Null:
        """At each rank, the odder of whole play, with `others`, and of its spoilt copies."""
        oddness, owners = oddness[:, sample.shaping], sample.owners[sample.shaping]
        whole, spoilt = np.append(oddness[WHOLE], others), np.delete(oddness, WHOLE, 0).ravel()
        n = len(np.unique(owners)) if sample.shares_owners else len(whole)
        levels = np.arange(1, n + 1) / (n + 1)
        if sample.shares_owners:
            weights = 1 / np.bincount(owners)[owners]
            whole = np.quantile(oddness[WHOLE], levels, weights=weights, method="inverted_cdf")
        return cls(np.maximum(np.sort(whole), np.quantile(spoilt, levels, method="lower")))

    def typicality(self, oddness: Matrix) -> Matrix:
        as_odd = len(self.usual) - np.searchsorted(self.usual, oddness - _TIED)
        return (1 + as_odd) / (1 + len(self.usual))

    def limit(self, false_alarms: float) -> float:
        """The oddness above which typicality is at most `false_alarms`."""
        allowed = math.floor(false_alarms * (1 + len(self.usual)) + 1e-9)
        return float(self.usual[-allowed]) + _TIED if allowed else math.inf

    def fits(self, oddness: Matrix) -> bool:
        """Whether part of a log is like the population. A patch moves everyone, and bots do not."""
        if len(oddness) < BULK:
            return True
        near, core = (self._below(oddness, level) for level in (0.8, 0.4))
        if core < _LEAST_PART * 0.4 * len(oddness):
            return False
        # The population's own ranks are a sample's, too.
        deviation = math.sqrt(1 / near + 1 / (0.8 * len(self.usual))) / 2
        return core / near > min(_LEAST_CORE, 0.5 - stats.norm.isf(0.005) * deviation)

    def fits_whole(self, oddness: Matrix) -> bool:
        """Whether nearly all of a log is like the population."""
        return self._below(oddness, 0.5) > 0.4 * len(oddness) < self._below(oddness, 0.95) / 2.2

    def recentred(self, oddness: Matrix) -> Matrix:
        """Oddness as if the log's bulk were the population's: Efron's empirical null."""
        own, usual = (np.quantile(_deviates(v), [0.25, 0.5, 0.75]) for v in (oddness, self.usual))
        scale = max(1, (own[2] - own[0]) / max(usual[2] - usual[0], 1e-6))
        moved = np.minimum(usual[1] + (_deviates(oddness) - own[1]) / scale, _deviates(oddness))
        return np.asarray(-special.log_ndtr(-moved))

    def _below(self, oddness: Matrix, level: float) -> int:
        return int((oddness <= np.quantile(self.usual, level) + _TIED).sum())


def _deviates(oddness: Matrix) -> Matrix:
    return np.asarray(-special.ndtri_exp(-np.maximum(oddness, 1e-4)))
