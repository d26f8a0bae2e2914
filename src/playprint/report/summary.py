"""The report of `actions learn`."""

from __future__ import annotations

from playprint.report.groups import counts_chart
from playprint.report.histograms import similarity_chart
from playprint.report.page import fill
from playprint.report.segment_pictures import pictures
from playprint.results.segments import Summary


def render(result: Summary) -> str:
    chosen = len(result.segments)
    return fill(
        "summary.html",
        result=result,
        warnings=result.warnings,
        pictures=pictures(result._segment_map, result.segments),
        choice=counts_chart(result.counts, chosen, "segment") if len(result.counts) > 1 else None,
        similarity=similarity_chart(result._same, result._different),
    )
