"""Files and data frames -> ActionLog."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from playprint.errors import InputError, collect_warnings, counted, listing, warn
from playprint.logs.assemble import assemble
from playprint.logs.forks import refuse_after_fork
from playprint.logs.formats.detect import source_name
from playprint.logs.gather import gather
from playprint.logs.labels import read_labels
from playprint.logs.reading import Reading, reading_of
from playprint.play.log import ActionLog


def read_log(
    source: Any,
    *,
    player: str | Iterable[str] | None = None,
    session: str | None = None,
    time: str | None = None,
    action: str | Iterable[str] | None = None,
    label: str | None = None,
    split_by: str | None = None,
    match: str | None = None,
    labels_file: Any = None,
    layout: str = "events",
    time_format: str | None = None,
    ignore: Iterable[str] = (),
    fields: Iterable[str] = (),
    where: Iterable[str] = (),
    session_gap: float | None = None,
    encoding: str | None = None,
    remembered: Mapping[str, Any] | None = None,
) -> ActionLog:
    """Read players' actions from CSV, JSON, Parquet, Excel or a data frame.

    Args:
        source: A path, a folder, a glob, a list of those, "-" for standard input, or a pandas or
            Polars frame. Files may be compressed or in an archive.
        player, time, action, label: Column names, found by default. A nested field is named by
            its path, as in "properties.time". Of several player columns the first with a value
            counts, and several action columns are joined by ":". `time=""` reads no times.
        session: The column that parts a player's events into sessions. Never found by default.
        split_by: A column whose values, such as matches, must each stay on one side of a split.
        match: A column that names what players share by design, such as a match or a party.
        labels_file: A table of players and labels, used instead of any labels in the log.
        layout: "events" for one row an event, or "rows" for an id and its actions in each row.
        time_format: A strftime format, "decimal-comma" or "decimal-point", for times that could
            be read in two ways.
        ignore: Actions to drop.
        fields: Columns that hold a number for each event, such as a position.
        where: The rows to keep, each as "COLUMN=VALUE" or "COLUMN!=VALUE".
        session_gap: Start a new session after a pause of more than this many seconds.
        encoding: The encoding of text files, such as "cp1250". Detected by default.
        remembered: A model's `reading_`, which stands in for the options that are left out.

    Raises:
        InputError: The log cannot be read, or could be read in more than one way.
    """
    reading = reading_of(locals(), remembered)
    refuse_after_fork()
    with collect_warnings() as notes:
        try:
            log = _read(source, reading, labels_file)
        except OSError as error:
            raise InputError(
                f"{error.filename or source_name(source)} could not be read: "
                f"{error.strerror or error}. Check the file and its disk."
            ) from error
    return replace(log, _warnings=tuple(notes))


def mention_where(reading: Reading, left_out: Counter[str]) -> None:
    """Warn of rows that a model's `where` has left out, as the user did not ask for that."""
    if left_out["--where"] and "where" in reading.remembered:
        warn(
            f"Left out {counted(left_out['--where'], 'row')} by the model's --where "
            f'{listing(reading.where)}. To keep them, pass --where "".'
        )


def _read(source: Any, reading: Reading, labels_file: Any) -> ActionLog:
    own = reading if labels_file is None else replace(reading, label=None)
    events = gather(source, own, labels_file)
    log = assemble(events, source_name(source))
    mention_where(reading, events.left_out)
    if labels_file is not None:
        labels, column = read_labels(labels_file, reading, set(log.players))
        log = replace(
            log,
            labels=[labels.get(each) for each in log.players],
            _columns={**log._columns, "label": column},
        )
    labelled = dict(zip(log.players, log.labels, strict=True))
    return replace(log, _groupings=events.spare.groupings(labelled))
