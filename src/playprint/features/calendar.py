"""When a player plays. Days are counted from its own events, so no time zone shows."""

from __future__ import annotations

from typing import Any

import numpy as np

from playprint.arrays import Indices, Singles
from playprint.features.channel_counts import Countable
from playprint.jit import kernel
from playprint.play.log import Sequences

HOUR, DAY = 3600, 86_400
FEATURES = (
    Countable("hours played", "on a typical day there was play in", "hours", topic="hours"),
    Countable("longest rest", "a typical day's longest rest took", "hours", topic="rest"),
    Countable(
        "regular starts",
        "the wait from one session's start to the next repeated to within 2 s in",
        "cases",
        topic="starts",
    ),
)
_DAYS = 30  # that are looked at, of one player's
_PUNCTUAL = 2  # seconds: the most by which two equal waits differ on a clock of whole seconds


def last_moment(sequences: Sequences) -> float | None:
    """When the log ends, or None unless it has a shared clock and spans a day.

    A lone session far from the rest, as an unset clock gives, does not count.
    """
    if sequences.starts is None or sequences.times is None:
        return None
    ends = sequences.starts + sequences.times[sequences.offsets[1:] - 1]
    first, last = np.quantile(sequences.starts, 0.002), np.quantile(ends, 0.998)
    return float(last) if last - first >= 0.95 * DAY else None


def calendar(sequences: Sequences, first: Indices, end: float) -> tuple[Singles, Singles]:
    """Each player's hits and trials of each of `FEATURES`. Times are in seconds.

    The longest rest is counted by the hours that it leaves, so that more is always odder.
    """
    assert sequences.starts is not None and sequences.times is not None
    moments = np.repeat(sequences.starts, sequences.lengths) + sequences.times
    found: tuple[Singles, Singles] = _calendar(moments, sequences.offsets, first, end)
    return found


@kernel
def _day(moments: Any, start: float) -> tuple[int, int]:
    """The hours with play in the day from `start`, and those outside its longest rest.

    One stray event is not play.
    """
    counts = np.zeros(24, np.int64)
    for moment in moments[np.searchsorted(moments, start) : np.searchsorted(moments, start + DAY)]:
        counts[min(int((moment - start) // HOUR), 23)] += 1
    rest = longest = 0
    for hour in range(48):  # twice round, since a rest may span the day's two ends
        rest = 0 if counts[hour % 24] > 1 else rest + 1
        longest = min(max(longest, rest), 24)
    return int((counts > 1).sum()), 24 - longest


@kernel
def _calendar(moments: Any, offsets: Any, first: Any, end: float) -> tuple[Any, Any]:
    hits, trials = np.zeros((2, len(first) - 1, 3), np.float32)
    for p in range(len(hits)):
        own = np.sort(moments[offsets[first[p]] : offsets[first[p + 1]]])
        days, n, e = np.zeros((_DAYS, 2)), 0, 0
        # A day that the log's end cuts can only understate play, and counts if there is no other.
        while e < len(own) and n < _DAYS and (n == 0 or own[e] + DAY <= end):
            days[n, 0], days[n, 1] = _day(own, own[e])
            n, e = n + int(days[n, 0] > 0), np.searchsorted(own, own[e] + DAY)
        for column in range(2 if n else 0):
            hits[p, column], trials[p, column] = np.sort(days[:n, column])[(n - 1) // 2], 24
        waits = np.diff(np.sort(moments[offsets[first[p] : first[p + 1]]]))
        for w in range(1, len(waits)):
            hits[p, 2] += abs(waits[w] - waits[w - 1]) <= _PUNCTUAL
            trials[p, 2] += 1
    return hits, trials
