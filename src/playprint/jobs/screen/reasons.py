"""Why a player was flagged, in sentences with the counts that they rest on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features import calendar
from playprint.features.channel_counts import Countable
from playprint.features.counts import Tally
from playprint.jobs.screen.sample import BANNED, ScreenSample
from playprint.jobs.screen.scorer import Fit
from playprint.judging.tells import MOST_TELLS, Tell
from playprint.judging.traits import unrelated
from playprint.play.spoiling import WHOLE

_PEERS = 200  # players, the nearest in length
_USUAL = (0.05, 0.95)
_FEWEST = 2  # events, by which a count must lie outside the usual range
_BY_LUCK = 0.75  # this share of ordinary players have no feature past the bar
_TRAITS = 3


class Reasons:
    """A player is set against ordinary ones in its state, and of about its length."""

    def __init__(self, sample: ScreenSample, fit: Fit) -> None:
        self._sample, self._fit, self._features = sample, fit, fit.scorer.counts.features
        self._clarity = np.array([each.clarity for each in self._features])
        self._topics = [each.topic for each in self._features]
        self._peers: dict[tuple[int, int], tuple[Matrix, Matrix, float]] = {}

    def odd(self, own: Tally, state: int, key: str) -> tuple[Tell, ...]:
        """One player's strongest reason, and any others that are too strong to be luck."""
        scorer = self._fit.scorer
        norm, (rows, reviewed) = scorer.states[state].norm, scorer.cleared
        scores = norm.scores(own)[0]
        if key in rows:
            scores = scores - norm.scores(reviewed[[rows[key]]])[0]
        shares, ranges, bar = self._ordinary(state, int(own.lengths[0]))
        columns = self._ranked(own, abs(scores), ranges)
        columns = [c for c in columns if abs(scores[c]) > bar] or columns[:1]
        return tuple(self._tell(own, c, shares) for c in columns)

    def like_banned(self, own: Tally, state: int) -> tuple[Tell, ...]:
        """What one player shares with the banned."""
        scorer = self._fit.scorer
        assert scorer.likeness is not None
        shares, ranges, _ = self._ordinary(state, int(own.lengths[0]))
        strengths = scorer.likeness.shared(scorer.states[WHOLE].apart.scores(own)[0])
        banned = _shares(self._fit.tallies[WHOLE][self._sample.verdicts == BANNED])
        columns = self._ranked(own, strengths, ranges)[:_TRAITS]
        return tuple(self._tell(own, c, shares, banned[:, c]) for c in columns)

    def awake(self, own: Singles) -> tuple[Tell, ...]:
        """The rarest feature of one player's calendar."""
        waking, usual = self._fit.scorer.waking, self._sample.calendar
        assert waking is not None and usual is not None
        column = int(waking.parts(own[None])[0].argmax())
        hits, trials = usual[self._sample.ordinary, :, column].T
        feature, shares = calendar.FEATURES[column], (hits / np.maximum(trials, 1))[trials > 0]
        if feature.after != "hours":
            return (_tell(feature, own[0, column], own[1, column], shares, column),)
        hours, usual_hours = own[0, column], hits[trials > 0]
        if feature.topic == "rest":
            hours, usual_hours = 24 - hours, 24 - usual_hours
        low, high = np.quantile(usual_hours, _USUAL, method="nearest").tolist()
        text = f"{feature.before} {hours:.0f} of 24 hours; "
        text += f"for ordinary players it is {low:.0f} to {high:.0f}."
        sides = usual_hours.astype(float), np.array([float(hours)])
        shown = replace(feature, share=False)
        return (
            Tell(_sentence(text), float(hours), (low, high), shown, column, hours > high, *sides),
        )

    def traits(self, members: Flags) -> tuple[str, ...]:
        """What sets a group of the sample apart."""
        tally, norm = self._fit.tallies[WHOLE], self._fit.scorer.states[WHOLE].apart
        sides, scores = (tally[members], tally[self._sample.ordinary]), norm.scores(tally[members])
        own, others = (each.hits.sum(0) / np.maximum(each.trials.sum(0), 1) for each in sides)
        # What a group does says more than what it avoids.
        high = (own > others) | [bool(each.opposite) for each in self._features]
        strengths = abs(np.median(scores, 0)) * self._clarity * np.where(high, 1, 0.7)
        traits = []
        for column in self._one_a_topic(np.argsort(-strengths, kind="stable"))[:_TRAITS]:
            feature, shares = self._features[column], np.array([own[column], others[column]])
            if feature.opposite and own[column] < others[column]:
                feature, shares = replace(feature, before=feature.opposite), 1 - shares
            figure, other = feature.figures(*shares.tolist())
            traits.append(
                _sentence(f"{feature.stated(f'{figure} of')}, against {other} for other players.")
            )
        return tuple(traits)

    def _ranked(self, own: Tally, strengths: Matrix | Singles, ranges: Matrix) -> list[int]:
        """Features outside their usual range by more than an event or two, or else the nearest."""
        hits, trials = own.hits[0], own.trials[0]
        margins = np.nan_to_num(
            np.fmax(ranges[0] * trials - hits, hits - ranges[1] * trials), nan=-1
        )
        # Of scores that have run out of scale, the one that rests on more events comes first.
        ranked = strengths * self._clarity * (1 + np.log1p(margins.clip(0)) / 10)
        for chosen in (margins > _FEWEST, margins > 0, trials > 0):
            if len(columns := np.flatnonzero(chosen & (ranked > 0))):
                return self._one_a_topic(columns[np.argsort(-ranked[columns], kind="stable")])
        return []

    def _one_a_topic(self, columns: Indices) -> list[int]:
        return unrelated(columns[:100].tolist(), self._topics, MOST_TELLS)

    def _tell(self, own: Tally, column: int, shares: Matrix, banned: Matrix | None = None) -> Tell:
        counts = own.hits[0, column], own.trials[0, column]
        return _tell(self._features[column], *counts, shares[:, column], column, banned)

    def _ordinary(self, state: int, length: int) -> tuple[Matrix, Matrix, float]:
        """Peers' shares, their usual ranges, and the score that luck seldom reaches."""
        band = round(2 * np.log2(length))
        if (state, band) not in self._peers:
            tally = self._fit.tallies[state][self._sample.ordinary]
            peers = tally[
                np.argsort(abs(np.log2(tally.lengths) - band / 2), kind="stable")[:_PEERS]
            ]
            shares, scores = _shares(peers), self._fit.scorer.states[state].norm.scores(peers)
            ordered, seen = np.sort(shares, 0), (peers.trials > 0).sum(0)
            ranges = np.take_along_axis(ordered, (np.c_[list(_USUAL)] * seen).astype(int), 0)
            bar = float(np.quantile(abs(scores).max(1), _BY_LUCK))
            self._peers[state, band] = shares, ranges, bar
        return self._peers[state, band]


def _tell(
    feature: Countable,
    hits: float,
    trials: float,
    shares: Matrix,
    column: int,
    banned: Matrix | None = None,
) -> Tell:
    shares = np.sort(shares[~np.isnan(shares)]).astype(np.float64)
    shares = shares if len(shares) else np.zeros(1)
    low, high = (float(shares[int(level * len(shares))]) for level in _USUAL)
    if feature.opposite and hits / trials < np.median(shares):
        feature, hits, shares = replace(feature, before=feature.opposite), trials - hits, 1 - shares
        low, high, banned = 1 - high, 1 - low, None if banned is None else 1 - banned
    value = float(hits / trials)
    own, least, greatest = feature.figures(value, low, high)
    count = f"{feature.before} {hits:,.0f} of {trials:,.0f} {feature.after} ({own})"
    usual = f"for ordinary players it is {least}" + f" to {greatest}" * (least != greatest)
    if banned is not None and np.isfinite(banned).any():
        count += f", as for the banned ({feature.figure(float(np.nanmedian(banned)))})"
    text = _sentence(f"{count}; {usual}.")
    return Tell(text, value, (low, high), feature, column, value > high, shares, np.array([value]))


def _shares(tally: Tally) -> Matrix:
    return np.where(tally.trials > 0, tally.shares, np.nan)


def _sentence(text: str) -> str:
    """A field's name keeps its case."""
    ours = text.startswith(("the ", "on a ", "a typical ", "actions that "))
    return text[0].upper() + text[1:] if ours else text
