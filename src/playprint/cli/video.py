"""`playprint video`: train on human recordings, and score others against them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import playprint
from playprint.cli.candidates import (
    Baseline,
    FailIfWorse,
    FailUnder,
    Gates,
    named_path,
)
from playprint.cli.options import Jobs, Json, ModelFile, ReportFile, Scheduler, Seed, TableFile
from playprint.cli.output import (
    check_model_output,
    check_output,
    check_outputs,
    deliver,
    print_json,
    write_table,
)
from playprint.errors import InputError, counted, figure, require
from playprint.files import expanded
from playprint.views.terminal.console import command, say, table
from playprint.views.terminal.guidance import interval, show_guidance

if TYPE_CHECKING:
    from playprint.jobs.likeness.result import Candidate, Comparison

app = typer.Typer(help="Score how human recorded play looks, from frames.", no_args_is_help=True)

Fps = Annotated[
    float | None,
    typer.Option(metavar="F", help="Frames a second, in place of missing or wrong timestamps."),
]
Crop = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The play area.")]
Masks = Annotated[
    list[str] | None, typer.Option(metavar="X,Y,W,H", help="An overlay to hide; repeatable.")
]
Device = Annotated[str, typer.Option(help="For networks: auto, cpu, cuda, cuda:N or mps.")]

_LISTED_RECORDINGS = 10
_VIEWS = {
    "fixed": "The camera is fixed, and figures are followed.",
    "scrolling": "The camera scrolls. It is followed, and so are any figures.",
    "first person": "The view is in first person, about {:g} degrees wide, and is followed.",
}
_NETWORK = "Any of these trains networks, for the paper's regularity (the network extra)"


def _network(words: str, metavar: str | None = None) -> Any:
    return typer.Option(help=words, metavar=metavar, rich_help_panel=_NETWORK)


@app.command()
def train(
    humans: Annotated[
        str, typer.Argument(help="A folder of recordings, with a sub-folder for each player.")
    ],
    output: ModelFile,
    preset: Annotated[
        str | None, _network("fast (if unset), or paper for the paper's network.")
    ] = None,
    images: Annotated[str | None, _network("gradient (if unset) or gray.")] = None,
    horizon: Annotated[
        int | None, _network("Frames ahead to predict: 1 if unset; 0 reconstructs.")
    ] = None,
    max_minutes: Annotated[
        float | None, _network("Time limit for training both networks.", "M")
    ] = None,
    max_steps: Annotated[
        int | None, _network("Step limit for each network; repeatable.", "N")
    ] = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Go on from MODEL.checkpoint.", rich_help_panel=_NETWORK),
    ] = False,
    fps: Fps = None,
    crop: Crop = None,
    mask: Masks = None,
    device: Device = "auto",
    jobs: Jobs = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Learn what human play looks like."""
    with command() as notes:
        check_model_output(output, [humans])
        area = None if crop is None else _box("--crop", crop)
        overlays = [_box("--mask", text) for text in mask or ()]
        checkpoint = expanded(output).with_name(f"{output.name}.checkpoint")
        saves = resume or checkpoint.exists()
        try:
            model = playprint.HumanLikeness(
                preset=preset,
                images=images,
                horizon=horizon,
                max_minutes=max_minutes,
                max_steps=max_steps,
                fps=fps,
                crop=area,
                mask=overlays,
                device=device,
                n_jobs=jobs,
                scheduler=scheduler,
                random_state=seed,
                progress=True,
            )
            saves = saves or model.wants_network
            model.fit(humans, checkpoint=checkpoint if saves else None, resume=resume).save(output)
        except KeyboardInterrupt:
            if not saves:
                raise
            saved = (
                f"Training is saved in {checkpoint}: to go on, repeat the command with --resume."
            )
            unsaved = "Training had not begun, so --resume would start from the beginning."
            raise KeyboardInterrupt(
                f"Stopped. {saved if checkpoint.exists() else unsaved}"
            ) from None
        checkpoint.unlink(missing_ok=True)
        _summarise(model.summary_, output, notes, as_json)


@app.command()
def score(
    model: Annotated[Path, typer.Argument(help="A file that `video train` wrote.")],
    candidates: Annotated[
        list[str],
        typer.Argument(metavar="[NAME=]CANDIDATE...", help="Folders of recordings, or recordings."),
    ],
    fps: Fps = None,
    humans: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="What MODEL was trained on, for the report's clips."),
    ] = None,
    fail_under: FailUnder = None,
    baseline: Baseline = None,
    fail_if_worse: FailIfWorse = False,
    output: TableFile = None,
    report: ReportFile = None,
    device: Device = "auto",
    jobs: Jobs = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Score how human each candidate's play looks."""
    with command() as notes:
        gates = Gates(fail_under, baseline, fail_if_worse)
        check_outputs([model], output, report)
        scorer = playprint.load(model, kind="video")
        scorer.device, scorer.n_jobs, scorer.scheduler = device, jobs, scheduler
        scorer.random_state, scorer.progress = seed, True
        result = scorer.compare(
            *map(named_path, candidates), fps=fps, humans=humans, baseline=baseline
        )
        deliver(result, notes, show, as_json=as_json, output=output, report=report)
    gates.enforce(result.candidates, result.baseline)


@app.command()
def motion(
    recordings: Annotated[
        str, typer.Argument(help="A recording, or a folder with a sub-folder for each player.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="LOG", help="A .csv or .parquet file.")
    ],
    fps: Fps = None,
    crop: Crop = None,
    mask: Masks = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Write the play in recordings as a log, for the `actions` commands."""
    with command() as notes:
        check_output(output, (".csv", ".parquet"), [recordings])
        area = None if crop is None else _box("--crop", crop)
        overlays = [_box("--mask", text) for text in mask or ()]
        require("video", "av", "cv2", "PIL")
        from playprint.jobs.likeness.motion_log import motion_table
        from playprint.jobs.likeness.result import left_out

        rows, summary = motion_table(recordings, fps, area, overlays, jobs, progress=True)
        write_table(output, rows)
        if as_json:
            print_json({**summary, "warnings": notes})
            return
        say(_VIEWS[summary["view"]].format(summary["field_of_view"]))
        if words := left_out(summary["cut_seconds"], summary["masked_share"], "about"):
            say(f"Left out {words}.")
        say(
            f"Wrote {counted(summary['n_events'], 'row')} of "
            f"{counted(summary['n_players'], 'player')} to {output}. "
            f"Next: playprint actions inspect {shlex.quote(str(output))}"
        )


def show(result: Comparison) -> None:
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
    if trimmed := [f"Left out of {c.name}: {c.left_out}." for c in ranked if c.left_out]:
        say(*trimmed, "")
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


def _summarise(summary: dict[str, Any], output: Path, notes: list[str], as_json: bool) -> None:
    from playprint.jobs.likeness.result import left_out

    if as_json:
        print_json({**summary, "warnings": notes})
        return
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
    say(_VIEWS[summary["view"]].format(summary["field_of_view"]))
    if words := left_out(summary["cut_seconds"], summary["masked_share"], "about"):
        say(f"Left out {words}.")
    say(f"Wrote {output}. Next: playprint video score {shlex.quote(str(output))} FOLDER")


def _steps(steps: Sequence[int]) -> str:
    return " and ".join([*(f"{count:,}" for count in steps[:-1]), counted(steps[-1], "step")])


def _box(flag: str, text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f'{flag} takes four whole numbers X,Y,W,H in pixels, such as 0,0,320,24; got "{text}".'
        ) from None
