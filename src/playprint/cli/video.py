"""`playprint video`: train on human recordings, and score others against them."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import playprint
from playprint.cli.candidates import Baseline, FailIfWorse, FailUnder, Gates, named_path
from playprint.cli.options import Jobs, Json, ModelFile, Scheduler, Seed
from playprint.cli.output import Outputs, check_model_output, check_output, print_summary
from playprint.errors import InputError, require
from playprint.files import expanded, replace_together
from playprint.views.data import table_bytes
from playprint.views.terminal.likeness import show_comparison, show_motion, show_training

Fps = Annotated[
    float | None,
    typer.Option(metavar="F", help="Frames a second, in place of missing or wrong timestamps."),
]
Crop = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The play area.")]
Masks = Annotated[
    list[str] | None, typer.Option(metavar="X,Y,W,H", help="An overlay to hide; repeatable.")
]
Device = Annotated[str, typer.Option(help="For networks: auto, cpu, cuda, cuda:N or mps.")]

_NETWORK = "Any of these trains networks, for the paper's regularity (the network extra)"


def _network(words: str, metavar: str | None = None) -> Any:
    return typer.Option(help=words, metavar=metavar, rich_help_panel=_NETWORK)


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
    check_model_output(output, [humans])
    area, overlays = _boxes(crop, mask)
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
        saved = f"Training is saved in {checkpoint}: to go on, repeat the command with --resume."
        unsaved = "Training had not begun, so --resume would start from the beginning."
        raise KeyboardInterrupt(f"Stopped. {saved if checkpoint.exists() else unsaved}") from None
    checkpoint.unlink(missing_ok=True)
    if as_json:
        print_summary(model.summary_)
    else:
        show_training(model.summary_, output)


def score(
    *,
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
    outputs: Outputs,
    device: Device = "auto",
    jobs: Jobs = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Score how human each candidate's play looks."""
    gates = Gates(fail_under, baseline, fail_if_worse)
    outputs.check(model)
    scorer = playprint.load(model, kind="video")
    scorer.device, scorer.n_jobs, scorer.scheduler = device, jobs, scheduler
    scorer.random_state, scorer.progress = seed, True
    result = scorer.compare(*map(named_path, candidates), fps=fps, humans=humans, baseline=baseline)
    outputs.deliver(result, show_comparison)
    gates.enforce(result.candidates, result.baseline)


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
    check_output(output, (".csv", ".parquet"), [recordings])
    area, overlays = _boxes(crop, mask)
    require("video", "av", "cv2", "PIL")
    from playprint.video.motion_log import motion_table

    rows, summary = motion_table(recordings, fps, area, overlays, jobs, progress=True)
    replace_together({output: table_bytes(rows, output.suffix.lower())})
    if as_json:
        print_summary(summary)
    else:
        show_motion(summary, output)


def _boxes(crop: str | None, masks: list[str] | None) -> tuple[list[int] | None, list[list[int]]]:
    area = None if crop is None else _box("--crop", crop)
    return area, [_box("--mask", text) for text in masks or ()]


def _box(flag: str, text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f'{flag} takes four whole numbers X,Y,W,H in pixels, such as 0,0,320,24; got "{text}".'
        ) from None
