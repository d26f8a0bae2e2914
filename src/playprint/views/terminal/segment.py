"""`actions segment` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.views import wording
from playprint.views.terminal.console import say, table

if TYPE_CHECKING:
    from playprint.jobs.segment.result import Segmentation


def show_segmentation(result: Segmentation) -> None:
    say(f"{result.finding}\n")
    header = ["Segment", "Players", "Share", "Learnt", "Change, in points", ""]
    table(header, (wording.share_cells(each) for each in result.segments), "lrrrr")
    say("\n-o FILE and --json have each player's segment.")
