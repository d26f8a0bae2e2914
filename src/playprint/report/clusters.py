"""The report of `actions cluster`."""

from __future__ import annotations

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.report import players
from playprint.report.page import GREY, PALETTE, chart, fill
from playprint.results.clusters import Clusters


def render(result: Clusters) -> str:
    portrait = result._portrait()
    names, central = zip(
        *((each.name, each.representative) for each in result.clusters), strict=True
    )
    return fill(
        "clusters.html",
        result=result,
        warnings=result.warnings,
        finding=result._finding,
        choice=_choice(result) if len(result._tried) > 1 else None,
        portrait=portrait,
        map=players.player_map(portrait),
        legend=players.legend(portrait),
        panels=players.panels(portrait, names, central),
    )


def _choice(result: Clusters) -> Markup:
    figure = go.Figure(
        go.Bar(
            x=list(result._tried),
            y=list(result._tried.values()),
            marker_color=[PALETTE[0] if n == len(result.clusters) else GREY for n in result._tried],
            hovertemplate="%{x} clusters: %{y:.2f}<extra></extra>",
        )
    )
    figure.update_xaxes(title="Clusters", dtick=1)
    figure.update_yaxes(title="Silhouette")
    return chart(figure, 260, "The silhouette of each number of clusters")
