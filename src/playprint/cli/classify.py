"""`playprint actions evaluate`, `train` and `predict`: the commands that use labels."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Running, Warping, with_groups
from playprint.cli.options import DISTANCES, Json, ModelFile, ReportFile, Seed, SplitBy, TableFile
from playprint.cli.output import check_model_output, check_outputs, deliver, print_json
from playprint.views.terminal.classify import show_evaluation, show_predictions
from playprint.views.terminal.console import command, say

app = typer.Typer()

_METHODS = f"auto, hmm, {DISTANCES}"
Neighbors = Annotated[int, typer.Option("-k", help="Neighbours in the vote of a distance method.")]


@app.command()
@with_groups
def evaluate(
    *,
    log: Log,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help=f"{_METHODS} Repeatable.", show_default="all that fit"),
    ] = None,
    cv: Annotated[str, typer.Option(metavar="N|loo", help="Folds, or leave one out.")] = "5",
    k: Neighbors = 1,
    split_by: SplitBy = None,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    seed: Seed = 0,
    warping: Warping,
    running: Running,
) -> None:
    """Measure how well methods label players that they were not trained on."""
    with command() as notes:
        check_outputs(log.files, output, report)
        result = playprint.evaluate(
            log.read(split_by),
            method=method or None,
            cv=int(cv) if cv.isdecimal() else cv.lower(),
            n_neighbors=k,
            random_state=seed,
            **warping.options(method or [], k),
            **running.options,
        )
        deliver(result, notes, show_evaluation, as_json=as_json, output=output, report=report)


@app.command()
@with_groups
def train(
    *,
    log: Log,
    output: ModelFile,
    method: Annotated[str, typer.Option(metavar="METHOD", help=_METHODS)] = "auto",
    k: Neighbors = 1,
    split_by: SplitBy = None,
    as_json: Json = False,
    seed: Seed = 0,
    warping: Warping,
    running: Running,
) -> None:
    """Learn from the labelled players, and write a model."""
    with command() as notes:
        check_model_output(output, log.files)
        options = warping.options([method], k) | running.options
        read = log.read(split_by)
        model = playprint.PlayerClassifier(method, n_neighbors=k, random_state=seed, **options)
        model.fit(read).save(output)
        labels = list(dict(zip(read.players, read.labels, strict=True)).values())
        n_players, classes = len(labels) - labels.count(None), model.classes_.tolist()
        if as_json:
            counts = {"n_players": n_players, "n_unlabelled": labels.count(None)}
            print_json({"method": method, **counts, "classes": classes, "warnings": notes})
        else:
            say(
                f"Wrote {output}: {method}, from {n_players:,} players in {len(classes):,} classes."
            )


@app.command()
@with_groups
def predict(
    *,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `actions train`.")],
    log: Log,
    target: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Rank players by this label's probability.")
    ] = None,
    base_rate: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of this log that you expect the target to have, such as 0.05.",
            show_default="as in training",
        ),
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Flag the target, wrongly flagging this share of others."
        ),
    ] = None,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Label players with a model, and give the reasons."""
    with command() as notes:
        check_outputs([model, *log.files], output, report)
        classifier = playprint.load(model, kind="actions").set_params(**running.options)
        result = classifier.explain(
            log.read(remembered=classifier.reading_),
            target=target,
            base_rate=base_rate,
            false_alarms=false_alarms,
        )
        deliver(result, notes, show_predictions, as_json=as_json, output=output, report=report)
