"""`video train`, `score` and `motion` in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playprint.errors import counted, figure
from playprint.views import wording
from playprint.views.terminal.console import say, table
from playprint.views.terminal.guidance import interval, show_guidance

if TYPE_CHECKING:
    from playprint.jobs.likeness.result import Candidate, Comparison


_LISTED_RECORDINGS = 10
_VIEWS = {
    "fixed": "The camera is fixed, and figures are followed.",
    "scrolling": "The camera scrolls. It is followed, and so are any figures.",
    "first person": "The view is in first person, about {:g} degrees wide, and is followed.",
}


def show_training(summary: dict[str, Any], output: Path) -> None:
    steps, controls = summary["steps"], summary["controls"]
    recordings = counted(summary["n_recordings"], "recording")
    say(
        f"Trained {counted(len(steps), 'network')} for {_steps(steps)} on {recordings}. Baseline "
        f"regularity is {summary['baseline_regularity']:.4f}."
        if steps
        else f"Learnt human play from {recordings}.",
        f"Controls, as the judge's AUROC: {figure(controls['positive_auroc'])} for shuffled frames "
        f"(should be near 1), {figure(controls['capture_auroc'])} for another capture (near 0.5).",
    )
    _show_view(summary)
    say(f"Wrote {output}. Next: playprint video score {shlex.quote(str(output))} FOLDER")


def show_motion(summary: dict[str, Any], output: Path) -> None:
    _show_view(summary)
    say(
        f"Wrote {counted(summary['n_events'], 'row')} of "
        f"{counted(summary['n_players'], 'player')} to {output}. "
        f"Next: playprint actions inspect {shlex.quote(str(output))}"
    )


def _show_view(summary: dict[str, Any]) -> None:
    say(_VIEWS[summary["view"]].format(summary["field_of_view"]))
    if words := wording.left_out(summary["cut_seconds"], summary["masked_share"], "about"):
        say(f"Left out {words}.")


def show_comparison(result: Comparison) -> None:
    """Print a comparison: the judge first if it could be asked, and typicality first if not."""
    ranked = result.ranked()
    judged = [candidate for candidate in ranked if candidate.human_likeness is not None]
    if judged:
        say(f"Human likeness over {result.window_seconds:g} s of play (1 is indistinguishable):\n")
        table(
            ["candidate", "likeness", "95% interval", "recording AUROC", "p", "verdict"],
            map(_judge_row, judged),
            "lrrrr",
        )
        say()
    if trimmed := {c.name: words for c in ranked if (words := wording.not_play(c))}:
        say(*(f"Left out of {name}: {words}." for name, words in trimmed.items()), "")
    show_guidance(ranked, result.baseline)
    if judged:
        say("Time to tell: the judge's AUROC after so much play (0.5 is chance):\n")
        longest = max(judged, key=lambda candidate: len(candidate.time_to_tell))
        seconds = [tell.seconds for tell in longest.time_to_tell[:-1]]
        table(
            ["candidate", "one frame", *(f"{value:.3g} s" for value in seconds), "whole"],
            (_tell_row(candidate, seconds) for candidate in judged),
            "l" + "r" * (len(seconds) + 2),
        )
        say()
    recordings = [(r, c.name) for c in ranked for r in c.recordings]
    recordings.sort(key=lambda pair: pair[0].standing)
    shown = recordings[:_LISTED_RECORDINGS]
    some = f"the {len(shown)} lowest of {len(recordings):,}; " if shown != recordings else ""
    say(f"Typicality of each recording ({some}low is unusual):\n")
    table(
        ["candidate", "typicality", "least human moments (s)", "recording"],
        (
            [
                name,
                figure(r.typicality),
                ", ".join(f"{m.start:.1f}-{m.end:.1f}" for m in r.moments),
                r.path,
            ]
            for r, name in shown
        ),
        "lr",
    )
    head = ["candidate", "players", "recordings", "unusual", "regularity", "gap"]
    if result.baseline_regularity is None:
        head = head[:-2]
        say()
    else:
        say(
            f"\nThe paper's regularity, after {_steps(result.steps)} of training (the humans' "
            f"baseline is {result.baseline_regularity:.4f}):\n"
        )
    rows = (
        [
            c.name,
            c.n_players,
            len(c.recordings),
            result.n_unusual(c) if c.typicalities else "n/a",
            figure(c.regularity, 4),
            figure(c.regularity_gap, 4),
        ][: len(head)]
        for c in ranked
    )
    table(head, rows, "l" + "r" * (len(head) - 1))


def _judge_row(candidate: Candidate) -> list[str]:
    return [
        candidate.name,
        figure(candidate.human_likeness),
        interval(candidate.human_likeness_interval),
        figure(candidate.recording_auroc),
        figure(candidate.p_value, 4),
        candidate.verdict,
    ]


def _tell_row(candidate: Candidate, seconds: list[float]) -> list[str]:
    areas = {tell.seconds: tell.auroc for tell in candidate.time_to_tell}
    row = [candidate.single_frame_auroc, *map(areas.get, seconds), candidate.recording_auroc]
    return [candidate.name, *map(figure, row)]


def _steps(steps: Sequence[int]) -> str:
    return " and ".join([*(f"{count:,}" for count in steps[:-1]), counted(steps[-1], "step")])
