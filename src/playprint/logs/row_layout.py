"""One row a player (`--layout rows`) -> one row an event."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from playprint.errors import InputError, listing, quoted, warn
from playprint.logs.cell_lists import sequences_of
from playprint.logs.columns import Columns
from playprint.logs.encoding import TextFile
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.formats.delimited import Records, head_lines, separators_in, split_line
from playprint.logs.formats.header import has_row_names
from playprint.logs.reading import Reading
from playprint.logs.synonyms import COMMON, DOUBTFUL, name_keys
from playprint.logs.table import (
    BATCH_ROWS,
    Batch,
    NotALogError,
    Request,
    Table,
    distinct_names,
    find_named,
    sample_of,
    strings,
)
from playprint.play.text import clean, name_key

NumberedRows = Iterable[tuple[int, list[str]]]

ROW_NUMBER = "(row)"
"""The column that makes each row a session, when no other does."""

_ID_KEYS = (*COMMON["player"], "id", "name", *DOUBTFUL["player"], "who", "case", "caseid")
_INDEX_KEYS = ("", *name_keys("unnamed0 index idx row rowid rownumber rownames no nr n x"))
_NUMBERED = re.compile(r"(\D*)(\d{1,9})\D*")


def text_rows(text: TextFile, request: Request) -> NumberedRows:
    lines = [line for line in head_lines(text) if line.strip()]

    def merit(sep: str) -> tuple[bool, int, int]:
        # The separator that follows the id; another may part the actions within their cell.
        split = [row for line in lines if len(row := split_line(line, sep) or []) > 1]
        most = 2 * len(split) >= len(lines)
        return most and sep != " ", most, -sum(len(row[0]) for row in split) // max(len(split), 1)

    records = Records(text, max(separators_in(lines), key=merit), request)
    while block := records.next_block():
        yield from records.of(block)


def grid_rows(grid: pl.DataFrame, request: Request) -> NumberedRows:
    return enumerate(map(list, grid.fill_null("").iter_rows()), 1)


def table_rows(table: Table) -> NumberedRows:
    """The rows of a table that has column names, under those as row 0."""
    yield 0, list(table.samples)
    for batch in table.batches(list(table.samples)):
        cells = (as_strings(column, table.name).fill_null("") for column in batch.frame)
        yield from zip(map(int, batch.lines), map(list, zip(*cells, strict=True)), strict=True)


def open_rows(
    name: str, unit: str, source: NumberedRows, request: Request, reading: Reading
) -> tuple[Table, Columns]:
    rows = [(line, cells) for line, cells in source if any(map(clean, cells))]
    # Titles have one cell, and so would players without an action.
    start = next((n for n, (_, cells) in enumerate(rows) if len(sample_of(cells)) > 1), None)
    if start is None:
        raise NotALogError(f"{name} has no events. Each row should be an id and then its actions.")
    (line, first), body = rows[start], rows[start:]
    if has_header := line == 0 or _is_header(first, [cells for _, cells in body[1:]], request):
        body = [row for row in body if row[1] != first]
    grid = [cells for _, cells in body]
    titles = ([""] * has_row_names(first, grid) + first) if has_header else []
    header = distinct_names(titles or ["", ""])
    places = _places(name, header if has_header else [], request, reading)
    packed = places.pop("action", [])
    cells = _action_cells(name, titles, grid, places, packed)
    sequences = sequences_of(name, cells, declared=bool(packed))
    for (line, _), actions in zip(body, sequences, strict=True):
        if not actions:
            request.skipped.add("with no action", f"{name}, {unit} {line}")

    shared = {
        header[index]: [row[index] if index < len(row) else "" for row in grid]
        for own in places.values()
        for index in own
    }
    places.pop("where", None)
    action = ", ".join(header[index] for index in packed) or "(the other columns)"
    roles = {role: [header[index] for index in own] for role, own in places.items()}
    where = [
        condition._replace(column=column)
        for condition in reading.conditions
        for column in find_named(shared, condition.column)[:1]
    ]

    def batches(columns: list[str]) -> Iterator[Batch]:
        owners = np.repeat(np.arange(len(body)), [len(each) for each in sequences])
        lines = np.array([line for line, _ in body], np.int64)
        values = {column: strings(own) for column, own in shared.items()}
        values[ROW_NUMBER] = pl.Series(np.arange(len(body)))
        actions = itertools.chain.from_iterable(sequences)
        for begin in range(0, len(owners), BATCH_ROWS):
            some = owners[begin : begin + BATCH_ROWS]
            frame = {column: own.gather(some) for column, own in values.items()}
            frame[action] = strings(list(itertools.islice(actions, len(some))))
            yield Batch(pl.DataFrame({name: frame[name] for name in columns}), lines[some])

    table = Table(name, unit, {column: [] for column in header}, batches)
    return table, Columns({"session": [ROW_NUMBER], **roles, "action": [action]}, where=where)


def _action_cells(
    name: str,
    titles: list[str],
    grid: list[list[str]],
    places: dict[str, list[int]],
    packed: list[int],
) -> list[list[str]]:
    """Each row's cells of actions. If `places` lacks the player, it gets the first column."""
    taken = {*packed, *(index for own in places.values() for index in own)}
    first = int(0 not in taken and _is_row_number(name, titles, grid, known="player" in places))
    if "player" not in places and first in taken:
        raise InputError(f"{name}: cannot tell which column holds the player. Pass --player.")
    taken.update(range(first), places.setdefault("player", [first]))
    taken.update(n for n, title in enumerate(titles) if title.startswith("Unnamed: 0"))
    if packed == [len(titles) - 1]:  # a list that was not quoted runs on
        return [row[packed[0] :] for row in grid]
    if not titles:
        return [row[first + 1 :] for row in grid]
    steps = packed or _steps(name, titles, taken, max(map(len, grid), default=0))
    return [[row[index] for index in steps if index < len(row)] for row in grid]


def _is_header(first: list[str], below: list[list[str]], request: Request) -> bool:
    keys = [name_key(cell) for cell in first]
    if request.keys.keys() & keys or keys[0] in _ID_KEYS:
        return True
    if keys[0] in _INDEX_KEYS and keys[1] in _ID_KEYS:
        return True
    if {*keys} & {*COMMON["player"]} and {*keys} & {*COMMON["label"], *COMMON["actions"]}:
        return True
    actions = {_shape(cell) for row in below[:200] for cell in row[1:] if cell}
    steps = {_shape(cell) for cell in first[1:] if _NUMBERED.fullmatch(cell.strip())}
    if {*keys} & {*COMMON["player"]} and actions and steps and actions.isdisjoint(steps):
        return True
    if not clean(first[0]) and any(clean(row[0]) for row in below):  # over an index
        return not actions.intersection(map(_shape, first[1:])) or all(
            map(str.isdecimal, first[1:])
        )
    # A series such as T1, T2, T3, which the rows below do not hold as actions.
    series = _series(first)
    mostly = len(series) >= max(2, len(first) / 2)
    return mostly and bool(actions) and _shape(first[series[0]]) not in actions


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip())


def _series(titles: list[str]) -> list[int]:
    """The places of the commonest kind of numbered name, if their numbers count up."""
    numbered = {n: m for n, cell in enumerate(titles) if (m := _NUMBERED.fullmatch(cell.strip()))}
    stems = Counter(match[1] for match in numbered.values())
    stem = max(stems, key=stems.__getitem__, default=None)
    series = {index: int(match[2]) for index, match in numbered.items() if match[1] == stem}
    return list(series) if _counts_up(list(series.values())) else []


def _counts_up(numbers: list[int]) -> bool:
    return all(after == before + 1 for before, after in itertools.pairwise(numbers))


def _is_row_number(name: str, titles: list[str], grid: list[list[str]], *, known: bool) -> bool:
    """Whether the first column is blank, or numbers rows. `known` says another is the player."""
    firsts = [row[0].strip() for row in grid]
    if not any(firsts) or (known and name_key(titles[0]) in _INDEX_KEYS):
        return True
    if not all(cell.isdecimal() and len(cell) < 10 for cell in firsts):
        return False
    counting = len(firsts) > 1 and int(firsts[0]) <= 1 and _counts_up(list(map(int, firsts)))
    if known or not (counting or (titles and not titles[0])):
        return counting
    # The numbers may be the ids, unless the next column is unlike any action and never repeats.
    seconds = [row[1] if row[1:] else "" for row in grid]
    rest = Counter(_shape(cell) for row in grid for cell in row[2:] if cell)
    if not rest or len(set(seconds)) < len(seconds) or rest.keys() & set(map(_shape, seconds)):
        return False
    # The share of actions seen once is the chance that another is new (Good and Turing).
    all_new = (max(1, list(rest.values()).count(1)) / rest.total()) ** len(seconds)
    if all_new < 0.05 or all(re.search(r"\d", cell) for cell in seconds):
        warn(f"{name}: took the first column as row numbers, and the second as the player.")
        return True
    return False


def _places(
    name: str, header: list[str], request: Request, reading: Reading
) -> dict[str, list[int]]:
    """The indexes of each role's columns."""
    places = {}
    for role, names in request.named.items():
        found = {each: find_named(header, each) for each in names}
        missing = [each for each in names if not found[each]]
        if missing and role not in reading.remembered:
            raise InputError(
                f"{name} has no column {quoted(missing[0])} for --{role.replace('_', '-')}. "
                + (f"Its columns are {listing(header, 20)}." if header else "Add a header row.")
            )
        if role not in ("time", "field") and any(found.values()):
            places[role] = [header.index(own[0]) for own in found.values() if own]
    keys = list(map(name_key, header))
    labels = COMMON["label"] + DOUBTFUL["label"]
    for role, names in (("player", _ID_KEYS), ("label", labels), ("action", COMMON["actions"])):
        taken = [index for use, own in places.items() if use != "where" for index in own]
        index = next((keys.index(key) for key in names if key in keys), None)
        if index is not None and index not in taken:
            places.setdefault(role, [index])
    if "action" not in places and {"action", "time"} <= set().union(*map(request.roles, header)):
        raise InputError(
            f"{name} has the columns {listing(header)}, so each row seems to be one event. "
            "Leave out --layout rows, or pass --action to name the column of sequences."
        )
    return places


def _steps(name: str, titles: list[str], taken: set[int], width: int) -> list[int]:
    """The columns of actions: `step 2` before `step 10`, and not an `age` beside those."""
    rest = [index for index in range(width) if index not in taken]
    titled = [index for index in rest if index < len(titles) and clean(titles[index])]
    numbered = {index: m for index in titled if (m := _NUMBERED.fullmatch(titles[index]))}
    if numbered and (others := [titles[index] for index in titled if index not in numbered]):
        warn(f"{name}: {listing(others)} not read as actions.")
        rest = [index for index in rest if index in numbered or index not in titled]
    if len(numbered) == len(rest) and len({match[1] for match in numbered.values()}) == 1:
        rest.sort(key=lambda index: int(numbered[index][2]))
    return rest
