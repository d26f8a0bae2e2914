"""Every part of a source -> one set of event columns, in file order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from playprint.errors import InputError, collect_warnings, counted, quoted, warn
from playprint.logs.columns import Columns, no_column
from playprint.logs.event_columns import EventColumns
from playprint.logs.formats.detect import EventSource, candidates
from playprint.logs.place_columns import PLACE_COLUMNS, with_place
from playprint.logs.reading import Reading
from playprint.logs.roles import choose_columns
from playprint.logs.row_layout import open_rows
from playprint.logs.sources import is_about_the_data
from playprint.logs.table import NotALogError, Request, Skipped, Table, find_named


def gather(source: Any, reading: Reading, labels_file: object) -> EventColumns:
    """Read every part of `source`."""
    events = EventColumns(reading, labelled=labels_file is not None)
    for part in tables(source, reading, labels_file, events.skipped):
        events.add(*part)
    return events


def tables(
    source: Any, reading: Reading, labels_file: object, skipped: Skipped, *, labelled: bool = True
) -> Iterator[tuple[Table, Columns, Callable[[], Table]]]:
    """What `EventColumns.add` takes. Files that turn up beside the logs are left out."""
    first, parts, labelled = None, set(), labelled and labels_file is None
    strays: list[tuple[str, NotALogError]] = []
    unmet = [(role, name) for role, names in reading.named.items() for name in names]
    numbers = () if reading.time_format == "decimal-comma" else reading.fields
    for candidate in candidates(source, reading, without=labels_file):
        request = Request(reading.named, numbers=numbers)
        opened = partial(_open, candidate, reading, first, labelled=labelled)
        try:
            # A stray file's troubles are not the log's.
            with collect_warnings(silent=True) as notes:
                table, columns = opened(request)
        except NotALogError as error:
            if not candidate.found:
                raise
            strays.append((candidate.name, error))
            continue
        for note in notes:
            warn(note)
        unmet = [(role, name) for role, name in unmet if not find_named(table.samples, name)]
        yield table, columns, partial(_with_details, opened, reading, columns.details)
        first = first or columns
        skipped.extend(request.skipped)
        parts.add(_series_of(candidate.name))
    _report_strays(strays, parts)
    _report_unmet(unmet, table, reading)


def _with_details(
    opened: Callable[[Request], tuple[Table, Columns]], reading: Reading, details: list[str]
) -> Table:
    with collect_warnings(silent=True):
        return opened(Request(reading.named | {"details": tuple(details)}))[0]


def _open(
    candidate: EventSource,
    reading: Reading,
    earlier: Columns | None,
    request: Request,
    *,
    labelled: bool,
) -> tuple[Table, Columns]:
    if reading.layout == "events":
        table = with_place(candidate.table(request), candidate.path, reading)
        return choose_columns(table, reading, labelled=labelled, earlier=earlier)
    by_model = "layout" in reading.remembered
    if by_model and (events := _as_events(candidate, reading, labelled=labelled)):
        return events
    rows = candidate.rows(request)
    placed = {
        role: own
        for role, own in request.named.items()
        if set(own) <= set(PLACE_COLUMNS) and role not in ("player", "action", "where")
    }
    others = {role: own for role, own in request.named.items() if role not in placed}
    request = replace(request, named=others)
    table, columns = open_rows(candidate.name, candidate.unit, rows, request, reading)
    table = with_place(table, candidate.path, reading)
    columns.roles |= {role: list(own) for role, own in placed.items() if own[0] in table.samples}
    if not labelled:
        columns.roles.pop("label", None)
    return table, columns


def _as_events(
    candidate: EventSource, reading: Reading, *, labelled: bool
) -> tuple[Table, Columns] | None:
    """A model that was trained on one row a player may be given one row an event."""
    plain = replace(reading, action=()) if "action" in reading.remembered else reading
    try:
        with collect_warnings(silent=True):
            table = candidate.table(Request(plain.named))
            table, columns = choose_columns(table, plain, labelled=labelled)
    except InputError:
        return None
    packed = any(find_named(columns.roles["action"], name) for name in reading.action)
    return None if packed and "time" not in columns.roles else (table, columns)


def _report_strays(strays: list[tuple[str, NotALogError]], parts: set[str]) -> None:
    for name, problem in strays:
        if not parts or (_series_of(name) in parts and "no events" not in str(problem)):
            raise problem
    if names := [name for name, _ in strays if not is_about_the_data(name)]:
        warn(
            f"Left out {counted(len(names), 'file or sheet', 'files or sheets')} with no player "
            f"and action columns: {', '.join(names[:5])}."
        )


def _report_unmet(unmet: list[tuple[str, str]], table: Table, reading: Reading) -> None:
    """Named columns that no part has. A model's are let go, but for its fields."""
    for role, name in unmet:
        if role == "field" and "fields" in reading.remembered:
            raise InputError(
                f"{table.name} has no column {quoted(name)}, which the model needs as a field. "
                f"Export it too. {table.describe()}"
            )
        if role not in reading.remembered:
            raise InputError(no_column(table, role, name))
        if role in ("session", "where"):
            warn(
                f"The model's log was read with --{role} on {quoted(name)}. "
                "This log has no such column, so it was read without."
            )


def _series_of(name: str) -> str:
    """What the names of numbered parts share."""
    return name if ', sheet "' in name else re.sub(r"\d+", "0", name)
