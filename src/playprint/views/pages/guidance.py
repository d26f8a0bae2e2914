"""The charts that both kinds of score share: figures with intervals, and tells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.candidate_result import JudgedCandidate
from playprint.judging.tells import Tell
from playprint.views.pages.page import DARK_GREY, GREY, PALETTE, chart, chart_text

_MOST_DOTS = 150  # of one side; its outline is drawn from all


def colors_of(candidates: Sequence[JudgedCandidate]) -> dict[str, str]:
    """A colour for each candidate's name."""
    return {each.name: PALETTE[place % len(PALETTE)] for place, each in enumerate(candidates)}


def likeness_chart(
    candidates: Sequence[JudgedCandidate], colors: Mapping[str, str]
) -> Markup | None:
    """Human likeness with its interval; None if no candidate has one."""
    rows = [(c.name, c.human_likeness, c.human_likeness_interval) for c in candidates]
    return _intervals(rows, colors, "Human likeness (1: indistinguishable)", 1)


def distance_chart(
    candidates: Sequence[JudgedCandidate], colors: Mapping[str, str]
) -> Markup | None:
    """Distance with its interval; None if no candidate has one."""
    rows = [(c.name, c.distance, c.distance_interval) for c in candidates]
    furthest = max([1.0, *(ends[1] for _, _, ends in rows if ends)])
    return _intervals(rows, colors, "Distance (1: as between two people)", furthest)


def tell_chart(tell: Tell, name: str, color: str, who: str = "people") -> Markup:
    """A tell as two distributions, with a dot for each player."""
    figure, feature = go.Figure(layout={"showlegend": False}), tell.feature
    for place, (values, shade) in enumerate([(tell.reference, DARK_GREY), (tell.values, color)]):
        if np.ptp(values):
            outline = np.quantile(values, np.linspace(0, 1, min(len(values), 500)))
            figure.add_violin(
                x=outline.tolist(),
                y0=place,
                orientation="h",
                width=0.85,
                points=False,
                spanmode="hard",
                line={"color": shade, "width": 0},
                opacity=0.5,
                hoverinfo="skip",
            )
        dots = np.quantile(values, np.linspace(0, 1, min(len(values), _MOST_DOTS)))
        figure.add_scatter(
            x=dots.tolist(),
            y=(place + 0.4 * (np.arange(len(dots)) * 0.618 % 1 - 0.5)).round(3).tolist(),
            mode="markers",
            marker={"color": shade, "size": 7 if len(dots) < 40 else 4},
            hovertemplate="%{x}<extra></extra>",
        )
    figure.add_vrect(*tell.usual, fillcolor=GREY, opacity=0.2, line_width=0, layer="below")
    name_axis(figure, [who, name], 14)
    unit = feature.after
    if feature.share and unit:
        unit = f"share of {unit.removeprefix('of ')}"
    figure.update_xaxes(
        title={"text": chart_text(unit), "standoff": 4, "font": {"size": 13}},
        tickformat="~%" if feature.share else None,
        hoverformat=".1%" if feature.share else ".3~g",
    )
    return chart(figure, 170, f"Each player's value, for {who} and for {name}")


def name_axis(figure: go.Figure, names: Sequence[str], width: int = 24) -> None:
    """Label the rows 0, 1, ... of a chart, from the top."""
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[chart_text(name, width) for name in names],
        range=[len(names) - 0.4, -0.6],
    )


def _intervals(
    rows: Sequence[tuple[str, float | None, tuple[float, float] | None]],
    colors: Mapping[str, str],
    title: str,
    end: float,
) -> Markup | None:
    known = [row for row in rows if row[1] is not None]
    if not known:
        return None
    figure = go.Figure(layout={"showlegend": False})
    for place, (name, value, ends) in enumerate(known):
        figure.add_scatter(
            x=ends,
            y=[place, place],
            mode="lines",
            line={"color": colors[name], "width": 5},
            opacity=0.45,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=[value],
            y=[place],
            mode="markers",
            marker={"color": colors[name], "size": 14},
            cliponaxis=False,
            hovertemplate="%{x:.2f}<extra></extra>",
        )
    name_axis(figure, [name for name, _, _ in known])
    figure.update_xaxes(range=[-0.03 * end, 1.03 * end], title=title, showgrid=True)
    return chart(figure, 100 + 36 * len(known), f"{title}, with 95% intervals")
