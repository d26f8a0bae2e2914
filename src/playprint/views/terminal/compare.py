"""`actions score` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.errors import figure
from playprint.views import wording
from playprint.views.terminal.console import ROWS, more, say, table
from playprint.views.terminal.guidance import interval, show_guidance

if TYPE_CHECKING:
    from playprint.jobs.compare.result import Cohorts


def show_cohorts(result: Cohorts) -> None:
    ranked = result.ranked()
    say(result.finding, "\nLikeness to the population (1 is indistinguishable):\n")
    rows = (
        (
            c.name,
            f"{c.n_players:,}" + (f" ({c.n_shared:,} paired)" if c.n_shared else ""),
            figure(c.human_likeness),
            interval(c.human_likeness_interval),
            figure(c.player_auroc),
            figure(c.p_value, 4),
            c.verdict,
        )
        for c in ranked
    )
    header = ["candidate", "players", "likeness", "95% interval", "player AUROC", "p", "verdict"]
    table(header, rows, "lrrrrr")
    say()
    show_guidance(ranked, result.baseline)
    for each in (candidate for candidate in ranked if candidate.actions):
        say(f"Actions whose share of a player's events differs in {each.name}:\n")
        header = ["action", "change", each.name, "95% interval", "population", "95% interval"]
        table(header, (wording.rate_cells(rate) for rate in each.actions[:ROWS]), "llrrrr")
        more(len(each.actions) - ROWS)
        say()
