"""The `playprint` command: arguments -> a public call -> a view.

Command modules import the library inside their functions, so that `--help` starts at once.
"""

from __future__ import annotations

import atexit
import gc
from collections.abc import Callable
from typing import Annotated

import typer

from playprint import __version__
from playprint.cli import classify, demo, explore, population, record, simulate, video
from playprint.cli.command import command

app = typer.Typer(
    help="Study players from their event logs, and score how human recorded play looks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _add(group: typer.Typer, *functions: Callable[..., None]) -> None:
    for function in functions:
        group.command()(command(function))


_add(app, demo.demo, simulate.simulate, record.record)

_actions = typer.Typer(help="What kind of player is this? Work on action logs.")
_add(_actions, explore.inspect, classify.evaluate, classify.train, classify.predict)
_add(_actions, explore.similar, explore.cluster, explore.distances)
_add(_actions, population.learn, population.screen, population.score, population.identify)
_add(_actions, population.segment, population.verify, explore.rings)
app.add_typer(_actions, name="actions", no_args_is_help=True)

_video = typer.Typer(help="Score how human recorded play looks, from frames.")
_add(_video, video.train, video.score, video.motion)
app.add_typer(_video, name="video", no_args_is_help=True)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"playprint {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Hold the options that come before a command."""


def main() -> None:
    """Run the command line."""
    gc.set_threshold(50_000)  # imports and results make many objects that last, and few cycles
    atexit.register(gc.freeze)  # or Python spends most of a second collecting its modules
    app(prog_name="playprint")
