"""Counting short runs of actions, plain or tagged with when they happened.

A pattern is known by a 64-bit hash of its family, tag and action codes. The families, tags and
hash are part of the model format.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel
from playprint.play.log import Sequences
from playprint.play.pace import Pace
from playprint.store.schema import AnySubclass, expect

PLAIN, POSITION, QUARTER, PAUSE, FINE_PAUSE, ELAPSED = range(6)

# A view is normalised as one vector. It has an aspect, a tag, and lengths of runs.
VIEWS = (
    ("patterns", PLAIN, (1, 2, 3)),
    ("patterns", PLAIN, (4, 5)),
    ("position", POSITION, (1, 2)),
    ("position", QUARTER, (1, 2)),
    ("timing", PAUSE, (1, 2)),
    ("timing", FINE_PAUSE, (1, 2)),
    ("timing", ELAPSED, (1,)),
)
FAMILIES = np.array(
    [(view, tag, length) for view, (_, tag, lengths) in enumerate(VIEWS) for length in lengths]
)
UNTIMED_VIEWS = sum(aspect != "timing" for aspect, _, _ in VIEWS)

_STEPS_PER_DOUBLING = {PAUSE: 1, FINE_PAUSE: 2, ELAPSED: 3}
_AT_ONCE, _OPENING = -1000, -1001  # the tags of a zero gap, and of the first event's gap
_QUARTERS = ("first", "second", "third", "last")


class PatternCounts(NamedTuple):
    """Sequence `s` has the distinct patterns `first[s]` up to `first[s + 1]`."""

    first: NDArray[np.int64]
    keys: NDArray[np.uint64]
    counts: NDArray[np.int32]
    families: NDArray[np.int8]
    events: NDArray[np.int32]
    """The event at which each first ends."""
    tags: NDArray[np.int16]
    """(kinds of tag, events)"""

    def opening(self, entries: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which entries are tagged as a session's first action, and so can come only once."""
        kinds, first = FAMILIES[self.families[entries], 1], self.tags[POSITION] == 0
        opens: NDArray[np.bool_] = (
            first[self.events[entries]] & (kinds != PLAIN) & (kinds != QUARTER)
        )
        return opens


@dataclass(frozen=True)
class PatternCounter:
    """Counts the patterns of the first `n_views` views. Timing needs a `pace`, as its unit."""

    n_views: int
    pace: Annotated[Pace, AnySubclass] | None = None

    @classmethod
    def of_all(cls, pace: Pace | None) -> PatternCounter:
        """Every view that a log with this pace, or without times, allows."""
        return cls(UNTIMED_VIEWS if pace is None else len(VIEWS), pace)

    def count(self, sequences: Sequences) -> PatternCounts:
        owners = np.repeat(np.arange(len(sequences)), sequences.lengths)
        starts = sequences.offsets[owners]
        places = np.arange(len(owners)) - starts
        tags = np.zeros((ELAPSED + 1, len(owners)), np.int16)
        tags[POSITION] = np.log2(places + 1)
        tags[QUARTER] = 4 * places // sequences.lengths[owners]
        n_views = min(self.n_views, UNTIMED_VIEWS)
        if self.pace is not None and sequences.times is not None:
            n_views, times = self.n_views, sequences.times
            gaps = np.diff(times, prepend=0)
            for tag, steps in _STEPS_PER_DOUBLING.items():
                spans = times - times[starts] if tag == ELAPSED else gaps
                # Rounding puts the edges at irrational ratios, where no clock's ticks fall.
                doublings = np.log2(np.clip(spans / self.pace.gap, 1e-30, 1e30))
                tags[tag] = np.where(spans > 0, np.round(steps * doublings), _AT_ONCE)
                tags[tag, sequences.offsets[:-1]] = _OPENING
        families = FAMILIES[FAMILIES[:, 0] < n_views]
        return PatternCounts(*_count(sequences.codes, sequences.offsets, tags, families), tags)

    def describe(self, sequences: Sequences, counts: PatternCounts, entry: int) -> tuple[str, str]:
        """A counted pattern in game terms: its actions, and when they happen."""
        _, kind, length = FAMILIES[counts.families[entry]].tolist()
        event = int(counts.events[entry])
        codes = sequences.codes[event + 1 - length : event + 1].tolist()
        actions = " → ".join(sequences.alphabet[code] for code in codes)
        tag = int(counts.tags[kind, event])
        if kind == PLAIN:
            return actions, ""
        if kind == QUARTER:
            return actions, f" (in the {_QUARTERS[tag]} quarter)"
        if tag == _OPENING or (kind == POSITION and tag == 0):
            return actions, " (as the first action)"
        if kind == POSITION:
            return actions, f" (within events {2**tag:,} to {2 ** (tag + 1) - 1:,})"
        if tag == _AT_ONCE:
            return actions, " (at the very start)" if kind == ELAPSED else " (with no pause)"
        pace = self.pace or Pace(1.0, (1.0, 1.0))
        time = pace.gap * 2 ** (tag / _STEPS_PER_DOUBLING[kind])
        if kind == ELAPSED:
            return actions, f" ({pace.elapsed(time)})"
        about = pace.spelled(time)
        return (
            actions,
            f" (after a pause of about {about})" if length == 1 else f" (about {about} apart)",
        )

    def validate(self) -> None:
        expect(self == self.of_all(self.pace), "its patterns do not match its pace")


@kernel
def _mix(key: Any, value: int) -> Any:
    key = (key ^ np.uint64(value + 2048)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ (key >> np.uint64(29))


@kernel
def _count(codes: Any, offsets: Any, tags: Any, families: Any) -> tuple[Any, Any, Any, Any, Any]:
    most = len(codes) * len(families)
    keys, counts = np.empty(most, np.uint64), np.empty(most, np.int32)
    kinds, events = np.empty(most, np.int8), np.empty(most, np.int32)
    first, total = np.zeros(len(offsets), np.int64), 0
    for s in range(len(offsets) - 1):
        size = 4
        while size < 2 * (offsets[s + 1] - offsets[s]):
            size *= 2
        slots = np.full(size, -1)  # an open hash table; entries of earlier families count as free
        for family in range(len(families)):
            tag, length, fresh = families[family, 1], families[family, 2], total
            seed = _mix(np.uint64(1), family)
            for event in range(offsets[s] + length - 1, offsets[s + 1]):
                key = _mix(seed, tags[tag, event])
                for back in range(length):
                    key = _mix(key, codes[event - back])
                slot = np.int64(key >> np.uint64(32)) & (size - 1)
                while slots[slot] >= fresh and keys[slots[slot]] != key:
                    slot = (slot + 1) & (size - 1)
                if slots[slot] < fresh:
                    slots[slot] = total
                    keys[total], counts[total], kinds[total], events[total] = key, 0, family, event
                    total += 1
                counts[slots[slot]] += 1
        first[s + 1] = total
    return first, keys[:total], counts[:total], kinds[:total], events[:total]
