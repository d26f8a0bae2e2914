"""`playprint actions similar`, `cluster` and `distances`: the commands that compare players."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Running, Warping, with_groups
from playprint.cli.options import DISTANCES, Json, ReportFile, Seed, TableFile
from playprint.cli.output import check_output, check_outputs, deliver, print_json
from playprint.errors import counted
from playprint.views.terminal.console import command, say, table

if TYPE_CHECKING:
    from playprint.jobs.cluster.result import Clusters
    from playprint.jobs.similar.result import Pairs

app = typer.Typer()

Distance = Annotated[str, typer.Option("--method", metavar="METHOD", help=DISTANCES)]


@app.command()
@with_groups
def similar(
    *,
    log: Log,
    to: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="Search near this player.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many pairs to list.")] = 10,
    method: Distance = "haar-dtw",
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    warping: Warping,
    running: Running,
) -> None:
    """List who plays most like one player (--to), or the closest pairs of all (bot farms)."""
    with command() as notes:
        check_outputs(log.files, output, report)
        options = warping.options([method]) | running.options
        result = playprint.similar(log.read(), to=to, top=top, method=method, **options)
        deliver(result, notes, show_pairs, as_json=as_json, output=output, report=report)


@app.command()
@with_groups
def cluster(
    *,
    log: Log,
    clusters: Annotated[
        int | None, typer.Option(help="How many clusters.", show_default="chosen")
    ] = None,
    method: Distance = "haar-dtw",
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    seed: Seed = 0,
    warping: Warping,
    running: Running,
) -> None:
    """Group players who play alike, without labels."""
    with command() as notes:
        check_outputs(log.files, output, report)
        options = warping.options([method]) | running.options
        result = playprint.cluster(
            log.read(), n_clusters=clusters, method=method, random_state=seed, **options
        )
        deliver(result, notes, show_clusters, as_json=as_json, output=output, report=report)


@app.command()
@with_groups
def distances(
    *,
    log: Log,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.npy", help="The matrix to write.")
    ],
    method: Distance = "haar-dtw",
    as_json: Json = False,
    warping: Warping,
    running: Running,
) -> None:
    """Write the distances between all sessions. --json lists the player of each row."""
    with command() as notes:
        check_output(output, [".npy"], log.files)
        options, read = warping.options([method]) | running.options, log.read()
        playprint.player_distances(read, method=method, path=output, **options)
        if as_json:
            print_json({"players": read.players, "sessions": read.sessions, "warnings": notes})
        else:
            size = counted(len(read), "session" if read.sessions else "player")
            say(f"Wrote the distances between {size} to {output}. --json lists them in order.")


def show_pairs(result: Pairs) -> None:
    say(result.finding, "")
    rows = (
        (
            pair.player,
            pair.other,
            f"{pair.distance:,.3f}",
            result.share_text(pair),
            "little information" if pair.low_information else "",
        )
        for pair in result.pairs
    )
    table(["Player", "Other", "Distance", "Players with one as close", "Doubt"], rows, "llrr")
    say(
        "",
        f"A player's nearest neighbour is usually {result.typical_nearest_distance:,.2f} away, "
        f"and a typical pair is {result.typical_distance:,.2f} apart.",
        'Someone is always nearest. To ask "same person?", use `playprint actions identify`.',
    )


def show_clusters(result: Clusters) -> None:
    say(result.finding)
    for each in result.clusters:
        size = counted(each.size, "player")
        say(
            "",
            f"{each.name}: {size}, such as {each.representative}; stability {each.stability:.2f}",
        )
        for trait in each.traits:
            say(f"  {trait}")
    if len(result.counts) > 1:
        say()
        rows = (
            (
                each.n_clusters,
                f"{each.silhouette:.3f}",
                f"{each.stability:.2f}",
                "chosen" if each.n_clusters == len(result.clusters) else "",
            )
            for each in result.counts
        )
        table(["Clusters", "Silhouette", "Stability", ""], rows, "rrr")
    say("", "-o FILE and --json give each player's cluster, fit and runner-up.")
