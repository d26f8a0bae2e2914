"""`actions similar`, `distances`, `cluster` and `rings` in a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from playprint.errors import counted
from playprint.views import wording
from playprint.views.terminal.console import REASONS, ROWS, more, say, table

if TYPE_CHECKING:
    from playprint.jobs.cluster.result import Clusters
    from playprint.jobs.rings.result import Rings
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


def show_rings(result: Rings) -> None:

    say(result.finding, *[result.note] * bool(result.rings))
    for ring in result.rings[:ROWS]:
        size = len(ring.players)
        rest = f" and {size - ROWS:,} more" * (size > ROWS)
        say(
            f"\n{ring.name} ({ring.kind}, {size:,} accounts, {wording.p_text(ring.p_value)}): "
            f"{', '.join(ring.players[:ROWS])}{rest}",
            *(f"  {text}" for text in ring.evidence[:REASONS]),
        )
    more(len(result.rings) - ROWS)
