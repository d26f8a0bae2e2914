"""The actions that are new or gone in a candidate, or that it uses at another rate."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from scipy import sparse, stats

from playprint.judging.judge import SIGNIFICANT
from playprint.population.fingerprints import Matrix
from playprint.population.player_events import PlayerEvents
from playprint.results.cohorts import ActionRate

_LISTED = 30  # actions of each kind


class Usage:
    """Each player's share of each action."""

    def __init__(self, events: PlayerEvents, n_actions: int) -> None:
        owners = np.repeat(np.arange(len(events)), events.lengths)
        entries = 1 / events.lengths[owners], (owners, events.sequences.codes)
        self.shares = sparse.csr_array(entries, shape=(len(events), n_actions))
        self.players, self.n_events = events.players, len(owners)
        self.users = np.bincount(self.shares.indices, minlength=n_actions)
        self.means, self.errors = _moments(self.shares)

    def interval(self, code: int) -> tuple[float, float]:
        """By Student's t over players, and never narrower than if events were independent."""
        mean, n = self.means[code], self.n_events
        margin = stats.t.ppf(0.975, max(1, len(self.players) - 1)) * np.sqrt(self.errors[code])
        exact = stats.binomtest(round(mean * n), n).proportion_ci()
        return float(max(0, min(mean - margin, exact.low))), float(
            min(1, max(mean + margin, exact.high))
        )


def action_rates(
    whole: tuple[PlayerEvents, PlayerEvents],
    matched: tuple[PlayerEvents, PlayerEvents],
    n_known: int,
) -> tuple[ActionRate, ...]:
    """Each pair is the population and a candidate, whose actions past `n_known` are new.

    Rates are of `whole` play. They are tested on play of `matched` lengths, since an action that
    comes late is missing from short play.
    """
    alphabet = whole[1].sequences.alphabet
    usual, own, theirs, ours = (Usage(events, len(alphabet)) for events in (*whole, *matched))
    bar = SIGNIFICANT / np.count_nonzero(usual.users + own.users)
    n, m = len(theirs.players), len(ours.players)
    never = stats.hypergeom.pmf(0, n + m, theirs.users, m)  # Fisher's test of no user among ours
    gaps = own.means - usual.means
    differs = (_p_values(theirs, ours) <= bar) & (gaps * (ours.means - theirs.means) > 0)
    new = (np.arange(len(alphabet)) >= n_known) & (own.users > 0)
    gone = (own.users == 0) & (usual.users > 0) & (never <= bar)
    kinds: dict[Literal["new", "gone", "more", "less"], Any] = {
        "new": new,
        "gone": gone,
        "more": differs & ~new & (gaps > 0),
        "less": differs & ~gone & (gaps < 0),
    }
    order = np.argsort(-abs(gaps), kind="stable")
    return tuple(
        ActionRate(
            alphabet[code],
            kind,
            float(own.means[code]),
            own.interval(code),
            float(usual.means[code]),
            usual.interval(code),
        )
        for kind, chosen in kinds.items()
        for code in order[chosen[order]][:_LISTED]
    )


def _moments(shares: Any) -> tuple[Matrix, Matrix]:
    """Each column's mean, and the variance of that mean."""
    n, means = shares.shape[0], shares.mean(axis=0)
    return means, np.maximum(shares.multiply(shares).mean(axis=0) - means**2, 0) / max(1, n - 1)


def _p_values(theirs: Usage, ours: Usage) -> Matrix:
    """A t test of each action, in which a player on both sides is set against itself."""
    n, m = len(theirs.players), len(ours.players)
    # A few players who never use a rare action would otherwise seem certain of it.
    variance = theirs.errors + np.maximum(ours.errors, theirs.errors * n / m)
    _, left, right = np.intersect1d(theirs.players, ours.players, return_indices=True)
    if len(left) > 1:
        a, b = theirs.shares[left], ours.shares[right]
        together = a.multiply(b).sum(axis=0) - len(left) * a.mean(axis=0) * b.mean(axis=0)
        variance -= 2 * together / (n * m)
    ratios = abs(ours.means - theirs.means) / np.sqrt(np.maximum(variance, 1e-18))
    return np.asarray(2 * stats.t.sf(ratios, min(n, m) - 1))
