"""The pictures of clusters and segments. `group_parts.html` lays them out.

Those that both have are drawn in ink alone, since beside clusters a colour means an action.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.views.pages.page import INK, PALETTE, chart, chart_text

if TYPE_CHECKING:
    from playprint.jobs.segment.result import Segment, SegmentMap
    from playprint.judging.clustering import Count

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
_DARKEST = 3.0  # standard deviations
_CLEARLY_LESS = -0.5


@dataclass(frozen=True)
class Cell:
    """A group's figure in a heat map, and how far above other players' it is, in deviations."""

    text: str
    effect: float

    @property
    def shade(self) -> float:
        return round(min(max(self.effect, 0) / _DARKEST, 1), 2)

    @property
    def less(self) -> bool:
        return self.effect <= _CLEARLY_LESS


def counts_chart(counts: Sequence[Count], chosen: int, noun: str) -> Markup:
    """The silhouette and the stability of each number of groups, one above the other."""
    figure = go.Figure().set_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.08)
    sizes = [each.n_clusters for each in counts]
    for row, name in enumerate(("silhouette", "stability"), 1):
        figure.add_bar(
            x=sizes,
            y=[round(getattr(each, name), 3) for each in counts],
            marker_color=[INK if size == chosen else "#fff" for size in sizes],
            marker_line={"color": INK, "width": 1},
            hovertemplate=f"%{{x}} {noun}s: {name} %{{y:.2f}}<extra></extra>",
            row=row,
            col=1,
        )
        figure.update_yaxes(title=name.title(), row=row)
    figure.update_xaxes(title=f"{noun.title()}s", dtick=1 + len(sizes) // 12, row=2)
    figure.update_layout(showlegend=False)
    return chart(figure, 380, f"The silhouette and stability of each number of {noun}s")


def segment_pictures(segment_map: SegmentMap, segments: Sequence[Segment]) -> dict[str, Any]:
    """What the macro `segments` needs."""
    figure = go.Figure(layout={"showlegend": True, "legend": {"orientation": "h", "y": -0.02}})
    names = segment_map.players
    for number, segment in enumerate(segments):
        (members,) = (segment_map.segments == number).nonzero()
        figure.add_scatter(
            x=segment_map.points[members, 0].round(4).tolist(),
            y=segment_map.points[members, 1].round(4).tolist(),
            name=chart_text(f"{number + 1}. {segment.name}", 44),
            mode="markers",
            marker={
                "color": PALETTE[number % len(PALETTE)],
                "symbol": _SYMBOLS[number % len(_SYMBOLS)],
                "opacity": 0.75,
            },
            hoverinfo="text" if names else "skip",
            hovertext=names and [chart_text(names[p], 80) for p in members],
        )
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(showticklabels=False, ticks="", mirror=True)
    heat = [
        (f"Segment {number}", [Cell(*cell) for cell in cells])
        for number, cells in enumerate(segment_map.cells, 1)
    ]
    return {
        "segments": segments,
        "segment_map": segment_map,
        "heat": heat,
        "map": chart(figure, 440 + 10 * len(segments), "A map of the players, by segment"),
    }
