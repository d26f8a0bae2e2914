"""The report of `actions identify`."""

from __future__ import annotations

from playprint.jobs.identify.result import Matches
from playprint.views.pages import traces
from playprint.views.pages.histograms import similarity_chart
from playprint.views.pages.page import ROWS, fill


def render(result: Matches) -> str:
    colours = traces.colours_of(trace for each in result.evidence for trace in each.traces)
    best = [each.matches[0].similarity for each in result.players]
    return fill(
        "matches.html",
        result,
        overview=similarity_chart(result.same, result.different, best),
        cards=[
            (each, traces.panel(each.traces, [habit.topic for habit in each.habits], colours))
            for each in result.evidence
        ],
        rows=result.players[:ROWS],
        owners=result.owners[:ROWS],
    )
