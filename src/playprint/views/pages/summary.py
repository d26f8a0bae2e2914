"""The report of `actions learn`."""

from __future__ import annotations

from playprint.jobs.learn.result import Summary
from playprint.views.pages.groups import counts_chart, segment_pictures
from playprint.views.pages.histograms import similarity_chart
from playprint.views.pages.page import fill


def render(result: Summary) -> str:
    chosen = len(result.segments)
    return fill(
        "summary.html",
        result,
        pictures=segment_pictures(result.segment_map, result.segments),
        choice=counts_chart(result.counts, chosen, "segment") if len(result.counts) > 1 else None,
        similarity=similarity_chart(result.same, result.different),
    )
