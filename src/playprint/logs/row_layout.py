"""One row a player (`--layout rows`) -> one row an event."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from playprint.errors import InputError, listing, warn
from playprint.logs.columns import find_named
from playprint.logs.encoding import Text
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.formats.delimited import Records, head_lines, separators_in, split_line
from playprint.logs.formats.nested import as_text
from playprint.logs.synonyms import COMMON, DOUBTFUL
from playprint.logs.table import (
    BATCH_ROWS,
    Batch,
    NotALogError,
    Request,
    Table,
    distinct_names,
    sample_of,
    strings,
)
from playprint.logs.text import clean, name_key

Rows = Iterable[tuple[int, list[str]]]

ROW_NUMBER = "(row)"
"""The column that makes each row a session, when no other does."""

_ID_KEYS = (*COMMON["player"], "id", "name")
_NUMBERED = re.compile(r"(\D*)\d+\D*")


def text_rows(text: Text, request: Request) -> Rows:
    lines = [line for line in head_lines(text) if line.strip()]

    def merit(sep: str) -> tuple[bool, int, int]:
        # The separator that follows the id; another may part the actions within their cell.
        split = [row for line in lines if len(row := split_line(line, sep) or []) > 1]
        most = 2 * len(split) >= len(lines)
        return most and sep != " ", most, -sum(len(row[0]) for row in split) // max(len(split), 1)

    records = Records(text, max(separators_in(lines), key=merit), request)
    while block := records.next_block():
        yield from records.of(block)


def grid_rows(grid: pl.DataFrame, request: Request) -> Rows:
    return enumerate(map(list, grid.fill_null("").iter_rows()), 1)


def table_rows(table: Table) -> Rows:
    """The rows of a table that has column names, under those as row 0."""
    yield 0, list(table.samples)
    for batch in table.batches(list(table.samples)):
        cells = (as_strings(column, table.name).fill_null("") for column in batch.frame)
        yield from zip(map(int, batch.lines), map(list, zip(*cells, strict=True)), strict=True)


def open_rows(name: str, unit: str, source: Rows, request: Request) -> tuple[Table, dict[str, str]]:
    """The events, and the column for each role."""
    rows = [(line, cells) for line, cells in source if any(map(clean, cells))]
    # Titles have one cell, and so would players without an action.
    start = next((n for n, (_, cells) in enumerate(rows) if len(sample_of(cells)) > 1), None)
    if start is None:
        raise NotALogError(f"{name} has no events. Each row should be an id and then its actions.")
    line, first = rows[start]
    keys = set(map(name_key, first))
    wanted = {name_key(column) for column in request.named.values()}
    has_header = line == 0 or bool(keys & wanted) or name_key(first[0]) in _ID_KEYS
    if keys.intersection(COMMON["player"]):
        has_header |= bool(keys.intersection(COMMON["label"] + COMMON["actions"]))
    header = distinct_names(first if has_header else ["column 1"])
    places = _places(name, header if has_header else [], request)
    body = [row for row in rows[start + has_header :] if not has_header or row[1] != first]
    packed = places.pop("action", None)
    taken = set(places.values())
    if has_header and packed is None:
        taken |= _other_columns(name, header, first, taken)
    cells = [
        [cell for index, cell in enumerate(row) if index not in taken]
        if packed is None
        else row[packed : packed + 1 if packed + 1 < len(header) else None]
        for _, row in body
    ]
    sequences = _sequences(name, cells, declared=packed is not None)
    for (line, _), actions in zip(body, sequences, strict=True):
        if not actions:
            request.skipped.add("with no action", f"{name}, {unit} {line}")
    roles = {role: header[index] for role, index in places.items()}
    roles["action"] = "(the other columns)" if packed is None else header[packed]
    roles.setdefault("session", ROW_NUMBER)

    def batches(columns: list[str]) -> Iterator[Batch]:
        owners = np.repeat(np.arange(len(body)), [len(each) for each in sequences])
        lines = np.array([line for line, _ in body], np.int64)
        shared = {
            header[index]: strings([row[index] if index < len(row) else "" for _, row in body])
            for index in places.values()
        } | {ROW_NUMBER: pl.Series(np.arange(len(body)))}
        actions = itertools.chain.from_iterable(sequences)
        for begin in range(0, len(owners), BATCH_ROWS):
            some = owners[begin : begin + BATCH_ROWS]
            frame = {column: values.gather(some) for column, values in shared.items()}
            frame[roles["action"]] = strings(list(itertools.islice(actions, len(some))))
            yield Batch(pl.DataFrame({name: frame[name] for name in columns}), lines[some])

    return Table(name, unit, {}, batches), roles


def _places(name: str, header: list[str], request: Request) -> dict[str, int]:
    """The index of each role's column."""
    places = {}
    for role, column in request.named.items():
        found = find_named(header, column)
        if not found:
            raise InputError(
                f'{name} has no column "{column}" for --{role.replace("_", "-")}. '
                + (f"Its columns are {listing(header, 20)}." if header else "Add a header row.")
            )
        places[role] = header.index(found[0])
    keys = list(map(name_key, header))
    labels = COMMON["label"] + DOUBTFUL["label"]
    for role, names in (("player", _ID_KEYS), ("label", labels), ("action", COMMON["actions"])):
        index = next((keys.index(key) for key in names if key in keys), None)
        if index is not None and index not in places.values():
            places.setdefault(role, index)
    if "player" not in places and 0 in places.values():
        raise InputError(f"{name}: cannot tell which column holds the player. Pass --player.")
    if "action" not in places and {"action", "time"} <= set().union(
        *(request.roles(column) for column in header)
    ):
        raise InputError(
            f"{name} has the columns {listing(header)}, so each row seems to be one event. "
            "Leave out --layout rows, or pass --action to name the column of sequences."
        )
    return {"player": 0} | places


def _other_columns(name: str, header: list[str], raw: list[str], taken: set[int]) -> set[int]:
    """Columns such as `age` beside numbered ones such as `step 1`, which hold no actions."""
    rest = [index for index in range(len(header)) if index not in taken]
    if not any(_NUMBERED.fullmatch(header[index]) for index in rest):
        return set()
    others = [index for index in rest if not _NUMBERED.fullmatch(header[index]) and raw[index]]
    if others:
        warn(f"{name}: {listing([header[index] for index in others])} not read as actions.")
    return set(others)


def _sequences(name: str, rows: list[list[str]], *, declared: bool) -> list[list[str]]:
    """Each row's actions: its cells, or the parts of its only cell."""
    rows = [sample_of(cells) for cells in rows]
    if any(len(cells) > 1 for cells in rows):
        return rows
    cells = [cells[0] if cells else "" for cells in rows]
    if all(cell.startswith("[") and cell.endswith("]") for cell in cells if cell):
        return [_listed(cell) for cell in cells]
    for mark in (",", ";", "|", "->", ">", "→", "\t", " "):
        if any(mark in cell for cell in cells):
            if not declared:
                warn(f'{name}: each row has one cell of actions, which was split at "{mark}".')
            return [sample_of(cell.split(mark)) for cell in cells]
    if any(len(cell) > 1 for cell in cells):
        warn(f"{name}: each row holds a single action. Put spaces or commas between actions.")
    return rows


def _listed(cell: str) -> list[str]:
    """The items of a list as JSON or Python writes it."""
    with suppress(ValueError, RecursionError):
        return sample_of(as_text(item) for item in json.loads(cell) if item is not None)
    return sample_of(item.strip(" '\"") for item in cell[1:-1].split(","))
