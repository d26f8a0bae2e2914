"""Matching accounts to owners, with probabilities that leave room for none of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.features.scaling import Table
from playprint.parallel import Workers
from playprint.population.fingerprints import Matrix
from playprint.population.match_calibration import MatchCalibration, Prints

_SHORTLIST = 200
_KEPT = 10  # matches at least, to group accounts by
_BLOCK = 8_000_000  # similarities at a time
_PER_EVENT = 0.5  # the most evidence that one event can give, as a log ratio
_HIGHEST_PRIOR = 0.8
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

    calibration: MatchCalibration
    units: Table
    known: Prints
    variety: Matrix
    itself: bool
    n_learnt: int

    def __len__(self) -> int:
        return len(self.units) - self.itself

    def match(
        self, units: Table, accounts: Prints, variety: Matrix, top: int, pool: Workers
    ) -> tuple[Found, Matrix, float]:
        """The matches, their probabilities, and the prior that an account has a match at all."""
        step = max(1, _BLOCK // max(len(self), 100 * _SHORTLIST))
        starts = range(0, len(units), step)
        shared = self, units, accounts, variety, step, min(max(top, _KEPT), len(self))
        blocks = pool.map(_block, shared, starts, "Matching")
        found = Found(*map(np.concatenate, zip(*blocks, strict=True)))
        if not self.itself and len(self) > 1:
            # All but an account's best match are strangers, whose ratios should average 1 at most.
            # They do not where people are more alike than those that were learnt from.
            strangers = found.ratios[:, 1:].sum(1) / (len(self) - 1)
            excess = max(1.0, np.minimum(strangers, np.quantile(strangers, 0.95)).mean())
            found = found._replace(ratios=found.ratios / excess, totals=found.totals / excess)
        prior = _prior(found.totals / len(self), 0.1 if self.itself else 0.5)
        lengths = np.minimum(accounts.lengths, self.known.lengths[found.known[:, 0]])
        return found, found.ratios / self._weight(found.totals, lengths, prior)[:, None], prior

    def group(self, found: Found, prior: float) -> list[list[int]]:
        """Join the surest pairs first, where the odds of one owner are about two to one."""

        def likely(ratios: Any, lengths: Any) -> Any:
            return 2 * ratios > self._weight(ratios, lengths, prior / (2 - prior))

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
            rows, columns = np.array(small[:_COMPARED]), np.array(large[:_COMPARED])
            ours, theirs = self.known.pick(rows[:, None]), self.known.pick(columns)
            logs = self.calibration.log_ratios(
                self.units[rows] @ self.units[columns].T, ours, theirs
            )
            ratio = _ratios(logs.mean(), min(self.variety[rows].max(), self.variety[columns].max()))
            if not likely(ratio, min(ours.lengths.max(), theirs.lengths.max())):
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


def _block(shared: tuple[Gallery, Table, Prints, Matrix, int, int], start: int) -> Found:
    gallery, units, accounts, variety, step, top = shared
    rows = np.arange(start, min(start + step, len(units)))
    similarities = units[rows] @ gallery.units.T
    if gallery.itself:
        similarities[rows - start, rows] = -2
    size = min(max(_SHORTLIST, top), len(gallery))
    short = np.argpartition(similarities, -size)[:, -size:]
    similarities = np.take_along_axis(similarities, short, 1).clip(-1, 1)
    sides = accounts.pick(rows[:, None]), gallery.known.pick(short)
    logs = gallery.calibration.log_ratios(similarities, *sides)
    ratios = _ratios(logs, variety[rows, None])
    # Those off the shortlist count as much as its weakest, and at most as no evidence.
    totals = ratios.sum(1) + (len(gallery) - size) * np.minimum(ratios.min(1), 1)
    best = (rows - start)[:, None], np.lexsort((short, -logs))[:, :top]
    return Found(short[best], similarities[best].astype(np.float64), ratios[best], totals)


def _ratios(logs: Any, variety: Any) -> Any:
    """Likelihood ratios, held under the square of the odds of an account's `variety`.

    Play that only repeats itself looks the same whoever is behind it, and lies so far from the
    population's that any two such accounts would seem to be one.
    """
    doubt = np.square(1 / np.maximum(variety, 0.01) - 1)
    return 1 / (np.exp(-np.clip(logs, -300, 300)) + doubt)


def _prior(evidence: Matrix, start: float) -> float:
    """The share of accounts that have a match, by expectation-maximisation.

    `start` always counts as a quarter as many accounts again, so only clear evidence moves it.
    """
    prior, weight = start, 4 + len(evidence) / 4
    for _ in range(50):
        present = prior * evidence / (prior * evidence + 1 - prior)
        prior = (present.sum() + weight * start) / (len(present) + weight)
    return min(float(prior), _HIGHEST_PRIOR)
