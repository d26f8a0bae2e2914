"""The report of `actions score`."""

from __future__ import annotations

from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.compare.result import CandidateLog, Cohorts
from playprint.views import wording
from playprint.views.pages import guidance, traces
from playprint.views.pages.page import DARK_GREY, LEGEND_ON_TOP, chart, chart_text, fill

_DRAWN_RATES = 12


def render(result: Cohorts) -> str:
    ranked = result.ranked()
    colors = guidance.colors_of(ranked)
    actions = traces.colours_of(sum((each.traces for each in ranked), result.traces))

    def section(cohort: CandidateLog) -> dict[str, Any]:
        name, color, shown = cohort.name, colors[cohort.name], cohort.traces + result.traces
        return {
            "cohort": cohort,
            "tells": [(t, guidance.tell_chart(t, name, color, "population")) for t in cohort.tells],
            "rates": _rates(cohort, color) if cohort.actions else None,
            "panel": traces.panel(shown, [t.feature.topic for t in cohort.tells], actions),
            "roles": [f"{name}:"] * len(cohort.traces) + ["The population:"] * len(result.traces),
        }

    return fill(
        "cohorts.html",
        result,
        ranked=ranked,
        likeness=guidance.likeness_chart(ranked, colors),
        distance=guidance.distance_chart(ranked, colors),
        changes=wording.changes(ranked, result.baseline),
        sections=list(map(section, ranked)),
    )


def _rates(cohort: CandidateLog, color: str) -> Markup:
    rates = cohort.actions[:_DRAWN_RATES]
    figure = go.Figure(layout={"legend": LEGEND_ON_TOP})
    usual = [(rate.population_rate, *rate.population_rate_interval) for rate in rates]
    own = [(rate.rate, *rate.rate_interval) for rate in rates]
    for name, side, shade, shift in (
        ("population", usual, DARK_GREY, -1),
        (cohort.name, own, color, 1),
    ):
        figure.add_scatter(
            x=[rate for rate, _, _ in side],
            y=[place + 0.15 * shift for place in range(len(side))],
            error_x={
                "array": [high - rate for rate, _, high in side],
                "arrayminus": [rate - low for rate, low, _ in side],
                "width": 0,
            },
            name=chart_text(name),
            mode="markers",
            marker={"color": shade, "size": 9},
            hovertemplate="%{x:.2%}<extra></extra>",
        )
    guidance.name_axis(figure, [f"{rate.action} ({rate.change})" for rate in rates])
    figure.update_xaxes(title="Share of a player's events", tickformat="~%", showgrid=True)
    return chart(figure, 120 + 34 * len(rates), "Each action's rate on both sides")
