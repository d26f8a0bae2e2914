"""The report of `actions rings`."""

from __future__ import annotations

from playprint.jobs.rings.result import Rings
from playprint.views.pages.page import GREY, ROWS, fill
from playprint.views.pages.traces import colours_of


def render(result: Rings) -> str:
    cards = [
        (ring, timelines, colours_of(lane for each in timelines for lane in each.lanes))
        for ring, timelines in zip(result.rings, result.timelines, strict=False)
    ]
    members = result.to_frame()
    return fill(
        "rings.html",
        result,
        cards=cards,
        rows=members.head(ROWS).to_dicts(),
        n_members=len(members),
        grey=GREY,
    )
