"""Which of the states in `play/spoiling.py` a player's telemetry looks like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from playprint.arrays import Flags, Matrix
from playprint.features.counts import Tally

# A state's chance below this is dropped. An oddness is averaged over states as a share, so a very
# small chance of one that excuses a player would cap everybody's.
_UNLIKELY = 0.02


@dataclass(frozen=True, eq=False)
class States:
    """The chance of each state, from the length of play and from how its sessions open and close.

    It sees nothing else, or a bot's very habits could pass for a cut.
    """

    weights: Matrix
    intercepts: Matrix

    @classmethod
    def fit(cls, tallies: list[Tally], chosen: Flags) -> States:
        clues = np.vstack([_clues(each[chosen]) for each in tallies])
        states, centre = np.arange(len(tallies)).repeat(chosen.sum()), clues.mean(0)
        centred = (clues - centre).astype(np.float32)
        fit = LogisticRegression(C=0.1, tol=1e-3, max_iter=500).fit(centred, states)
        return cls(fit.coef_.T, fit.intercept_ - fit.coef_ @ centre)

    def __call__(self, tally: Tally) -> Matrix:
        """(players, states). An unlikely state gets 0."""
        chances = special.softmax(_clues(tally) @ self.weights + self.intercepts, 1)
        chances = np.maximum(chances - _UNLIKELY, 0)
        return np.asarray(chances / chances.sum(1, keepdims=True))


def _clues(tally: Tally) -> Matrix:
    return np.column_stack([tally.ends, 3 * np.log(tally.lengths)])
