"""`actions learn` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.views.terminal.console import say
from playprint.views.terminal.screen import show_groups

if TYPE_CHECKING:
    from playprint.jobs.learn.result import Summary


def show_summary(result: Summary) -> None:
    say(result.finding)
    show_groups(result.groups)
    for each in result.segments:
        say(f"\n{each.name}: {each.share:.1%} of players, stability {each.stability:.2f}")
        for trait in each.traits:
            say(f"  {trait}")
