"""What is counted of one channel: how often it is low, high, a favourite value or a repeat."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from playprint.arrays import Floats, Indices
from playprint.features.search import search
from playprint.jit import kernel
from playprint.judging.tells import Feature
from playprint.play.channels import Channel

_RANKS = 64
_LEVELS = (0.03, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.97)
_FAVOURITES = 8  # values at most, each with 1% of the events or more
_PATTERNS = 8  # the features after the favourites
_EMPTY = 2**32 - 1


@dataclass(frozen=True)
class Countable(Feature):
    """A share that is so many events of so many: "think was exactly 1 on", 31 of 41, "actions"."""

    share: bool = True
    opposite: str = ""
    """In place of `before`, for the events that it leaves."""
    clarity: float = 1.0
    """How well it reads as a reason, from 0 for one that is never given."""
    source: str | None = None


@dataclass(frozen=True, eq=False)
class ChannelCounts:
    channel: Channel
    knots: Floats
    """Rising values. A value has the rank of the first that it does not exceed."""
    ranks: Indices
    """From 0 to `_RANKS` - 1, with one more for the values past the last knot."""
    edges: Indices
    """The knots at which shares are taken."""
    favourites: Floats

    @classmethod
    def learn(cls, channel: Channel, values: Floats) -> ChannelCounts:
        values = np.sort(values[np.isfinite(values)])
        values = values if len(values) else np.zeros(1)
        quantiles = _readable(values[np.arange(1, _RANKS) * len(values) // _RANKS])
        knots, first, counts = np.unique(quantiles, return_index=True, return_counts=True)
        ranks = np.append(np.minimum(first + counts // 2, _RANKS - 2), _RANKS - 1)
        edges = np.searchsorted(knots, quantiles[(np.array(_LEVELS) * _RANKS).astype(int)])
        distinct, uses = np.unique(values, return_counts=True)
        common = np.argsort(-uses, kind="stable")[: _FAVOURITES * channel.main]
        favourites = distinct[common[uses[common] > max(2, 0.01 * len(values))]]
        return cls(channel, knots, ranks, np.unique(edges), favourites)

    @property
    def size(self) -> int:
        """The number of `features`."""
        return 2 * len(self.edges) - 1 + len(self.favourites) + _PATTERNS

    def count(self, values: Floats, offsets: Any, first: Any, hits: Any, trials: Any) -> Any:
        """Fill in each player's `hits` and `trials`, and give each event's eighth, or -1.

        `offsets` cut the values into sessions, and `first` those into players.
        """
        places = search(self.knots, values)
        return _count(
            values, places, offsets, first, self.ranks, self.edges, self.favourites, hits, trials
        )

    def features(self, topic: str) -> list[Countable]:
        channel, it = self.channel, self.channel.subject

        def spelled(value: float) -> str:
            digits = 12 if round(value, 6) == value else 4  # a root is no shorter for being exact
            number = np.format_float_positional(value + 0, digits, fractional=False, trim="-")
            return f"{number} {channel.unit}".strip()

        def named(verb: str, clarity: float, opposite: str = "") -> Countable:
            # A derived channel is harder to picture, and a difference of differences is not told.
            clarity *= (
                1 if channel.main else 0.7 * channel.name.startswith(("change in", "change f"))
            )
            before, opposite = f"{it} {verb} on", opposite and f"{it} {opposite} on"
            words = f"{channel.name} {verb}", before, "actions", True, topic, opposite
            return Countable(*words, clarity, channel.source)

        ends = [spelled(value) for value in self.knots[self.edges]]
        return [
            *(named(f"was at most {end}", 1, f"was over {end}") for end in ends),
            *(named(f"was over {low} and at most {high}", 0.85) for low, high in pairwise(ends)),
            *(named(f"was exactly {spelled(value)}", 1.1) for value in self.favourites),
            named("was exactly the same as the time before", 1.1 * channel.main),
            named("was near the one before", 0),
            named("was far from the one before", 0),
            named("rose after a fall, or fell after a rise,", 0.8 * channel.main),
            named("was near the last but one", 0),
            named("had one and the same value", 0.9 * channel.main),
            named("kept to one narrow band", 0),
            named("kept to one wide band", 0),
        ]


def _readable(quantiles: Floats) -> Floats:
    """To three digits where that keeps them apart, so that a reason can quote one exactly."""
    rounded = np.array([float(f"{value:.3g}") for value in quantiles])
    apart = len(np.unique(rounded)) >= 0.9 * len(np.unique(quantiles)) > _RANKS / 2
    return rounded if apart else np.array([_above(value) for value in quantiles])


def _above(value: float) -> float:
    """A root or a ratio that recurs, rounded up to four places so that it keeps its side."""
    return value if abs(value) < 0.01 or round(value, 4) == value else math.ceil(value * 1e4) / 1e4


@kernel
def _count(
    values: Any,
    places: Any,
    offsets: Any,
    first: Any,
    rank_at: Any,
    edges: Any,
    favourites: Any,
    all_hits: Any,
    all_trials: Any,
) -> Any:
    eighths, longest = np.full(len(values), -1, np.int8), np.diff(offsets[first]).max()
    # One player's values without the blanks. Each later loop over them is simple enough for SIMD.
    own, ranks = np.empty(longest), np.empty(longest, np.int16)
    at_place, below = np.empty(len(rank_at), np.int32), np.empty(2 * _RANKS, np.int32)
    table = np.full(2 ** max(13, int(np.log2(8 * longest))), _EMPTY, np.uint32)
    slots, uses = np.empty((2, longest), np.uint32)
    liked = 2 * len(edges) - 1
    at = liked + len(favourites)
    for p in range(len(first) - 1):
        hits, trials = all_hits[p], all_trials[p]
        at_place[:], below[:] = 0, 0
        n, pairs, triples, same, near, far, turns, echoes = 0, 0, 0, 0, 0, 0, 0, 0
        for session in range(first[p], first[p + 1]):
            start = n
            for e in range(np.uint64(offsets[session]), np.uint64(offsets[session + 1])):
                if not np.isnan(values[e]):
                    rank = rank_at[places[e]]
                    own[np.uint64(n)], ranks[np.uint64(n)] = values[e], rank
                    eighths[e] = rank // (_RANKS // 8)
                    at_place[places[e]] += 1
                    n += 1
            v, r = own[start:n], ranks[start:n]
            pairs, triples = pairs + max(len(v) - 1, 0), triples + max(len(v) - 2, 0)
            for i in range(len(v) - 1):
                jump = abs(r[i + 1] - r[i])
                same += v[i + 1] == v[i]
                near, far = near + (jump <= _RANKS // 16), far + (jump > _RANKS // 4)
            for i in range(len(v) - 2):
                turns += (v[i + 2] - v[i + 1]) * (v[i + 1] - v[i]) < 0
                echoes += abs(r[i + 2] - r[i]) <= _RANKS // 16
        for f, favourite in enumerate(favourites):
            total = 0
            for i in range(n):
                total += own[i] == favourite
            hits[liked + f] = total
        total = 0
        for place in range(len(rank_at)):
            below[np.uint64(_RANKS + rank_at[place])] += at_place[place]
            total += at_place[place]
            at_place[place] = total
        for edge in range(len(edges)):
            hits[edge] = at_place[edges[edge]]
        for edge in range(1, len(edges)):
            hits[len(edges) + edge - 1] = hits[edge] - hits[edge - 1]
        total, narrow, wide = 0, 1, 1
        for top in range(_RANKS, 2 * _RANKS):
            total += below[top]
            below[top] = total
            narrow = max(narrow, total - below[top - _RANKS // 8])
            wide = max(wide, total - below[top - _RANKS // 3])
        mode = _mode(own[:n], table, slots, uses)
        for column, count in enumerate(
            (same, near, far, turns, echoes, mode, narrow - 1, wide - 1)
        ):
            hits[at + column] = count
        trials[:] = n
        trials[at : at + 3], trials[at + 3 : at + 5] = pairs, triples
        trials[at + 6 :] = max(n - 1, 0)
    return eighths


@kernel
def _mode(values: Any, table: Any, slots: Any, uses: Any) -> int:
    """How often the commonest value comes, if more than once.

    `table` is an empty hash table of places in `values`, so sparse that a probe seldom misses.
    """
    mask, most = np.uint64(len(table) - 1), 0
    for i in range(len(values)):
        bits = np.float64(values[i] + 0.0).view(np.uint64)  # adding 0 makes -0 plain
        mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot, uses[i] = (mixed >> np.uint64(32)) & mask, 0
        first = min(table[slot], np.uint32(i))
        while values[first] != values[i]:
            slot = (slot + np.uint64(1)) & mask
            first = min(table[slot], np.uint32(i))
        table[slot], slots[i] = first, slot
        uses[first] += 1
        most = max(most, uses[first])
    for i in range(len(values)):
        table[slots[i]] = _EMPTY
    return most if most > 1 else 0
