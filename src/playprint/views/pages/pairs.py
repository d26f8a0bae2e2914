"""The report of `actions similar`."""

from __future__ import annotations

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.similar.result import Pairs
from playprint.views.pages import players
from playprint.views.pages.page import INK, chart, fill

_LISTED = 100


def render(result: Pairs) -> str:
    portrait, listed = result.portrait(), result.pairs[:_LISTED]
    links = [(pair.player, pair.other) for pair in listed]
    return fill(
        "pairs.html",
        result,
        listed=listed,
        yardstick=_yardstick(result),
        portrait=portrait,
        map=players.player_map(portrait, "Other players", links),
        legend=players.legend(portrait),
        strips=players.strips(portrait, {player for link in links for player in link}),
    )


def _yardstick(result: Pairs) -> Markup:
    """How far players are from their nearest neighbours, with the first pair marked."""
    figure = go.Figure(
        go.Histogram(
            x=[round(distance, 4) for distance in result.nearest],
            marker={"color": "#fff", "line": {"color": INK, "width": 1}},
            hovertemplate="%{y} at %{x}<extra></extra>",
        )
    )
    for text, distance, dash, side in (
        ("first pair", result.pairs[0].distance, "solid", "top"),
        ("typical pair", result.typical_distance, "dot", "top left"),
    ):
        line = {"color": INK, "width": 2, "dash": dash}
        figure.add_vline(
            distance, line=line, opacity=1, annotation_text=text, annotation_position=side
        )
    figure.update_xaxes(title="Distance to the nearest neighbour", rangemode="tozero")
    figure.update_yaxes(title="Players")
    return chart(figure, 260, "How far players are from their nearest neighbours")
