"""One label a player, from the log's own column or from a separate file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, counted, listing, quoted, warn
from playprint.logs.buffers import Codes, NameColumn, Names
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.formats.detect import candidates, source_name
from playprint.logs.ids import as_in_log
from playprint.logs.reading import Reading
from playprint.logs.synonyms import COMMON, DOUBTFUL, leaf_key, name_keys
from playprint.logs.table import NotALogError, Request, Table, find_named
from playprint.logs.vendors import VENDORS
from playprint.play.text import name_key

PLAYER_KEYS = (
    *COMMON["player"],
    *(key for vendor in VENDORS for key in name_keys(vendor.player)),
    *DOUBTFUL["player"],
    "id",
)
_NO_LABEL = {"n/a", "nan", "null", "<na>", "#n/a", "\\n", "?", "-"}


def one_each(owners: Codes, count: int, values: Codes) -> tuple[Codes, NDArray[np.bool_]]:
    """One value that is not blank for each owner, and the rows that hold another."""
    chosen = np.zeros(count, np.int32)
    np.maximum.at(chosen, owners, values)
    return chosen, (values != 0) & (values != chosen[owners])


def first_clash(owners: Codes, values: Codes, clashes: NDArray[np.bool_]) -> tuple[int, int]:
    """The first row with a value, and the first with another, of the first owner to have two."""
    torn = np.isin(owners, np.unique(owners[clashes]))
    rows = np.flatnonzero((owners == owners[torn.argmax()]) & (values != 0))
    return int(rows[0]), int(rows[(values[rows] != values[rows[0]]).argmax()])


def player_labels(
    players: Names, labels: Names, present: NDArray[np.bool_], place: Callable[[int], str]
) -> list[str | None]:
    """The label for each player code. Only `present` players have to have just one."""
    _blank_placeholders(labels)
    labels.merge_cases("labels")
    chosen, clashes = one_each(players.codes, len(players.names), labels.codes)
    if clashes.any() and (clashes := clashes & present[players.codes]).any():
        first, second = first_clash(players.codes, labels.codes, clashes)
        one, other = (quoted(labels.names[labels.codes[row]]) for row in (first, second))
        raise InputError(
            f"{place(second)}: player {quoted(players.names[players.codes[first]])} has two "
            f"labels, {one} and {other}. Give each player one, or pass another --label or a "
            "--labels-file."
        )
    return [labels.names[code] or None for code in chosen.tolist()]


def _blank_placeholders(labels: Names) -> None:
    """`NULL` is no label. Nor is R's `NA`, unless it stands among codes such as `EU`."""
    codes = any(
        name != "NA" and len(name) < 5 and name.isupper()
        for name in labels.names
        if name.lower() not in _NO_LABEL
    )
    blank = [name.lower() in _NO_LABEL or (name == "NA" and not codes) for name in labels.names]
    if any(blank):
        names = sorted(name for name, gone in zip(labels.names, blank, strict=True) if gone)
        warn(f"Took {listing(names)} as no label.")
        labels.codes = np.where(np.array(blank)[labels.codes], np.int32(0), labels.codes)


def read_labels(source: Any, reading: Reading, ids: set[str]) -> tuple[dict[str, str], str]:
    """The labels that a file gives to `ids`, and the name of its label column."""
    players, labels, column = NameColumn(), NameColumn(), ""
    places: list[tuple[Table, int]] = []
    named = {role: names for role, names in reading.named.items() if role in ("player", "label")}
    request, problems = Request(named, needed=("player", "label")), []
    for candidate in candidates(source, reading):
        try:
            table = candidate.table(request)
            player, column = _label_columns(table, reading, ids)
        except NotALogError as error:
            problems.append(error)
            continue
        if player in ids and name_key(player) not in PLAYER_KEYS:
            raise InputError(f'{table.name} has no header. Add the line "player,label" at its top.')
        for batch in table.batches([player, column]):
            for store, values in zip((players, labels), batch.frame, strict=True):
                store.put(len(places), store.encode(as_strings(values, table.name)))
            places += [(table, line) for line in batch.lines]
    if problems and not places:
        raise problems[0]
    for problem in problems:
        warn(f"Left out of the labels: {str(problem).partition('. ')[0]}.")
    request.skipped.warn()

    def place(row: int) -> str:
        table, line = places[row]
        return f"{table.name}, {table.unit} {line}"

    owners, name = players.take(len(places)), source_name(source)
    owners.rename(as_in_log(owners.names, ids))
    present = np.array([each in ids for each in owners.names])
    found = player_labels(owners, labels.take(len(places)), present, place)
    check_overlap(name, set(owners.names) - {""}, ids, "labels")
    return {key: label for key, label in zip(owners.names, found, strict=True) if label}, column


def check_overlap(name: str, listed: set[str], ids: set[str], verb: str) -> None:
    """Refuse a file about none of the log's players, and name those that the log lacks."""
    strangers = sorted(listed - ids)
    if listed.isdisjoint(ids):
        raise InputError(
            f"{name} {verb} none of the log's players. It has {listing(strangers, 3) or 'no ids'}, "
            f"and the log has {listing(sorted(ids), 3)}. Ids must match exactly; check --player."
        )
    if strangers:
        warn(
            f"{name} has {counted(len(strangers), 'player')} with no events in the log: "
            f"{listing(strangers, 3)}."
        )


def _label_columns(table: Table, reading: Reading, ids: set[str]) -> tuple[str, str]:
    def called(keys: tuple[str, ...], columns: list[str]) -> list[str]:
        return [c for key in keys for c in columns if key in (name_key(c), leaf_key(c))]

    columns = list(table.samples)
    by_name = [c for name in reading.player for c in find_named(columns, name)]
    by_name += called(PLAYER_KEYS, columns)
    # Of several ids, the one that the log uses.
    by_value = [c for c in by_name + columns if ids.intersection(table.samples[c])]
    player = next(iter([c for c in by_value if c in by_name] + by_name + by_value), None)
    rest = [column for column in columns if column != player]
    if reading.label:
        found = find_named(rest, reading.label)
    else:
        filled = [column for column in rest if table.samples[column]]
        found = called(COMMON["label"], rest) or called(DOUBTFUL["label"], filled)
        found = found or (filled if len(filled) == 1 else [])
    if player is None or not found:
        role = "label" if player else "player"
        raise NotALogError(
            f"{table.name}: cannot tell which column holds the {role}. Name it {role}, or pass "
            f"--{role} COLUMN. {table.describe()}"
        )
    return player, found[0]
