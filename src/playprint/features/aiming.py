"""Named features of how a player aims: flicks, snaps, corrections, and the shape of a turn.

Every feature is a ratio of counts or of times, so one wild event adds one to a count and no more.
Speeds are set against the usual speed of the play that was learned from, so units do not matter.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats, Singles
from playprint.features.wording import Column
from playprint.play.channels import session_steps, words
from playprint.play.log import Sequences
from playprint.play.units import whole_turn
from playprint.store.schema import NonNegative, Positive

# The last word of a field that holds a view's rate of turning, or its angle.
_RATES, _ANGLES = ("turn",), ("yaw", "heading", "azimuth")

# In usual speeds. Below the first, optical flow mistakes sidesteps for turns.
_STILL, _BRISK, _FLICK = 0.4, 1.5, 3.0
_SAME = 0.06  # of a speed: twice what optical flow errs by on a steady turn
_SNAP = 4.0  # times both neighbours, and twice that from or to rest. A lost frame doubles a step
_SOON = 0.25  # seconds: about a reaction time
_LONG = 0.4  # seconds
_PAUSE = 3.0  # an event that comes this many usual gaps after the last ends a rest

_TIME, _TURNING, _TURNS = "of the time", "of the time that it turns", "of its turns"
_WHOLE, _FLICKS, _OFTEN = "of its longer turns", "of its flicks", "times a minute"
_BASES = (_TIME, _OFTEN, _TURNING, _TURNS, _WHOLE, _FLICKS)
# Each habit's name, words, what it is counted against, and topic.
HABITS = (
    ("turning", "turns", _TIME, "turning"),
    ("constant turning", "turns at one constant speed", _TURNING, "steadiness"),
    ("jerky turning", "turns twice or half as fast as a moment before", _TURNING, "steadiness"),
    ("slow turning", "turns at under half of the usual speed", _TURNING, "speed"),
    ("fast turning", "turns at over twice the usual speed", _TURNING, "speed"),
    ("whirling", "turns at over six times the usual speed", _TURNING, "speed"),
    ("flicks", "turns in a flick", _OFTEN, "speed"),
    ("snaps", "turns in an instant snap", _OFTEN, "snaps"),
    ("wide snaps", "turns a long way in an instant snap", _OFTEN, "snaps"),
    ("lone snaps", "turns in a snap from rest to rest", _OFTEN, "snaps"),
    ("reversals", "turns one way and at once the other", _OFTEN, "reversals"),
    ("sharp reversals", "turns briskly one way and at once the other", _OFTEN, "reversals"),
    ("long turns", f"turns for over {_LONG} s in", _TURNS, "length"),
    ("abrupt starts", "starts turning at full speed in", _WHOLE, "start"),
    ("abrupt stops", "stops turning from full speed in", _WHOLE, "end"),
    ("smooth turns", "turns faster and then slower, in one arc, in", _WHOLE, "start"),
    ("instant flicks", "goes from rest to a fast turn in an instant", _OFTEN, "start"),
    ("dead stops", "stops dead from a fast turn", _OFTEN, "end"),
    ("overshoots", "overshoots and turns back after", _FLICKS, "corrections"),
    ("undershoots", "stops short and turns on after", _FLICKS, "corrections"),
)
FEATURES = tuple(
    Column(name, words, base, base != _OFTEN, topic, plain=True, ways=("fewer", "more"))
    for name, words, base, topic in HABITS
)
N_TALLIES = len(_BASES) + len(HABITS)


@dataclass(frozen=True)
class Aiming:
    """Which field shows the turning of a view, and how fast that usually is."""

    field: str
    circle: NonNegative  # a whole turn in the field's unit if it holds an angle, and 0 if a rate
    usual: Positive  # in the field's unit a second

    @classmethod
    def learn(cls, sequences: Sequences) -> Aiming | None:
        """Learn from a sample. None unless a field turns, with several events a second.

        Times of no stated unit count as seconds, as in any other the events would be too far apart.
        """
        for field in sorted(sequences.fields) if sequences.times is not None else ():
            name = [word for word in words(field) if word.isalpha()]
            rated = bool({"rate", "speed", "velocity"} & set(name))
            if not set(name) & {*_ANGLES, *_RATES} or not (rated or name[-1] in _ANGLES + _RATES):
                continue
            values = sequences.fields[field]
            if len(values := values[np.isfinite(values)]) < 2:
                continue
            circle = 0 if rated or name[-1] in _RATES else whole_turn(field, values) or 360.0
            rates, spans = cls(field, circle, 1).rates(sequences)
            both_ways = (rates < 0).any() and (rates > 0).any()  # unlike the number of a turn
            if both_ways and np.nanmedian(spans) <= _SOON:
                return cls(field, circle, usual_speed(rates))
        return None

    @property
    def features(self) -> list[Column]:
        """What each column of `table` is."""
        return list(FEATURES)

    def rates(self, sequences: Sequences) -> tuple[Floats, Floats]:
        """Each event's rate of turning, or NaN, and the seconds since the event before it."""
        blank = np.full(len(sequences.codes), np.nan)
        if sequences.times is None:
            return blank, blank
        values = sequences.fields.get(self.field, blank)
        spans = np.diff(sequences.times, prepend=np.nan) / (sequences.per_second or 1)
        spans[(session_steps(sequences) == 0) | (spans <= 0)] = np.nan
        with np.errstate(invalid="ignore", over="ignore"):
            if self.circle:
                half = self.circle / 2
                values = ((np.diff(values, prepend=np.nan) + half) % self.circle - half) / spans
        return np.where(np.isfinite(values + spans), values, np.nan), spans

    def table(self, sequences: Sequences, first: NDArray[Any] | None = None) -> Singles:
        """A row for each session, or for each `sequences[first[p] : first[p + 1]]`.

        A feature that a row's events cannot give is NaN.
        """
        cuts = sequences.offsets if first is None else sequences.offsets[first]
        return ratios(self.tallies(sequences, cuts))

    def tallies(self, sequences: Sequences, cuts: NDArray[Any]) -> Floats:
        """The counts and times in each stretch of events `cuts[p] : cuts[p + 1]`.

        They add up over stretches, and `ratios` turns them into features.
        """
        rates, spans = self.rates(sequences)
        owners = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
        # A resent event, which takes no time, is passed over. A session's first parts two turns.
        kept = ~np.isnan(spans) | (session_steps(sequences) == 0)
        rates, spans, owners = rates[kept] / self.usual, spans[kept], owners[kept]
        rates[spans > _PAUSE * _usual_spans(spans, owners)] = np.nan
        sums = np.zeros((len(cuts) - 1, N_TALLIES))
        for column, (events, amounts) in enumerate(_tally(rates, np.nan_to_num(spans))):
            sums[:, column] = np.bincount(owners[events], amounts, len(sums))
        return sums


def ratios(tallies: NDArray[Any]) -> Singles:
    """`FEATURES` from (rows, N_TALLIES)."""
    bases = tallies[:, [_BASES.index(base) for *_, base, _ in HABITS]]
    units = [60 if base == _OFTEN else 1 for *_, base, _ in HABITS]
    return np.asarray(units * tallies[:, len(_BASES) :] / np.where(bases > 0, bases, np.nan), "f")


def usual_speed(rates: Floats) -> float:
    """A median speed in which each weighs as its root does, so that rest and noise have no say."""
    speeds = abs(rates[np.isfinite(rates) & (rates != 0)])
    if not len(speeds):
        return 0.0
    weights = np.sqrt(np.minimum(speeds, np.quantile(speeds, 0.99, method="lower")))
    return float(np.quantile(speeds, 0.5, weights=weights, method="inverted_cdf"))


def _usual_spans(spans: Floats, owners: NDArray[Any]) -> Floats:
    """For each event, the median of its owner's spans."""
    counts, known = np.bincount(owners), np.bincount(owners, ~np.isnan(spans)).astype(int)
    middles = np.minimum(counts.cumsum() - counts + known // 2, len(spans) - 1)
    return np.asarray(spans[np.lexsort((spans, owners))][middles][owners])


def _tally(rates: Floats, spans: Floats) -> list[tuple[NDArray[Any], Floats | None]]:
    """For each base and habit, the events that it falls on, with their seconds if it is a time.

    `rates` are in usual speeds. A turn is a run of events that go one way.
    """
    speeds = abs(rates)
    ways = np.where(speeds > _STILL, np.sign(rates), 0)
    turning, goes_on = ways != 0, (ways != 0) & (ways == np.roll(ways, 1))
    before, after = (np.roll(rates, shift) * ways for shift in (1, -1))  # along this event's way
    slower, faster = np.minimum(speeds, before), np.maximum(speeds, before)
    snaps = (speeds > _SNAP * np.maximum(before, after)) & (speeds > _BRISK)

    starts = np.flatnonzero(turning & ~goes_on)
    ends = np.flatnonzero(turning & ~np.roll(goes_on, -1))
    moving, clock = np.where(turning, speeds, 0), np.cumsum(spans)
    peaks, angles, bends = (
        ufunc.reduceat(values, starts) if len(starts) else np.empty(0)
        for ufunc, values in (
            (np.maximum, moving),
            (np.add, moving * spans),
            (np.add, goes_on * abs(moving - np.roll(moving, 1))),
        )
    )
    lengths = clock[ends] - clock[starts] + spans[starts]
    whole = (ends - starts >= 2) & ~np.isnan(before[starts] + after[ends])
    flicks = peaks > _FLICK
    first, last = speeds[starts] / peaks, speeds[ends] / peaks
    arcs = (first < 0.6) & (last < 0.6) & (bends < (2.2 - first - last) * peaks)
    # What the next turn is to each, if it comes soon and nothing unknown lies between.
    rests = np.roll(clock[starts] - spans[starts], -1) - clock[ends]
    unknown = np.cumsum(np.isnan(rates))
    soon = (rests > -1e-6) & (rests < _SOON) & (np.roll(unknown[starts], -1) == unknown[ends])
    back, smaller = np.roll(ways[starts], -1) != ways[starts], np.roll(angles, -1) < angles / 2

    def time(events: Any) -> tuple[NDArray[Any], Floats]:
        return events, spans[events]

    def count(turns: Any) -> tuple[NDArray[Any], None]:
        return starts[turns], None

    return [
        *(time(~np.isnan(rates)), time(~np.isnan(rates + before + after)), time(turning)),
        *(count(slice(None)), count(whole), count(flicks)),
        time(turning),
        time(goes_on & (faster - slower < _SAME * faster)),
        time(goes_on & (faster > 2 * slower)),
        time(turning & (speeds < 0.5)),
        time(turning & (speeds > 2)),
        time(speeds > 6),
        count(flicks & ~np.isnan(before[starts])),
        (snaps, None),
        (snaps & (speeds > _FLICK), None),
        ((speeds > 2 * _SNAP * np.maximum(before, after)) & (speeds > _BRISK / 2), None),
        *((np.minimum(speeds, -before) > least, None) for least in (_STILL, 2 * _STILL)),
        count(lengths > _LONG),
        count(whole & (first > 0.8)),
        count(whole & (last > 0.8)),
        count(whole & arcs),
        *(((speeds > _FLICK) & (speeds > 2 * _SNAP * other), None) for other in (before, after)),
        count(flicks & soon & smaller & back),
        count(flicks & soon & smaller & ~back),
    ]
