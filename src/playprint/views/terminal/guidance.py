"""What `video score` and `actions score` both print: distances, tells and changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from playprint.errors import figure
from playprint.views import wording
from playprint.views.terminal.console import say, table

if TYPE_CHECKING:
    from playprint.jobs.candidate_result import JudgedCandidate


def show_guidance(candidates: Sequence[JudgedCandidate], baseline: str | None) -> None:
    """Print each candidate's distance and tells, and its change from the baseline."""

    measured = [candidate for candidate in candidates if candidate.distance is not None]
    if measured:
        say(f"Distance from {measured[0].WHO} (two people lie about 1 apart):\n")
        rows = ([c.name, figure(c.distance), interval(c.distance_interval)] for c in measured)
        table(["candidate", "distance", "95% interval"], rows, "lrr")
        say()
    for each in measured:
        lead = (
            f"What gives {each.name} away:"
            if each.tells
            else f"{each.name}: {wording.no_tells(each)}"
        )
        say(lead, *(f"  {n}. {found.text}" for n, found in enumerate(each.tells, 1)), "")
    for each, sentence in wording.changes(candidates, baseline):
        say(sentence, *(f"  - {found.text}" for found in each.changed_tells), "")


def interval(ends: tuple[float, float] | None) -> str:
    """`0.10 to 0.25`."""
    return " to ".join(map(figure, ends or ()))
