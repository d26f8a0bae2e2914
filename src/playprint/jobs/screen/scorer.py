"""Oddness: minus the logarithm of the share of ordinary players who are as odd.

There is a norm for each state that telemetry may leave play in, and the share is averaged over
the states that a player's may be in. So a flag hangs on whole play only where it is seen to be
whole. Likeness to the banned and the calendar are put on the same scale, and the largest counts.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.counts import Counts, Tally
from playprint.jobs.screen.banned import Likeness
from playprint.jobs.screen.copies import States
from playprint.jobs.screen.groups import Centre
from playprint.jobs.screen.norm import CountNorm, Rarity, Standard
from playprint.jobs.screen.owners import folds_of
from playprint.jobs.screen.sample import BANNED, CLEARED, ScreenSample
from playprint.jobs.screen.waking import Waking
from playprint.parallel import Workers
from playprint.play.spoiling import WHOLE, spoilt_at_random
from playprint.play.table import Play
from playprint.play.tidying import Tidying
from playprint.play.units import angles

_ONE_IN_5, _ONE_IN_100 = np.log([5, 100])
# Whoever is sure to be less odd than this share of ordinary players is scored in one state, which
# moves nobody odder and saves half of the work. At 0.1 the AUROC of the chess and mouse bots fell.
_PLAIN = 0.2


class Scores(NamedTuple):
    """An entry for each player."""

    play: Matrix
    likeness: Matrix
    calendar: Matrix
    grouped: Matrix
    """A large group shapes the norm, yet may be bots. So its members rank as if it were oddest."""
    groups: Indices
    states: Indices
    """The likeliest."""
    settled: Flags
    """Whether it is so like the banned that it is no part of the population."""

    @property
    def oddness(self) -> Matrix:
        oddness = np.max([self.play, self.likeness, self.calendar, self.grouped], 0)
        return np.asarray(oddness)


@dataclass(frozen=True, eq=False)
class _State:
    """The population in one state."""

    norm: CountNorm
    standard: Standard
    rarity: Rarity
    apart: CountNorm
    """Of the players outside all groups, which shows the groups best."""
    centres: tuple[Centre, ...]
    likeness: Rarity | None = None

    def oddness(self, distances: Matrix, lengths: Indices) -> Matrix:
        return self.rarity(self.standard(distances, lengths), lengths)


@dataclass(frozen=True, eq=False)
class Scorer:
    tidying: Tidying
    counts: Counts
    chances: States
    states: tuple[_State, ...]
    groups: Matrix
    """(groups, 3): each one's share, and the least and the most oddness of its members."""
    likeness: Likeness | None
    subtle_bans: bool
    waking: Waking | None
    cleared: tuple[dict[str, int], Tally]
    """The row of each cleared account, by its key, in a tally of the play that was reviewed."""
    seen: dict[int, float]
    """The oddness of the sample's play when left out of the norm, by a digest of its counts."""

    def tally(self, events: Play) -> tuple[Tally, Counter[str]]:
        events, left_out = self.tidying(events)
        return self.counts.tally(events.sequences, events.first), left_out

    def __call__(self, tally: Tally, keys: list[str] | None, calendar: Singles | None) -> Scores:
        """`keys` stand for the players' ids."""
        found = self._scores(tally, calendar)
        found.play[:] = list(map(self.seen.get, _digests(tally), found.play.tolist()))
        found.play[:] = self.weighed(found.play)
        rows = np.array([self.cleared[0].get(key, -1) for key in keys or ()], int)
        if len(again := np.flatnonzero(rows >= 0)):
            since = self._scores(tally[again], None, self.cleared[1][rows[again]])
            for own, other in (
                (found.play, self.weighed(since.play)),
                (found.likeness, since.likeness),
            ):
                own[again] = np.minimum(own[again], other)
            found.calendar[again] = 0
        return found

    def weighed(self, play: Matrix) -> Matrix:
        """Where the banned are not odd, mere oddness has a say only near the top hundredth."""
        return np.asarray(play - 3 * np.maximum(_ONE_IN_100 - play, 0) * self.subtle_bans)

    def _scores(
        self, tally: Tally, calendar: Singles | None, earlier: Tally | None = None
    ) -> Scores:
        """With `earlier` play of the same players, only what has changed since counts."""

        def scores(norm: CountNorm, rows: Any) -> Singles:
            own = norm.scores(tally, rows)
            return own if earlier is None else (own - norm.scores(earlier, rows)) * 0.5**0.5

        chances, lengths = self.chances(tally), tally.lengths
        play, held = np.zeros(chances.shape), np.zeros((len(tally), len(self.groups) + 1))

        def measure(wanted: Flags) -> None:
            for number in np.flatnonzero(wanted.any(0)):
                state, rows = self.states[number], np.flatnonzero(wanted[:, number])
                distances = state.norm.distances(scores(state.norm, rows))
                play[rows, number] = state.oddness(distances, lengths[rows])

        measure(likeliest := _likeliest(chances))
        measure((_heeded(play, chances) > 0) & ~likeliest)
        oddness = _mixed(play, chances)
        for number, state in enumerate(self.states if len(self.groups) else ()):
            own = scores(state.apart, rows := np.flatnonzero(chances[:, number]))
            for group, centre in enumerate(state.centres):
                held[rows, group] += chances[rows, number] * centre.holds(state.apart, own)
        held[:, -1] = 1 / 3
        held[:, :-1] *= (self.groups[:, 1] <= oddness[:, None]) & (
            oddness[:, None] <= self.groups[:, 2]
        )
        groups = held.argmax(1)
        ranks = grouped(self.groups[:, 0], groups, oddness)
        likeness, settled = np.zeros(len(tally)), np.zeros(len(tally), bool)
        if self.likeness is not None:
            own = scores(self.states[WHOLE].apart, slice(None))
            like, settled = self.likeness(own), self.likeness.clearly(own)
            rarities = [each.likeness(like, lengths) for each in self.states if each.likeness]
            likeness = _mixed(np.column_stack(rarities), chances) + 1e-9
        return Scores(
            oddness,
            likeness,
            np.zeros(len(tally)) if calendar is None or not self.waking else self.waking(calendar),
            ranks,
            np.where(groups == held.shape[1] - 1, -1, groups),
            chances.argmax(1),
            settled,
        )


class Fit(NamedTuple):
    """A scorer, with its sample in each state and the oddness of those when left out."""

    scorer: Scorer
    tallies: list[Tally]
    oddness: Matrix
    """(states, players)"""


def fit(sample: ScreenSample, pool: Workers) -> Fit:
    tidying, kept = Tidying.learn(sample.events), sample.ordinary
    events = tidying(sample.events)[0]
    ordinary = events.take(np.flatnonzero(kept))
    counts = Counts.learn(ordinary.sequences, angles(ordinary))
    spoilt, pool = spoilt_at_random(events, tidying.repeats_are_play), pool.local()
    tallies = list(pool.map(_tally, counts, spoilt, "Cutting and thinning play"))
    states = States.fit(tallies, kept)
    chances = [states(each) for each in tallies]
    shared = sample, tallies, chances, counts.n_of_channels
    fitted = list(pool.map(_state, shared, range(len(tallies)), "Finding the norm"))
    norms = [state for state, _ in fitted]
    play = [
        _mixed(np.column_stack([own[n] for _, own in fitted]), c) for n, c in enumerate(chances)
    ]
    likeness = None
    if (banned := sample.verdicts == BANNED).any():
        scores = [norms[WHOLE].apart.scores(each) for each in tallies]
        likeness = Likeness.fit(scores[WHOLE][banned], scores[WHOLE][: sample.n_learnt])
        for n, own in enumerate(scores if likeness else ()):
            assert likeness is not None
            rarity = Rarity.fit(likeness(own[kept]), tallies[n].lengths[kept], 0.5)
            norms[n] = replace(norms[n], likeness=rarity)
    groups = []
    for group in range(sample.groups.max() + 1):
        members = sample.groups == group
        # A large group is in the norm, so a true member is not very odd. A small one is not in it.
        span = 0.0, max(float(np.quantile(play[WHOLE][members], 0.9)), _ONE_IN_100)
        span = span if sample.shaping[members][0] else (_ONE_IN_100, np.inf)
        groups.append((members.sum() / sample.n_learnt, *span))
    cleared = np.flatnonzero(sample.verdicts == CLEARED)
    scorer = Scorer(
        tidying,
        counts,
        states,
        tuple(norms),
        np.reshape(groups, (-1, 3)),
        likeness,
        likeness is not None and bool(np.median(play[WHOLE][banned]) < _ONE_IN_5),
        None if sample.calendar is None else Waking.fit(sample.calendar[kept]),
        ({events.players[p]: row for row, p in enumerate(cleared)}, tallies[WHOLE][cleared]),
        dict(zip(_digests(tallies[WHOLE]), play[WHOLE].tolist(), strict=True)),
    )
    oddness = play
    if likeness or scorer.waking:
        found = (scorer._scores(each, sample.calendar) for each in tallies)
        oddness = [
            each._replace(play=scorer.weighed(own), grouped=0 * own).oddness
            for each, own in zip(found, play, strict=True)
        ]
    ranks = [grouped(scorer.groups[:, 0], sample.groups, each) for each in play]
    return Fit(scorer, tallies, np.where(sample.groups < 0, oddness, ranks))


def _tally(counts: Counts, events: Play) -> Tally:
    return counts.tally(events.sequences, events.first)


def _state(
    shared: tuple[ScreenSample, list[Tally], list[Matrix], int], number: int
) -> tuple[_State, list[Matrix]]:
    """One state's norm, and under it the oddness of every copy that may be in that state."""
    sample, tallies, chances, n_of_channels = shared
    own, kept, folds = tallies[number], sample.ordinary, np.zeros(len(sample.owners), int)
    shaping = sample.shaping
    folds[shaping] = folds_of(sample.owners[shaping])
    distances = np.zeros((len(tallies), len(own), 4))
    for fold in np.unique(folds):
        norm = CountNorm.fit(own[shaping & (folds != fold)], n_of_channels)
        for n, tally in enumerate(tallies):
            rows = (folds == fold) & ((chances[n][:, number] > 0) | (n == number))
            distances[n, rows] = norm.distances(norm.scores(tally, rows))
    norm, lengths = CountNorm.fit(own[shaping], n_of_channels), own.lengths[shaping]
    apart = norm if (shaping == kept).all() else CountNorm.fit(own[kept], n_of_channels)
    standard = Standard.fit(distances[number, shaping], lengths)
    rarity = Rarity.fit(standard(distances[number, shaping], lengths), lengths, 0.5, 1 / 40)
    members = (apart.scores(own[sample.groups == g]) for g in range(sample.groups.max() + 1))
    state = _State(norm, standard, rarity, apart, tuple(Centre.of(apart, each) for each in members))
    return state, [state.oddness(d, t.lengths) for d, t in zip(distances, tallies, strict=True)]


def grouped(shares: Matrix, groups: Indices, oddness: Matrix) -> Matrix:
    """The rank of a group's middle if it were the log's oddest part, short of a flag."""
    return np.asarray(
        np.append(-np.log(np.maximum(shares / 2, 0.025)), -np.inf)[groups] + oddness / 100
    )


def _mixed(oddness: Matrix, chances: Matrix) -> Matrix:
    """One figure from each player's oddness in the states that are heeded."""
    return np.asarray(-special.logsumexp(-oddness, 1, _heeded(oddness, chances)))


def _heeded(oddness: Matrix, chances: Matrix) -> Matrix:
    """The states' chances, or the likeliest alone if no other could make the player odd."""
    likeliest = _likeliest(chances)
    plain = chances[likeliest] * np.exp(-oddness[likeliest]) > _PLAIN
    return np.where(plain[:, None], likeliest, chances)


def _likeliest(chances: Matrix) -> Flags:
    return np.asarray(np.arange(chances.shape[1]) == chances.argmax(1)[:, None])


def _digests(tally: Tally) -> list[int]:
    """64 bits that stand for each player's counts."""
    weights = np.random.default_rng(0).integers(2**63, size=tally.hits.shape[1])
    found: list[int] = (tally.hits.astype(np.int64) @ weights).tolist()
    return found
