"""`actions similar` and `distances` in a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from playprint.errors import counted
from playprint.views import wording
from playprint.views.terminal.console import say, table

if TYPE_CHECKING:
    from playprint.jobs.similar.result import Pairs
    from playprint.play.log import ActionLog


def show_pairs(result: Pairs) -> None:
    say(result.finding, "")
    rows = (
        (
            pair.player,
            pair.other,
            f"{pair.distance:,.3f}",
            wording.as_close(result, pair),
            "little information" if pair.low_information else "",
        )
        for pair in result.pairs
    )
    table(["Player", "Other", "Distance", "Players with one as close", "Doubt"], rows, "llrr")
    say(
        "",
        f"A player's nearest neighbour is usually {result.typical_nearest_distance:,.2f} away, "
        f"and a typical pair is {result.typical_distance:,.2f} apart.",
        'Someone is always nearest. To ask "same person?", use `playprint actions identify`.',
    )


def show_distances(log: ActionLog, output: Path) -> None:
    size = counted(len(log), "session" if log.sessions else "player")
    say(f"Wrote the distances between {size} to {output}. --json lists them in order.")
