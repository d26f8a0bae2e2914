"""`actions cluster` in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playprint.errors import counted
from playprint.views.terminal.console import say, table

if TYPE_CHECKING:
    from playprint.jobs.cluster.result import Clusters


def show_clusters(result: Clusters) -> None:
    say(result.finding)
    for each in result.clusters:
        size = counted(each.size, "player")
        say(
            "",
            f"{each.name}: {size}, such as {each.representative}; stability {each.stability:.2f}",
        )
        for trait in each.traits:
            say(f"  {trait}")
    if len(result.counts) > 1:
        say()
        rows = (
            (
                each.n_clusters,
                f"{each.silhouette:.3f}",
                f"{each.stability:.2f}",
                "chosen" if each.n_clusters == len(result.clusters) else "",
            )
            for each in result.counts
        )
        table(["Clusters", "Silhouette", "Stability", ""], rows, "rrr")
    say("", "-o FILE and --json give each player's cluster, fit and runner-up.")
