"""The jobs that the demo runs, and the simulated play that it runs them on."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import playprint
from playprint.cli.simulate import write_log
from playprint.files import replace_together
from playprint.views.terminal.console import tell

if TYPE_CHECKING:
    import polars as pl

    from playprint.jobs.result import Result

FILES = (
    *("simulated-last-week.csv", "simulated-this-week.csv", "simulated-banned.csv"),
    *("screening.html", "rings.html", "verification.html", "matches.html", "segments.html"),
    *("simulated-missions.csv", "evaluation.html", "clusters.html", "maze.model", "likeness.html"),
)

_LABELLED = 90
_POPULATION = 600
_SCREENED = 100

_TRAINING_PLAYERS = 16
_CANDIDATE_PLAYERS = 8
_EPISODE_STEPS = 400
_NETWORK_STEPS = 200  # as in benchmarks/maze.py, where they give the paper's result
_CANDIDATES = {
    "other-simulated-players": "simulated",
    "state-machine": "state-machine",
    "neat": "neat",
    "basic": "basic",
}


class DemoReport(NamedTuple):
    """A report of the demo."""

    file: str
    title: str
    result: Result
    remark: str = ""  # for the index, after the finding


def on_server(folder: Path, jobs: int | None, seed: int) -> Iterator[DemoReport]:
    """Learn a simulated server's week, and look for the cheats that the next one holds."""
    from playprint.games import server

    def saved(name: str, events: pl.DataFrame) -> playprint.ActionLog:
        replace_together({(path := folder / name): events.write_csv().encode()})
        return playprint.read_log(path, session="session")

    tell("Learning a week of a simulated mission game, then looking for cheats in the next.")
    before = saved("simulated-last-week.csv", server.honest_week(_POPULATION, 0, seed))
    names = "simulated-banned.csv", "simulated-this-week.csv"
    banned, week = map(saved, names, server.cheated_week(_SCREENED, seed))
    population = playprint.Population(random_state=seed, n_jobs=jobs, progress=True).fit(before)

    title = f"Screening, without labels, for {server.BOTS} bots that act on a timer"
    screening = population.screen(week)
    remark = _right([each.player for each in screening.flagged], "bot")
    yield DemoReport("screening.html", title, screening, remark)
    title = f"Finding the {server.RING} accounts that one player drives at once"
    yield DemoReport("rings.html", title, playprint.rings(week, n_jobs=jobs, progress=True))
    title = f"Verifying accounts, of which {server.SOLD} were sold"
    accounts = population.verify(week)
    remark = _right([each.player for each in accounts.players if each.flagged], "sold")
    yield DemoReport("verification.html", title, accounts, remark)
    title = f"Identifying {server.RETURNED} banned players who came back under new ids"
    matches = population.identify(banned, week)
    remark = _right([each for group in matches.owners for each in group[1:]], "returned")
    yield DemoReport("matches.html", title, matches, remark)
    yield DemoReport(
        "segments.html", "Segments that later players can be put into", population.summary_
    )


def _right(accused: list[str], kind: str) -> str:
    """How the accused divide, by the truth that their ids tell."""
    right = sum(player.endswith(f"-{kind}") for player in accused)
    return f"Of those named, {right} did it and {len(accused) - right} did not."


def on_missions(folder: Path, jobs: int | None, seed: int) -> Iterator[DemoReport]:
    """Classify and cluster simulated players who do three missions in different orders."""
    tell("Classifying and clustering labelled players.")
    options: dict[str, Any] = {"n_jobs": jobs, "random_state": seed, "progress": True}
    path = folder / "simulated-missions.csv"
    write_log(playprint.simulate(n_players=_LABELLED, random_state=seed), path)
    log = playprint.read_log(path)
    result = playprint.evaluate(log, **options)
    accuracy = result.methods["haar-dtw"].accuracy
    remark = f"The method of Thawonmas and Iizuka (2008), haar-dtw, labels {accuracy:.1%}."
    yield DemoReport(
        "evaluation.html", "Classifying players by the order of their play", result, remark
    )
    title = "Clustering them by haar-dtw, without labels"
    yield DemoReport("clusters.html", title, playprint.cluster(log, **options))


def on_frames(folder: Path, jobs: int | None, seed: int, *, network: bool) -> Iterator[DemoReport]:
    """Score agents of the maze against simulated players, and against the simplest agent."""
    from playprint.games import maze
    from playprint.games.play import record

    tell("Recording the maze, with simulated players standing in for people.")
    # Recordings are never overwritten, so each run gets its own folder.
    play = next(p for n in itertools.count(1) if not (p := folder / f"maze-{n}").exists())
    sets = [("simulated-players", "simulated", _TRAINING_PLAYERS, 2 * seed)]
    sets += [(name, agent, _CANDIDATE_PLAYERS, 2 * seed + 1) for name, agent in _CANDIDATES.items()]
    for name, agent, players, own_seed in sets:
        record(
            maze.FIXED,
            play / name,
            agent=agent,
            episodes=players,
            random_state=own_seed,
            max_steps=_EPISODE_STEPS,
            progress=True,
        )

    tell("Training on the simulated players, then scoring others against them.")
    options: dict[str, Any] = {"n_jobs": jobs, "random_state": seed, "progress": True}
    if network:
        options["max_steps"] = _NETWORK_STEPS
    model = playprint.HumanLikeness(**options)
    model.fit(play / "simulated-players").save(folder / "maze.model")
    candidates = (play / name for name in _CANDIDATES)
    result = model.compare(*candidates, humans=play / "simulated-players", baseline="basic")
    title, remark = "What gives agents of a maze away, from frames alone", ""
    if network:
        nearest = min(result.candidates, key=lambda each: abs(each.regularity_gap or 0))
        remark = (
            "By the regularity of Johnson, Argyriou and Politis (2021), from networks trained for "
            f"{min(result.steps):,} steps, {nearest.name} is closest."
        )
    yield DemoReport("likeness.html", title, result, remark)
