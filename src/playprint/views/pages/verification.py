"""The report of `actions verify`."""

from __future__ import annotations

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.verify.result import Verification, Verified
from playprint.views import wording
from playprint.views.pages.page import GREY, PALETTE, ROWS, chart, chart_text, fill

_CARDS = 30
_LABELS = 20  # sessions that are named along a timeline


def render(result: Verification) -> str:
    flagged = [each for each in result.players if each.flagged]
    return fill(
        "verification.html",
        result,
        n_flagged=len(flagged),
        cards=[(each, _timeline(each)) for each in flagged[:_CARDS]],
        rows=result.players[:ROWS],
    )


def _timeline(account: Verified) -> Markup:
    """Each session's similarity to the owner's, in the order of play."""
    sessions = account.sessions
    line = {"x": list(range(len(sessions))), "y": [each.similarity for each in sessions]}
    figure = go.Figure(go.Scatter(**line, line_color=GREY, showlegend=False, hoverinfo="skip"))
    hands = ("owner", PALETTE[0], "circle"), ("other hand", PALETTE[5], "diamond")
    for other, (name, colour, symbol) in enumerate(hands):
        own = {n: each for n, each in enumerate(sessions) if each.other_hand == other}
        figure.add_scatter(
            x=list(own),
            y=[each.similarity for each in own.values()],
            text=[f"{chart_text(each.session)}: {each.n_events:,} events" for each in own.values()],
            hovertemplate="%{text}<br>similarity %{y:.2f}<extra></extra>",
            mode="markers",
            marker={"color": colour, "size": 11 if len(sessions) < 60 else 6, "symbol": symbol},
            name=name,
        )
    if any(news := [each.new for each in sessions]):
        figure.add_vline(news.index(True) - 0.5, line_dash="dot", annotation_text="new log")
    named = range(0, len(sessions), 1 + len(sessions) // _LABELS)
    labels = [chart_text(sessions[n].session, 12) for n in named]
    figure.update_xaxes(title="Session", tickvals=list(named), ticktext=labels)
    lowest = min([0, *(each.similarity or 0 for each in sessions)])  # a small fall looks small
    figure.update_yaxes(title="Similarity to the owner", range=[lowest - 0.1, 1.05])
    figure.update_layout(legend={"orientation": "h", "y": 1.2})
    return chart(
        figure, 250, f"The sessions of {account.player}, which {wording.takeover(account)}"
    )
