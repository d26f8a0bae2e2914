"""`actions verify` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.views import wording
from playprint.views.terminal.console import REASONS, ROWS, more, say, table

if TYPE_CHECKING:
    from playprint.jobs.verify.result import Verification


def show_verification(result: Verification) -> None:
    flagged = [each for each in result.players if each.flagged]
    say(result.finding, *[result.note] * bool(flagged))
    for each in flagged[:ROWS]:
        say(
            f"\n{each.player}: {wording.takeover(each)} (typicality {wording.typicality(each)})",
            *(f"  {tell.text}" for tell in each.tells[:REASONS]),
        )
    more(len(flagged) - ROWS)
    if not flagged:
        say("\nThose whose sessions differ most:\n")
        rows = ((p.player, wording.typicality(p), len(p.sessions)) for p in result.players[:ROWS])
        table(["Account", "Typicality", "Sessions"], rows, "lrr")
