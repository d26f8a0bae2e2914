"""Raw play as small pictures. `trace_parts.html` lays them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.rings.result import Lane
from playprint.jobs.traces import Trace
from playprint.judging.tells import Feature
from playprint.views.pages.page import GREY, PALETTE


@dataclass(frozen=True)
class Drawn:
    """One player's play as SVG shapes, with a unit of width for each event."""

    player: str
    n_events: int
    runs: list[tuple[int, int, str, str]]
    """Each run of one action: its start, its length, its colour and its name."""
    bars: str
    path: str


@dataclass(frozen=True)
class Panel:
    """Some players' play on one scale."""

    players: list[Drawn]
    width: int
    channel: str
    """What the bars show, and over what range."""
    legend: list[tuple[str, str]]


def colours_of(traces: Iterable[Trace | Lane]) -> dict[str, str]:
    """A colour for each of the commonest actions on a page."""
    counts = Counter(action for trace in traces for action in trace.actions)
    return {
        action: colour for (action, _), colour in zip(counts.most_common(), PALETTE, strict=False)
    }


def panel(traces: Sequence[Trace], topics: Iterable[str], colours: dict[str, str]) -> Panel:
    """The bars show the first of `topics` that is a channel, or else the first channel."""
    channels = traces[0].channels
    topic = next((topic for topic in (*topics, *channels) if topic in channels), None)
    series = [np.empty(0) if topic is None else trace.channels[topic] for trace in traces]
    seen = np.concatenate(series)
    seen, label, ends = seen[~np.isnan(seen)], "", (0.0, 1.0)
    if len(seen):
        low, high = np.quantile(seen, [0.02, 0.97])
        ends = (0.0 if 0 <= low < high / 2 or low == high > 0 else low), high
        label = "{}, from {} to {}".format(topic, *map(Feature("", "").figure, ends))
    players = [
        Drawn(t.player, t.n_events, _runs(t.actions, colours), _bars(values, *ends), _path(t.path))
        for t, values in zip(traces, series, strict=True)
    ]
    used = {action for trace in traces for action in trace.actions}
    legend = [entry for entry in colours.items() if entry[0] in used]
    legend += [("other actions", GREY)] * (len(legend) < len(used))
    return Panel(players, max(len(trace.actions) for trace in traces), label, legend)


def _runs(actions: list[str], colours: dict[str, str]) -> list[tuple[int, int, str, str]]:
    runs, start = [], 0
    for action, run in groupby(actions):
        runs.append((start, length := len(list(run)), colours.get(action, GREY), action))
        start += length
    return runs


def _bars(values: NDArray[np.float64], low: float, high: float) -> str:
    heights = 1 + 39 * np.clip((values - low) / (high - low or 1), 0, 1)
    return "".join(f"M{e}.5 40v-{h:.1f}" for e, h in enumerate(heights) if not np.isnan(h))


def _path(points: NDArray[np.float64]) -> str:
    """Positions in a box of 100 by 100, at their own shape."""
    if len(points) < 2:
        return ""
    spans = np.ptp(points, axis=0)
    placed = 50 + 92 * (points - points.min(0) - spans / 2) / (spans.max() or 1)
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in placed)
