"""An index of moments that proposes a few partners for each account, however crowded the log.

A moment meets the accounts that act at about its time. If they are too many, they must also have
paused as long before it, then after it too, and then before that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Indices, Singles
from playprint.jit import kernel
from playprint.jobs.rings.coincidences import Moments
from playprint.jobs.rings.timelines import owners_of, tasks
from playprint.parallel import Workers

_RADIUS = 2.0  # widths either way
_PAUSE_BIN = 1.5  # widths
_KINDS = 40  # of pause; three make a key of 16 bits
_MET = (0.6, 0.3, 0.15, 0.08)  # the share of moments that meet a careful partner, by kind of key
_CROWD = 24  # accounts that one moment meets. On real chess, more found no more partners
_TESTS = 4e7  # moments to weigh at each width, if an account's partners stay within `_PARTNERS`
_PARTNERS = (4, 24)


class MomentIndex(NamedTuple):
    """Moment `e` meets the accounts `listed[starts[e] : starts[e] + sizes[e]]`."""

    listed: NDArray[np.int32]
    starts: NDArray[np.int32]
    sizes: NDArray[np.uint8]
    levels: NDArray[np.uint8]
    """How many pauses they share with it."""
    shares: Singles
    """The share of all moments that have those pauses."""


def proposed_pairs(moments: Moments, by_time: NDArray[np.int32], pool: Workers) -> Indices:
    """Pairs of accounts, each once."""
    count, most = len(moments.cuts), int(np.clip(_TESTS / len(by_time), *_PARTNERS))
    rates = _rates(moments.times, moments.cuts, 10 * max(moments.width, moments.pace))
    shared = moments.cuts, _index(moments, by_time), 2 * _RADIUS * moments.width * rates, most
    found = np.vstack(list(pool.map(_some_pairs, shared, tasks(moments.cuts), "Indexing moments")))
    return np.column_stack(np.divmod(np.unique(found.min(1) * count + found.max(1)), count))


def _index(moments: Moments, by_time: NDArray[np.int32]) -> MomentIndex:
    count, owners = len(by_time), owners_of(moments.cuts)
    starts, sizes = np.zeros(count, np.int32), np.zeros(count, np.uint8)
    levels, shares = np.zeros(count, np.uint8), np.ones(count, np.float32)
    lists: list[NDArray[np.int32]] = []
    for level, keys in enumerate(_keys(moments)):
        if not (left := sizes == 0).any():
            break
        levels[left], shares[left] = level, (np.bincount(keys) / count).astype("f4")[keys[left]]
        order = by_time[np.argsort(keys[by_time], kind="stable")]
        shift, radius = sum(map(len, lists)), _RADIUS * moments.width
        listed = _runs(moments.times, keys, order, radius, starts, sizes, shift)
        lists.append(owners[order[listed]])
    return MomentIndex(np.concatenate(lists), starts, sizes, levels, shares)


def _keys(moments: Moments) -> Iterator[NDArray[np.uint16]]:
    pauses = np.diff(moments.times, prepend=0)
    pauses /= _PAUSE_BIN * moments.width
    before = np.remainder(pauses, _KINDS, out=pauses).astype(np.uint16)
    del pauses
    yield np.zeros_like(before)
    yield before
    yield (keys := before * _KINDS + np.roll(before, -1))
    yield keys * _KINDS + np.roll(before, 1)


def _some_pairs(shared: tuple[Any, ...], accounts: tuple[int, int]) -> Indices:
    return _propose(*shared + accounts)


@kernel
def _rates(times: Any, cuts: Any, longest: float) -> Any:
    """Each account's moments a second while it plays."""
    rates = np.ones(len(cuts) - 1)
    for p in range(len(rates)):
        spent = longest
        for e in range(cuts[p] + 1, cuts[p + 1]):
            spent += min(times[e] - times[e - 1], longest)
        rates[p] = (cuts[p + 1] - cuts[p]) / spent
    return rates


@kernel
def _runs(
    times: Any, keys: Any, order: Any, radius: float, starts: Any, sizes: Any, shift: int
) -> Any:
    """Give a run of `order` to each moment that has none and needs at most `_CROWD` entries.

    Returns the entries that any run holds.
    """
    times, keys = times[order], keys[order]
    listed, n, after, low, high = np.empty(len(order), np.int32), 0, 0, 0, 0
    for k in range(len(order)):
        while keys[low] != keys[k] or times[low] < times[k] - radius:
            low += 1
        while high < len(order) and keys[high] <= keys[k]:
            if keys[high] == keys[k] and times[high] > times[k] + radius:
                break
            high += 1
        if sizes[order[k]] or high - low > _CROWD:
            continue
        for entry in range(max(low, after), high):
            listed[n] = entry
            n += 1
        after = high
        starts[order[k]], sizes[order[k]] = shift + n - (high - low), high - low
    return listed[:n]


@kernel
def _propose(cuts: Any, index: Any, by_chance: Any, most: int, first: int, last: int) -> Indices:
    """Each account with the `most` others that it met further beyond chance, over some stretch.

    Meetings are taken to be Poisson, and each other account keeps a CUSUM of their evidence.
    """
    count = len(cuts) - 1
    sums, peaks, paid = np.zeros(count), np.zeros(count), np.zeros(count)
    last_met, met = np.full(count, -1), np.empty(count, np.int64)
    pairs, n = np.empty(((last - first) * most, 2), np.int64), 0
    for a in range(first, last):
        n_met, due = 0, 0.0
        for e in range(cuts[a], cuts[a + 1]):
            rate = _MET[index.levels[e]]
            due += rate * (index.sizes[e] > 0)
            for b in index.listed[index.starts[e] : index.starts[e] + index.sizes[e]]:
                if b == a:
                    continue
                if last_met[b] != a:
                    sums[b], peaks[b], paid[b], last_met[b], met[n_met] = 0.0, 0.0, due, a, b
                    n_met += 1
                gain = min(np.log1p(rate / (by_chance[b] * index.shares[e])), 3.0)
                sums[b], paid[b] = max(sums[b] - (due - paid[b]), 0.0) + gain, due
                peaks[b] = max(peaks[b], sums[b])
        partners = met[:n_met][peaks[met[:n_met]] > 3]
        for k in np.argsort(-peaks[partners], kind="mergesort")[:most]:
            pairs[n, 0], pairs[n, 1] = a, partners[k]
            n += 1
    return pairs[:n]
