"""The results of `cli/population.py` in a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from playprint.errors import figure
from playprint.views.terminal.console import more, say, table
from playprint.views.terminal.guidance import interval, show_guidance

if TYPE_CHECKING:
    from playprint.jobs.compare.result import Cohorts
    from playprint.jobs.identify.result import Matches
    from playprint.jobs.screen.result import Group, Screening
    from playprint.jobs.segment.result import Segmentation, Summary

_ROWS = 20
_REASONS = 3
_ALL = "-o FILE and --json have all"


def summary(result: Summary) -> None:
    say(result.finding)
    _groups(result.groups)
    for each in result.segments:
        say(f"\n{each.name}: {each.share:.1%} of players, stability {each.stability:.2f}")
        for trait in each.traits:
            say(f"  {trait}")


def screening(result: Screening) -> None:
    say(result.finding, result.note)
    if result.changes:
        say("\nAllowed for:", *(f"  {change}" for change in result.changes))
    if result.left_out:
        say(f"\nLeft out: {result.left_out_in_words}.")
    _groups(result.groups)
    flagged = result.flagged
    for each in flagged[:_ROWS]:
        figures = ", ".join(
            [*each.marks, f"typicality {each.typicality:.2g}", f"{each.n_events:,} events"]
        )
        say(f"\n{each.player} ({figures})", *(f"  {t.text}" for t in each.tells[:_REASONS]))
    if not flagged:
        say("\nThe oddest:\n")
        rows = (
            (p.player, f"{p.typicality:.2g}", f"{p.n_events:,}", ", ".join(p.marks))
            for p in result.players[:_ROWS]
        )
        table(["Player", "Typicality", "Events", ""], rows, "lrr")
    more(len(flagged) - _ROWS, _ALL)


def _groups(groups: Sequence[Group]) -> None:
    for group in groups:
        examples = [f"  To review: {', '.join(group.examples)}"] * bool(group.examples)
        say(f"\n{group.heading}", *(f"  {trait}" for trait in group.traits), *examples)
    if groups:
        say(f"\n{groups[0].NOTE}")


def cohorts(result: Cohorts) -> None:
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
        table(header, (rate.cells for rate in each.actions[:_ROWS]), "llrrrr")
        more(len(each.actions) - _ROWS, _ALL)
        say()


def matches(result: Matches) -> None:
    say(result.finding, f"{result.note}\n")
    if result.n_known is None and result.owners:
        for number, group in enumerate(result.owners[:_ROWS], 1):
            rest = f" and {len(group) - _ROWS:,} more" if len(group) > _ROWS else ""
            say(f"Owner {number}: {', '.join(group[:_ROWS])}{rest}")
        more(len(result.owners) - _ROWS, _ALL)
        say()
    rows = (
        (
            each.player,
            each.matches[0].player,
            each.matches[0].chance,
            f"{each.matches[0].similarity:.2f}",
            ", ".join(f"{m.player} ({m.chance})" for m in each.matches[1:3]),
        )
        for each in result.players[:_ROWS]
    )
    table(["Account", "Best match", "Probability", "Similarity", "Next"], rows, "llrr")
    more(len(result.players) - _ROWS, _ALL)


def segmentation(result: Segmentation) -> None:
    say(f"{result.finding}\n")
    header = ["Segment", "Players", "Share", "Learnt", "Change, in points", ""]
    table(header, (each.cells for each in result.segments), "lrrrr")
    say("\n-o FILE and --json have each player's segment.")
