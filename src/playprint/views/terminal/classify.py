"""`actions evaluate`, `train` and `predict` in a terminal."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playprint.views import wording
from playprint.views.terminal.console import ROWS, more, say, table

if TYPE_CHECKING:
    from playprint.jobs.classify.result import Predictions
    from playprint.jobs.evaluate.result import Evaluation, MethodScore

_PLAYERS = 50
_MATRIX_CLASSES = 12


def show_evaluation(result: Evaluation) -> None:
    say(result.finding, "", f"{result.source}, {result.protocol}:\n")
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
    best = result.methods[result.best]
    _show_classes(result.best, best)
    if result.differences:
        say("\nWhat separates the classes:\n")
        say(*(f"  {each.text}" for each in result.differences[:ROWS]))
        more(len(result.differences) - ROWS, "--report and --json list all")
    if best.suspects:
        say(f"\nLabels that {result.best} confidently disagrees with:\n")
        table(
            ["Player", "Label", "Predicted", "Confidence"],
            ((s.player, s.label, s.predicted, f"{s.confidence:.1%}") for s in best.suspects[:ROWS]),
            "lllr",
        )
        more(len(best.suspects) - ROWS, "--json lists all")
    say(f"\n{wording.after_evaluating(result)}")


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


def show_training(summary: dict[str, Any], output: Path) -> None:
    players = f"{summary['n_players']:,} players in {len(summary['classes']):,} classes"
    say(f"Wrote {output}: {summary['method']}, from {players}.")


def show_predictions(result: Predictions) -> None:
    say(f"{result.finding}\n")
    listed, classes = result.predictions[:_PLAYERS], wording.shown_classes(result)
    columns = {
        "Player": [each.player for each in listed],
        "Label": [each.label for each in listed],
        "Confidence": [] if classes else [f"{each.confidence:.1%}" for each in listed],
        **{f"P({c})": [f"{each.probabilities[c]:.1%}" for each in listed] for c in classes},
        "Events": [f"{each.n_events:,}" for each in listed],
        "Flagged": ["yes" if each.flagged else "" for each in listed if result.false_alarms],
        "Novel": ["yes" if each.novel else "" for each in listed],
        "Nearest": [
            f"{each.neighbors[0].player} ({each.neighbors[0].label}){'*' if each.note else ''}"
            for each in listed
        ],
        "Strongest pattern": [each.patterns[0] if each.patterns else "" for each in listed],
    }
    columns = {name: cells for name, cells in columns.items() if cells}
    align = "ll" + "r" * (max(1, len(classes)) + 1)
    table(list(columns), zip(*columns.values(), strict=True), align)
    more(len(result.predictions) - _PLAYERS)
    if noted := [each for each in listed if each.note]:
        say(f"\n* Not the label. For {noted[0].player}: {noted[0].note}")
    if result.thresholds:
        say("\nThresholds, as they did on held-out training players:\n")
        rows = (
            (
                f"{100 * row.false_alarms:g}%",
                f"{row.threshold:.1%}",
                "n/a" if row.caught is None else f"{row.caught:.1%}",
                f"{row.accused:.1%}",
                f"{row.n_flagged:,}",
            )
            for row in result.thresholds
        )
        header = ["False alarms", "Threshold", "Targets caught", "Others accused", "Flags here"]
        table(header, rows, "rrrrr")
    say(
        f"\nWith {result.method}, confidence is {result.confidence_means}.",
        *wording.performance(result),
    )
    say(wording.after_predicting(result))
