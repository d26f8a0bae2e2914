"""Files and data frames -> ActionLog."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from playprint.errors import InputError, check_choice, collect_warnings
from playprint.logs.assemble import assemble
from playprint.logs.encoding import check_encoding
from playprint.logs.formats.detect import source_name
from playprint.logs.gather import gather
from playprint.logs.labels import read_labels
from playprint.logs.log import ActionLog
from playprint.logs.text import clean

LAYOUTS = ("events", "rows")


def read_log(
    source: Any,
    *,
    player: str | None = None,
    session: str | None = None,
    time: str | None = None,
    action: str | None = None,
    label: str | None = None,
    split_by: str | None = None,
    labels_file: Any = None,
    layout: str = "events",
    time_format: str | None = None,
    ignore: Iterable[str] = (),
    encoding: str | None = None,
) -> ActionLog:
    """Read players' actions from CSV, JSON, Parquet, Excel or a data frame.

    Args:
        source: A path, a folder, a glob, a list of those, "-" for standard input, or a pandas or
            Polars frame. Files may be compressed or in an archive.
        player, time, action, label: Column names, found by default. A nested field is named by
            its path, as in "properties.time".
        session: The column that parts a player's events into sessions. Never found by default.
        split_by: A column whose values, such as matches, must each stay on one side of a split.
        labels_file: A table of players and labels, used instead of any labels in the log.
        layout: "events" for one row an event, or "rows" for an id and its actions in each row.
        time_format: A strftime format, "decimal-comma" or "decimal-point", for times that could
            be read in two ways.
        ignore: Actions to drop.
        encoding: The encoding of text files, such as "cp1252". Detected by default.

    Raises:
        InputError: The log cannot be read, or could be read in more than one way.
    """
    check_choice("layout", layout, LAYOUTS)
    check_encoding(encoding)
    given = {
        "player": player,
        "session": session,
        "time": time,
        "action": action,
        "label": label,
        "split_by": split_by,
    }
    for option, value in (given | {"time_format": time_format}).items():
        if value is not None and not (isinstance(value, str) and clean(value)):
            raise InputError(f"{option} must be text that is not blank; got {value!r}.")
    if layout == "rows" and (time or time_format):
        raise InputError("--layout rows has no times. Leave out --time and --time-format.")
    named = {role: column for role, column in given.items() if column is not None}
    in_log = {role: named[role] for role in named if role != "label" or labels_file is None}
    ignored = _ignored(ignore)
    with collect_warnings() as notes:
        try:
            events = gather(
                source,
                in_log,
                layout=layout,
                time_format=time_format,
                labels_file=labels_file,
                encoding=encoding,
            )
            log = assemble(events, source_name(source), ignored)
            if labels_file is not None:
                labels, column = read_labels(labels_file, named, set(log.players), encoding)
                log = replace(
                    log,
                    labels=[labels.get(each) for each in log.players],
                    _columns={**log._columns, "label": column},
                )
        except OSError as error:
            raise InputError(
                f"{error.filename or source_name(source)} could not be read: "
                f"{error.strerror or error}. Check the file and its disk."
            ) from error
    return replace(log, _warnings=tuple(notes))


def _ignored(ignore: Any) -> tuple[str, ...]:
    if ignore is None:
        return ()
    actions = ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    return tuple(dict.fromkeys(filter(None, (clean(str(action)) for action in actions))))
