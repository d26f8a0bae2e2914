"""The columns of all the events read so far, encoded batch by batch."""

from __future__ import annotations

import bisect
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from playprint.errors import InputError, listing, quoted
from playprint.logs.buffers import GrowingArray, NameColumn
from playprint.logs.columns import Columns
from playprint.logs.combine import dated, event_hashes, failing, first_filled, hashed, joined
from playprint.logs.field_column import FieldColumn
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.ids import Ids
from playprint.logs.reading import Reading
from playprint.logs.row_layout import ROW_NUMBER
from playprint.logs.spare_columns import SpareColumns
from playprint.logs.table import Batch, Lines, Skipped, Table, in_order
from playprint.logs.time_column import TimeColumn
from playprint.memory import check_fits
from playprint.play.text import name_key

MAX_ACTIONS = 2_000  # more are likelier ids or amounts than kinds of action
MAX_EVENTS = 2**31 - 1
BYTES_PER_EVENT = 70  # at the peak, while sorting
BYTES_PER_FIELD = 17

_NAME_ROLES = ("action", "label", "session", "split_by", "match", "alias", "parameter")


@dataclass
class _Encoded:
    """One batch, ready to be stored."""

    batch: Batch
    puts: list[Callable[[int], None]] = field(default_factory=list)
    """Each stores one column, given the number of the batch's first row."""
    values: dict[str, pl.Series] = field(default_factory=dict)
    used: dict[str, list[str]] = field(default_factory=dict)
    """The columns that gave each role's values."""
    left_out: Counter[str] = field(default_factory=Counter)


class EventColumns:
    """A row is known by its number among those of all the parts."""

    def __init__(self, reading: Reading, *, labelled: bool) -> None:
        self.reading, self.length = reading, 0
        self.names: dict[str, NameColumn] = defaultdict(NameColumn)
        self.players: dict[str, NameColumn] = defaultdict(NameColumn)
        """The ids that compete to be the player, by key, best first. Usually there is only ""."""
        self.player_columns: dict[str, str] = {}
        self.ids: Ids | None = None
        """The whole log's, where these are the events of only some of its players."""
        self.time, self.subsecond = TimeColumn(reading.time_format), TimeColumn()
        self.orders: dict[int, TimeColumn] = defaultdict(TimeColumn)
        """Sequence numbers by weight, the finest at 0."""
        self.other_clocks: dict[str, TimeColumn] = defaultdict(TimeColumn)
        """Other clocks, by column, which may keep rising where the time starts again."""
        self.restarts: dict[str, NameColumn] = defaultdict(NameColumn)
        """What the time may start again with, by column, the longest first."""
        self.fields = {name: FieldColumn(name, reading.time_format) for name in reading.fields}
        self.event_hashes = GrowingArray(np.uint64)
        """A hash that an event shares with its resent copies, or 0."""
        self.columns: dict[str, str] = {}
        """The columns for each role, as the first part to have any names them."""
        self.vendors: dict[str, None] = {}
        self.left_out: Counter[str] = Counter()
        """Rows by the rule that left them out."""
        self.part_starts: list[int] = []
        self.part_names: list[str] = []
        self.first: Columns | None = None
        """The first part's columns."""
        self.spare = SpareColumns(labelled=labelled)
        self.doubtful_label, self.ids_are_text = True, False
        self.skipped = Skipped()
        self._starts: list[int] = []
        self._places: list[tuple[str, Lines]] = []
        self._timed: dict[bool, str] = {}

    def place(self, row: int) -> str:
        """Where a row came from: `events.csv, line 7`."""
        index = bisect.bisect_right(self._starts, row) - 1
        prefix, lines = self._places[index]
        return f"{prefix} {lines[row - self._starts[index]]}"

    def add(self, table: Table, columns: Columns, reopen: Callable[[], Table]) -> None:
        """Read a part. `reopen` gives it again, with the columns of its events' details."""
        start, roles = self.length, columns.roles
        self.part_starts.append(start)
        self.part_names.append(table.name)
        self.first = self.first or columns
        if not start and "time_format" in self.reading.remembered and "time" in roles:
            fits = "date" in roles or self.time.fits(table.samples[roles["time"][0]])
            self.time = self.time if fits else TimeColumn()
        id_columns = {"": roles["player"]}
        if columns.one_id and len(roles["player"]) > 1:
            id_columns = {name_key(column): [column] for column in roles["player"]}
        # Threads share the stores, so make them all first.
        stores = [(self.players[key], "player", ids) for key, ids in id_columns.items()]
        stores += [(self.names[role], role, roles[role]) for role in _NAME_ROLES if role in roles]
        orders = [(self.orders[n], c) for n, c in enumerate(reversed(roles.get("order", [])))]
        stores += [(self.restarts[c], "restart", [c]) for c in roles.get("restart", [])]
        orders += [(self.other_clocks[column], column) for column in roles.get("other_clock", [])]
        wanted = list(dict.fromkeys(columns.used + self.spare.survey(table, columns)))
        used: dict[str, set[str]] = defaultdict(set)
        batches = (batch for batch in table.batches(wanted) if batch.frame.height)
        encode = partial(self._encode, table, columns, stores, orders)
        for encoded in in_order(partial(encode, batch) for batch in batches):
            self._store(table, encoded, used)
        if columns.vendor:
            self.vendors[columns.vendor] = None
        if self.length > start:
            self._note_columns(columns, id_columns, used)
            self._check_part(table.name, timed="time" in roles)
        if columns.details:
            self._tell_apart(columns, reopen)

    def divide_last(self, names: list[str], starts: list[int]) -> None:
        """Make the last part several, which begin at these of its lines and count from 1."""
        first = self.part_starts.pop()
        kept = bisect.bisect_left(self._starts, first)
        lines = np.concatenate([np.empty(0, np.int64), *(own for _, own in self._places[kept:])])
        del self.part_names[-1], self._starts[kept:], self._places[kept:]
        bounds = pairwise(np.searchsorted(lines, starts).tolist())
        for name, start, (low, high) in zip(names, starts, bounds, strict=False):
            self.part_starts.append(first + low)
            self.part_names.append(name)
            if low < high:
                self._starts.append(first + low)
                self._places.append((f"{name}, row", lines[low:high] - start + 1))

    def _tell_apart(self, columns: Columns, reopen: Callable[[], Table]) -> None:
        """Read the details of the last part's events, which is slow, if some share an identity."""
        start = self.part_starts[-1]
        hashes = self.event_hashes.view(self.length)[start:]
        shared = pl.Series(hashes).is_duplicated().to_numpy() & (hashes != 0)
        if not shared.any():
            return
        table, details = reopen(), []
        for batch in table.batches(list(dict.fromkeys(columns.used + columns.details))):
            frame = _filtered(batch, columns, table.name)[0].frame.to_dict()
            details.append(hashed([frame[column] for column in columns.details]))
        hashes[shared] ^= np.concatenate(details)[shared]

    def _encode(
        self,
        table: Table,
        columns: Columns,
        stores: list[tuple[NameColumn, str, list[str]]],
        orders: list[tuple[TimeColumn, str]],
        batch: Batch,
    ) -> _Encoded:
        batch, left_out = _filtered(batch, columns, table.name)
        encoded, roles = _Encoded(batch, left_out=left_out), columns.roles
        if not batch.frame.height:
            return encoded
        cells, values = batch.frame.to_dict(), encoded.values

        def value(role: str, names: list[str]) -> pl.Series:
            sources = [cells[name] for name in names]
            if role == "action" and columns.joined:
                values[role], encoded.used[role] = joined(sources, table.name), names
            else:
                values[role], encoded.used[role] = first_filled(
                    sources, table.name, ids=role == "player"
                )
            return values[role]

        def parse(store: TimeColumn | FieldColumn, series: pl.Series) -> None:
            put: Callable[..., None] = store.put
            parsed, semicolons = store.parse(series), table.semicolons
            encoded.puts.append(lambda start: put(start, series, parsed, semicolons=semicolons))

        for store, role, names in stores:
            own = value(role, names)
            text = as_strings(
                own.cast(pl.String) if role == "restart" and own.dtype.is_float() else own,
                table.name,
            )
            if names == [ROW_NUMBER]:
                text = f"{len(self.part_starts)}:" + text
            encoded.puts.append(partial(store.put, codes=store.encode(text)))
        if "time" in roles:
            times = value("time", roles["time"])
            parse(self.time, dated(cells[roles["date"][0]], times) if "date" in roles else times)
        if "subsecond" in roles:
            parse(self.subsecond, cells[roles["subsecond"][0]])
        for numbers, column in orders:
            parse(numbers, cells[column])
        for name, column in columns.fields.items():
            parse(self.fields[name], cells[column])
        if columns.identities:
            kept = ("player", "action") if columns.timeless_id else ("player", "action", "time")
            same = [values[role] for role in kept if role in values]
            same += [cells[column] for column in roles.get("order", [])]
            hashes = event_hashes([[cells[c] for c in own] for own in columns.identities], same)
            encoded.puts.append(partial(self.event_hashes.put, values=hashes))
        return encoded

    def _store(self, table: Table, encoded: _Encoded, used: dict[str, set[str]]) -> None:
        start, batch = self.length, encoded.batch
        self.left_out += encoded.left_out
        if not batch.frame.height:
            return
        self.length += batch.frame.height
        self._starts.append(start)
        self._places.append((f"{table.name}, {table.unit}", batch.lines))
        remedy = "Export fewer players or a shorter period."
        size = (BYTES_PER_EVENT + BYTES_PER_FIELD * len(self.fields)) * self.length
        check_fits(size, f"Reading on in {table.name}", remedy)
        if self.length > MAX_EVENTS:
            raise InputError(f"{table.name}: a log may have {MAX_EVENTS:,} events. {remedy}")
        for put in encoded.puts:
            put(start)
        for role, names in encoded.used.items():
            used[role].update(names)
        self.ids_are_text |= table.typed and not encoded.values["player"].dtype.is_numeric()
        self.spare.add(encoded.values["player"], batch.frame)
        # Spellings merge and actions are ignored later, so leave room for both.
        if (distinct := self.names["action"].distinct) > 10 * MAX_ACTIONS:
            examples = as_strings(encoded.values["action"], table.name).drop_nulls().head(3)
            column = ":".join(encoded.used["action"])
            raise too_many_actions(table.name, column, distinct, examples.to_list())

    def _note_columns(
        self, columns: Columns, id_columns: dict[str, list[str]], used: dict[str, set[str]]
    ) -> None:
        marks = {"order": ", ", "action": ":" if columns.joined else " or "}
        shown = {
            role: marks.get(role, " or ").join(n for n in names if n in used.get(role, names))
            for role, names in columns.roles.items()
        }
        players = {key: ids[0] if key else shown["player"] for key, ids in id_columns.items()}
        self.player_columns = players | self.player_columns
        self.columns = shown | self.columns
        if "label" in shown:
            self.doubtful_label &= columns.doubtful_label

    def _check_part(self, name: str, *, timed: bool) -> None:
        self._timed.setdefault(timed, name)
        if len(self._timed) > 1:
            raise InputError(
                f"{self._timed[True]} has a time column and {self._timed[False]} has none, so "
                "their events cannot be put in one order. Give all parts the same columns."
            )


def too_many_actions(name: str, column: str, count: int, examples: list[str]) -> InputError:
    return InputError(
        f"{name}: {quoted(column)} has {count:,} or more distinct actions, such as "
        f"{listing(examples[:3])}, and the limit is {MAX_ACTIONS:,}. It may be the wrong column: "
        "pass --action. If it is right, take ids and amounts out of the names."
    )


def _filtered(batch: Batch, columns: Columns, name: str) -> tuple[Batch, Counter[str]]:
    """The rows that the vendor's rules and `--where` keep, and how many each left out."""
    left_out: Counter[str] = Counter()
    keep = np.ones(batch.frame.height, bool)
    for conditions in (columns.vendor_where, columns.where):
        for column, rows in failing(batch.frame, conditions, name):
            rule = "--where" if conditions is columns.where else f"the rule on {quoted(column)}"
            left_out[rule] += int(np.count_nonzero(rows & keep))
            keep &= ~rows
    return (batch if keep.all() else batch.filter(keep)), left_out
