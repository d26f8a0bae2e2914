"""Whether a log's ids are a few people's, and which ids are likely one person's."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from playprint.arrays import Indices, Matrix
from playprint.features.counts import Counts, Tally
from playprint.jobs.screen.norm import FOLDS, Standard, left_out
from playprint.play.table import Play

# On StarCraft II's logs nine in ten pairs of one person's games lie within this share of the
# median distance, and nine in ten pairs of two people's beyond 0.35.
_ONE_PERSON = 0.15
# Spreads by which ids look odder once their likely owner is left out of the norm. It is 3.7 and
# 4.6 on those logs, and at most 0.4 on six logs of chess, mouse, poker, Hanabi and simulated play.
_DEPENDENT = 1.2
_LARGEST = 0.25  # a likely owner of more of the ids is a class or a faction


def likely_owners(events: Play, counts: Counts, tally: Tally) -> Indices | None:
    """A number for each id's owner, or None if the ids may as well be different people.

    They may unless a stranger would look much odder than an id of someone in the log.
    """
    halves = _halves(events, counts)
    products = halves[0] @ halves[1].T
    # The halves' noise is independent, so it drops out of the product of their differences.
    squares = np.add.outer(products.diagonal(), products.diagonal()) - products - products.T
    pairs = squares[np.triu_indices(len(squares), 1)]
    if np.median(pairs) <= 0:
        return None
    tree = linkage(np.maximum(pairs, 0), "average")
    owners = fcluster(tree, _ONE_PERSON * np.median(pairs), "distance") - 1
    if np.bincount(owners).max() > _LARGEST * len(owners) or 2 * owners.max() > len(owners):
        return None
    everyone, parted = np.ones(len(owners), bool), (np.arange(len(owners)), owners)
    by_id, by_owner = (left_out(tally, everyone, folds_of(p), counts.n_of_channels) for p in parted)
    effects = np.median(by_owner - by_id, 0) / Standard.fit(by_id, tally.lengths).spreads
    return owners.astype(np.int64) if effects.max() > _DEPENDENT else None


def folds_of(owners: Indices) -> Indices:
    """Folds of about one size that part no owner's ids."""
    _, numbers, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[numbers] % FOLDS


def _halves(events: Play, counts: Counts) -> list[Matrix]:
    """Each id's first and third quarters, and the other two, with lasting features weighted up."""
    owners, sides = events.owners, []
    quarters = 4 * (np.arange(len(owners)) - events.cuts[owners]) // events.lengths[owners]
    for side in (0, 1):
        half = events.only((quarters % 2 == side) | (events.lengths < 4)[owners])
        tally = counts.tally(half.sequences, half.first)
        angles, seen = np.arcsin(np.sqrt(tally.shares)), tally.trials > 0
        sides.append(seen * (angles - (seen * angles).sum(0) / np.maximum(seen.sum(0), 1)))
    noise = np.square(sides[0] - sides[1]).mean(0) / 2 + 1e-3
    lasting = np.maximum((sides[0] * sides[1]).mean(0), 0)
    return [side * np.sqrt(lasting / (lasting + noise) / noise) for side in sides]
