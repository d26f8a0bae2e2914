"""`playprint actions inspect`, `similar`, `cluster`, `distances` and `rings`: a log alone."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Warping
from playprint.cli.options import DISTANCES, Json, Running, Seed, SplitBy
from playprint.cli.output import TABLE_ENDINGS, Outputs, check_output, print_summary
from playprint.errors import check_false_alarms
from playprint.views.terminal.explore import show_clusters, show_distances, show_pairs, show_rings
from playprint.views.terminal.logs import show_log

Metric = Annotated[str, typer.Option("--method", metavar="METHOD", help=DISTANCES)]
_WITH_GRAPH = typer.Option(
    "-o", "--output", metavar="FILE", help="Write a .csv, .parquet, .json or .graphml file."
)


def inspect(log: Log, split_by: SplitBy = None, as_json: Json = False) -> None:
    """Show how a log is read: its columns, players, actions, labels and fields."""
    read = log.read(split_by)
    if as_json:
        print_summary(read.describe())
    else:
        show_log(read)


def similar(
    *,
    log: Log,
    to: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="Search near this player.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many pairs to list.")] = 10,
    method: Metric = "haar-dtw",
    outputs: Outputs,
    warping: Warping,
    running: Running,
) -> None:
    """List who plays most like one player (--to), or the closest pairs of all (bot farms)."""
    outputs.check(*log.files)
    options = warping.options([method]) | running.options
    result = playprint.similar(log.read(), to=to, top=top, method=method, **options)
    outputs.deliver(result, show_pairs)


def cluster(
    *,
    log: Log,
    clusters: Annotated[
        int | None, typer.Option(help="How many clusters.", show_default="chosen")
    ] = None,
    method: Metric = "haar-dtw",
    outputs: Outputs,
    seed: Seed = 0,
    warping: Warping,
    running: Running,
) -> None:
    """Group players who play alike, without labels."""
    outputs.check(*log.files)
    options = warping.options([method]) | running.options
    result = playprint.cluster(
        log.read(), n_clusters=clusters, method=method, random_state=seed, **options
    )
    outputs.deliver(result, show_clusters)


def distances(
    *,
    log: Log,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.npy", help="The matrix to write.")
    ],
    method: Metric = "haar-dtw",
    as_json: Json = False,
    warping: Warping,
    running: Running,
) -> None:
    """Write the distances between all sessions. --json lists the player of each row."""
    check_output(output, [".npy"], log.files)
    options, read = warping.options([method]) | running.options, log.read()
    playprint.player_distances(read, method=method, path=output, **options)
    if as_json:
        print_summary({"players": read.players, "sessions": read.sessions})
    else:
        show_distances(read, output)


def rings(
    *,
    log: Log,
    match: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="What players share by design, such as a match. Acting together in one is fine.",
        ),
    ] = None,
    false_alarms: Annotated[
        float, typer.Option(metavar="SHARE", help="The chance of any ring in an honest log.")
    ] = 0.01,
    outputs: Annotated[Outputs, _WITH_GRAPH],
    running: Running,
) -> None:
    """Find groups of accounts that act in step, or that run the same script. No model needed."""
    check_false_alarms(false_alarms)
    outputs.check(*log.files, endings=(*TABLE_ENDINGS, ".graphml"))
    result = playprint.rings(log.read(match=match), None, false_alarms, **running.options)
    outputs.deliver(result, show_rings)
