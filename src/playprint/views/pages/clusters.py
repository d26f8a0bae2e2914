"""The report of `actions cluster`."""

from __future__ import annotations

import heapq
from typing import NamedTuple

from playprint.jobs.cluster.result import Cluster, Clusters, Curve
from playprint.views.pages import groups, players
from playprint.views.pages.page import fill

_LISTED = 200


class Drawing(NamedTuple):
    """A trait, with its two curves as SVG points in a box of 100 by 100."""

    trait: str
    own: str
    others: str


def render(result: Clusters) -> str:
    portrait, clusters = result.portrait(), result.clusters
    names, central = [each.name for each in clusters], [each.representative for each in clusters]
    borderline = (member for member in result.players if member.fit is not None)
    return fill(
        "clusters.html",
        result,
        drawings={each.name: [_drawing(curve) for curve in each.curves] for each in clusters},
        heat=[(each.name, _cells(each)) for each in clusters],
        alike_overall=not any(any(each.mix.effects) for each in clusters),
        choice=groups.counts_chart(result.counts, len(clusters), "cluster"),
        listed=heapq.nsmallest(_LISTED, borderline, key=lambda member: member.fit or 0),
        **players.pictures(portrait, names, central),
    )


def _cells(cluster: Cluster) -> list[groups.Cell]:
    return [
        groups.Cell(f"{100 * share:.{1 if 0.0005 <= share < 0.0095 else 0}f}", effect)
        for share, effect in zip(cluster.mix.shares, cluster.mix.effects, strict=True)
    ]


def _drawing(curve: Curve) -> Drawing:
    top = max(*curve.own, *curve.others)

    def points(shares: tuple[float, ...]) -> str:
        shares = shares if len(shares) > 1 else shares * 2
        step = 100 / (len(shares) - 1)
        return " ".join(f"{n * step:.0f},{100 - 95 * y / top:.0f}" for n, y in enumerate(shares))

    return Drawing(curve.trait, points(curve.own), points(curve.others))
