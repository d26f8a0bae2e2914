"""The options of the commands that read an action log."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playprint.errors import InputError, warn
from playprint.views.terminal.logs import show_reading

if TYPE_CHECKING:
    from playprint.logs.buckets import LazyLog
    from playprint.play.log import ActionLog


def _reading(text: str, metavar: str = "COLUMN", **more: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Reading the log", **more)


def _warping(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="DTW and the Haar reduction", **more)


@dataclass(frozen=True)
class Log:
    """Where the log is and how to read it. These are `read_log`'s arguments."""

    source: Annotated[
        list[str],
        typer.Argument(metavar="LOG", help="Files, a folder or a glob; - for standard input."),
    ]
    player: Annotated[
        list[str] | None,
        _reading("Who acted. Repeat it: the first with a value counts.", show_default="detected"),
    ] = None
    time: Annotated[str | None, _reading('When; "" for none.', show_default="detected")] = None
    action: Annotated[
        list[str] | None,
        _reading('What they did. Repeat it to join columns by ":".', show_default="detected"),
    ] = None
    label: Annotated[str | None, _reading("The player's class.", show_default="detected")] = None
    session: Annotated[str | None, _reading("Cut each player's events into sessions.")] = None
    labels_file: Annotated[Path | None, _reading("Players and their labels.", "FILE")] = None
    layout: Annotated[str, _reading("A row an event, or a row a player.", "events|rows")] = "events"
    time_format: Annotated[
        str | None, _reading('Such as "%d/%m/%Y %H:%M", or decimal-comma.', "FORMAT")
    ] = None
    ignore: Annotated[list[str] | None, _reading("Drop this action. Repeatable.", "ACTION")] = None
    field: Annotated[list[str] | None, _reading("A number that events carry. Repeatable.")] = None
    where: Annotated[
        list[str] | None, _reading("Keep such rows; != drops them. Repeatable.", "COLUMN=VALUE")
    ] = None
    session_gap: Annotated[
        float | None, _reading("Start a new session after a longer pause.", "SECONDS")
    ] = None
    encoding: Annotated[
        str | None, _reading("Such as cp1252.", "NAME", show_default="detected")
    ] = None

    @property
    def files(self) -> list[str | Path | None]:
        return [*self.source, self.labels_file]

    def read(
        self,
        split_by: str | None = None,
        remembered: Mapping[str, Any] | None = None,
        match: str | None = None,
    ) -> ActionLog:
        """Read the log, and say how. `remembered` is a model's `reading_`."""
        from playprint import read_log

        log = read_log(**self._options(split_by=split_by, match=match, remembered=remembered))
        show_reading(log.describe())
        return log

    def later(self, remembered: Mapping[str, Any]) -> LazyLog:
        """The log, for a job that reads it itself."""
        from playprint.logs.buckets import LazyLog

        options = self._options(remembered=remembered)
        return LazyLog(options.pop("source"), options, show_reading)

    def _options(self, **more: Any) -> dict[str, Any]:
        options: dict[str, Any] = vars(self) | more
        options["source"] = self.source[0] if len(self.source) == 1 else self.source
        options["fields"] = options.pop("field")
        return options

    def at(self, path: str) -> Log:
        """Another log, to be read in the same way."""
        return replace(self, source=[path])

    def one_or_two(self, command: str, names: str) -> list[Log]:
        """Each path as a log of its own."""
        if len(self.source) > 2:
            raise InputError(
                f"{command} takes one log or two, {names}; got {len(self.source)}. "
                'For a log of several files, pass their folder or a quoted glob such as "*.csv".'
            )
        return list(map(self.at, self.source))


@dataclass(frozen=True)
class Warping:
    mode: Annotated[
        str, _warping(metavar="rows|joint", help="Warp each action alone, or all together.")
    ] = "rows"
    window: Annotated[
        float | None,
        _warping(help="The band, as a share of the longer length.", show_default="none"),
    ] = None
    coefficients: Annotated[
        int | None, _warping(help="Haar details to keep.", show_default="4 log2 of the length")
    ] = None
    padding: Annotated[
        str, _warping(metavar="stretch|zero", help="How a length reaches a power of two.")
    ] = "stretch"
    merge: Annotated[bool, _warping("--merge", help="Join equal neighbouring columns.")] = False

    def options(self, methods: list[str], n_neighbors: int = 1) -> dict[str, Any]:
        """These options by name, with a warning for any that none of `methods` uses."""
        haar = {"haar-dtw", "auto", "hmm"}  # the last two find neighbours by haar-dtw
        for field in fields(self):
            users = haar | {"dtw"} if field.name in ("mode", "window") else haar
            if methods and getattr(self, field.name) != field.default and users.isdisjoint(methods):
                warn(f"--{field.name} has no effect on {', '.join(methods)}.")
        if methods and n_neighbors > 1 and {"auto", "hmm"}.issuperset(methods):
            warn(f"-k does not change the labels of {', '.join(methods)}, which takes no vote.")
        return vars(self)
