"""`playprint actions inspect`: how a log is read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, Any

import typer

from playprint.cli.log_options import Log, with_groups
from playprint.cli.options import Json, SplitBy
from playprint.cli.output import print_json
from playprint.errors import counted, listing
from playprint.views.terminal.console import command, more, say, table

if TYPE_CHECKING:
    from playprint.play.log import ActionLog

app = typer.Typer()

_ROWS = 20


@app.command()
@with_groups
def inspect(log: Log, split_by: SplitBy = None, as_json: Json = False) -> None:
    """Show how a log is read: its columns, players, actions, labels and fields."""
    with command() as notes:
        read = log.read(split_by)
        summary = read.describe() | {"warnings": notes}
        if as_json:
            print_json(summary)
        else:
            show_log(read, summary)


def show_log(log: ActionLog, summary: dict[str, Any]) -> None:
    lengths = sorted(log.sequences.lengths.tolist())
    counts = (
        counted(summary[f"n_{noun}s"], noun) for noun in ("event", "player", "session", "action")
    )
    say(f"{summary['source']}: {', '.join(counts)}.")
    say(f"Events a session: {lengths[0]:,} to {lengths[-1]:,}, median {median(lengths):,.0f}.")
    say(f"{log.players[0]} begins: {', '.join(log.sequences[0][:8])}")
    for noun, unit in (("action", "Events"), ("label", "Players")):
        if entries := summary[f"{noun}s"]:
            say()
            rows = ((name, f"{count:,}") for name, count in islice(entries.items(), _ROWS))
            table([noun.title(), unit], rows, "lr")
            more(len(entries) - _ROWS, "--json lists all")
    if summary["n_unlabelled"]:
        say(f"\nNo label: {counted(summary['n_unlabelled'], 'player')}.")
    if summary["fields"]:
        say("")
        table(["Field", "Events", "Least", "Median", "Most"], _field_rows(log), "lrrrr")
    if names := summary["candidate_fields"]:
        say(f"\nColumns of numbers, for --field: {listing(names, _ROWS)}.")


def _field_rows(log: ActionLog) -> Iterator[list[str]]:
    import numpy as np

    for name, values in log.sequences.fields.items():
        known = values[np.isfinite(values)]
        figures = [f"{q:,.6g}" for q in np.quantile(known, [0, 0.5, 1])] if len(known) else [""] * 3
        yield [name, f"{len(known):,}", *figures]
