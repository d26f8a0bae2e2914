"""The actions that are new or gone in a candidate, or that it uses at another rate."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from scipy import sparse, stats

from playprint.arrays import Indices, Matrix
from playprint.jobs.compare.result import ActionRate
from playprint.jobs.learn.action_counts import ActionCounts
from playprint.judging.judge import SIGNIFICANT
from playprint.play.table import Play

_LISTED = 30  # actions of each kind


class Usage:
    """Each player's share of each action."""

    def __init__(self, events: Play, n_actions: int) -> None:
        owners = events.owners
        entries = 1 / events.lengths[owners], (owners, events.sequences.codes)
        self.shares = sparse.csr_array(entries, shape=(len(events), n_actions))
        self.players, self.counts = events.players, ActionCounts.of(events).padded(n_actions)


def action_rates(
    population: ActionCounts, log: Play, matched: tuple[Play, Play]
) -> tuple[ActionRate, ...]:
    """Rates are of whole logs. The actions of `log` past the population's are new.

    Changes are tested on samples of the two of `matched` lengths, since an action that comes late
    is missing from short play.
    """
    alphabet = log.sequences.alphabet
    usual, own = population.padded(len(alphabet)), ActionCounts.of(log)
    theirs, ours = (Usage(events, len(alphabet)) for events in matched)
    bar = SIGNIFICANT / np.count_nonzero(usual.users + own.users)
    gaps, matched_gaps = own.means - usual.means, ours.counts.means - theirs.counts.means
    differs = (_p_values(theirs, ours) <= bar) & (gaps * matched_gaps > 0)
    new = (np.arange(len(alphabet)) >= len(population.users)) & (own.users > 0)
    # The samples miss an action that is rare or comes very late. Half of its users had used it
    # by its onset, and some should have among the players of `log` who get that far.
    far_enough = len(log) - np.searchsorted(np.sort(log.lengths), usual.onsets)
    never = np.fmin(
        _no_user(theirs.counts.users, len(theirs.players), len(ours.players)),
        _no_user((usual.users + 1) // 2, usual.n_players, far_enough),
    )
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


def _no_user(users: Indices, n: int, m: int | Indices) -> Matrix:
    """Fisher's test that none of `m` players uses an action that has `users` among `n` others."""
    return np.asarray(np.exp(stats.hypergeom.logpmf(0, n + m, users, m)))


def _p_values(theirs: Usage, ours: Usage) -> Matrix:
    """A t test of each action, in which a player on both sides is set against itself."""
    n, m, usual, own = len(theirs.players), len(ours.players), theirs.counts, ours.counts
    # A few players who seldom use an action would seem certain of it, on whichever side they are.
    variance = np.maximum(n * usual.errors, m * own.errors) * (1 / n + 1 / m)
    _, left, right = np.intersect1d(theirs.players, ours.players, return_indices=True)
    if len(left) > 1:
        a, b = theirs.shares[left], ours.shares[right]
        together = a.multiply(b).sum(axis=0) - len(left) * a.mean(axis=0) * b.mean(axis=0)
        variance -= 2 * together / (n * m)
    ratios = abs(own.means - usual.means) / np.sqrt(np.maximum(variance, 1e-18))
    return np.asarray(2 * stats.t.sf(ratios, min(n, m) - 1))
