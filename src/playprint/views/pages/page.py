"""The frame that all reports share: templates, colours and charts."""

from __future__ import annotations

import html
from functools import cache
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from playprint import errors
from playprint.views import wording

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#222222")
GREY = "#B8BEC6"
DARK_GREY = "#6B7482"
INK = "#1c2430"

ROWS = 2000  # of a page's table of players
LEGEND_ON_TOP = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}


def fill(template: str, result: object, **values: Any) -> str:
    """Render a template, escaping every value. `base.html` shows the finding and the warnings."""
    return _templates().get_template(template).render(result=result, **values)


def chart_text(text: object, width: int = 40) -> str:
    """Users' text for a chart, where Plotly would otherwise read tags and `%{...}` fields."""
    whole = str(text)
    tail = width // 3  # ids often differ only at the end
    short = whole if len(whole) <= width else f"{whole[: width - tail - 1]}…{whole[-tail:]}"
    return html.escape(short, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def chart(figure: go.Figure, height: int, description: str) -> Markup:
    """A Plotly figure in the reports' style, as an element that the page's script draws."""
    figure.update_layout(
        template="simple_white",
        height=height,
        font={"family": "system-ui, sans-serif", "size": 13, "color": INK},
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
    )
    figure.update_xaxes(automargin=True)
    figure.update_yaxes(automargin=True)
    return Markup(
        '<div class="chart" role="img" aria-label="{}" style="height:{}px" data-figure="{}"></div>'
    ).format(description, height, figure.to_json())


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("playprint.views.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=wording, plotly_script=lambda: Markup(get_plotlyjs()))
    environment.filters.update(
        percent=lambda value, digits=1: "n/a" if value is None else f"{value:.{digits}%}",
        figure=errors.figure,
        counted=errors.counted,
        thousands=lambda value: f"{value:,}",
    )
    return environment
