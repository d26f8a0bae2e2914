"""Tables -> one set of event columns, in file order."""

from __future__ import annotations

import bisect
import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import InputError, collect_warnings, counted, listing, warn
from playprint.logs.buffers import NameColumn
from playprint.logs.columns import Columns, choose_columns
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.formats.detect import Candidate, candidates
from playprint.logs.row_layout import ROW_NUMBER, open_rows
from playprint.logs.table import Batch, Lines, NotALogError, Request, Skipped, Table
from playprint.logs.time_column import TimeColumn
from playprint.logs.time_parsers import Parsed
from playprint.memory import check_fits

MAX_ACTIONS = 2_000
MAX_EVENTS = 2**31 - 1
BYTES_PER_EVENT = 70  # at the peak, while sorting

_NAME_ROLES = ("action", "label", "session", "split_by", "entity", "stretch")
_FEW_ROWS = 5_000  # not worth a thread, which has to compile its own patterns
_MOST_THREADS = 4  # each holds a batch in memory


class _Encoded(NamedTuple):
    names: list[tuple[NameColumn, NDArray[np.uint32]]]
    times: list[tuple[TimeColumn, pl.Series, Parsed]]


class EventColumns:
    """The columns of every part so far. A row is known by its number among all of them."""

    def __init__(self, time_format: str | None) -> None:
        self.length = self._parts = 0
        self.names: dict[str, NameColumn] = defaultdict(NameColumn)
        self.players: dict[str, NameColumn] = defaultdict(NameColumn)
        self.player_columns: dict[str, str] = {}
        self.time, self.order = TimeColumn(time_format), TimeColumn()
        self.columns: dict[str, str] = {}
        """The column for each role, as the first part to have one names it."""
        self.doubtful_label = True
        self.skipped = Skipped()
        self._starts: list[int] = []
        self._places: list[tuple[str, Lines]] = []
        self._prints: dict[tuple[int, ...], str] = {}
        self._timed: dict[bool, str] = {}

    def place(self, row: int) -> str:
        """Where a row came from: `events.csv, line 7`."""
        index = bisect.bisect_right(self._starts, row) - 1
        prefix, lines = self._places[index]
        return f"{prefix} {lines[row - self._starts[index]]}"

    def add(self, table: Table, columns: Columns) -> None:
        start, fingerprint = self.length, 0
        self._parts += 1
        wanted = list(dict.fromkeys([*columns.players.values(), *columns.roles.values()]))
        # Later batches are read and encoded while earlier ones are stored, in order.
        waiting: deque[tuple[Batch, Callable[[], _Encoded]]] = deque()
        workers = min(pl.thread_pool_size(), _MOST_THREADS)
        stores = [(self.players[key], column) for key, column in columns.players.items()]
        stores += [(self.names[r], columns.roles[r]) for r in _NAME_ROLES if r in columns.roles]
        with ThreadPoolExecutor(workers) as pool:
            for batch in table.batches(wanted):
                if batch.frame.height:
                    fingerprint = fingerprint or int(batch.frame.head(1000).hash_rows().sum())
                    job = partial(self._encode, table.name, batch, stores, columns.roles)
                    large = batch.frame.height > _FEW_ROWS
                    waiting.append((batch, pool.submit(job).result if large else job))
                if len(waiting) > workers:
                    self._store(table, columns, *waiting.popleft())
            while waiting:
                self._store(table, columns, *waiting.popleft())
        if self.length == start:
            return
        self.columns = columns.roles | self.columns
        self.player_columns = columns.players | self.player_columns
        if "label" in columns.roles:
            self.doubtful_label &= columns.doubtful_label
        self._timed.setdefault("time" in columns.roles, table.name)
        if len(self._timed) > 1:
            raise InputError(
                f"{self._timed[True]} has a time column and {self._timed[False]} has none, so "
                "their events cannot be put in one order. Give all parts the same columns."
            )
        key = (self.length - start, fingerprint)
        if key in self._prints:
            warn(
                f"{table.name} seems to be a copy of {self._prints[key]}, so its events count "
                "twice. If it is, remove one."
            )
        self._prints[key] = table.name

    def _encode(
        self, name: str, batch: Batch, stores: list[tuple[NameColumn, str]], roles: dict[str, str]
    ) -> _Encoded:
        values, encoded = batch.frame.to_dict(), _Encoded([], [])
        for store, column in stores:
            text = as_strings(values[column], name)
            if column == ROW_NUMBER:
                text = f"{self._parts}:" + text
            encoded.names.append((store, store.encode(text)))
        for role, clock in (("time", self.time), ("order", self.order)):
            if role in roles:
                times = values[roles[role]]
                if role == "time" and "date" in roles:
                    times = _joined(values[roles["date"]], times)
                encoded.times.append((clock, times, clock.parse(times)))
        return encoded

    def _store(
        self, table: Table, columns: Columns, batch: Batch, job: Callable[[], _Encoded]
    ) -> None:
        start, encoded = self.length, job()
        self.length += batch.frame.height
        self._starts.append(start)
        self._places.append((f"{table.name}, {table.unit}", batch.lines))
        remedy = "Export fewer players or a shorter period."
        check_fits(BYTES_PER_EVENT * self.length, f"Reading on in {table.name}", remedy)
        if self.length > MAX_EVENTS:
            raise InputError(f"{table.name}: a log may have {MAX_EVENTS:,} events. {remedy}")
        for store, codes in encoded.names:
            store.put(start, codes)
        for clock, times, parsed in encoded.times:
            clock.put(start, times, parsed, semicolons=table.semicolons)
        # Spellings merge and actions are ignored later, so leave room for both.
        if (distinct := self.names["action"].distinct) > 10 * MAX_ACTIONS:
            actions = batch.frame.get_column(columns.roles["action"])
            examples = as_strings(actions, table.name).drop_nulls().head(3).to_list()
            raise too_many_actions(table.name, actions.name, distinct, examples)


def gather(
    source: Any,
    named: Mapping[str, str],
    layout: str,
    time_format: str | None,
    labels_file: object,
    encoding: str | None,
) -> EventColumns:
    """Read every part of `source`. Files that turn up beside the logs are left out."""
    events, parts = EventColumns(time_format), set()
    strays: list[tuple[str, NotALogError]] = []
    for candidate in candidates(source, encoding, without=labels_file):
        request = Request(named)
        try:
            # A stray file's troubles are not the log's.
            with collect_warnings(silent=True) as notes:
                table, columns = _open(candidate, request, layout, labelled=labels_file is None)
        except NotALogError as error:
            if not candidate.found:
                raise
            strays.append((candidate.name, error))
            continue
        for note in notes:
            warn(note)
        events.add(table, columns)
        events.skipped.extend(request.skipped)
        parts.add(_series_of(candidate.name))
    for name, problem in strays:
        if not parts or (_series_of(name) in parts and "no events" not in str(problem)):
            raise problem
    if strays:
        warn(
            f"Left out {counted(len(strays), 'file or sheet', 'files or sheets')} with no player "
            f"and action columns: {', '.join(name for name, _ in strays[:5])}."
        )
    return events


def too_many_actions(name: str, column: str, count: int, examples: list[str]) -> InputError:
    return InputError(
        f'{name}: "{column}" has {count:,} or more distinct actions, such as '
        f"{listing(examples[:3])}, and the limit is {MAX_ACTIONS:,}. It may be the wrong column: "
        "pass --action. If it is right, take ids and amounts out of the names."
    )


def _open(
    candidate: Candidate, request: Request, layout: str, *, labelled: bool
) -> tuple[Table, Columns]:
    if layout == "events":
        table = candidate.table(request)
        return table, choose_columns(table, request.named, labelled=labelled)
    table, roles = open_rows(candidate.name, candidate.unit, candidate.rows(request), request)
    player = roles.pop("player")
    if not labelled:
        roles.pop("label", None)
    return table, Columns(roles, {"": player})


def _series_of(name: str) -> str:
    """What the names of numbered parts share."""
    return name if ', sheet "' in name else re.sub(r"\d+", "0", name)


def _joined(dates: pl.Series, clocks: pl.Series) -> pl.Series:
    """Dates and times of day from two columns, as one."""
    if clocks.dtype == pl.Time:
        clocks = clocks.alias("").dt.to_string("%H:%M:%S%.9f")
    days = as_strings(dates, "").str.strip_chars()
    days = days.str.replace(r"[T ](0?0:00(:00(\.0+)?)?(Z|[+-][\d:]+)?|12:00(:00)? AM)$", "")
    clocks = as_strings(clocks, "").str.strip_chars()
    return days + " " + clocks.replace("", None)
