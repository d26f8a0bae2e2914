"""`playprint actions evaluate`, `train` and `predict`: the commands that use labels."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Warping
from playprint.cli.options import DISTANCES, Json, ModelFile, Running, Seed, SplitBy
from playprint.cli.output import Outputs, check_model_output, print_summary
from playprint.views.terminal.classify import show_evaluation, show_predictions, show_training

_METHODS = f"auto, hmm, {DISTANCES}"
Neighbors = Annotated[int, typer.Option("-k", help="Neighbours in the vote of a distance method.")]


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
    outputs: Outputs,
    seed: Seed = 0,
    warping: Warping,
    running: Running,
) -> None:
    """Measure how well methods label players that they were not trained on."""
    outputs.check(*log.files)
    result = playprint.evaluate(
        log.read(split_by),
        method=method or None,
        cv=int(cv) if cv.isdecimal() else cv.lower(),
        n_neighbors=k,
        random_state=seed,
        **warping.options(method or [], k),
        **running.options,
    )
    outputs.deliver(result, show_evaluation)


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
    check_model_output(output, log.files)
    options = warping.options([method], k) | running.options
    read = log.read(split_by)
    model = playprint.PlayerClassifier(method, n_neighbors=k, random_state=seed, **options)
    model.fit(read).save(output)
    labels = list(dict(zip(read.players, read.labels, strict=True)).values())
    summary = {
        "method": method,
        "n_players": len(labels) - labels.count(None),
        "n_unlabelled": labels.count(None),
        "classes": model.classes_.tolist(),
    }
    if as_json:
        print_summary(summary)
    else:
        show_training(summary, output)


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
    outputs: Outputs,
    running: Running,
) -> None:
    """Label players with a model, and give the reasons."""
    outputs.check(model, *log.files)
    classifier = playprint.load(model, kind="actions").set_params(**running.options)
    result = classifier.explain(
        log.read(remembered=classifier.reading_),
        target=target,
        base_rate=base_rate,
        false_alarms=false_alarms,
    )
    outputs.deliver(result, show_predictions)
