"""Accounts -> how typical of one hand each is, and which sessions would be another's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playprint.arrays import Indices, Matrix, Singles
from playprint.jobs.verify.accounts import Accounts
from playprint.jobs.verify.fingerprints import Noise, SessionMeter
from playprint.jobs.verify.null import NullScores, Question, grams_of
from playprint.jobs.verify.splits import Sides, similarity_of_last

_SHARED = 0.1  # of the false alarms go to shared accounts, and the rest to changes of hands
_FAINT = 0.0005  # a p-value above which signs of sharing are discounted
_CLEARLY = 1.15  # times the evidence of one change of hands, for sessions in turn to be the finding
_USUAL = 8  # of the owner's sessions, that another is set against

Questions = dict[Question, list[tuple[int, float, list[int]]]]
"""For each question: an account, the log of its number of chances, and sessions."""


class Findings(NamedTuple):
    log_p: Matrix
    """For each account."""
    floor: Matrix
    """For each account, the least that `log_p` may become."""
    other: Sides
    """For each session, whether it would be the other hand's."""


@dataclass(frozen=True, eq=False)
class Verifier:
    meter: SessionMeter
    noise: Noise
    null: NullScores

    def vectors(self, accounts: Accounts) -> Singles:
        return self.meter.vectors(self.meter.scores(accounts))

    def findings(self, accounts: Accounts, vectors: Singles) -> Findings:
        """Each account's least typical window, allowing for how many it has."""
        noise, log_p = self.noise(accounts), np.full(len(accounts), np.inf)
        ranks, floor, found = np.full(len(accounts), np.inf), np.zeros(len(accounts)), {}
        for question, asked in self._windows(accounts).items():
            owners, chances, windows = map(np.array, zip(*asked, strict=True))
            scores, sides = question.ask(grams := grams_of(vectors, windows), noise[windows])
            own = self.null.log_p(question, scores)
            if question.kind == "shared":  # weak signs of it would only blur the ranking
                own = np.minimum(own + 2 * np.maximum(own - np.log(_FAINT), 0), 0)
            np.minimum.at(log_p, owners, _any_of(own, chances))
            if self.noise.patches:  # which make a change less rare, but no smaller
                scores = question.ask(grams, noise[windows] * [1, 0])[0]
            np.minimum.at(floor, owners, self.null.floor(question, scores))
            # Sessions in turn fit any change of hands as well, so they must fit clearly better.
            rank = (own + chances) / (_CLEARLY if question.kind == "shared" else 1)
            np.minimum.at(ranks, owners, rank)
            for n in np.flatnonzero(rank == ranks[owners]).tolist():
                found[int(owners[n])] = question.kind, windows[n], sides[n]
        other = np.zeros(len(vectors), bool)
        for a, (kind, window, side) in found.items():
            other[window[side]] = True
            if len(window) < accounts.counts[a]:
                every = accounts.places([a])
                other[every] = _spread(vectors, every, window, side, kind, accounts.new)
        return Findings(np.minimum(log_p, 0), floor, other)

    def sessions(self, accounts: Accounts, vectors: Singles, other: Sides) -> Matrix:
        """Each session's similarity to the owner's nearest others, and its log typicality."""
        asked: dict[int, list[list[int]]] = defaultdict(list)
        owned, most = ~other & ~accounts.new, min(_USUAL, self.null.widest - 1)
        for begin, end in zip(
            accounts.first[:-1].tolist(), accounts.first[1:].tolist(), strict=True
        ):
            owner = begin + np.flatnonzero(owned[begin:end])
            nearest, ours = np.searchsorted(owner, np.arange(begin, end)).tolist(), owner.tolist()
            for session, place in enumerate(nearest, begin):
                low = max(min(place - most // 2, len(ours) - most - owned[session]), 0)
                usual = [each for each in ours[low : low + most + 1] if each != session][:most]
                if usual:
                    asked[len(usual) + 1].append([*usual, session])
        figures, noise = np.full((2, len(vectors)), np.nan), self.noise(accounts)
        for size, rows in asked.items():
            question = Question("last", size, 1)
            grams = grams_of(vectors, windows := np.array(rows))
            log_p = self.null.log_p(question, question.ask(grams, noise[windows])[0])
            figures[:, windows[:, -1]] = similarity_of_last(grams), log_p
        return figures

    def _windows(self, accounts: Accounts) -> Questions:
        windows: Questions = defaultdict(list)
        n_new = np.bincount(accounts.owners, accounts.new, len(accounts)).astype(int).tolist()
        ends = accounts.first.tolist()
        for a, (begin, end, new) in enumerate(zip(ends, ends[1:], n_new, strict=False)):
            widest = self.null.widest
            asked = _of_new(begin, end - new, end, widest) if new else _of_one(begin, end, widest)
            for question, chances, sessions in asked:
                windows[question].append((a, np.log(chances), sessions))
        return windows


def _of_one(begin: int, end: int, widest: int) -> Iterator[tuple[Question, float, list[int]]]:
    """Overlapping windows of an account's sessions."""
    size = min(end - begin, widest)
    starts = sorted({*range(begin, end - size, max(size // 3, 1)), end - size})
    chances = 1 + (end - begin - size) / max(size / 2, 1)
    for start in starts:
        sessions, share = list(range(start, start + size)), _SHARED * (size > 2)
        yield Question("changed hands", size), chances / (1 - share), sessions
        if share:
            yield Question("shared", size), chances / share, sessions


def _of_new(
    begin: int, split: int, end: int, widest: int
) -> Iterator[tuple[Question, float, list[int]]]:
    """Each new session, and each run of them, against the last of the old."""
    count = end - split
    longest = min(count, max(widest // 2, widest - (split - begin)))
    runs = [(start, 1) for start in range(split, end)]
    runs += [(start, min(longest, end - start)) for start in range(split, end - 1) if longest > 1]
    for start, length in runs:
        old = list(range(max(begin, split - min(_USUAL, widest - length)), split))
        question = Question("last", len(old) + length, length)
        yield question, len(runs), [*old, *range(start, start + length)]


def _any_of(log_p: Matrix, log_chances: Matrix) -> Matrix:
    """The log of 1 - (1 - p) ** chances, which keeps the order of large p-values."""
    exact = np.log1p(-np.exp(np.exp(log_chances) * np.log1p(-np.exp(log_p.clip(-20, -1e-9)))))
    return np.where(log_p < -20, log_p + log_chances, exact)


def _spread(
    vectors: Singles, own: Indices, window: Indices, side: Sides, kind: str, new: Any
) -> Sides:
    """The other hand's sessions in the whole of an account, from those in one window."""
    ours, theirs = (vectors[window[each]].mean(0) for each in (~side, side))
    nearer = vectors[own] @ (theirs - ours) > (theirs @ theirs - ours @ ours) / 2
    nearer[window - own[0]] = side
    if kind == "last":
        return np.asarray(nearer & new[own])
    if kind == "shared":
        return np.asarray(nearer ^ nearer[0])
    # The new hand stays, unless the owner clearly comes back.
    since, after = own >= window[side][0], own > window[-1]
    return np.asarray(since & (nearer | (nearer[after].mean() > 0.3 if after.any() else True)))
