"""`playprint actions evaluate`, `train` and `predict`: the commands that use labels."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Running, Warping, with_groups
from playprint.cli.options import DISTANCES, Json, ModelFile, ReportFile, Seed, SplitBy, TableFile
from playprint.cli.output import check_output, check_outputs, deliver, print_json
from playprint.cli.terminal import command, more, say, table

if TYPE_CHECKING:
    from playprint.results.evaluation import Evaluation, MethodScore
    from playprint.results.predictions import Predictions

app = typer.Typer()

_METHODS = f"auto, hmm, {DISTANCES}"
_ROWS = 20
_PLAYERS = 50
_MATRIX_CLASSES = 12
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
        check_output(output, inputs=log.files)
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
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Label players with a model, and give the reasons."""
    with command() as notes:
        check_outputs([model, *log.files], output, report)
        classifier = playprint.load(model, kind="actions").set_params(**running.options)
        result = classifier.explain(log.read())
        deliver(result, notes, show_predictions, as_json=as_json, output=output, report=report)


def show_evaluation(result: Evaluation) -> None:
    say(result._finding, "", f"{result._source}, {result._protocol}:\n")
    rows = [
        (
            name,
            f"{each.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*each.accuracy_interval),
            f"{each.balanced_accuracy:.1%}",
        )
        for name, each in result.methods.items()
    ]
    rows += [
        (f"{name} baseline", f"{value:.1%}", "", "") for name, value in result.baselines.items()
    ]
    table(["Method", "Accuracy", "95% interval", "Balanced"], rows, "lrrr")
    best = result.methods[result._best]
    _show_classes(result._best, best)
    if best.suspects:
        say(f"\nLabels that {result._best} confidently disagrees with:\n")
        table(
            ["Player", "Label", "Predicted", "Confidence"],
            (
                (s.player, s.label, s.predicted, f"{s.confidence:.1%}")
                for s in best.suspects[:_ROWS]
            ),
            "lllr",
        )
        more(len(best.suspects) - _ROWS, "--json lists all")


def _show_classes(method: str, score: MethodScore) -> None:
    labels, counts = score.confusion.labels, score.confusion.counts
    rows = [
        [
            c.label,
            f"{c.n_players:,}",
            "n/a" if c.precision is None else f"{c.precision:.1%}",
            f"{c.recall:.1%}",
        ]
        for c in score.classes
    ]
    header = ["Class", "Players", "Precision", "Recall"]
    if len(labels) <= _MATRIX_CLASSES:
        say(f"\nClasses under {method}, and the confusion matrix:\n")
        lines = ([*row, *map("{:,}".format, line)] for row, line in zip(rows, counts, strict=True))
        table([*header, *(f"as {label}" for label in labels)], lines, "l" + "r" * (3 + len(labels)))
        return
    say(f"\nThe hardest classes under {method}:\n")
    hardest = sorted(range(len(labels)), key=lambda c: score.classes[c].recall)[:_MATRIX_CLASSES]
    for c in hardest:
        mistakes = Counter({label: n for label, n in zip(labels, counts[c], strict=True) if n})
        mistakes.pop(labels[c], 0)
        rows[c].append(", ".join(f"{label} ({n:,})" for label, n in mistakes.most_common(3)))
    table([*header, "Mistaken for"], (rows[c] for c in hardest), "lrrrl")
    more(len(labels) - len(hardest), "--report and --json have the whole confusion matrix")


def show_predictions(result: Predictions) -> None:
    say(f"{result._finding}\n")
    rows = (
        (
            each.player,
            each.label,
            f"{each.confidence:.1%}",
            "yes" if each.novel else "",
            f"{each.neighbors[0].player} ({each.neighbors[0].label})",
            each.patterns[0] if each.patterns else "",
        )
        for each in result.predictions[:_PLAYERS]
    )
    table(["Player", "Label", "Confidence", "Novel", "Nearest", "Strongest pattern"], rows, "llr")
    more(len(result.predictions) - _PLAYERS, "-o FILE and --json have all")
    say(f"\nWith {result._method}, confidence is {result._confidence_means}.")
