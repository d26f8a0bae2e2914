"""`playprint demo`: each job on simulated play, from nothing to reports."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from playprint.cli import demo_jobs
from playprint.cli.options import Jobs, Seed
from playprint.cli.output import page_bytes
from playprint.errors import InputError, collect_warnings, require
from playprint.files import expanded, replace_together
from playprint.views.terminal.console import say

_MARK = "<!-- playprint demo -->"
_INDEX = {
    "finding": "What kind of player is this, and how human does this play look?",
    "warnings": (),
}
_CAVEAT = 'Every player here is simulated, the "humans" too. This says nothing about real people.'
_OWN_FILES = """\
playprint actions inspect events.csv
playprint actions learn events.csv -o population.model --report segments.html
playprint actions screen population.model new-events.csv --report screening.html
playprint actions rings new-events.csv --report rings.html
playprint actions verify population.model new-events.csv --report verification.html
playprint actions identify population.model banned.csv new-events.csv --report matches.html
playprint actions evaluate labelled.csv --method haar-dtw
playprint actions train labelled.csv -o players.model
playprint actions predict players.model new-events.csv --target bot -o queue.csv

playprint record playprint/Maze-v0 -o humans --player p01
playprint video train humans -o game.model
playprint video score game.model old-agent new-agent --baseline old-agent --report likeness.html
playprint video train humans -o regularity.model --preset fast"""


def demo(
    folder: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")
    ] = Path("playprint-demo"),
    jobs: Jobs = None,
    seed: Seed = 0,
) -> None:
    """Run each job on simulated play, in under three minutes, and write their reports."""
    folder = expanded(folder)
    from playprint.views.pages.page import fill

    def write_index(links: list[tuple[str, str, str]], missing: str = "") -> None:
        page = fill("demo.html", _INDEX, links=links, missing=missing, commands=_OWN_FILES)
        replace_together({folder / "index.html": page_bytes(f"{page}\n{_MARK}\n")})

    _claim(folder)
    write_index([], "The demo has not finished.")
    links, missing = _written(folder, demo_jobs.on_server(folder, jobs, seed)), ""
    links += _written(folder, demo_jobs.on_missions(folder, jobs, seed))
    try:
        require("video,games", "av", "cv2", "PIL", "gymnasium", "neat")
    except InputError as error:
        missing = f"The last part, which scores recorded play, was skipped. {error}"
    else:
        from playprint.network.options import EXTRA, has_torch

        if not (network := has_torch()):
            missing = f"The paper's regularity was skipped. It needs {EXTRA}"
        links += _written(folder, demo_jobs.on_frames(folder, jobs, seed, network=network))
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
    if not ours and (
        taken := [name for name in ("index.html", *demo_jobs.FILES) if (folder / name).exists()]
    ):
        raise InputError(
            f"The demo would replace {folder / taken[0]}. Name another folder with -o."
        )


def _written(folder: Path, answers: Iterable[demo_jobs.DemoReport]) -> list[tuple[str, str, str]]:
    """Write each answer's report, and return its file, title and finding."""
    links = []
    with collect_warnings(silent=True):  # the reports show them, beside what they refer to
        for name, title, result, remark in answers:
            noted = dataclasses.replace(result, warnings=(_CAVEAT, *result.warnings))
            replace_together({folder / name: page_bytes(noted.to_html())})
            links.append((name, title, f"{result.finding} {remark}".strip()))
    return links
