"""The pictures of segments, which the reports of `actions learn` and `segment` share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from playprint.jobs.segment.result import Segment, SegmentMap
from playprint.views.pages.groups import Cell
from playprint.views.pages.page import PALETTE, chart, chart_text

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")


def pictures(segment_map: SegmentMap, segments: Sequence[Segment]) -> dict[str, Any]:
    """What `segment_parts.html` needs."""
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
