"""`playprint actions learn`, and the commands that use its model: no labels needed."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.candidates import Baseline, FailIfWorse, FailUnder, Gates, named_path
from playprint.cli.log_options import Log
from playprint.cli.options import Json, ModelFile, ReportFile, Running, Seed
from playprint.cli.output import REPORT_ENDINGS, Outputs, check_model_output, check_output
from playprint.errors import InputError, check_false_alarms
from playprint.views.terminal.console import tell
from playprint.views.terminal.population import (
    show_cohorts,
    show_matches,
    show_screening,
    show_segmentation,
    show_summary,
    show_verification,
)

if TYPE_CHECKING:
    from playprint.jobs.population import LogLike, Population
    from playprint.parallel import Workers


Model = Annotated[Path, typer.Argument(metavar="MODEL", help="From `actions learn`.")]


_CANDIDATES = typer.Argument(
    metavar="[NAME=]LOG...", help="Each a file, a folder or a quoted glob."
)
_KNOWN_AND_UNKNOWN = typer.Argument(
    metavar="KNOWN [UNKNOWN]",
    help="The people, and the accounts to match to them. One log is matched to itself.",
)
_LOG_AND_NEW = typer.Argument(
    metavar="LOG [NEW]", help="The accounts' sessions, and perhaps later ones to set against them."
)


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
    check_model_output(output, [verdicts, *log.files])
    check_output(report, REPORT_ENDINGS, [verdicts, *log.files])
    if report and report.resolve() == output.resolve():
        raise InputError(f"{report} is both -o and --report. Write one to another file.")
    population, events = _while_reading(
        lambda _: playprint.Population(segments, seed, **running.options), log.read, running
    )
    population.fit(events, verdicts=verdicts)
    with TemporaryDirectory() as folder:
        # With a report, the model waits here, so that both are written or neither is.
        population.save(saved := Path(folder, "model") if report else output)
        waiting = {output: saved.read_bytes()} if report else None
    Outputs(None, report, as_json).deliver(population.summary_, show_summary, waiting)
    tell(f"Wrote {output}. Next: playprint actions screen {shlex.quote(str(output))} LOG")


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
    outputs: Outputs,
    running: Running,
) -> None:
    """Rank players by how unlike the population they are, and flag the oddest for review."""
    check_false_alarms(false_alarms)
    outputs.check(model, *log.files)

    def ready(pool: Workers) -> Population:
        from playprint.jobs.population import fit_norms

        fit_norms(population := _load(model, running), pool)
        return population

    read = _reader(model, log, previous, running.scheduler)
    population, events = _while_reading(ready, read, running)
    result = population.screen(events, false_alarms, previous)
    outputs.deliver(result, show_screening)


def score(
    *,
    model: Model,
    logs: Annotated[Log, _CANDIDATES],
    fail_under: FailUnder = None,
    baseline: Baseline = None,
    fail_if_worse: FailIfWorse = False,
    outputs: Outputs,
    seed: Seed = 0,
    running: Running,
) -> None:
    """Say whether a set of players can be told from the population, and by what."""
    from playprint.jobs.candidates import find_baseline, name_candidates

    gates = Gates(fail_under, baseline, fail_if_worse)
    paths = name_candidates(list(map(named_path, logs.source)), {})
    baseline = find_baseline(baseline, paths)
    outputs.check(model, logs.labels_file, *paths.values())
    population = _load(model, running).set_params(random_state=seed)
    read = (
        (name, logs.at(path).read(remembered=population.reading_)) for name, path in paths.items()
    )
    result = population.compare(*read, baseline=baseline)
    candidates = tuple(replace(each, path=paths[each.name]) for each in result.candidates)
    result = replace(result, candidates=candidates)
    outputs.deliver(result, show_cohorts)
    gates.enforce(result.candidates, result.baseline)


def identify(
    *,
    model: Model,
    logs: Annotated[Log, _KNOWN_AND_UNKNOWN],
    top: Annotated[int, typer.Option(help="How many matches to list for each account.")] = 5,
    outputs: Outputs,
    running: Running,
) -> None:
    """Match accounts to known people, or group the accounts of one log by likely owner."""
    both = logs.one_or_two("identify", "KNOWN and UNKNOWN")
    outputs.check(model, *logs.files)
    population = _load(model, running)
    known, *unknown = (each.read(remembered=population.reading_) for each in both)
    result = population.identify(known, unknown[0] if unknown else None, top)
    outputs.deliver(result, show_matches)


def segment(*, model: Model, log: Log, outputs: Outputs, running: Running) -> None:
    """Put players into a model's segments, and say how the shares have changed."""
    outputs.check(model, *log.files)
    read = _reader(model, log, running.scheduler)
    population, events = _while_reading(lambda _: _load(model, running), read, running)
    outputs.deliver(population.segment(events), show_segmentation)


def verify(
    *,
    model: Model,
    logs: Annotated[Log, _LOG_AND_NEW],
    false_alarms: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of one-person accounts to flag.")
    ] = 0.01,
    outputs: Outputs,
    running: Running,
) -> None:
    """Find accounts that changed hands or are shared, and say since when and what changed."""
    both = logs.one_or_two("verify", "LOG and NEW")
    check_false_alarms(false_alarms)
    outputs.check(model, *logs.files)
    population = _load(model, running)
    log, *new = (each.read(remembered=population.reading_) for each in both)
    result = population.verify(log, new[0] if new else None, false_alarms)
    outputs.deliver(result, show_verification)


def _load(path: Path, running: Running) -> Population:
    population: Population = playprint.load(path, kind="population")
    population.set_params(**running.options)
    return population


def _reader(path: Path, log: Log, *unchecked: object) -> Callable[[], LogLike]:
    """What reads the log as a model would, without waiting for that model to load.

    If the job has options to check first, the reading is left to it.
    """
    from playprint.logs.reading import check_reading
    from playprint.store.file import read_model
    from playprint.store.upgrade import stored_reading

    with (stored := read_model(path, ["population"])).checked():
        reading = check_reading(stored_reading(stored))
    later = log.later(reading)
    return later.read_if_small if set(unchecked) == {None} else lambda: later


def _while_reading(
    make: Callable[[Workers], Population], read: Callable[[], LogLike], running: Running
) -> tuple[Population, LogLike]:
    """A model's libraries take seconds to import, which can pass while a log is read."""
    from playprint.parallel import workers

    import_module("playprint.logs.buckets")  # first, so that no two threads import the reader
    with workers(running.n_jobs) as pool, pool.meanwhile(make) as made:
        events = read()
        return made(), events
