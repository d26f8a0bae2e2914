"""`playprint actions rings` and `verify`, and their results in a terminal."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.log_options import Log, Running, with_groups
from playprint.cli.options import Json, ReportFile, TableFile
from playprint.cli.output import TABLE_ENDINGS, check_output, check_outputs, deliver
from playprint.errors import InputError
from playprint.files import replace_together
from playprint.views.terminal.console import command, more, say, table, tell

if TYPE_CHECKING:
    from playprint.jobs.rings.result import Rings
    from playprint.jobs.verify.result import Verification

app = typer.Typer()

_ROWS = 20
_REASONS = 3
_ALL = "-o FILE and --json have all"
_GRAPH = ".graphml"


@dataclass(frozen=True)
class Accounts(Log):
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="LOG [NEW]",
            help="The accounts' sessions, and perhaps later ones to set against them.",
        ),
    ]


@app.command()
@with_groups
def verify(
    *,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `actions learn`.")],
    logs: Accounts,
    false_alarms: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of one-person accounts to flag.")
    ] = 0.01,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Find accounts that changed hands or are shared, and say since when and what changed."""
    with command() as notes:
        from playprint.jobs.false_alarms import check_false_alarms

        if len(logs.source) > 2:
            raise InputError(
                f"verify takes one log or two, LOG and NEW; got {len(logs.source)}. "
                'For a log of several files, pass their folder or a quoted glob such as "*.csv".'
            )
        check_false_alarms(false_alarms)
        check_outputs([model, *logs.files], output, report)
        population = playprint.load(model, kind="population").set_params(**running.options)
        log, *new = (
            replace(logs, source=[path]).read(remembered=population.reading_)
            for path in logs.source
        )
        result = population.verify(log, new[0] if new else None, false_alarms)
        deliver(result, notes, _show_accounts, as_json=as_json, output=output, report=report)


def _show_accounts(result: Verification) -> None:
    flagged = [each for each in result.players if each.flagged]
    say(result.finding, *[result.note] * bool(flagged))
    for each in flagged[:_ROWS]:
        say(
            f"\n{each.player}: {each.verdict} (typicality {each.shown_typicality})",
            *(f"  {tell.text}" for tell in each.tells[:_REASONS]),
        )
    more(len(flagged) - _ROWS, _ALL)
    if not flagged:
        say("\nThose whose sessions differ most:\n")
        rows = ((p.player, p.shown_typicality, len(p.sessions)) for p in result.players[:_ROWS])
        table(["Account", "Typicality", "Sessions"], rows, "lrr")


@app.command()
@with_groups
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
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write a .csv, .parquet, .json or .graphml file."
        ),
    ] = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Find groups of accounts that act in step, or that run the same script. No model needed."""
    with command() as notes:
        from playprint.jobs.false_alarms import check_false_alarms
        from playprint.jobs.rings import job as search

        check_false_alarms(false_alarms)
        check_output(output, (*TABLE_ENDINGS, _GRAPH), log.files)
        graph = output if output and output.suffix.lower() == _GRAPH else None
        check_outputs(log.files, members := None if graph else output, report)
        result = search.rings(log.read(match=match), None, false_alarms, **running.options)
        if graph:
            replace_together({graph: result.to_graphml().encode()})
            tell(f"Wrote {graph}")
        deliver(result, notes, _show_rings, as_json=as_json, output=members, report=report)


def _show_rings(result: Rings) -> None:
    from playprint.jobs.rings.result import p_text

    say(result.finding, *[result.note] * bool(result.rings))
    for ring in result.rings[:_ROWS]:
        size = len(ring.players)
        rest = f" and {size - _ROWS:,} more" * (size > _ROWS)
        say(
            f"\n{ring.name} ({ring.kind}, {size:,} accounts, {p_text(ring.p_value)}): "
            f"{', '.join(ring.players[:_ROWS])}{rest}",
            *(f"  {text}" for text in ring.evidence[:_REASONS]),
        )
    more(len(result.rings) - _ROWS, _ALL)
