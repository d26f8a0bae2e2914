"""`actions identify` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.views import wording
from playprint.views.terminal.console import ROWS, more, say, table

if TYPE_CHECKING:
    from playprint.jobs.identify.result import Matches


def show_matches(result: Matches) -> None:
    say(result.finding, f"{result.note}\n")
    if result.n_known is None and result.owners:
        for number, group in enumerate(result.owners[:ROWS], 1):
            rest = f" and {len(group) - ROWS:,} more" if len(group) > ROWS else ""
            say(f"Owner {number}: {', '.join(group[:ROWS])}{rest}")
        more(len(result.owners) - ROWS)
        say()
    rows = (
        (
            each.player,
            each.matches[0].player,
            wording.chance(each.matches[0]),
            f"{each.matches[0].similarity:.2f}",
            ", ".join(f"{m.player} ({wording.chance(m)})" for m in each.matches[1:3]),
        )
        for each in result.players[:ROWS]
    )
    table(["Account", "Best match", "Probability", "Similarity", "Next"], rows, "llrr")
    more(len(result.players) - ROWS)
