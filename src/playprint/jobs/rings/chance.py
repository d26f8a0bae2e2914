"""The chance that an honest log holds a pair with this much evidence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats

_TAIL = 40  # accounts whose ties show how fast honest evidence thins out
FEWEST_ACCOUNTS = 30  # below which a log has no bulk and may be all ring
_BAR = 0.002  # ties that an honest log has less often than this are left out of the bulk


@dataclass(frozen=True)
class Chance:
    """The larger of two chances.

    In theory a likelihood ratio of x is reached once in x tries. But a game ties honest players
    in ways that no theory knows, so a pair must also stand clear of the log's own bulk.
    """

    tries: float
    start: float = 0.0
    """Where the bulk's tail begins."""
    scale: float = 0.0
    size: int = 0
    usual: bool = False
    """Whether most accounts have a tie that theory alone would accept."""

    @classmethod
    def of(cls, pairs: NDArray[Any], evidence: Floats, able: NDArray[Any], tries: float) -> Chance:
        """From the evidence of each tested pair, and the accounts that played enough for any."""
        best = np.zeros(len(able))
        np.maximum.at(best, pairs.ravel(), evidence.repeat(2))
        best, bar = np.sort(best[able | (best > 0)]), np.log(max(tries, 1) / _BAR)
        if len(best) < FEWEST_ACCOUNTS:
            return cls(tries)
        usual = bool(best[len(best) // 2] > bar)
        count = max(len(best) // 2 + 1, int(np.searchsorted(best, bar)))
        while True:  # the bulk takes in whoever its own tail accounts for
            tail = best[:count][-min(_TAIL, count // 2) - 1 :]
            # A median, so that a ring's weakest members cannot draw the rest in after them.
            scale = float(np.median(tail[1:]) - tail[0]) / np.log(2)
            found = cls(tries, float(tail[0]), scale, len(tail) - 1, usual)
            if not (more := int((found(best[count:]) > _BAR).sum())):
                return found
            count += more

    def __call__(self, evidence: Floats) -> Floats:
        chance = self.tries * np.exp(-np.minimum(evidence, 700))
        if self.size:
            # An exponential tail, allowing for a scale that half as many draws would give.
            excess = np.maximum(evidence - self.start, 0) / max(self.scale, 0.5)
            draws = max(self.size / 2, 10)
            chance = np.maximum(chance, self.size * (1 + excess / draws) ** -draws)
        return np.asarray(np.minimum(chance, 1))
