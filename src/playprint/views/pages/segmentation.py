"""The report of `actions segment`."""

from __future__ import annotations

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.segment.result import Segmentation
from playprint.views.pages.groups import segment_pictures
from playprint.views.pages.guidance import name_axis
from playprint.views.pages.page import GREY, LEGEND_ON_TOP, PALETTE, ROWS, chart, fill


def render(result: Segmentation) -> str:
    return fill(
        "segmentation.html",
        result,
        shares=_shares(result),
        pictures=segment_pictures(result.segment_map, result.learnt),
        rows=result.players[:ROWS],
    )


def _shares(result: Segmentation) -> Markup:
    segments = result.segments
    figure = go.Figure(layout={"legend": LEGEND_ON_TOP})
    for name, shares, colour in (
        ("when learnt", [each.learned_share for each in segments], GREY),
        ("in this log", [each.share for each in segments], PALETTE[-1]),
    ):
        figure.add_bar(
            x=shares,
            y=list(range(len(shares))),
            name=name,
            orientation="h",
            marker_color=colour,
            hovertemplate="%{x:.1%}<extra></extra>",
        )
    name_axis(figure, [f"{number}. {each.name}" for number, each in enumerate(segments, 1)])
    figure.update_xaxes(title="Share of players", tickformat=".0%", showgrid=True)
    return chart(figure, 120 + 44 * len(segments), "Each segment's share, then and now")
