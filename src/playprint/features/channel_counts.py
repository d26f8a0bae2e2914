"""What is counted of one channel: how often it is low, high, a favourite value or a repeat."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel
from playprint.judging.tells import Feature
from playprint.play.channels import Channel, Values

_RANKS = 64
_LEVELS = (0.03, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.97)
_FAVOURITES = 8  # values at most, each with 1% of the events or more
_PATTERNS = 8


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
    knots: Values
    """Rising values. A value has the rank of the first that it does not exceed."""
    ranks: NDArray[np.int64]
    """From 0 to `_RANKS` - 1, with one more for the values past the last knot."""
    edges: NDArray[np.int64]
    """The knots at which shares are taken."""
    favourites: Values

    @classmethod
    def learn(cls, channel: Channel, values: Values) -> ChannelCounts:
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

    def count(self, values: Values, steps: Any, cuts: Any) -> tuple[Any, Any, Any]:
        """Each player's hits and trials of each of `features`, and each event's eighth or -1."""
        bins = np.searchsorted(self.edges, np.arange(len(self.ranks)))
        knots = np.pad(self.knots, (0, _RANKS - len(self.knots)), constant_values=np.inf)
        found: tuple[Any, Any, Any] = _count(
            values, steps, cuts, knots, self.ranks, bins, self.favourites
        )
        return found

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


def _readable(quantiles: Values) -> Values:
    """To three digits where that keeps them apart, so that a reason can quote one exactly."""
    rounded = np.array([float(f"{value:.3g}") for value in quantiles])
    apart = len(np.unique(rounded)) >= 0.9 * len(np.unique(quantiles)) > _RANKS / 2
    return rounded if apart else np.array([_above(value) for value in quantiles])


def _above(value: float) -> float:
    """A root or a ratio that recurs, rounded up to four places so that it keeps its side."""
    return value if abs(value) < 0.01 or round(value, 4) == value else math.ceil(value * 1e4) / 1e4


@kernel
def _count(
    values: Any, steps: Any, cuts: Any, knots: Any, rank_at: Any, bin_at: Any, favourites: Any
) -> tuple[Any, Any, Any]:
    n_edges = bin_at[-1]
    liked = 2 * n_edges - 1
    at = liked + len(favourites)
    all_hits = np.zeros((len(cuts) - 1, at + _PATTERNS), np.float32)
    all_trials, ranks = np.zeros_like(all_hits), np.full(len(values), -1, np.int8)
    below, by_bin = np.zeros(_RANKS + 1, np.int64), np.zeros(n_edges + 1, np.int64)
    for p in range(len(cuts) - 1):
        hits, trials = all_hits[p], all_trials[p]
        below[:], by_bin[:] = 0, 0
        n, pairs, triples, last, before = 0, 0, 0, -1, -1
        same, near, far, turns, echoes = 0, 0, 0, 0, 0
        for e in range(cuts[p], cuts[p + 1]):
            value = values[e]
            if np.isnan(value):
                continue
            place = 0
            for stride in (32, 16, 8, 4, 2, 1):  # np.searchsorted(knots, value), with no branch
                place += stride * (knots[place + stride - 1] < value)
            rank = rank_at[place]
            ranks[e] = rank
            n += 1
            below[rank + 1] += 1
            by_bin[bin_at[place]] += 1
            for f in range(len(favourites)):
                hits[liked + f] += value == favourites[f]
            if last >= e - steps[e]:
                pairs, jump = pairs + 1, abs(rank - ranks[last])
                same += value == values[last]
                near, far = near + (jump <= _RANKS // 16), far + (jump > _RANKS // 4)
            if before >= e - steps[e]:
                triples += 1
                turns += (value - values[last]) * (values[last] - values[before]) < 0
                echoes += abs(rank - ranks[before]) <= _RANKS // 16
            last, before = e, last
        total = 0
        for edge in range(n_edges):
            total += by_bin[edge]
            hits[edge] = total
            if edge:
                hits[n_edges + edge - 1] = by_bin[edge]
        narrow, wide = 1, 1
        for top in range(1, _RANKS + 1):
            below[top] += below[top - 1]
            narrow = max(narrow, below[top] - below[max(top - _RANKS // 8, 0)])
            wide = max(wide, below[top] - below[max(top - _RANKS // 3, 0)])
        mode = _mode(values[cuts[p] : cuts[p + 1]])
        for column, count in enumerate(
            (same, near, far, turns, echoes, mode, narrow - 1, wide - 1)
        ):
            hits[at + column] = count
        trials[:] = n
        trials[at : at + 3], trials[at + 3 : at + 5] = pairs, triples
        trials[at + 6 :] = max(n - 1, 0)
    return all_hits, all_trials, ranks // (_RANKS // 8)


@kernel
def _mode(values: Any) -> int:
    """How often the commonest value comes, if more than once. An open hash table beats a sort."""
    size, most = 16, 0
    while size < 2 * len(values):
        size *= 2
    slots, counts = np.empty(size), np.zeros(size, np.int64)
    for value in values:
        if not np.isnan(value):
            bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 makes -0 plain
            mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            slot = np.int64(mixed >> np.uint64(32)) & (size - 1)
            while counts[slot] and slots[slot] != value:
                slot = (slot + 1) & (size - 1)
            slots[slot] = value
            counts[slot] += 1
            most = max(most, counts[slot])
    return most if most > 1 else 0
