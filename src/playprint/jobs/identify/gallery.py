"""Matching accounts to owners, with probabilities that leave room for none of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playprint.arrays import Indices, Matrix, Singles
from playprint.jobs.identify.calibration import AccountClues, MatchCalibration
from playprint.jobs.learn.reference_sample import ReferenceSample
from playprint.parallel import Workers

_SHORTLIST = 200  # known players who are weighed one by one. The rest count as the weakest of them
_KEPT = 10  # matches at least, to group accounts by
_BLOCK = 8_000_000  # similarities at a time
_PER_EVENT = 0.5  # the most evidence that one event can give, as a log ratio
# So that a match always needs evidence of its own, however many others have one.
_HIGHEST_PRIOR = 0.8
_USUALLY = 0.1  # of one log's accounts have a match, unless they show otherwise
_LOG_RATIOS = np.arange(0, 20, 0.25)
# People learnt from, at which log ratios are halved. With 26 StarCraft II players it took the
# strangers with a match above 50% from 15% to 6%, over 80 splits, at about the same Brier score.
_TEMPERED = 24
_COMPARED = 20  # accounts of each group, when two may join
_VARIETY_MARGIN = 0.1  # about what luck moves a share of a hundred events by


class BestMatches(NamedTuple):
    """For each account, its best matches in falling order, and how much all of them weigh."""

    known: Indices
    similarities: Matrix
    ratios: Matrix
    totals: Matrix
    """The sum of its likelihood ratios against every known player."""
    counts: Matrix
    """For each block of accounts, how many of its pairs have each of `_LOG_RATIOS`."""


@dataclass(frozen=True, eq=False)
class Gallery:
    """The known players. If `itself`, they are also the accounts, and none may match itself."""

    calibration: MatchCalibration
    units: Singles
    known: AccountClues
    variety: Matrix
    itself: bool
    n_people: float
    """How many different people the odds were learnt from."""

    def __len__(self) -> int:
        return len(self.units) - self.itself

    def match(
        self, units: Singles, accounts: AccountClues, variety: Matrix, top: int, pool: Workers
    ) -> tuple[BestMatches, Matrix, float]:
        """The matches, their probabilities, and a prior.

        That is the chance that an account has a match, or in one log that a pair has one owner.
        """
        step = max(1, _BLOCK // max(len(self), 100 * _SHORTLIST))
        starts = range(0, len(units), step)
        shared = self, units, accounts, variety, step, min(max(top, _KEPT), len(self))
        blocks = pool.map(_block, shared, starts, "Matching")
        found = BestMatches(*map(np.concatenate, zip(*blocks, strict=True)))
        if self.itself:
            prior = _pair_prior(found.counts.sum(0), len(self))
            lengths = np.minimum(accounts.lengths[:, None], accounts.lengths[found.known[:, :1]])
            odds = prior / (1 - prior) * self._doubted(found.ratios, lengths)
            return found, odds / (1 + odds), prior
        # All but an account's best match are strangers, whose ratios should average 1 at most.
        # They do not where people are more alike than those that were learnt from.
        strangers = found.ratios[:, 1:].sum(1) / max(len(self) - 1, 1)
        excess = max(1.0, np.minimum(strangers, np.quantile(strangers, 0.95)).mean())
        ratios, totals = found.ratios / excess, found.totals / excess
        prior = _prior(totals / len(self))
        lengths = np.minimum(accounts.lengths, self.known.lengths[found.known[:, 0]])
        # All the known, a stranger, and a stranger who plays alike.
        weights = totals + len(self) * ((1 - prior) / prior + totals / self._rarest(lengths))
        return found, ratios / weights[:, None], prior

    def group(self, found: BestMatches, prior: float) -> list[list[int]]:
        """Join the surest pairs first, where the odds of one owner are two to one."""

        def likely(ratios: Any, lengths: Any) -> Any:
            return prior * self._doubted(ratios, lengths) > 2 * (1 - prior)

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
            variety = min(self.variety[rows].max(), self.variety[columns].max())
            ratio = self._ratios(logs.mean(), variety)
            if not likely(ratio, min(ours.lengths.max(), theirs.lengths.max())):
                refused.add(key)
                continue
            large += small
            for account in small:
                groups[account] = large
        return [group for first, group in enumerate(groups) if len(group) > 1 and group[0] == first]

    def surest(self, prior: float) -> float:
        """The highest probability that a population of this size can vouch for."""
        others = min(1 / prior, len(self)) if self.itself else len(self)
        return 1 / (1 + others / self.n_people**2)

    def _rarest(self, lengths: Any) -> Any:
        """Among how many strangers one may play just as an account does.

        Nothing shows such doubles to be rarer than one in the pairs of people that were learnt
        from, and a few events cannot rule one out.
        """
        return np.exp(np.minimum(_PER_EVENT * lengths, 2 * math.log(self.n_people)))

    def _doubted(self, ratios: Any, lengths: Any) -> Any:
        return 1 / (1 / ratios + 1 / self._rarest(lengths))

    def _ratios(self, logs: Any, variety: Any, *, tempered: bool = True) -> Any:
        """Likelihood ratios, held under the square of the odds of an account's `variety`.

        Play that only repeats itself looks the same whoever is behind it, and lies so far from
        the population's that any two such accounts would seem to be one. And among few people
        there are few lookalikes to learn from, so evidence for a match is then tempered.
        """
        if tempered:
            logs = np.minimum(logs, logs / (1 + (_TEMPERED / self.n_people) ** 2))
        doubt = np.square(1 / np.maximum(variety, 0.01) - 1)
        return 1 / (np.exp(-np.clip(logs, -300, 300)) + doubt)


def _block(
    shared: tuple[Gallery, Singles, AccountClues, Matrix, int, int], start: int
) -> BestMatches:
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
    ratios = gallery._ratios(logs, variety[rows, None])
    # Those off the shortlist count as much as its weakest, and at most as no evidence.
    totals = ratios.sum(1) + (len(gallery) - size) * np.minimum(ratios.min(1), 1)
    best = (rows - start)[:, None], np.lexsort((short, -logs))[:, :top]
    plain = gallery._doubted(gallery._ratios(logs, variety[rows, None], tempered=False), np.inf)
    steps = np.searchsorted(_LOG_RATIOS, np.log(plain).ravel())
    counts = np.bincount(steps, minlength=len(_LOG_RATIOS) + 1)[None, 1:].astype(np.float64)
    return BestMatches(
        short[best], similarities[best].astype(np.float64), ratios[best], totals, counts
    )


def _prior(evidence: Matrix) -> float:
    """The share of accounts that have a match, by expectation-maximisation.

    A half always counts as a quarter as many accounts again, so only clear evidence moves it.
    """
    prior, weight = 0.5, 4 + len(evidence) / 4
    for _ in range(50):
        present = prior * evidence / (prior * evidence + 1 - prior)
        prior = (present.sum() + weight / 2) / (len(present) + weight)
    return min(float(prior), _HIGHEST_PRIOR)


def _pair_prior(counts: Matrix, n_others: int) -> float:
    """The share of pairs that have one owner, from how many have each of `_LOG_RATIOS`.

    It is no less than one account in ten having a match. Only the pairs that are likelier than
    not count, since many faint likenesses would otherwise vouch for each other.
    """
    prior, least = _HIGHEST_PRIOR / 4, _USUALLY / n_others
    for _ in range(50):
        odds = prior / (1 - prior) * np.exp(_LOG_RATIOS)
        likely = (counts * (odds > 1) * odds / (1 + odds)).sum() / (n_others * (n_others + 1))
        prior = min(max(float(likely), least), _HIGHEST_PRIOR / 4)
    return prior


@dataclass(frozen=True, eq=False)
class Variety:
    """How much a player's play says, beside the population's: little, if it only repeats itself.

    From 0 to 1, where 1 is as unpredictable as ordinary play, or more.
    """

    families: tuple[dict[int, float], ...]
    """For the actions and for the numbers: each column of repeats, and its usual least surprise."""

    @classmethod
    def of(cls, reference: ReferenceSample) -> Variety:
        extractor, families = reference.extractor, []
        for columns in ([extractor.n_signals + extractor.habits.loops], extractor.signals.repeats):
            usual = {c: _least(1 - reference.rows[reference.ordinary, c]) for c in columns}
            families.append({column: least for column, least in usual.items() if least})
        return cls(tuple(filter(None, families)))

    def __call__(self, rows: Singles) -> Matrix:
        """The actions must vary, and so must one of the numbers."""
        variety = np.ones(len(rows))
        for family in self.families:
            ratios = (1 - rows[:, list(family)]) / list(family.values())
            variety = np.fmin(variety, np.fmax.reduce(ratios, 1))
        return variety


def _least(surprises: Singles) -> float:
    """Clearly less than nearly all players show. It is 0 if most of them only repeat."""
    if not len(surprises := surprises[~np.isnan(surprises)]):
        return 0.0
    low, median = np.quantile(surprises, [0.05, 0.5]).tolist()
    low = max(low, median / 2)  # idle players would drag it down
    return float(max(low - _VARIETY_MARGIN, low / 3))
