"""`playprint demo`: both jobs on simulated play, from nothing to reports."""

from __future__ import annotations

import dataclasses
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playprint
from playprint.cli.options import Jobs, Seed
from playprint.cli.output import write_page
from playprint.cli.simulate import write_log
from playprint.cli.terminal import command, say, tell
from playprint.errors import InputError, collect_warnings, figure, require
from playprint.files import expanded

if TYPE_CHECKING:
    from playprint.results.base import Result

_MARK = "<!-- playprint demo -->"
_TRAINING_PLAYERS = 16
_CANDIDATE_PLAYERS = 8
_EPISODE_STEPS = 400
_TRAINING_MINUTES = 1.25
_CANDIDATES = {
    "other-simulated-players": "simulated",
    "state-machine": "state-machine",
    "neat": "neat",
    "basic": "basic",
}

_FILES = (
    "index.html",
    "simulated-missions.csv",
    "evaluation.html",
    "clusters.html",
    "maze.model",
    "likeness.html",
)
_OWN_FILES = """\
playprint actions inspect events.csv
playprint actions evaluate events.csv --report evaluation.html
playprint actions cluster events.csv --report clusters.html
playprint actions train events.csv -o players.model
playprint actions predict players.model new-events.csv -o predictions.csv

playprint record playprint/Maze-v0 -o humans --player p01
playprint video train humans -o game.model --max-minutes 4
playprint video score game.model my-agent --report likeness.html"""

Link = tuple[str, str, str]
"""A report's file, title and finding."""


def demo(
    folder: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")
    ] = Path("playprint-demo"),
    jobs: Jobs = None,
    seed: Seed = 0,
) -> None:
    """Run both jobs on simulated play, in about three minutes, and write their reports."""
    folder = expanded(folder)
    with command():
        from playprint.report.page import fill

        def write_index(links: list[Link], missing: str = "") -> None:
            page = fill("demo.html", links=links, missing=missing, commands=_OWN_FILES, warnings=())
            write_page(folder / "index.html", f"{page}\n{_MARK}\n")

        _claim(folder)
        write_index([], "The demo has not finished.")
        links, missing = _missions(folder, jobs, seed), ""
        try:
            require("video,games", "torch", "av", "cv2", "PIL", "gymnasium", "neat")
        except InputError as error:
            missing = f"The second half, which scores recorded play, was skipped. {error}"
        else:
            links.append(_maze(folder, jobs, seed))
        write_index(links, missing)

        for _, title, finding in links:
            say("", title, f"  {finding}")
        if missing:
            say(f"\n{missing}")
        say(f"\nOpen {folder / 'index.html'}", "\nTo do the same with your own files:\n")
        say(*_OWN_FILES.splitlines())


def _claim(folder: Path) -> None:
    """Make the folder, refusing to replace files that an earlier demo did not write."""
    index = folder / "index.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = index.is_file() and _MARK.encode() in index.read_bytes()
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name another folder with -o.") from error
    if not ours and (taken := [name for name in _FILES if (folder / name).exists()]):
        raise InputError(
            f"The demo would replace {folder / taken[0]}. Name another folder with -o."
        )


def _missions(folder: Path, jobs: int | None, seed: int) -> list[Link]:

    tell("Simulating players of a mission game, then typing and clustering them.")
    write_log(playprint.simulate(random_state=seed), folder / "simulated-missions.csv")
    log = playprint.read_log(folder / "simulated-missions.csv")
    with collect_warnings(silent=True):  # the reports show them, beside what they refer to
        evaluation = playprint.evaluate(log, n_jobs=jobs, random_state=seed, progress=True)
        clusters = playprint.cluster(log, n_jobs=jobs, random_state=seed, progress=True)
    return [
        (
            _report(evaluation, folder / "evaluation.html"),
            "Typing simulated players",
            evaluation._finding,
        ),
        (
            _report(clusters, folder / "clusters.html"),
            "Clustering them, without their labels",
            clusters._finding,
        ),
    ]


def _maze(folder: Path, jobs: int | None, seed: int) -> Link:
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
    model = playprint.HumanLikeness(
        max_minutes=_TRAINING_MINUTES, n_jobs=jobs, random_state=seed, progress=True
    )
    with collect_warnings(silent=True):
        model.fit(play / "simulated-players").save(folder / "maze.model")
        result = model.compare(*(play / name for name in _CANDIDATES))
    caveat = 'The "humans" here are simulated players. This says nothing about real people.'
    result = dataclasses.replace(result, warnings=(caveat, *result.warnings))
    scores = (f"{each.name} {figure(each.human_likeness)}" for each in result._ranked())
    finding = f"Likeness to the simulated players, from 0 to 1: {', '.join(scores)}."
    return _report(result, folder / "likeness.html"), "Scoring recorded play in a maze", finding


def _report(result: Result, path: Path) -> str:
    write_page(path, result.to_html())
    return path.name
