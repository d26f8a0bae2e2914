"""Named features of a player's rhythm and fields.

Every value is first replaced by its rank among the events that were learned from, so that units
and outliers stop mattering. A row depends on its own events and on what was learned alone.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.features.favourites import Favourites
from playprint.features.search import search
from playprint.features.wording import Column, edge
from playprint.jit import kernel
from playprint.play.channels import Channel, channels, session_steps
from playprint.play.log import Sequences
from playprint.store.schema import Array, expect

OPENING = 6  # events
_KNOTS = 129
_BINS = 6
_ACTIONS = 12
_PAIRED = 10  # main channels whose pairs are correlated
_SUMMARIES = 12
_REPEATS, _EARLY = 6, 11  # among the summaries


@dataclass(frozen=True, eq=False)
class Signals:
    """How each channel is distributed, and the actions under which it is measured apart."""

    fields: tuple[str, ...]
    timed: bool
    in_seconds: bool
    actions: tuple[str, ...]
    knots: Annotated[NDArray[np.float64], Array("channels", _KNOTS, order="sorted")]
    """Evenly spaced quantiles."""
    favourites: Favourites

    @classmethod
    def learn(cls, sequences: Sequences, fields: Sequence[str] | None = None) -> Signals:
        """Learn from a sample. A million events are plenty."""
        names = tuple(sorted(sequences.fields if fields is None else fields))
        timed = sequences.times is not None
        knots, levels = [], np.linspace(0.001, 0.999, _KNOTS)
        for _, values in channels(sequences, names, timed):
            present = np.sort(values[np.isfinite(values)])  # quicker than so many partitions
            knots.append(np.quantile(present if len(present) else [0.0], levels, method="nearest"))
        counts = np.bincount(sequences.codes)
        common = np.argsort(-counts, kind="stable")[:_ACTIONS]
        common = common[(counts[common] >= 0.01 * counts.sum()) & (counts[common] < counts.sum())]
        actions = tuple(sequences.alphabet[code] for code in common)
        table = np.reshape(knots, (-1, _KNOTS)).astype(np.float64)
        favourites = Favourites.learn(sequences, names)
        return cls(names, timed, sequences.per_second == 1, actions, table, favourites)

    @cached_property
    def channels(self) -> list[Channel]:
        nothing = Sequences((), np.empty(0, np.int32), np.zeros(1, np.int64))
        found = channels(nothing, self.fields, self.timed, "s" * self.in_seconds)
        return [channel for channel, _ in found]

    @cached_property
    def _scales(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Each channel's ranks and values. Equal values share their middle rank."""
        scales = []
        for knots in self.knots:
            values, first, counts = np.unique(knots, return_index=True, return_counts=True)
            scales.append(((first + counts / 2) / _KNOTS, values))
        return scales

    @cached_property
    def _edges(self) -> list[NDArray[np.float64]]:
        """The highest value of each bin but the last, which is open."""
        edges = [np.unique(knots[np.arange(1, _BINS) * _KNOTS // _BINS]) for knots in self.knots]
        for number, knots in enumerate(self.knots):
            if edges[number][0] == knots[-1] > knots[0]:  # nearly every value is the highest
                edges[number] = knots[knots < knots[-1]][-1:]
        return edges

    @cached_property
    def _paired(self) -> list[int]:
        return [number for number, channel in enumerate(self.channels) if channel.main][:_PAIRED]

    @cached_property
    def features(self) -> list[Column]:
        """What each column of `table` is."""
        found, topic = [], ""
        for channel, scale, edges in zip(self.channels, self._scales, self._edges, strict=True):
            topic = channel.subject if channel.main else topic
            found += _named(channel, topic, scale, edges, self.actions if channel.main else ())
        for a, b in combinations((self.channels[number] for number in self._paired), 2):
            phrase = f"{a.subject} goes with {b.subject} at a correlation of"
            name = f"link between {a.name} and {b.name}"
            found.append(Column(name, phrase, topic=a.subject, obscure=True))
        for field in self.fields:
            name, blank = f"blanks in {field}", f"{field} is blank"
            found.append(Column(name, f"{blank} for", "of actions", True, field, counts=blank))
        return found + self.favourites.features

    @property
    def repeats(self) -> list[int]:
        """The column of each main channel's exact repeats."""
        names = {f"repeats of {channel.name}" for channel in self.channels if channel.main}
        return [c for c, each in enumerate(self.features) if each.share and each.name in names]

    def table(self, sequences: Sequences, first: NDArray[Any] | None = None) -> NDArray[np.float32]:
        """A row for each session, or for each `sequences[first[p] : first[p + 1]]`.

        A feature that a row's events cannot give is NaN. It takes about 200 bytes an event, so
        pass a large log in chunks.
        """
        cuts = sequences.offsets if first is None else sequences.offsets[first]
        actions, steps = self._places(sequences), session_steps(sequences)
        parts, paired, ages = [np.empty((len(cuts) - 1, 0))], [], np.log1p(steps)
        for number, (channel, values) in enumerate(channels(sequences, self.fields, self.timed)):
            levels, knots = self._scales[number]
            ranks = _ranks(values, places := search(knots, values), knots, levels)
            n_actions = len(self.actions) if channel.main else 0
            parts.append(_summaries(values, places, ranks, steps, ages, cuts, self._edges[number]))
            parts.append(_by_action(ranks, actions, cuts, n_actions))
            if number in self._paired:
                paired.append(ranks)
        if len(paired) > 1:
            parts.append(_correlations(np.array(paired), cuts))
        for field in self.fields:
            blank = np.isnan(sequences.fields[field])
            parts.append((np.add.reduceat(blank, cuts[:-1], dtype=int) / np.diff(cuts))[:, None])
        return np.hstack([*parts, self.favourites.table(sequences, cuts)], dtype=np.float32)

    def supports(self, sequences: Sequences, first: NDArray[Any]) -> NDArray[np.int64]:
        """How many events each figure of `table` rests on, or 0 for a link between channels."""
        cuts, actions = sequences.offsets[first], self._places(sequences)
        early, size = session_steps(sequences) < OPENING, len(self.actions)
        players = np.repeat(np.arange(len(first) - 1), np.diff(cuts))
        parts = []
        for number, (channel, values) in enumerate(channels(sequences, self.fields, self.timed)):
            present = ~np.isnan(values)
            each = np.add.reduceat(present, sequences.offsets[:-1], dtype=int)
            own = np.add.reduceat(each, first[:-1])
            parts.append(np.tile(own[:, None], _SUMMARIES + len(self._edges[number]) + 1))
            parts[-1][:, _REPEATS] = np.add.reduceat(np.maximum(each - 1, 0), first[:-1])
            parts[-1][:, _EARLY] = np.add.reduceat(present & early, cuts[:-1], dtype=int)
            if channel.main:
                cells = (players * size + actions)[present & (actions >= 0)]
                parts.append(np.bincount(cells, minlength=len(own) * size).reshape(len(own), size))
        parts.append(np.zeros((len(cuts) - 1, math.comb(len(self._paired), 2)), int))
        parts.append(np.tile(np.diff(cuts)[:, None], len(self.fields)))
        return np.hstack([*parts, self.favourites.supports(sequences, cuts)])

    def _places(self, sequences: Sequences) -> NDArray[np.int64]:
        """Each event's place in `actions`, or -1."""
        place = {action: number for number, action in enumerate(self.actions)}
        return np.array([place.get(a, -1) for a in sequences.alphabet], np.int64)[sequences.codes]

    def validate(self) -> None:
        expect(tuple(self.favourites.values) == self.fields, "its favourites are of other fields")


def _named(
    channel: Channel, topic: str, scale: Any, edges: NDArray[np.float64], actions: Sequence[str]
) -> list[Column]:
    """The columns of `_summaries`, then those of `_by_action`."""
    it, unit, ends = channel.subject, channel.unit, list(map(edge, edges))
    spans = [f"over {low} and up to {high}" for low, high in pairwise(ends)]

    def feature(name: str, verb: str, after: str = unit, plain: bool = False, **more: Any) -> Any:
        noun, plain = name.replace("~", channel.name), plain and channel.main
        more["obscure"] = after == of_range or "correlation" in verb
        return Column(noun, f"{it} {verb}", after, topic=topic, plain=plain, **more)

    of_range, again = "of the range that players show", f"{it} is exactly what it was last"
    return [
        feature("~", "is typically", plain=True, scale=scale, ways=channel.ways),
        feature("variation in ~", "varies by", plain=True, ways=("less", "more")),
        feature("spread of ~", "spreads over", of_range, share=True),
        feature("low end of ~", "at its lowest is about", plain=True),
        feature("median ~", "has a median of"),
        feature("high end of ~", "at its highest is about", plain=True),
        feature("repeats of ~", "repeats exactly", "of the time", True, share=True, counts=again),
        feature("jumps in ~", "jumps between actions by", of_range, share=True),
        feature("steadiness of ~", "follows its last value at a correlation of", ""),
        feature("echo in ~", "follows its last value but one at a correlation of", ""),
        feature("rise in ~", "rises through a session at a correlation of", ""),
        feature("early ~", "early in a session is typically", plain=True, scale=scale),
        *(
            feature(
                f"~ {span}", f"is {span} for", "of actions", share=True, counts=f"{it} is {span}"
            )
            for span in (f"at most {ends[0]}", *spans, f"over {ends[-1]}")
        ),
        *(
            Column(
                f"{channel.name} at {action}",
                f"at {action}, {it} is typically",
                unit,
                topic=topic,
                scale=scale,
            )
            for action in actions
        ),
    ]


@kernel
def _correlation(sums: Any) -> float:
    """From (n, x, y, xx, yy, xy). It is 0 where either side is constant."""
    n, x, y, xx, yy, xy = sums
    if n < 3:
        return np.nan
    spread = (xx - x * x / n) * (yy - y * y / n)
    varied = min(xx - x * x / n, yy - y * y / n) > 1e-9 * n
    return float((xy - x * y / n) / np.sqrt(spread)) if varied else 0.0


@kernel
def _add(sums: Any, x: float, y: float) -> Any:
    return sums[0] + 1, sums[1] + x, sums[2] + y, sums[3] + x * x, sums[4] + y * y, sums[5] + x * y


@kernel
def _ranks(values: Any, places: Any, knots: Any, levels: Any) -> Any:
    """`np.interp(values, knots, levels)`, from each value's place among the knots."""
    ranks, slopes = np.empty(len(values)), np.zeros(len(knots) + 1)
    for k in range(1, len(knots)):
        slopes[k] = (levels[k] - levels[k - 1]) / (knots[k] - knots[k - 1])
    for e, value in enumerate(values):
        place, upper = places[e], np.uint64(min(places[e], len(knots) - 1))
        rank = levels[upper] + slopes[place] * (value - knots[upper])
        ranks[e] = levels[upper] if np.isinf(value) or value == knots[upper] else rank
    return ranks


@kernel
def _sorted(values: Any, places: Any, ordered: Any, starts: Any) -> Any:
    """The values that are not NaN. Their places among the knots nearly sort a short run of them."""
    starts[:] = 0
    for e, value in enumerate(values):
        starts[places[e] + np.uint8(1)] += value == value
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for e, value in enumerate(values):
        if value == value:
            ordered[starts[places[e]]] = value
            starts[places[e]] += 1
    ordered = ordered[: starts[-1]]
    if len(ordered) > 8 * _KNOTS:
        ordered.sort()
    for i in range(1, len(ordered)):
        value, j = ordered[i], i
        while j and ordered[j - 1] > value:
            ordered[j], j = ordered[j - 1], j - 1
        ordered[j] = value
    return ordered


@kernel
def _summaries(
    values: Any, places: Any, ranks: Any, steps: Any, ages: Any, cuts: Any, edges: Any
) -> Any:
    table = np.full((len(cuts) - 1, _SUMMARIES + len(edges) + 1), np.nan)
    kept, starts = np.empty(len(values)), np.empty(_KNOTS + 2, np.uint32)
    for p in range(len(table)):
        row, n, early, n_early, repeats, jumps = table[p], 0, 0.0, 0, 0, 0.0
        lag1 = lag2 = trend = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        last = before = -1
        for e in range(cuts[p], cuts[p + 1]):
            if np.isnan(values[e]):
                continue
            start = e - steps[e]
            n += 1
            trend = _add(trend, ranks[e], ages[e])
            if steps[e] < OPENING:
                early, n_early = early + ranks[e], n_early + 1
            if last >= start:
                lag1 = _add(lag1, ranks[e], ranks[last])
                repeats += values[e] == values[last]
                jumps += abs(ranks[e] - ranks[last])
            if before >= start:
                lag2 = _add(lag2, ranks[e], ranks[before])
            last, before = e, last
        if n == 0:
            continue
        own = slice(cuts[p], cuts[p + 1])
        ordered = _sorted(values[own], places[own], kept, starts)
        row[0] = trend[1] / n
        for column, level in ((3, 0.1), (4, 0.5), (5, 0.9)):
            at = min(max(level * n - 0.5, 0), n - 1)
            low = int(at)
            row[column] = ordered[low] + (at - low) * (ordered[min(low + 1, n - 1)] - ordered[low])
        if n > 1:
            # The mean difference between two values, which short play does not understate.
            apart = 0.0
            for i in range(1, n):
                apart += (ordered[i] - ordered[i - 1]) * i * (n - i)
            row[1] = 2 * apart / (n * (n - 1))
            row[2] = np.sqrt(12 * max(trend[3] - trend[1] ** 2 / n, 0) / (n - 1))
        row[6], row[7] = repeats / lag1[0], jumps / lag1[0]
        row[8], row[9], row[10] = _correlation(lag1), _correlation(lag2), _correlation(trend)
        row[11] = early / n_early if n_early else np.nan
        below = 0
        for b in range(len(edges) + 1):
            upto = below
            while upto < n and (b == len(edges) or ordered[upto] <= edges[b]):
                upto += 1
            row[_SUMMARIES + b], below = (upto - below) / n, upto
    return table


@kernel
def _by_action(ranks: Any, actions: Any, cuts: Any, n_actions: int) -> Any:
    """The mean rank under each action, drawn to the player's own mean by one event's worth."""
    table = np.zeros((len(cuts) - 1, n_actions))
    for p in range(len(table) if n_actions else 0):
        counts, total, n = np.zeros(n_actions), 0.0, 0.0
        for e in range(cuts[p], cuts[p + 1]):
            if not np.isnan(ranks[e]):
                total, n = total + ranks[e], n + 1
                if actions[e] >= 0:
                    table[p, actions[e]] += ranks[e]
                    counts[actions[e]] += 1
        for a in range(n_actions):
            table[p, a] = (table[p, a] + total / n) / (counts[a] + 1) if counts[a] else np.nan
    return table


@kernel
def _correlations(ranks: Any, cuts: Any) -> Any:
    table = np.empty((len(cuts) - 1, len(ranks) * (len(ranks) - 1) // 2))
    for p in range(len(table)):
        column = 0
        for a in range(len(ranks)):
            for b in range(a + 1, len(ranks)):
                sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
                for e in range(cuts[p], cuts[p + 1]):
                    if not np.isnan(ranks[a, e] + ranks[b, e]):
                        sums = _add(sums, ranks[a, e], ranks[b, e])
                table[p, column] = _correlation(sums)
                column += 1
    return table
