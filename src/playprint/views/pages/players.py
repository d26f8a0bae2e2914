"""The pictures that all action reports share: the map of players and their timelines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from numpy.typing import NDArray

from playprint.jobs.portrait import Portrait
from playprint.views.pages.page import GREY, INK, PALETTE, chart, chart_text

# One colour has one meaning, so kinds of player and actions share none.
_KIND_COLOURS = ("#5B2A86", "#8C510A", INK, "#B2182B")
_ACTION_COLOURS = (
    *PALETTE[:7],
    *("#FFAABB", "#BBCC33", "#99EEDD", "#C9B8FF", "#FFD9A8", "#00A6B8", "#7A8B1F"),
)
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_SYMBOLS = (
    *_SHAPES,
    *(f"{shape}-open" for shape in _SHAPES),
    "y-up-open",
    "hash-open",
    "asterisk-open",
    "bowtie",
)
_MOST_KINDS = 60
_MOST_NAMED = 30
_STRIPS = 5


@dataclass(frozen=True)
class Strip:
    """One player's play, as SVG shapes in a box of 40 by 100."""

    player: str
    layers: list[tuple[str, str]]


def pictures(
    portrait: Portrait, kinds: Sequence[str] | None = None, first: Iterable[str] = ()
) -> dict[str, Any]:
    """What the macros `player_map` and `timelines` need."""
    drawn = {"map": player_map(portrait), "panels": _panels(portrait, kinds, first)}
    return {"portrait": portrait, "legend": legend(portrait), **drawn}


def kinds_by_size(portrait: Portrait) -> list[str]:
    return sorted(set(portrait.kinds), key=lambda kind: (-portrait.sizes[kind], kind))


def player_map(
    portrait: Portrait, backdrop: str | None = None, links: Iterable[tuple[str, str]] = ()
) -> Markup:
    """The players on two axes. The kind `backdrop` is faint, and `links` join pairs."""
    kinds = kinds_by_size(portrait)
    styled = [kind for kind in kinds if kind != backdrop][:_MOST_KINDS]
    series = [(backdrop or "Smaller classes", set(kinds) - set(styled), INK, "circle-open", 0.35)]
    # Too many kinds for a colour each are all drawn in ink, and named where they lie.
    crowded = len(styled) > len(_KIND_COLOURS)
    for number, kind in enumerate(styled):
        colour, symbol = INK if crowded else _KIND_COLOURS[number], _SYMBOLS[number % len(_SYMBOLS)]
        series.append((kind, {kind}, colour, symbol, 0.45 if crowded else 0.8))

    figure, points = go.Figure(), portrait.points.round(4)
    for name, members, colour, symbol, opacity in series:
        if chosen := [p for p, kind in enumerate(portrait.kinds) if kind in members]:
            figure.add_scatter(
                x=points[chosen, 0].tolist(),
                y=points[chosen, 1].tolist(),
                name=chart_text(name, 28),
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 8, "opacity": opacity},
                hoverinfo="text",
                hovertext=[
                    f"{chart_text(portrait.players[p], 80)}<br>{chart_text(portrait.kinds[p], 80)}"
                    for p in chosen
                ],
            )
            if crowded and name in styled[:_MOST_NAMED]:
                x, y = np.median(points[chosen], axis=0)
                text = chart_text(name.removeprefix("Cluster "), 14)
                figure.add_annotation(x=x, y=y, text=text, showarrow=False, bgcolor="#fff")
    where = dict(zip(portrait.players, points.tolist(), strict=True))
    for (x0, y0), (x1, y1) in ((where[a], where[b]) for a, b in links if a in where and b in where):
        figure.add_shape(
            type="line", x0=x0, y0=y0, x1=x1, y1=y1, line={"width": 1, "color": INK}, opacity=0.7
        )
    figure.update_xaxes(showticklabels=False, ticks="", mirror=True)
    figure.update_yaxes(showticklabels=False, ticks="", mirror=True, scaleanchor="x")
    figure.update_layout(
        showlegend=not crowded or len(kinds) > _MOST_NAMED,
        legend={"orientation": "h", "y": -0.02, "maxheight": 0.3},
    )
    return chart(figure, 520 if len(series) < 16 else 640, "A map of the players")


def legend(portrait: Portrait) -> list[tuple[str, str]]:
    """Each layer's action and colour."""
    entries = list(zip(portrait.actions, _ACTION_COLOURS, strict=False))
    return [*entries, ("all other actions", GREY)] if portrait.timelines[..., -1].any() else entries


def strips(portrait: Portrait, players: Iterable[str]) -> dict[str, Strip]:
    """The timelines of those players who are in the sample."""
    place = {player: p for p, player in enumerate(portrait.players)}
    return {p: Strip(p, _layers(portrait.timelines[place[p]])) for p in players if p in place}


def _panels(
    portrait: Portrait, kinds: Sequence[str] | None, first: Iterable[str]
) -> list[dict[str, Any]]:
    """For each kind, its average timeline and those of a few players, `first` ones first."""
    leading, found = set(first), []
    for kind in (kinds or kinds_by_size(portrait))[:_MOST_KINDS]:
        members = [p for p, own in enumerate(portrait.kinds) if own == kind]
        players = sorted((portrait.players[p] for p in members), key=lambda p: p not in leading)
        if members:
            found.append(
                {
                    "kind": kind,
                    "size": portrait.sizes[kind],
                    "layers": _layers(portrait.timelines[members].mean(axis=0)),
                    "strips": strips(portrait, players[:_STRIPS]).values(),
                }
            )
    return found


def _layers(shares: NDArray[Any]) -> list[tuple[str, str]]:
    """Stacked steps as (colour, SVG path), tallest first so that each covers the one before."""
    tops = np.round(100 - 100 * shares.cumsum(axis=1)).astype(int)
    colours = [*_ACTION_COLOURS[: shares.shape[1] - 1], GREY]
    layers = []
    for row in np.flatnonzero(shares.any(axis=0))[::-1]:
        steps = "".join(f"V{top}h{len(list(run))}" for top, run in groupby(tops[:, row].tolist()))
        layers.append((colours[row], f"M0 100{steps}V100Z"))
    return layers
