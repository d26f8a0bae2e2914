"""The report of `actions screen`."""

from __future__ import annotations

import numpy as np

from playprint.jobs.screen.result import Screening
from playprint.views.pages import traces
from playprint.views.pages.guidance import tell_chart
from playprint.views.pages.histograms import oddness_chart
from playprint.views.pages.page import PALETTE, ROWS, fill

_DRAWN_TELLS = 2


def render(result: Screening) -> str:
    colours, cards = traces.colours_of([result.ordinary, *result.traces.values()]), []
    for each, trace in zip(result.flagged, result.traces.values(), strict=False):
        topics = [tell.feature.topic for tell in each.tells]
        drawn = each.tells[:_DRAWN_TELLS]
        charts = [
            (tell, tell_chart(tell, "this player", PALETTE[5], "population")) for tell in drawn
        ]
        cards.append((each, charts, traces.panel([trace, result.ordinary], topics, colours)))
    oddness = np.array([each.oddness for each in result.players])
    return fill(
        "screening.html",
        result,
        overview=oddness_chart(result.usual, oddness, result.limit),
        cards=cards,
        rows=result.players[:ROWS],
    )
