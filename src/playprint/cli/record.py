"""`playprint record`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from playprint.cli.options import Seed
from playprint.errors import InputError, require
from playprint.views.terminal.record import show_recorded


def record(
    env: Annotated[
        str,
        typer.Argument(
            metavar="ENV", help="A Gymnasium id: playprint/Maze-v0, CartPole-v1, ALE/MsPacman-v5..."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to add recordings to.")
    ],
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="keyboard, random or package.module:callable. In the maze also state-machine, "
            "basic, neat or simulated.",
            show_default="keyboard",
        ),
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Who plays. Without it, each of an agent's episodes is a player."
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", min=1, help="Episodes to record.")] = 1,
    fps: Annotated[
        float | None, typer.Option(metavar="F", help="Steps a second.", show_default="the game's")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record a stable-retro .bk2 movie.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Record play from a Gymnasium game: a video of each episode, and a log of the actions."""
    require("games", "gymnasium", "av")
    _prepare_process()
    from playprint.games import episode_log, play

    try:
        if replay is not None:
            if agent is not None or episodes != 1:
                raise InputError("--replay plays one movie. Leave out --agent and --episodes.")
            saved = play.replay(env, output, replay, player=player, fps=fps)
        else:
            agent = "keyboard" if agent is None else agent
            if agent == "keyboard" and player is None:
                player = _ask_name()
            saved = play.record(
                env,
                output,
                agent=agent,
                episodes=episodes,
                player=player,
                fps=fps,
                random_state=seed,
                progress=True,
            )
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"Stopped. Any play so far is saved in {output}.") from None
    show_recorded(saved, output, output / episode_log.NAME)


def _prepare_process() -> None:
    # As `python -m` does, so that a user's agent or game needs no installing. Last on the path,
    # so that a stray file cannot stand in for a library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        # Games that draw with pygame otherwise print errors while they look for a screen.
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")


def _ask_name() -> str:
    print("Player name: ", end="", file=sys.stderr, flush=True)
    name = sys.stdin.readline().strip()
    if not name:
        raise InputError("Keyboard play needs a player's name. Type one, or pass --player NAME.")
    return name
