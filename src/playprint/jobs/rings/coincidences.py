"""How much it says that one account's moments coincide with another's.

A moment is echoed if the other account has one in a window of one width, at the pair's best lag.
Were the two independent, the other's nearby moments would fall anywhere in the twenty widths
around it, or where the whole crowd's do. A running sum of log likelihood ratios (a CUSUM) finds
the stretch with most evidence, since a careful ring is in step only part of the time.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats, Indices, Singles
from playprint.jit import kernel

LAGS = 25  # a third of a width apart

_AROUND = 20  # widths, within which an independent account's moments could fall anywhere
# Shares of its moments that a tied account echoes: a careful ring, and a plain one.
_ECHOED = (0.6, 0.9)
_PRESENT = 10  # usual pauses, within which an account that gives no echo counts as playing
_RING = 12  # accounts that may act at once before they begin to count as a crowd
_NOTABLE = 8.0  # evidence that is worth setting against shifted play
_SHIFTS = 24  # moments either way
_SHIFTED = 1000  # moments of a stretch


class Moments(NamedTuple):
    """Account `p` has the moments `cuts[p] : cuts[p + 1]`, in order of time."""

    times: Floats
    cuts: Indices
    matches: NDArray[np.int32]
    shares: Singles
    """The chance that a moment in the widths around this one would fall in its window."""
    width: float
    pace: float


def weigh(moments: Moments, pairs: Indices) -> Floats:
    """Each pair's evidence."""
    return _weigh(moments, pairs)


def pair_moments(moments: Moments, a: int, b: int) -> tuple[int, int, Indices, Indices, int, float]:
    """An echoed account and the other, their moments, how many were tried, and chance's share."""
    _, a, b, lag, first, last = _best(moments, a, b)
    echoes, chances = np.full(last - first, -1), np.full(last - first, np.nan)
    _scan(moments, first, last, b, lag, echoes, chances)
    tried, expected = int((~np.isnan(chances)).sum()), float(np.nansum(chances))
    return a, b, first + np.flatnonzero(echoes >= 0), echoes[echoes >= 0], tried, expected


@kernel
def crowd_shares(times: Any, by_time: Any, width: float) -> Any:
    """`Moments.shares`: even, unless a start, a reset or a round makes a crowd act at once."""
    ordered, shares = times[by_time], np.empty(len(times), np.float32)
    edges = np.array([-1.01, 1.01, -3.01, 3.01, -_AROUND, _AROUND]) * width / 2
    ends = np.zeros(len(edges), np.int64)
    for k in range(len(ordered)):
        for side in range(len(edges)):
            while ends[side] < len(ordered) and ordered[ends[side]] < ordered[k] + edges[side]:
                ends[side] += 1
        within, near, around = ends[1] - ends[0], ends[3] - ends[2], ends[5] - ends[4]
        crowded = min(near / _RING - 1, 1.0)
        shares[by_time[k]] = max(1 / _AROUND, crowded * within / max(around, 1))
    return shares


@kernel
def _weigh(moments: Any, pairs: Any) -> Floats:
    evidence = np.empty(len(pairs))
    for n in range(len(pairs)):
        evidence[n] = _best(moments, pairs[n, 0], pairs[n, 1])[0]
    return evidence


@kernel
def _best(moments: Any, a: int, b: int) -> Any:
    """The evidence, the account that is echoed, the other, the lag, and the stretch's ends."""
    lag, cuts = _lag(moments, a, b), moments.cuts
    no_echoes, no_chances = np.empty(0, np.int64), np.empty(0)
    found = _scan(moments, cuts[a], cuts[a + 1], b, lag, no_echoes, no_chances)
    other = _scan(moments, cuts[b], cuts[b + 1], a, -lag, no_echoes, no_chances)
    if other[0] > found[0]:
        found, a, b, lag = other, b, a, -lag
    evidence, first, last = found
    if evidence > _NOTABLE:
        evidence = min(evidence, max(_against_shifts(moments, first, last, b, lag), _NOTABLE))
    return evidence, a, b, lag, first, last


@kernel
def _lag(moments: Any, a: int, b: int) -> float:
    """The middle of the window that holds most of b's moments, counted from a's."""
    times, cuts, matches, step = moments.times, moments.cuts, moments.matches, moments.width / 3
    counts = np.zeros(LAGS + 2, np.int64)
    half_span = (LAGS + 2.2) * step / 2  # so that no edge lies on a tick of the clock
    low = cuts[b]
    for e in range(cuts[a], cuts[a + 1]):
        while low < cuts[b + 1] and times[low] < times[e] - half_span:
            low += 1
        for f in range(low, cuts[b + 1]):
            place = (times[f] - times[e] + half_span) / step
            if place >= len(counts):
                break
            counts[max(int(place), 0)] += matches[e] == 0 or matches[e] != matches[f]
    best, most = 0, -1
    for k in range(LAGS):
        if counts[k] + counts[k + 1] + counts[k + 2] > most:
            best, most = k, counts[k] + counts[k + 1] + counts[k + 2]
    return float((best + 1.5) * step - half_span)


@kernel
def _scan(
    moments: Any, first: int, last: int, b: int, lag: float, echoes: Any, chances: Any
) -> Any:
    """The evidence and ends of the best stretch. It fills in `echoes` and `chances`, if given."""
    times, matches, width = moments.times, moments.matches, moments.width
    begin, end, around = moments.cuts[b], moments.cuts[b + 1], _AROUND * width / 2
    present = max(around, _PRESENT * moments.pace)
    low = near = high = begin
    sums, since = np.zeros(len(_ECHOED)), np.full(len(_ECHOED), first)
    best, used = (0.0, first, first), -1
    misses = np.log(1 - np.array(_ECHOED))
    for e in range(first, last):
        due = times[e] + lag
        while near + 1 < end and times[near + 1] - due < due - times[near]:
            near += 1
        apart = abs(times[near] - due)
        if apart > present or (matches[e] != 0 and matches[e] == matches[near]):
            continue
        echoed, chance = apart < width / 2 and near != used, 0.0
        if echoed or len(chances):
            while low < end and times[low] < due - around:
                low += 1
            while high < end and times[high] < due + around:
                high += 1
            chance = min((high - low) * moments.shares[near], 1.0)
        if len(chances):
            echoes[e - first], chances[e - first] = near if echoed else -1, chance
        used = near if echoed else used
        for h, share in enumerate(_ECHOED):
            if sums[h] <= 0:
                sums[h], since[h] = 0.0, e
            sums[h] += np.log(share / chance + 1 - share) if echoed else misses[h]
            if sums[h] > best[0]:
                best = sums[h], since[h], e + 1
    return best


@kernel
def _against_shifts(moments: Any, first: int, last: int, b: int, lag: float) -> float:
    """The evidence that is left if chance echoes as many moments as b's best shifted play does.

    Two timers, or two clocks that round alike, coincide just as well a period later.
    """
    times, width = moments.times, moments.width
    echoes, chances = np.full(last - first, -1), np.full(last - first, np.nan)
    _scan(moments, first, last, b, lag, echoes, chances)
    tried = np.arange(0, last - first, 1 + (last - first) // _SHIFTED)
    theirs = times[moments.cuts[b] : moments.cuts[b + 1]]
    shifts, n = np.empty(2 * _SHIFTS * len(tried)), 0
    for e in tried:
        due = times[first + e] + lag
        middle = np.searchsorted(theirs, due)
        for time in theirs[max(middle - _SHIFTS, 0) : middle + _SHIFTS]:
            if abs(time - due) > 1.4 * width:
                shifts[n] = time - due
                n += 1
    shifts, low, most = np.sort(shifts[:n]), 0, 1
    for high in range(n):
        while shifts[high] - shifts[low] >= 0.99 * width:
            low += 1
        most = max(most, high - low + 1)
    share, chance = (echoes[tried] >= 0).mean(), most / len(tried)
    if share <= chance:
        return 0.0
    gain = share * np.log(share / chance)
    gain += (1 - share) * np.log(max(1 - share, 1e-9) / (1 - chance))
    # The best of a hundred shifts overstates chance, which costs a true tie about a third.
    return float(1.5 * gain * len(tried))
