"""How a log was read, and `actions inspect`, in a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, Any

from playprint.errors import counted, listing, quoted
from playprint.views.terminal.console import ROWS, more, say, table, tell

if TYPE_CHECKING:
    from playprint.play.log import ActionLog


def show_reading(summary: dict[str, Any]) -> None:
    columns, gap = summary["columns"], summary["session_gap"]
    used = [f"{role} = {quoted(name)}" for role, name in columns.items() if name is not None]
    if summary["fields"]:
        used.append(f"fields = {listing(list(summary['fields']), 20)}")
    if columns["time"] is None:
        used.append("no times, so file order")
    parts = [f"Columns: {', '.join(used)}"]
    if gap and columns["time"]:
        doubt = "" if summary["time_units_per_second"] else ", taking the times as seconds"
        parts.append(f"a new session after {gap:,g} s{doubt}")
    if summary["vendor"]:
        parts.append(f"read as an export of {summary['vendor']}")
    parts += [f"{rule} left out {counted(n, 'row')}" for rule, n in summary["left_out"].items()]
    tell("; ".join(parts))


def show_log(log: ActionLog) -> None:
    summary, lengths = log.describe(), sorted(log.sequences.lengths.tolist())
    counts = (
        counted(summary[f"n_{noun}s"], noun) for noun in ("event", "player", "session", "action")
    )
    say(f"{summary['source']}: {', '.join(counts)}.")
    say(f"Events a session: {lengths[0]:,} to {lengths[-1]:,}, median {median(lengths):,.0f}.")
    say(f"{log.players[0]} begins: {', '.join(log.sequences[0][:8])}")
    for noun, unit in (("action", "Events"), ("label", "Players")):
        if entries := summary[f"{noun}s"]:
            say()
            rows = ((name, f"{count:,}") for name, count in islice(entries.items(), ROWS))
            table([noun.title(), unit], rows, "lr")
            more(len(entries) - ROWS, "--json lists all")
    if summary["n_unlabelled"]:
        say(f"\nNo label: {counted(summary['n_unlabelled'], 'player')}.")
    if summary["fields"]:
        say("")
        table(["Field", "Events", "Least", "Median", "Most"], _field_rows(log), "lrrrr")
    if names := summary["candidate_fields"]:
        say(f"\nColumns of numbers, for --field: {listing(names, ROWS)}.")


def _field_rows(log: ActionLog) -> Iterator[list[str]]:
    import numpy as np

    for name, values in log.sequences.fields.items():
        known = values[np.isfinite(values)]
        figures = [f"{q:,.6g}" for q in np.quantile(known, [0, 0.5, 1])] if len(known) else [""] * 3
        yield [name, f"{len(known):,}", *figures]
