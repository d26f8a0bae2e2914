"""Whether bad telemetry on one side of an account explains why its sides differ.

A side that was cut short, joined late or lost events has the shorter sessions. So the longer side
is put through each of these. If the sides are then alike, it was the telemetry.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from playprint.arrays import Indices, Matrix
from playprint.jobs.verify.accounts import Accounts
from playprint.jobs.verify.splits import Sides
from playprint.play.spoiling import spoilt_to

COPIES = 3

_SHORTER = 0.7  # a ratio of lengths, at which a fingerprint's noise has grown by a fifth


def copies(accounts: Accounts, other: Sides) -> list[Accounts]:
    """The accounts, with the longer side of each spoilt in each way. Sessions must be in order."""
    lengths = accounts.lengths
    ours, theirs = (_typical_lengths(accounts, side) for side in (other, ~other))
    shortest = np.minimum(ours, theirs)
    spoilt = np.where(other, ours, theirs) > shortest
    shares = np.maximum(shortest / np.maximum(ours, theirs), shortest / lengths)
    shares = np.where(spoilt, shares.clip(0, 1), 1)
    caps = np.where(spoilt, shortest, lengths)
    return [replace(accounts, events=each) for each in spoilt_to(accounts.events, caps, shares)]


def as_short_as(usual: Accounts, lengths: Indices) -> Accounts:
    """The population's sessions, cut to a log's `lengths` if those are clearly shorter."""
    ours, theirs = (np.quantile(each, [0.1, 0.5]) for each in (lengths, usual.lengths))
    if (ours > _SHORTER * theirs).all():
        return usual
    drawn = np.random.default_rng(0).choice(np.sort(lengths), len(usual.order))
    return replace(usual, events=usual.events.cut(drawn))


def _typical_lengths(accounts: Accounts, side: Sides) -> Matrix:
    """For each session, the geometric mean length of its account's sessions on this side."""
    sums = np.bincount(accounts.owners, np.log(accounts.lengths) * side)
    counts = np.maximum(np.bincount(accounts.owners, side), 1)
    return np.asarray(np.exp(sums / counts).round()[accounts.owners])
