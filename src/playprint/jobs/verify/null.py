"""The null distribution: how far apart ordinary accounts' sessions lie, drift and bad days too."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from playprint.arrays import Indices, Matrix, Singles
from playprint.jobs.verify import splits
from playprint.jobs.verify.accounts import Accounts
from playprint.jobs.verify.splits import Sides

FEWEST_ACCOUNTS = 10  # that must have a window's number of sessions

_WIDEST = 12  # sessions that are set against each other. Over more, people's drift outgrows noise
_WINDOWS = 3000
_SMALL = 0.8  # of the score that 95% of accounts reach when spliced from two
_TAIL = 0.15  # of the scores, which are smoothed since they come from few people


class Question(NamedTuple):
    """What is asked of a window of `size` sessions."""

    kind: str
    """"changed hands", "shared" or "last"."""
    size: int
    n_last: int = 0

    def ask(self, grams: Matrix, noise: Matrix) -> tuple[Matrix, Sides]:
        if self.kind == "last":
            return splits.last(grams, noise, self.n_last)
        return (splits.shared if self.kind == "shared" else splits.changed_hands)(grams, noise)


def grams_of(vectors: Singles, windows: Indices) -> Matrix:
    """The similarities within each row of sessions."""
    parts = (vectors[each] for each in np.array_split(windows, 1 + len(windows) // 2000))
    return np.concatenate([each @ each.transpose(0, 2, 1) for each in parts]).astype(np.float64)


def widest(accounts: Accounts) -> int:
    """The most sessions that these accounts can give a null distribution for."""
    counts = np.sort(accounts.counts)[::-1][FEWEST_ACCOUNTS - 1 :]
    return min(int(counts[0]), _WIDEST) if len(counts) else 0


class Sessions(NamedTuple):
    """Some accounts' fingerprints. Account `a` has `first[a] : first[a + 1]`."""

    vectors: Singles
    noise: Matrix
    first: Indices

    def windows(self, size: int) -> Indices:
        """Runs of sessions, about as many from each account that has enough, if enough have."""
        counts = np.diff(self.first)
        if len(able := np.flatnonzero(counts >= size)) < FEWEST_ACCOUNTS:
            return np.empty((0, size), np.int64)
        each = max(_WINDOWS // len(able), 1)
        steps = (np.arange(each) + 0.5) / each
        starts = self.first[able, None] + (steps * (counts[able, None] - size + 1)).astype(int)
        return np.asarray(starts.reshape(-1, 1) + np.arange(size))

    def scores(self, question: Question, windows: Indices) -> Matrix:
        return question.ask(grams_of(self.vectors, windows), self.noise[windows] * [1, 0])[0]


@dataclass(frozen=True, eq=False)
class NullScores:
    usual: Sessions
    own: Sessions
    """A sample of the log that is judged."""
    widest: int
    _learnt: dict[Question, tuple[Matrix, float]] = field(default_factory=dict)

    def log_p(self, question: Question, scores: Matrix) -> Matrix:
        """The log of the share of ordinary windows that score as high."""
        usual = self._scores(question)[0]
        above = len(usual) - np.searchsorted(usual, scores)
        # By quantiles, since the population has its own stolen accounts.
        start, far = np.quantile(usual, [1 - _TAIL, 1 - _TAIL / 4])
        tail = np.log(_TAIL) - (scores - start) / max((far - start) / np.log(4), 1e-3)
        return np.where(scores > start, tail, np.log((above + 1) / (len(usual) + 1)))

    def floor(self, question: Question, scores: Matrix) -> Matrix:
        """The least log p-value that a change of this size may get.

        A few people cannot vouch that nobody ever changes their keys or their role. So a change
        that is smaller than nearly any between two people is never rarer than one in a hundred.
        """
        return np.asarray(np.log(0.01) * np.square(scores / self._scores(question)[1]))

    def _scores(self, question: Question) -> tuple[Matrix, float]:
        """Ordinary windows' scores, and one that nearly all changes of hands exceed."""
        if question not in self._learnt:
            usual = np.sort(self.usual.scores(question, self.usual.windows(question.size)))
            # The people whom the fingerprints were learnt from lie further apart than others do.
            people, share = self.own, _SMALL
            if not len(windows := people.windows(question.size)):
                people, share, windows = self.usual, _SMALL / 2, self.usual.windows(question.size)
            cut = question.size - (question.n_last or question.size // 2)
            others = windows[np.random.default_rng(0).permutation(len(windows))]
            owners = (
                np.searchsorted(people.first, each[:, 0], "right") for each in (windows, others)
            )
            spliced = np.hstack([windows[:, :cut], others[:, cut:]])[np.not_equal(*owners)]
            least = np.quantile(people.scores(question, spliced), 0.05)
            self._learnt[question] = usual, max(share * float(least), 1e-3)
        return self._learnt[question]
