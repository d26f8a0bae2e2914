"""`actions screen` in a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from playprint.views import wording
from playprint.views.terminal.console import REASONS, ROWS, more, say, table

if TYPE_CHECKING:
    from playprint.jobs.screen.result import Group, Screening


def show_screening(result: Screening) -> None:
    say(result.finding, result.note)
    if result.changes:
        say("\nAllowed for:", *(f"  {change}" for change in result.changes))
    if result.left_out:
        say(f"\nLeft out: {wording.not_judged(result)}.")
    show_groups(result.groups)
    flagged = result.flagged
    for each in flagged[:ROWS]:
        figures = ", ".join(
            [*wording.marks(each), f"typicality {each.typicality:.2g}", f"{each.n_events:,} events"]
        )
        say(f"\n{each.player} ({figures})", *(f"  {t.text}" for t in each.tells[:REASONS]))
    if not flagged:
        say("\nThe oddest:\n")
        rows = (
            (p.player, f"{p.typicality:.2g}", f"{p.n_events:,}", ", ".join(wording.marks(p)))
            for p in result.players[:ROWS]
        )
        table(["Player", "Typicality", "Events", ""], rows, "lrr")
    more(len(flagged) - ROWS)


def show_groups(groups: Sequence[Group]) -> None:
    for group in groups:
        examples = [f"  To review: {', '.join(group.examples)}"] * bool(group.examples)
        say(
            f"\n{wording.group_heading(group)}",
            *(f"  {trait}" for trait in group.traits),
            *examples,
        )
    if groups:
        say(f"\n{wording.GROUP_NOTE}")
