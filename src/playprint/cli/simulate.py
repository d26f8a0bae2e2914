"""`playprint simulate`: write a log of simulated players."""

from __future__ import annotations

import gzip
import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.options import Seed
from playprint.cli.output import TABLE_ENDINGS, check_output
from playprint.errors import InputError, collect_warnings, counted
from playprint.files import expanded, replacing
from playprint.views.terminal.console import say

if TYPE_CHECKING:
    from playprint.play.log import ActionLog


def simulate(
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="LOG", help="A .csv, .csv.gz, .parquet or .json file."
        ),
    ],
    players: Annotated[int, typer.Option(help="How many simulated players.")] = 90,
    seed: Seed = 0,
) -> None:
    """Write a labelled log of simulated players who do three missions in different orders."""
    check_output(output, () if output.name.lower().endswith(".csv.gz") else TABLE_ENDINGS)
    if not _is_expendable(expanded(output)):
        raise InputError(
            f"{output} is not a log of simulated players, and this would destroy it. Write to "
            "another file, or delete this one first."
        )
    log = playprint.simulate(n_players=players, random_state=seed)
    write_log(log, output)
    events = counted(len(log.sequences.codes), "event")
    say(f"Wrote {output}: {events} of {counted(len(log), 'simulated player')}")


def _is_expendable(path: Path) -> bool:
    """Whether a file is absent, empty, or holds simulated players alone."""
    if not (path.exists() and path.stat().st_size):
        return True
    with suppress(InputError), collect_warnings(silent=True):
        return all(each.startswith("simulated-") for each in playprint.read_log(path).players)
    return False


def write_log(log: ActionLog, path: Path) -> None:
    """Write a simulated log, one row an event."""
    frame, ending, buffer = log.to_frame(), path.suffix.lower(), io.BytesIO()
    if ending == ".parquet":
        frame.write_parquet(buffer)
    elif ending == ".json":
        frame.write_json(buffer)
    else:
        frame.write_csv(buffer)
    with replacing(path) as scratch:
        data = buffer.getbuffer()
        scratch.write_bytes(gzip.compress(data, 6, mtime=0) if ending == ".gz" else data)
