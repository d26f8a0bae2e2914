"""`playprint actions learn`, `screen`, `score`, `identify` and `segment`: no labels needed."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.candidates import Baseline, FailIfWorse, FailUnder, Gates, named_path
from playprint.cli.log_options import Log, Running, with_groups
from playprint.cli.options import Json, ModelFile, ReportFile, Seed, TableFile
from playprint.cli.output import (
    REPORT_ENDINGS,
    check_model_output,
    check_output,
    check_outputs,
    deliver,
)
from playprint.errors import InputError
from playprint.files import replace_together
from playprint.views.terminal import population as views
from playprint.views.terminal.console import command, tell

if TYPE_CHECKING:
    from playprint.jobs.population import Population

app = typer.Typer()

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="From `actions learn`.")]


@dataclass(frozen=True)
class Candidates(Log):
    source: Annotated[
        list[str],
        typer.Argument(metavar="[NAME=]LOG...", help="Each a file, a folder or a quoted glob."),
    ]


@dataclass(frozen=True)
class Accounts(Log):
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="KNOWN [UNKNOWN]",
            help="The people, and the accounts to match to them. One log is matched to itself.",
        ),
    ]


@app.command()
@with_groups
def learn(
    *,
    log: Log,
    output: ModelFile,
    verdicts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table of player and verdict, banned or cleared, or a list of banned ids.",
        ),
    ] = None,
    segments: Annotated[
        int | None, typer.Option(help="How many segments.", show_default="chosen from the data")
    ] = None,
    report: ReportFile = None,
    as_json: Json = False,
    seed: Seed = 0,
    running: Running,
) -> None:
    """Learn what ordinary players are like, without labels, and write a model."""
    with command() as notes:
        check_model_output(output, [verdicts, *log.files])
        check_output(report, REPORT_ENDINGS, [verdicts, *log.files])
        if report and report.resolve() == output.resolve():
            raise InputError(f"{report} is both -o and --report. Write one to another file.")
        population = playprint.Population(segments, seed, **running.options)
        population.fit(log.read(), verdicts=verdicts)
        summary = population.summary_
        if report:
            warnings = tuple(dict.fromkeys([*notes, *summary.warnings]))
            page = replace(summary, warnings=warnings).to_html().encode(errors="backslashreplace")
            with TemporaryDirectory() as folder:
                population.save(saved := Path(folder, "model"))
                replace_together({report: page, output: saved.read_bytes()})
            tell(f"Wrote {report}")
        else:
            population.save(output)
        deliver(summary, notes, views.summary, as_json=as_json)
        tell(f"Wrote {output}. Next: playprint actions screen {shlex.quote(str(output))} LOG")


@app.command()
@with_groups
def screen(
    *,
    model: Model,
    log: Log,
    false_alarms: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of ordinary players to flag.")
    ] = 0.01,
    previous: Annotated[
        Path | None,
        typer.Option(metavar="FILE.json", help="An earlier result. Flags that are new come first."),
    ] = None,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Rank players by how unlike the population they are, and flag the oddest for review."""
    with command() as notes:
        check_outputs([model, *log.files], output, report)
        population = _load(model, running)
        events = log.read(remembered=population.reading_)
        result = population.screen(events, false_alarms, previous)
        deliver(result, notes, views.screening, as_json=as_json, output=output, report=report)


@app.command()
@with_groups
def score(
    *,
    model: Model,
    logs: Candidates,
    fail_under: FailUnder = None,
    baseline: Baseline = None,
    fail_if_worse: FailIfWorse = False,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    seed: Seed = 0,
    running: Running,
) -> None:
    """Say whether a set of players can be told from the population, and by what."""
    with command() as notes:
        from playprint.jobs.candidates import find_baseline, name_candidates

        gates = Gates(fail_under, baseline, fail_if_worse)
        paths = name_candidates(list(map(named_path, logs.source)), {})
        baseline = find_baseline(baseline, paths)
        check_outputs([model, logs.labels_file, *paths.values()], output, report)
        population = _load(model, running).set_params(random_state=seed)
        read = (
            (name, replace(logs, source=[path]).read(remembered=population.reading_))
            for name, path in paths.items()
        )
        result = population.compare(*read, baseline=baseline)
        candidates = tuple(replace(each, path=paths[each.name]) for each in result.candidates)
        result = replace(result, candidates=candidates)
        deliver(result, notes, views.cohorts, as_json=as_json, output=output, report=report)
    gates.enforce(result.candidates, result.baseline)


@app.command()
@with_groups
def identify(
    *,
    model: Model,
    logs: Accounts,
    top: Annotated[int, typer.Option(help="How many matches to list for each account.")] = 5,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Match accounts to known people, or group the accounts of one log by likely owner."""
    with command() as notes:
        if len(logs.source) > 2:
            raise InputError(
                f"identify takes one log or two, KNOWN and UNKNOWN; got {len(logs.source)}. "
                'For a log of several files, pass their folder or a quoted glob such as "*.csv".'
            )
        check_outputs([model, *logs.files], output, report)
        population = _load(model, running)
        known, *unknown = (
            replace(logs, source=[path]).read(remembered=population.reading_)
            for path in logs.source
        )
        result = population.identify(known, unknown[0] if unknown else None, top)
        deliver(result, notes, views.matches, as_json=as_json, output=output, report=report)


@app.command()
@with_groups
def segment(
    *,
    model: Model,
    log: Log,
    output: TableFile = None,
    report: ReportFile = None,
    as_json: Json = False,
    running: Running,
) -> None:
    """Put players into a model's segments, and say how the shares have changed."""
    with command() as notes:
        check_outputs([model, *log.files], output, report)
        population = _load(model, running)
        result = population.segment(log.read(remembered=population.reading_))
        deliver(result, notes, views.segmentation, as_json=as_json, output=output, report=report)


def _load(path: Path, running: Running) -> Population:
    population: Population = playprint.load(path, kind="population")
    population.set_params(**running.options)
    return population
