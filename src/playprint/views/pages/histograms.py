"""Distributions laid over each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from numpy.typing import NDArray

from playprint.views.pages.page import LEGEND_ON_TOP, PALETTE, chart, chart_text

_GREY = "#8A929E"


def histograms(sides: Sequence[tuple[str, NDArray[Any], str]], title: str) -> go.Figure:
    """Each side's name, values and colour, as shares in common bins."""
    figure = go.Figure(layout={"barmode": "overlay", "bargap": 0, "showlegend": True})
    edges = np.histogram_bin_edges(np.concatenate([values for _, values, _ in sides]), 50)
    for name, values, colour in sides:
        figure.add_bar(
            x=((edges[1:] + edges[:-1]) / 2).round(6).tolist(),
            width=edges[1] - edges[0],
            y=(np.histogram(values, edges)[0] / max(1, len(values))).round(6).tolist(),
            name=chart_text(name),
            marker={"color": colour, "opacity": 0.55, "line": {"width": 0}},
            hovertemplate="%{y:.1%} near %{x:.2f}<extra></extra>",
        )
    figure.update_layout(legend=LEGEND_ON_TOP)
    figure.update_xaxes(title=title)
    figure.update_yaxes(tickformat=".0%")
    return figure


def oddness_chart(usual: NDArray[Any], own: NDArray[Any], limit: float) -> Markup:
    """The population and a screened log, with the threshold of a flag."""
    end = max(usual.max() + 2, np.quantile(own, 0.9))
    sides = [("the population", usual, _GREY), ("this log", np.minimum(own, end), PALETTE[5])]
    figure = histograms(
        sides, "Oddness" + " (the last bar holds all beyond)" * bool(own.max() > end)
    )
    if np.isfinite(limit):
        line = {"color": "#222222", "dash": "dot", "width": 2}
        figure.add_vline(limit, line=line, opacity=1, annotation_text=" flagged →")
    return chart(figure, 280, "The oddness of the population and of this log")


def similarity_chart(
    same: NDArray[Any], different: NDArray[Any], best: Sequence[float] = ()
) -> Markup:
    """How similar one player's and two players' stretches of play were, and any matches."""
    sides = [("two players", different, _GREY), ("one player", same, PALETTE[0])]
    sides += [("best matches here", np.array(best), PALETTE[1])] * bool(best)
    return chart(histograms(sides, "Similarity"), 280, "Similarity within and between players")
