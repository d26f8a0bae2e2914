"""Event columns in file order -> sessions in time order."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Indices
from playprint.errors import InputError, counted, listing, quoted, warn
from playprint.logs.buffers import Codes, Names
from playprint.logs.clock import check_untimed, restart_columns, run_on, settle_clock
from playprint.logs.event_columns import MAX_ACTIONS, EventColumns, too_many_actions
from playprint.logs.event_order import event_order
from playprint.logs.ids import check_ids
from playprint.logs.labels import first_clash, one_each
from playprint.logs.number_parsers import ONE
from playprint.logs.row_layout import ROW_NUMBER
from playprint.logs.sorting import Order, changes, stable_order
from playprint.logs.time_column import Times
from playprint.logs.time_units import unix_seconds
from playprint.logs.usable_rows import UsableRows
from playprint.play.log import ActionLog, Sequences

_ROLES = ("player", "time", "action", "label", "session", "split_by", "order")


def assemble(events: EventColumns, name: str) -> ActionLog:
    rows, used = UsableRows(events, name), events.columns
    rows.need_events()
    columns = {role: own.take(events.length) for role, own in events.names.items() if role in used}
    players, actions = rows.players(columns.pop("alias", None)), columns.pop("action")
    rows.skip(actions.codes == 0, "with no action")
    rows.drop_ignored(players, actions)
    if "session" in columns:
        rows.skip(columns["session"].codes == 0, "with no session")
    times = rows.times()
    rows.need_events()
    numbers = rows.sequence_numbers()
    restarts = {column: own.take(events.length) for column, own in events.restarts.items()}
    names = {f"restart {column}": own for column, own in restarts.items()} | columns
    clocks = [times, *numbers] if times else numbers
    rows.drop_repeats(names | {"player": players, "action": actions}, clocks, timed=bool(times))
    events.skipped.warn()  # first, since it may explain a later warning or error
    labels = rows.labels(players, columns.pop("label", None))
    del names, clocks

    if not rows.keep.all():
        for column in (players, actions, *columns.values(), *restarts.values()):
            column.codes = column.codes[rows.keep]
        for clock in filter(None, (times, *numbers)):
            clock.select(rows.keep)
    alphabet = _alphabet(actions, name, used["action"])
    if events.first and events.first.doubtful_action:
        _check_varies(players, actions, name, used["action"])
    session, heads = _sessions(players, columns.get("session"))
    unit = None
    if times:
        times, unit = settle_clock(events, rows.keep, session, actions.codes, times, restarts)
    elif numbers and restarts:
        run_on(events, "order", session, actions.codes, numbers[-1], restart_columns(restarts))
    sizes = [np.count_nonzero(part) for part in np.split(rows.keep, events.part_starts)]
    order = event_order(
        session, times, numbers, np.cumsum(sizes).tolist(), used, trusted=bool(events.vendors)
    )
    del numbers, restarts
    if not times:
        check_untimed(events, rows.keep, session, order)
    lengths = Names([""] * len(heads), session).counts()
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int64)
    titles = _titles(used, players, columns.pop("session", None), heads)
    if gap := _gap(events, times, name):
        assert times
        offsets, titles = _cut_at_gaps(
            _elapsed(times, order, offsets), offsets, titles, gap * (unit or 1)
        )
        heads = order[offsets[:-1]]
        session[order] = np.arange(len(heads), dtype=np.int32).repeat(np.diff(offsets))
    groups = _groups(rows, players, session, heads, columns.pop("split_by", None))
    owners = players.codes[heads].tolist()
    del session, players.codes

    ids = [players.names[code] for code in owners]
    check_ids(distinct := list(dict.fromkeys(ids)), name, used["player"])
    elapsed = _elapsed(times, order, offsets) if times else None
    starts = unix_seconds(times, order[offsets[:-1]]) if times else None
    opens = times.floats(order[offsets[:-1]]) if times else None
    del times
    moved = slice(None) if (order[1:] > order[:-1]).all() else order
    fields = {
        key: own.take(rows.keep, events.place, events.skipped)[moved]
        for key, own in events.fields.items()
    }
    events.skipped.warn()  # adds the fields' own; no warning is given twice
    return ActionLog(
        ids,
        Sequences(alphabet, actions.codes[moved], offsets, elapsed, fields, unit, starts),
        [labels[code] for code in owners],
        groups,
        titles,
        _columns={role: used.get(role) for role in _ROLES}
        | {role: used[role] for role in ("date", "subsecond", "match") if role in used},
        _ignored=events.reading.ignore,
        _name=name,
        _reading=_as_read(events),
        _vendor=" and ".join(events.vendors) or None,
        _left_out=dict(events.left_out),
        _candidate_fields=tuple(c for c in events.spare.numeric if c not in used.values()),
        _opens=opens,
        _matches=columns["match"].codes[moved] if "match" in columns else None,
        _integer_ids=not events.ids_are_text and _are_integers(distinct),
    )


def _are_integers(ids: list[str]) -> bool:
    """Whether 64 bits hold each id, and give back its spelling."""
    text = pl.Series(ids)
    return bool(text.cast(pl.Int64, strict=False).cast(pl.String).eq_missing(text).all())


def _as_read(events: EventColumns) -> dict[str, Any]:
    reading, used = events.reading, events.columns
    plain = not (events.vendors or reading.player[1:] or reading.action[1:])
    found = [used[role] for role in ("player", "action", "time") if role in used]
    return replace(
        reading, found=tuple(found) if plain and reading.layout == "events" else ()
    ).stored()


def _alphabet(actions: Names, name: str, column: str) -> tuple[str, ...]:
    """Sort the actions that occur, and make the codes index them."""
    actions.merge_cases("actions")
    used = sorted(np.flatnonzero(actions.counts()).tolist(), key=actions.names.__getitem__)
    alphabet = [actions.names[code] for code in used]
    if len(used) > MAX_ACTIONS:
        raise too_many_actions(name, column, len(used), alphabet)
    target = np.zeros(len(actions.names), np.int32)
    target[used] = np.arange(len(used))
    actions.names, actions.codes = alphabet, target[actions.codes]
    return tuple(alphabet)


def _check_varies(players: Names, actions: Names, name: str, column: str) -> None:
    """Refuse a guessed action that describes players, as their name or class does."""
    _, clashes = one_each(players.codes, len(players.names), actions.codes + 1)
    if not clashes.any() and len(players.codes) >= np.count_nonzero(players.counts()) + 2:
        raise InputError(
            f"{name}: cannot tell which column holds the action, since {quoted(column)} never "
            "changes within a player. Pass --action COLUMN."
        )


def _sessions(players: Names, sessions: Names | None) -> tuple[Codes, Order]:
    """Each row's session, numbered in the order of the result, and each session's first row."""
    columns = [players.codes, *([sessions.codes] if sessions else [])]
    # Rows of one session often come in runs, for which the first can stand.
    runs = np.flatnonzero(np.logical_or.reduce(list(map(changes, columns)))).astype(np.int32)
    order = stable_order([codes[runs] for codes in columns])
    rows = runs[order]
    opens = [changes(codes[rows]) for codes in columns]
    starts = np.flatnonzero(np.logical_or.reduce(opens))
    heads, first = rows[starts], opens[0][starts]
    player_heads = np.minimum.reduceat(heads, np.flatnonzero(first))[first.cumsum() - 1]
    turn = np.lexsort((heads, player_heads))
    numbers = np.empty_like(runs)
    numbers[order] = np.argsort(turn).astype(np.int32).repeat(np.diff(starts, append=len(runs)))
    return numbers.repeat(np.diff(runs, append=np.int32(len(players.codes)))), heads[turn]


def _titles(
    used: dict[str, str], players: Names, sessions: Names | None, heads: Order
) -> list[str] | None:
    if used.get("session") == ROW_NUMBER:
        del used["session"]
        if repeats := len(heads) - len(np.unique(players.codes[heads])):
            warn(f"{counted(repeats, 'row')} named a player again. Each row is one session.")
        return None
    return [sessions.names[code] for code in sessions.codes[heads]] if sessions else None


def _gap(events: EventColumns, times: Times | None, name: str) -> float | None:
    if times or not events.reading.session_gap:
        return events.reading.session_gap
    if "session_gap" not in events.reading.remembered:
        raise InputError(f"{name} has no times, which --session-gap needs. Pass --time.")
    warn(f"The model's log was read with --session-gap. {name} has no times, so it was not cut.")
    return None


def _cut_at_gaps(
    elapsed: NDArray[np.float64], offsets: Indices, titles: list[str] | None, gap: float
) -> tuple[Indices, list[str]]:
    """The sessions after each longer pause has started a new one, numbered within the old."""
    # Elapsed times are rounded, so that a pause of just `gap` may seem a hair longer.
    idle = np.diff(elapsed) > gap + 2 * np.spacing(elapsed[1:])
    cut = np.union1d(offsets, np.flatnonzero(idle) + 1).astype(np.int64)
    counts = np.diff(np.searchsorted(cut, offsets)).tolist()
    prefixes = [f"{title}/" for title in titles] if titles else [""] * len(counts)
    pieces = zip(prefixes, counts, strict=True)
    return cut, [f"{prefix}{number + 1}" for prefix, count in pieces for number in range(count)]


def _groups(
    rows: UsableRows, players: Names, session: Codes, heads: Order, groups: Names | None
) -> list[str | None] | None:
    if groups is None:
        return None
    chosen, clashes = one_each(session, len(heads), groups.codes)
    if clashes.any():
        pair = first_clash(session, groups.codes, clashes)
        column = quoted(rows.events.columns["split_by"])
        raise InputError(
            f"{rows.events.place(int(np.flatnonzero(rows.keep)[pair[1]]))}: player "
            f"{quoted(players.names[players.codes[pair[0]]])} has two values of {column} in one "
            f"session: {listing([groups.names[groups.codes[row]] for row in pair])}. "
            f"Pass --session {column} as well, or another --split-by."
        )
    return [groups.names[code] or None for code in chosen.tolist()]


def _elapsed(times: Times, order: Order, offsets: Indices) -> NDArray[np.float64]:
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
    return elapsed
