"""The jobs that the demo runs, and the simulated play that it runs them on."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import playprint
from playprint.cli.simulate import write_log
from playprint.views.terminal.console import tell

if TYPE_CHECKING:
    import polars as pl

    from playprint.jobs.result import Result

FILES = (
    *("simulated-missions.csv", "screening.html", "matches.html", "segments.html"),
    *("evaluation.html", "clusters.html", "maze.model", "likeness.html"),
)

_LABELLED = 90
_POPULATION = 600
_SCREENED = 100
_BOTS = 4
_WITH_TWO_ACCOUNTS = 8
_SESSION_EVENTS = 100

_TRAINING_PLAYERS = 16
_CANDIDATE_PLAYERS = 8
_EPISODE_STEPS = 400
_NETWORK_STEPS = 200  # as in benchmarks/maze.py, where they give the paper's result
_NETWORK_MINUTES = 0.6  # what those take on two cores, so that a slower machine is not kept waiting
_CANDIDATES = {
    "other-simulated-players": "simulated",
    "state-machine": "state-machine",
    "neat": "neat",
    "basic": "basic",
}

Answer = tuple[str, str, "Result"]
"""A report's file, its title and its result."""


def on_logs(folder: Path, jobs: int | None, seed: int) -> Iterator[Answer]:
    """Screen, link, segment, classify and cluster the players of a simulated mission game."""
    import polars as pl

    options: dict[str, Any] = {"n_jobs": jobs, "random_state": seed, "progress": True}
    tell("Learning simulated players of a mission game, then screening and linking others.")
    ordinary = playprint.read_log(_events(_POPULATION, seed + 1), session="session")
    population = playprint.Population(**options).fit(ordinary)
    events, number = _events(_SCREENED, seed + 2), pl.col("player").rank("dense")

    is_bot, ticks = number <= _BOTS, 1.2 * pl.int_range(pl.len()).over("player")
    with_bots = events.with_columns(
        time=pl.when(is_bot).then(ticks).otherwise("time"),
        player=pl.col("player") + pl.when(is_bot).then(pl.lit("-bot")).otherwise(pl.lit("")),
    )
    title = f"Finding {_BOTS} simulated bots that act on a timer, without labels"
    yield "screening.html", title, population.screen(with_bots)

    owners, odd = events.filter(number <= _WITH_TWO_ACCOUNTS), pl.col("session") % 2 == 1
    second = owners.filter(odd).with_columns(pl.col("player") + "-second")
    title = "Linking simulated players' second accounts to their first"
    yield "matches.html", title, population.identify(owners.filter(~odd), second)
    yield "segments.html", "Segments that later players can be put into", population.summary_

    tell("Classifying and clustering labelled ones.")
    path = folder / "simulated-missions.csv"
    write_log(playprint.simulate(n_players=_LABELLED, random_state=seed), path)
    log = playprint.read_log(path)
    yield "evaluation.html", "Classifying simulated players", playprint.evaluate(log, **options)
    yield "clusters.html", "Clustering them, without labels", playprint.cluster(log, **options)


def on_frames(folder: Path, jobs: int | None, seed: int, *, network: bool) -> Iterator[Answer]:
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
        options |= {"max_steps": _NETWORK_STEPS, "max_minutes": _NETWORK_MINUTES}
    model = playprint.HumanLikeness(**options)
    model.fit(play / "simulated-players").save(folder / "maze.model")
    candidates = (play / name for name in _CANDIDATES)
    result = model.compare(*candidates, humans=play / "simulated-players", baseline="basic")
    yield "likeness.html", "What gives agents of a maze away, from frames alone", result


def _events(n_players: int, seed: int) -> pl.DataFrame:
    """Simulated missions without labels, cut into sessions."""
    import polars as pl

    events = playprint.simulate(n_players=n_players, random_state=seed).to_frame().drop("label")
    return events.with_columns(session=pl.int_range(pl.len()).over("player") // _SESSION_EVENTS)
