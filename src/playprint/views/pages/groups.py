"""The pictures that clusters and segments share. `group_parts.html` lays them out.

They are drawn in ink alone, since in these reports a colour means an action.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import plotly.graph_objects as go
from markupsafe import Markup

from playprint.views.pages.page import chart

if TYPE_CHECKING:
    from playprint.judging.clustering import Count

INK = "#1c2430"

_DARKEST = 3.0  # standard deviations
_CLEARLY_LESS = -0.5


@dataclass(frozen=True)
class Cell:
    """A group's figure in a heat map, and how far above other players' it is, in deviations."""

    text: str
    effect: float

    @property
    def shade(self) -> float:
        return round(min(max(self.effect, 0) / _DARKEST, 1), 2)

    @property
    def less(self) -> bool:
        return self.effect <= _CLEARLY_LESS


def counts_chart(counts: Sequence[Count], chosen: int, noun: str) -> Markup:
    """The silhouette and the stability of each number of groups, one above the other."""
    figure = go.Figure().set_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.08)
    sizes = [each.n_clusters for each in counts]
    for row, name in enumerate(("silhouette", "stability"), 1):
        figure.add_bar(
            x=sizes,
            y=[round(getattr(each, name), 3) for each in counts],
            marker_color=[INK if size == chosen else "#fff" for size in sizes],
            marker_line={"color": INK, "width": 1},
            hovertemplate=f"%{{x}} {noun}s: {name} %{{y:.2f}}<extra></extra>",
            row=row,
            col=1,
        )
        figure.update_yaxes(title=name.title(), row=row)
    figure.update_xaxes(title=f"{noun.title()}s", dtick=1 + len(sizes) // 12, row=2)
    figure.update_layout(showlegend=False)
    return chart(figure, 380, f"The silhouette and stability of each number of {noun}s")
