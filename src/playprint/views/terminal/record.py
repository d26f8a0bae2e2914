"""`record` in a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from playprint.errors import counted
from playprint.views.terminal.console import say, table

if TYPE_CHECKING:
    from playprint.games.play import SavedEpisode


def show_recorded(saved: Sequence[SavedEpisode], folder: Path, log: Path) -> None:
    if not saved:
        say("Nothing was played, so nothing was recorded.")
        return
    rows = [
        (folder / each.player / each.path.name, f"{each.steps:,}", f"{each.reward:,.6g}")
        for each in saved
    ]
    table(["Recording", "Steps", "Reward"], rows, "lrr")
    say(f"\nRecorded {counted(len(saved), 'episode')} in {folder}")
    if log.exists():
        say(f"Actions are in {log}")
