"""Matching accounts to owners, with probabilities that leave room for none of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.parallel import Workers
from playprint.population.fingerprints import Matrix
from playprint.population.odds import Odds, Prints, cosines

_SHORTLIST = 200
_KEPT = 10  # matches at least, to group accounts by
_BLOCK = 4_000_000  # similarities at a time
_PER_EVENT = 0.5  # the most evidence that one event can give, as a log ratio
_PRIOR = (0.02, 0.8)
_COMPARED = 20  # accounts of each group, when two may join


class Found(NamedTuple):
    """For each account, its best matches in falling order, and how much all of them weigh."""

    known: NDArray[np.int64]
    similarities: Matrix
    ratios: Matrix
    totals: Matrix
    """The sum of its likelihood ratios against every known player."""


@dataclass(frozen=True, eq=False)
class Gallery:
    """The known players. If `itself`, they are also the accounts, and none may match itself."""

    odds: Odds
    known: Prints
    itself: bool
    n_learnt: int

    def __len__(self) -> int:
        return len(self.known.points) - self.itself

    def match(self, accounts: Prints, top: int, pool: Workers) -> tuple[Found, Matrix, float]:
        """The matches, their probabilities, and the prior that an account has a match at all."""
        step = max(1, _BLOCK // max(len(self), 10 * _SHORTLIST))
        starts = range(0, len(accounts.points), step)
        shared = self, accounts, step, min(max(top, _KEPT), len(self))
        blocks = pool.map(_block, shared, starts, "Matching")
        found = Found(*map(np.concatenate, zip(*blocks, strict=True)))
        prior = _prior(found.totals / len(self))
        lengths = np.minimum(accounts.lengths, self.known.lengths[found.known[:, 0]])
        return found, found.ratios / self._weight(found.totals, lengths, prior)[:, None], prior

    def group(self, found: Found, prior: float) -> list[list[int]]:
        """Join the surest pairs first, where two groups are more likely one owner's than not."""

        def likely(ratios: Any, lengths: Any) -> Any:
            return 2 * ratios > self._weight(ratios, lengths, prior)

        lengths = self.known.lengths
        links = likely(found.ratios, np.minimum(lengths[:, None], lengths[found.known]))
        order = np.argsort(-found.ratios[links], kind="stable")
        pairs = np.column_stack([np.nonzero(links)[0], found.known[links]])[order]
        groups, refused = [[account] for account in range(len(lengths))], set()
        for a, b in pairs.tolist():
            small, large = sorted((groups[a], groups[b]), key=len)
            key = small[0], len(small), large[0], len(large)
            if small is large or key in refused:
                continue
            ours, theirs = (self.known.pick(each[:_COMPARED]) for each in (small, large))
            logs = self.odds.log_ratios(ours.points @ theirs.points.T, _down(ours), theirs)
            if not likely(_ratios(logs.mean()), min(ours.lengths.max(), theirs.lengths.max())):
                refused.add(key)
                continue
            large += small
            for account in small:
                groups[account] = large
        return [group for first, group in enumerate(groups) if len(group) > 1 and group[0] == first]

    @property
    def surest(self) -> float:
        """The highest probability that a population of this size can vouch for."""
        return 1 / (1 + len(self) / self.n_learnt**2)

    def _weight(self, totals: Any, lengths: Any, prior: float) -> Any:
        """What a ratio is divided by: all the known, a stranger, and a stranger who plays alike.

        Nothing shows such doubles to be rarer than one in the pairs of players that were learnt
        from, and a few events cannot rule one out.
        """
        rarest = np.exp(np.minimum(_PER_EVENT * lengths, 2 * math.log(self.n_learnt)))
        return totals + len(self) * ((1 - prior) / prior + totals / rarest)


def _block(shared: tuple[Gallery, Prints, int, int], start: int) -> Found:
    gallery, accounts, step, top = shared
    ours, known = accounts.pick(slice(start, start + step)), gallery.known
    similarities = ours.points @ known.points.T
    if gallery.itself:
        np.fill_diagonal(similarities[:, start:], -2)
    size = min(max(_SHORTLIST, top), len(gallery))
    short = np.argpartition(-similarities, size - 1)[:, :size]
    similarities = np.take_along_axis(similarities, short, 1).clip(-1, 1)
    theirs = Prints(known.points, known.lengths[short], known.crowding[short])
    ratios = _ratios(gallery.odds.log_ratios(similarities, _down(ours), theirs))
    # Those off the shortlist count as much as its weakest, and at most as no evidence.
    totals = ratios.sum(1) + (len(gallery) - size) * np.minimum(ratios.min(1), 1)
    best = np.lexsort((short, -ratios))[:, :top]
    chosen, ratios = (np.take_along_axis(each, best, 1) for each in (short, ratios))
    alike = np.column_stack([cosines(ours, known.pick(column)) for column in chosen.T])
    return Found(chosen, alike, ratios, totals)


def _down(prints: Prints) -> Prints:
    """As a column, to broadcast against a row."""
    return Prints(prints.points, prints.lengths[:, None], prints.crowding[:, None])


def _ratios(logs: Any) -> Any:
    return np.exp(np.minimum(logs, 300))


def _prior(evidence: Matrix) -> float:
    """The share of accounts that have a match, by expectation-maximisation from one half."""
    prior = 0.5
    for _ in range(50):
        present = prior * evidence / (prior * evidence + 1 - prior)
        prior = (present.sum() + 2) / (len(present) + 4)
    return float(np.clip(prior, *_PRIOR))
