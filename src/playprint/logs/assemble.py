"""Event columns in file order -> sessions in time order."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, collect_warnings, counted, listing, warn
from playprint.logs.buffers import Codes, Names, first_rows
from playprint.logs.gather import MAX_ACTIONS, EventColumns, too_many_actions
from playprint.logs.labels import first_clash, merge_cases, one_each, player_labels
from playprint.logs.log import ActionLog, Sequences
from playprint.logs.row_layout import ROW_NUMBER
from playprint.logs.sorting import Order, stable_order
from playprint.logs.text import caseless
from playprint.logs.time_column import Times, level_epochs
from playprint.logs.time_parsers import DAY, ONE, Kind
from playprint.logs.vendors import NOT_PLAYERS

Mask = NDArray[np.bool_]

_ROLES = ("player", "time", "action", "label", "session", "split_by", "order")
_SIGNED_OUT = {"", "none", "null", "nan", "\\n", "(not set)"}
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")


@dataclass
class _Rows:
    """Which rows are still in."""

    events: EventColumns
    keep: Mask

    def skip(self, bad: Mask, reason: str) -> None:
        bad = bad & self.keep
        if count := np.count_nonzero(bad):
            self.events.skipped.add(reason, self.events.place(int(bad.argmax())), int(count))
            self.keep &= ~bad


def assemble(events: EventColumns, name: str, ignore: tuple[str, ...]) -> ActionLog:
    rows = _Rows(events, np.ones(events.length, bool))
    _need_events(rows, name)
    used_stores = {role: store for role, store in events.names.items() if role in events.columns}
    columns = {role: store.take(events.length) for role, store in used_stores.items()}
    if "entity" in columns:
        others = _where(columns.pop("entity"), lambda kind: kind.lower() in NOT_PLAYERS)
        rows.skip(others, "about the title or another entity that is no player")
    players, actions = _pick_players(rows), columns.pop("action")
    rows.skip(players.codes == 0, "with no player")
    rows.skip(actions.codes == 0, "with no action")
    _drop_ignored(rows, players, actions, ignore, name)
    if "session" in columns:
        rows.skip(columns["session"].codes == 0, "with no session")
    times = _usable_times(rows)
    _need_events(rows, name)
    events.skipped.warn()
    numbers = _sequence_numbers(rows)
    labels = _labels(rows, players, columns.pop("label", None))

    if not rows.keep.all():
        for column in (players, actions, *columns.values()):
            column.codes = column.codes[rows.keep]
        for clock in filter(None, (times, numbers)):
            clock.select(rows.keep)
    alphabet = _alphabet(actions, name, events.columns["action"])
    if times:
        level_epochs(times)
    session, heads = _sessions(players, columns.get("session"))
    groups = _groups(rows, players, session, heads, columns.pop("split_by", None))
    order = _order(events, session, times, numbers)
    if "stretch" in columns and (times or "order" in events.columns):
        _check_stretches(session, columns.pop("stretch").codes, order, events.columns["stretch"])
    lengths = Names([""] * len(heads), session).counts()
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int64)
    owners = players.codes[heads].tolist()
    del session, numbers, players.codes

    ids = [players.names[code] for code in owners]
    _check_ids(ids)
    titles = None
    if events.columns.get("session") == ROW_NUMBER:
        del events.columns["session"]
        if repeats := len(ids) - len(set(ids)):
            warn(f"{counted(repeats, 'row')} named a player again. Each row is one session.")
    elif "session" in columns:
        titles = [columns["session"].names[code] for code in columns["session"].codes[heads]]
    elapsed = _elapsed(times, order, offsets, events.columns["time"]) if times else None
    used = {role: events.columns.get(role) for role in _ROLES}
    if "date" in events.columns:
        used["date"] = events.columns["date"]
    sequences = Sequences(alphabet, actions.codes[order], offsets, elapsed)
    return ActionLog(
        ids, sequences, [labels[code] for code in owners], groups, titles, used, ignore, (), name
    )


def _where(column: Names, test: Callable[[str], bool]) -> Mask:
    found: Mask = np.array([test(name) for name in column.names], bool)[column.codes]
    return found


def _need_events(rows: _Rows, name: str) -> None:
    if not rows.keep.any():
        causes = rows.events.skipped.messages()
        remedy = "Check --player, --action and --ignore." if causes else "Export it again."
        raise InputError(" ".join([f"{name} has no events.", *causes, remedy]))


def _pick_players(rows: _Rows) -> Names:
    """The fullest of the competing ids, and the best of those that are equally full."""
    events = rows.events
    rivals = {
        key: store.take(events.length)
        for key, store in events.players.items()
        if key in events.player_columns
    }
    best = next(iter(rivals))
    if len(rivals) > 1:
        filled = {
            key: np.count_nonzero(rows.keep & ~_where(ids, lambda id: id.lower() in _SIGNED_OUT))
            for key, ids in rivals.items()
        }
        first, best = best, max(filled, key=filled.__getitem__)
        if "" in rivals:
            raise InputError(
                f"The parts name their players in different ways: "
                f"{listing(list(events.player_columns.values()))}. Pass --player."
            )
        if best != first and filled[first]:
            warn(
                f'"{events.player_columns[first]}" is blank in '
                f"{counted(int(rows.keep.sum() - filled[first]), 'row')}, so players are told "
                f'apart by "{events.player_columns[best]}". To choose, pass --player.'
            )
    events.columns["player"] = events.player_columns[best]
    return rivals[best]


def _drop_ignored(
    rows: _Rows, players: Names, actions: Names, ignore: tuple[str, ...], name: str
) -> None:
    if not ignore:
        return
    known, unwanted = set(map(caseless, actions.names)), set(map(caseless, ignore))
    if unknown := [action for action in ignore if caseless(action) not in known]:
        warn(f"--ignore {listing(unknown)} matches no action in {name}.")
    before = _present(players, rows.keep)
    rows.keep &= ~_where(actions, lambda action: caseless(action) in unwanted)
    if before.any() and not rows.keep.any():
        raise InputError(f"{name} has no events but those that --ignore drops. Ignore fewer.")
    gone = np.flatnonzero(before & ~_present(players, rows.keep))
    if lost := sorted(players.names[code] for code in gone):
        warn(
            f"Left out {counted(len(lost), 'player')} with only ignored actions: "
            f"{listing(lost, 3)}."
        )


def _present(players: Names, keep: Mask) -> Mask:
    present = np.zeros(len(players.names), bool)
    present[players.codes if keep.all() else players.codes[keep]] = True
    return present


def _usable_times(rows: _Rows) -> Times | None:
    events = rows.events
    if "time" not in events.columns:
        return None
    times, column = events.time.take(events.length, events.place), events.columns["time"]
    unreadable = rows.keep & (times.kind == Kind.UNREADABLE)
    usable = np.count_nonzero(rows.keep & times.usable)
    if np.count_nonzero(unreadable) > usable:
        row, text = events.time.examples[Kind.UNREADABLE]
        raise InputError(
            f'{events.place(row)}: "{text}" cannot be read as a time, like most of "{column}". '
            'Pass a --time-format that fits, such as "%d/%m/%Y %H:%M:%S", or another --time.'
        )
    if not usable and rows.keep.any():
        warn(f'"{column}" is blank, so events are not sorted by time.')
        del events.columns["time"]
        return None
    rows.skip(unreadable, "with an unreadable time")
    rows.skip(times.kind == Kind.BLANK, "with no time")
    return times


def _sequence_numbers(rows: _Rows) -> Times | None:
    events = rows.events
    if "order" not in events.columns:
        return None
    numbers = events.order.take(events.length, events.place)
    missing = rows.keep & ~numbers.usable
    if missing.any():
        warn(
            f'{events.place(int(missing.argmax()))}: "{events.columns["order"]}" has no number '
            "here. Such events come after the numbered ones that they tie with."
        )
        numbers.whole[missing] = numbers.whole.max() + (numbers.whole.max() < 2**63 - 1)
    return numbers


def _labels(rows: _Rows, players: Names, labels: Names | None) -> list[str | None]:
    events, unlabelled = rows.events, [None] * len(players.names)
    if labels is None:
        return list(unlabelled)
    try:
        with collect_warnings(silent=True) as notes:
            found = player_labels(players, labels, _present(players, rows.keep), events.place)
    except InputError:
        if not events.doubtful_label:
            raise
        del events.columns["label"]  # it describes events, not players
        return list(unlabelled)
    for note in notes:
        warn(note)
    return found


def _alphabet(actions: Names, name: str, column: str) -> tuple[str, ...]:
    """Sort the actions that occur, and make the codes index them."""
    merge_cases(actions, "actions")
    used = sorted(np.flatnonzero(actions.counts()).tolist(), key=actions.names.__getitem__)
    alphabet = [actions.names[code] for code in used]
    if len(used) > MAX_ACTIONS:
        raise too_many_actions(name, column, len(used), alphabet)
    target = np.zeros(len(actions.names), np.int32)
    target[used] = np.arange(len(used))
    actions.names, actions.codes = alphabet, target[actions.codes]
    return tuple(alphabet)


def _sessions(players: Names, sessions: Names | None) -> tuple[Codes, Order]:
    """Each row's session, numbered in the order of the result, and each session's first row."""
    codes, count = players.codes, len(players.names)
    player_heads = heads = first_rows(codes, count)
    if sessions:
        order = stable_order([players.codes, sessions.codes])
        starts = _changes(players.codes[order]) | _changes(sessions.codes[order])
        heads, codes = order[starts], np.empty_like(codes)
        codes[order] = starts.cumsum(dtype=np.int32) - 1
    used = np.flatnonzero(heads < len(codes))
    used = used[np.lexsort((heads[used], player_heads[players.codes[heads[used]]]))]
    number = np.zeros(len(heads), np.int32)
    number[used] = np.arange(len(used))
    return number[codes], heads[used]


def _changes(values: NDArray[Any]) -> Mask:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _groups(
    rows: _Rows, players: Names, session: Codes, heads: Order, groups: Names | None
) -> list[str | None] | None:
    if groups is None:
        return None
    chosen, clashes = one_each(session, len(heads), groups.codes)
    if clashes.any():
        pair = first_clash(session, groups.codes, clashes)
        column = rows.events.columns["split_by"]
        raise InputError(
            f"{rows.events.place(int(np.flatnonzero(rows.keep)[pair[1]]))}: player "
            f'"{players.names[players.codes[pair[0]]][:60]}" has two values of "{column}" in one '
            f"session: {listing([groups.names[groups.codes[row]] for row in pair])}. "
            f'Pass --session "{column}" as well, or another --split-by.'
        )
    return [groups.names[code] or None for code in chosen.tolist()]


def _order(
    events: EventColumns, session: Codes, times: Times | None, numbers: Times | None
) -> Order:
    keys: list[NDArray[Any]] = [session]
    keys += [key for clock in (times, numbers) if clock for key in clock.keys]
    order = stable_order(keys)
    if times or not numbers or np.logical_or.reduce([_changes(key[order]) for key in keys]).all():
        return order
    # Alone, numbers that repeat are no sequence: they start again, or count something else.
    as_filed = stable_order([session])
    if not np.array_equal(order, as_filed):
        column = events.columns.pop("order")
        warn(
            f'"{column}" repeats within a player, so events keep the order of the file. '
            f'To sort by it, pass --time "{column}", and --session if it starts again.'
        )
    return as_filed


def _check_stretches(session: Codes, stretches: Codes, order: Order, column: str) -> None:
    """Warn if sorting has shuffled a player's sessions into each other."""
    order = order[stretches[order] != 0]
    if not len(order):
        return
    starts = order[_changes(session[order]) | _changes(stretches[order])]
    pairs = np.sort(session[starts].astype(np.int64) << 32 | stretches[starts])
    if not _changes(pairs).all():
        warn(
            f'A player\'s times overlap between values of "{column}", so those events are '
            f'interleaved. If the clock starts again in each, pass --session "{column}".'
        )


def _check_ids(ids: list[str]) -> None:
    rounded = [each for each in ids if "+" in each and _ROUNDED.fullmatch(each)]
    if not rounded and all(len(each) > 16 and each.isdigit() and each[-2:] == "00" for each in ids):
        rounded = ids
    if rounded:
        warn(
            f"Ids such as {listing(rounded[:1])} seem to have been rounded by a spreadsheet, "
            "which merges players. If so, export them again as text."
        )


def _elapsed(
    times: Times, order: Order, offsets: NDArray[np.int64], column: str
) -> NDArray[np.float64]:
    """Each event's time since its session's first, subtracted before it is rounded."""
    elapsed, step = np.empty(len(order)), 1 << 18
    firsts = [key[order[offsets[:-1]]] for key in times.keys]
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        counts = np.diff(offsets.clip(start, start + step))
        whole, *fraction = (
            key.take(rows) - first.repeat(counts)
            for key, first in zip(times.keys, firsts, strict=True)
        )
        span = whole.view(np.uint64).astype(np.float64)
        for parts in fraction:
            borrow = parts < 0
            span = span - borrow + (parts + borrow * ONE) / ONE
        elapsed[start : start + step] = span
    clocks = (times.kind == Kind.CLOCK).all() and times.whole.max() < DAY
    if clocks and np.diff(elapsed).max(initial=0) > DAY / 2:
        warn(
            f'"{column}" holds times of day with no date, and play seems to run past midnight. '
            "If so, the events after it are sorted first: add a date column."
        )
    return elapsed
