"""The population's play as telemetry may deliver it, and which of those a player's looks like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.linear_model import LogisticRegression

from playprint.features.counts import Tally
from playprint.play.channels import session_steps
from playprint.play.table import Play

Matrix = NDArray[np.float64]

WHOLE, CUT_SHORT, JOINED_LATE, BOTH_ENDS, LOSSY, CAPPED, RESENT = range(7)
_SHORTEST = 6  # events. Fewer can hardly be odd, once each count is forgiven one
_UNLIKELY = 0.02


def copies(events: Play, resends: bool) -> list[Play]:
    """The same players in each state, cut and thinned at random. `RESENT` needs `resends`."""
    rng, owners, n = np.random.default_rng(0), events.owners, len(events)
    # An export's window cuts a player's whole log, and a buffer each of its sessions.
    by_session = (rng.random(n) < 0.5)[owners]
    places = np.where(
        by_session, session_steps(events.sequences), np.arange(len(owners)) - events.cuts[owners]
    )
    in_session = np.repeat(events.sequences.lengths, events.sequences.lengths)
    lengths = np.where(by_session, in_session, events.lengths[owners])

    def window(start: Matrix | float) -> NDArray[np.bool_]:
        """From nearly all of the play down to `_SHORTEST` events, `start` of the way along."""
        share = np.minimum(_SHORTEST / events.lengths, 1) ** (rng.random(n) ** 1.5)
        size = np.ceil(share[owners] * lengths)
        first = np.round((lengths - size) * np.broadcast_to(start, n)[owners])
        return np.asarray((places >= first) & (places < first + size))

    def struck(least: float, most: float) -> NDArray[np.bool_]:
        return np.asarray(rng.random(len(owners)) < rng.uniform(least, most, n)[owners])

    def thinned(kept: NDArray[np.bool_], least: float, most: float) -> Play:
        left = kept & ~struck(least, most)
        return events.only(np.where((events.count(left) > 0)[owners], left, kept))

    found = [events, events.only(window(0.0)), events.only(window(1.0))]
    found += [thinned(window(rng.random(n)), 0, 0.2), thinned(lengths > 0, 0.03, 0.3)]
    # A cap on events leaves long play only its very opening, which a share of it seldom does.
    caps = _SHORTEST * (max(np.median(lengths), _SHORTEST) / _SHORTEST) ** rng.random(n)
    found.append(events.only(places < caps[owners]))
    return found + [events.only(1 + struck(0.03, 0.3)) for _ in range(resends)]


@dataclass(frozen=True, eq=False)
class States:
    """The chance of each state, from the length of play and from how its sessions open and close.

    It sees nothing else, or a bot's very habits could pass for a cut.
    """

    weights: Matrix
    intercepts: Matrix

    @classmethod
    def fit(cls, tallies: list[Tally], chosen: NDArray[np.bool_]) -> States:
        clues = np.vstack([_clues(each[chosen]) for each in tallies])
        states, centre = np.arange(len(tallies)).repeat(chosen.sum()), clues.mean(0)
        fit = LogisticRegression(C=0.1, tol=1e-3, max_iter=500).fit(clues - centre, states)
        return cls(fit.coef_.T, fit.intercept_ - fit.coef_ @ centre)

    def __call__(self, tally: Tally) -> Matrix:
        """(players, states). An unlikely state gets 0."""
        chances = special.softmax(_clues(tally) @ self.weights + self.intercepts, 1)
        chances = np.maximum(chances - _UNLIKELY, 0)
        return np.asarray(chances / chances.sum(1, keepdims=True))


def _clues(tally: Tally) -> Matrix:
    return np.column_stack([tally.ends, 3 * np.log(tally.lengths)])
