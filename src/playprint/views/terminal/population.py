"""`actions learn`, and the commands that use its model, in a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from playprint.errors import figure
from playprint.views import wording
from playprint.views.terminal.console import REASONS, ROWS, more, say, table
from playprint.views.terminal.guidance import interval, show_guidance

if TYPE_CHECKING:
    from playprint.jobs.compare.result import Cohorts
    from playprint.jobs.identify.result import Matches
    from playprint.jobs.learn.result import Summary
    from playprint.jobs.screen.result import Group, Screening
    from playprint.jobs.segment.result import Segmentation
    from playprint.jobs.verify.result import Verification


def show_summary(result: Summary) -> None:
    say(result.finding)
    _show_groups(result.groups)
    for each in result.segments:
        say(f"\n{each.name}: {each.share:.1%} of players, stability {each.stability:.2f}")
        for trait in each.traits:
            say(f"  {trait}")


def show_screening(result: Screening) -> None:
    say(result.finding, result.note)
    if result.changes:
        say("\nAllowed for:", *(f"  {change}" for change in result.changes))
    if result.left_out:
        say(f"\nLeft out: {wording.not_judged(result)}.")
    _show_groups(result.groups)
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


def _show_groups(groups: Sequence[Group]) -> None:
    for group in groups:
        examples = [f"  To review: {', '.join(group.examples)}"] * bool(group.examples)
        say(
            f"\n{wording.group_heading(group)}",
            *(f"  {trait}" for trait in group.traits),
            *examples,
        )
    if groups:
        say(f"\n{wording.GROUP_NOTE}")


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


def show_segmentation(result: Segmentation) -> None:
    say(f"{result.finding}\n")
    header = ["Segment", "Players", "Share", "Learnt", "Change, in points", ""]
    table(header, (wording.share_cells(each) for each in result.segments), "lrrrr")
    say("\n-o FILE and --json have each player's segment.")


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
