"""Which of the rows read are events, and whose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from natsort import natsorted
from numpy.typing import NDArray

from playprint.arrays import Flags
from playprint.errors import InputError, collect_warnings, counted, listing, quoted, warn
from playprint.logs.buffers import Codes, Names
from playprint.logs.combine import NO_ID
from playprint.logs.event_columns import EventColumns
from playprint.logs.ids import Ids, placeholders
from playprint.logs.labels import player_labels
from playprint.logs.number_parsers import Kind
from playprint.logs.place_columns import PLACE_COLUMNS, original_name
from playprint.logs.repeats import copied_rows, further_parameters, row_hashes
from playprint.logs.table import Skipped, Wording
from playprint.logs.time_column import Times
from playprint.logs.time_units import unset_times
from playprint.play.text import caseless

_ONLY_IGNORED = Wording("Left out {count} with only ignored actions, such as {first}.", "player")


class NoEventsError(InputError):
    """No row is left, which a share of a log can bear."""


def no_events(name: str, skipped: Skipped, left_out: Counter[str]) -> NoEventsError:
    causes = skipped.messages()
    causes += [f"Left out {counted(count, 'row')} by {rule}." for rule, count in left_out.items()]
    remedy = "Check --player, --action, --where and --ignore." if causes else "Export it again."
    return NoEventsError(" ".join([f"{name} has no events.", *causes, remedy]))


class UsableRows:
    """Takes the columns from `events`, and notes in `keep` which rows are still in."""

    def __init__(self, events: EventColumns, name: str) -> None:
        self.events, self.name = events, name
        self.keep = np.ones(events.length, bool)

    def skip(self, bad: Flags, reason: str) -> None:
        bad = bad & self.keep
        if count := np.count_nonzero(bad):
            self.events.skipped.add(reason, self.events.place(int(bad.argmax())), int(count))
            self.keep &= ~bad

    def need_events(self) -> None:
        if not self.keep.any():
            raise no_events(self.name, self.events.skipped, self.events.left_out)

    def players(self, aliases: Names | None) -> Names:
        """The fullest of the competing ids, and the best of those that are equally full."""
        events, columns = self.events, self.events.player_columns
        candidates = {
            k: store.take(events.length) for k, store in events.players.items() if k in columns
        }
        best = next(iter(candidates))
        if len(candidates) > 1:
            if "" in candidates:
                raise InputError(
                    "The parts name their players in different ways: "
                    f"{listing(list(columns.values()))}. Pass --player."
                )
            filled = {key: _filled(ids) for key, ids in candidates.items()}
            first, best = best, max(filled, key=filled.__getitem__)
            if best != first and filled[first]:
                warn(
                    f"{quoted(columns[first])} is blank in "
                    f"{counted(events.length - filled[first], 'row')}, so players are told "
                    f"apart by {quoted(columns[best])}. To choose, pass --player."
                )
        events.columns["player"] = columns[best]
        if aliases:
            _merge_aliases(candidates[best], aliases)
        players = candidates[best]
        ids = events.ids or Ids.of(players.names, events.first)
        players.rename(ids.spelled(players.names))
        self.skip(players.codes == 0, "with no player")
        if ids.placeholders:
            reason = f"whose id stands for nobody: {listing(sorted(ids.placeholders))}"
            self.skip(_where(players, ids.placeholders.__contains__), reason)
        return players

    def drop_repeats(self, names: dict[str, Names], clocks: list[Times], *, timed: bool) -> None:
        """Leave out rows that are an event over again. `clocks` begin with any time."""
        events, keys = self.events, [key for clock in clocks for key in clock.keys]
        parameters = names.get("parameter")
        if len(events.part_starts) > 1:
            own: list[NDArray[Any]] = [
                _unmarked(each, events.columns.get(role, "")) for role, each in names.items()
            ]
            own += [field.view(events.length) for field in events.fields.values()]
            bounds, hashes = [*events.part_starts, events.length], row_hashes(own + keys)
            clock = clocks[0].keys if timed else []
            for rows, other in copied_rows(hashes, bounds, clock, events.part_names):
                if count := int(np.count_nonzero(self.keep[rows])):
                    copy = "in a copy of another part"
                    place = f"{events.place(rows.start)}, which repeats {events.part_names[other]}"
                    events.skipped.add(copy, place, count)
                    self.keep[rows] = False
        if parameters:
            kept = np.flatnonzero(self.keep)
            own = [each.codes for role, each in names.items() if role != "parameter"]
            again = np.zeros_like(self.keep)
            again[kept] = further_parameters(
                row_hashes(own + keys)[kept], parameters.codes[kept], timed=bool(clocks)
            )
            self.skip(again & (parameters.codes != 0), "with a further parameter of an event")
        if events.event_hashes:
            hashes = events.event_hashes.take(events.length) * self.keep
            first = pl.Series(hashes).is_first_distinct().to_numpy()
            self.skip(~first & (hashes != 0), "sent twice, by the id of the event")

    def drop_ignored(self, players: Names, actions: Names) -> None:
        reading, skipped = self.events.reading, self.events.skipped
        if not reading.ignore:
            return
        known, unwanted = set(map(caseless, actions.names)), set(map(caseless, reading.ignore))
        rules = self.events.first.vendor_where if self.events.first else []
        known.update(caseless(rule.value) for rule in rules)  # left out already
        unknown = [action for action in reading.ignore if caseless(action) not in known]
        if unknown and "ignore" not in reading.remembered:
            skipped.throughout(f"--ignore {listing(unknown)} matches no action in {self.name}.")
        before = self._present(players)
        self.keep &= ~_where(actions, lambda action: caseless(action) in unwanted)
        gone = np.flatnonzero(before & ~self._present(players))
        if lost := [players.names[code] for code in gone]:
            skipped.add("", quoted(natsorted(lost)[0]), len(lost), _ONLY_IGNORED)
        if lost and not self.keep.any():
            raise NoEventsError(
                f"{self.name} has no events but those that --ignore drops. Ignore fewer."
            )

    def times(self) -> Times | None:
        events = self.events
        if "time" not in events.columns:
            return None
        times = events.time.take(events.length, events.place)
        column = quoted(events.columns["time"])
        unreadable = self.keep & (times.kind == Kind.UNREADABLE)
        usable = np.count_nonzero(self.keep & times.usable)
        if np.count_nonzero(unreadable) > usable:
            row, text = events.time.examples[Kind.UNREADABLE]
            raise InputError(
                f"{events.place(row)}: {quoted(text)} cannot be read as a time, like most of "
                f'{column}. Pass a --time-format that fits, such as "%d/%m/%Y %H:%M:%S", or '
                "another --time."
            )
        if not usable and self.keep.any():
            warn(f"{column} is blank, so events are not sorted by time.")
            del events.columns["time"]
            return None
        self.skip(unreadable, "with an unreadable time")
        self.skip(times.kind == Kind.BLANK, "with no time")
        if (unset := unset_times(times, self.keep)) is not None:
            self.skip(unset, "from a clock that was not set, with a time such as 0 or 1970")
        return times

    def sequence_numbers(self) -> list[Times]:
        """The weightiest first."""
        events = self.events
        if "order" not in events.columns:
            return []
        found = [events.orders[n].take(events.length, events.place) for n in sorted(events.orders)]
        if (missing := self.keep & ~found[0].usable).any():
            warn(
                f"{events.place(int(missing.argmax()))}: {quoted(events.columns['order'])} has no "
                "number here. Such events come after the numbered ones that they tie with."
            )
        for numbers in found:
            numbers.whole[~numbers.usable] = numbers.whole.max() + (numbers.whole.max() < 2**63 - 1)
        return found[::-1]

    def labels(self, players: Names, labels: Names | None) -> list[str | None]:
        events, unlabelled = self.events, [None] * len(players.names)
        if labels is None:
            return list(unlabelled)
        try:
            with collect_warnings(silent=True) as notes:
                found = player_labels(players, labels, self._present(players), events.place)
        except InputError:
            if not events.doubtful_label:
                raise
            del events.columns["label"]  # it describes events, not players
            return list(unlabelled)
        for note in notes:
            warn(note)
        return found

    def _present(self, players: Names) -> Flags:
        present = np.zeros(len(players.names), bool)
        present[players.codes if self.keep.all() else players.codes[self.keep]] = True
        return present


def _where(column: Names, test: Callable[[str], bool]) -> Flags:
    found: Flags = np.array([test(name) for name in column.names], bool)[column.codes]
    return found


def _filled(ids: Names) -> int:
    unknown = placeholders(ids.names)
    return int(np.count_nonzero(_where(ids, lambda n: n.lower() not in NO_ID and n not in unknown)))


def _unmarked(names: Names, column: str) -> Codes:
    """The codes, with a copied file's name counted as the original's."""
    if column not in PLACE_COLUMNS:
        return names.codes
    originals = [original_name(name) for name in names.names]
    return np.unique(originals, return_inverse=True)[1].astype(np.int32)[names.codes]


def _merge_aliases(players: Names, aliases: Names) -> None:
    """Give rows that go by a player's other id to that player."""
    code_of = {name: code for code, name in enumerate(players.names) if name}
    as_player = np.array([code_of.get(name, 0) for name in aliases.names], np.int32)[aliases.codes]
    rows = (as_player != 0) & (as_player != players.codes) & (players.codes != 0)
    target = np.arange(len(players.names), dtype=np.int32)
    target[as_player[rows]] = players.codes[rows]
    players.codes = target[players.codes]
