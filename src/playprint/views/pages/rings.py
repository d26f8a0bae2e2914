"""The report of `actions rings`."""

from __future__ import annotations

from collections import Counter

from playprint.jobs.rings.result import Rings, Timeline
from playprint.views.pages.page import GREY, PALETTE, fill

ROWS = 2000


def render(result: Rings) -> str:
    cards = [
        (ring, timelines, _colours(timelines))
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


def _colours(timelines: list[Timeline]) -> dict[str, str]:
    counts = Counter(action for each in timelines for lane in each.lanes for action in lane.actions)
    return dict(zip((action for action, _ in counts.most_common()), PALETTE, strict=False))
