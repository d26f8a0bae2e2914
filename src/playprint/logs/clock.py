"""The times as they were read -> one clock that keeps rising through each session."""

from __future__ import annotations

import re
from pathlib import PurePath

import numpy as np

from playprint.arrays import Flags
from playprint.errors import InputError, collect_warnings, listing, quoted, warn
from playprint.logs.buffers import Codes, Names
from playprint.logs.event_columns import EventColumns
from playprint.logs.midnight import pass_midnight
from playprint.logs.repeats import count_distinct
from playprint.logs.restarts import (
    Divides,
    RestartColumn,
    is_stronger,
    lay_end_to_end,
    overlap_in_blocks,
)
from playprint.logs.sorting import Order, is_sorted, stable_order
from playprint.logs.synonyms import LEVELS, ROUNDS, leaf_key
from playprint.logs.time_column import Times
from playprint.logs.time_units import (
    add_subseconds,
    convert_serials,
    is_shared,
    per_second,
    unify_epoch_units,
)
from playprint.play.text import name_key

_COUNT = re.compile(r"(\D*)(\d{1,18})(?:\.0)?")
_SHARD = re.compile(r"(part|shard|chunk|server|worker|export)[\W_]*\d", re.I)
_ONE_SESSION = re.compile(
    r"(session|match|game|round|run|episode|level|demo|replay|race)[\W_]*[a-f]*\d", re.I
)


def settle_clock(
    events: EventColumns,
    keep: Flags,
    session: Codes,
    actions: Codes,
    times: Times,
    restarts: dict[str, Names],
) -> tuple[Times, float | None]:
    """The clock to sort by, and how many of its units make a second."""
    used = events.columns
    if events.time.zone_doubt and not is_sorted([session, *times.keys], stable_order([session])):
        raise InputError(
            f"{events.time.zone_doubt}, and the rows are not in the order that UTC would give. "
            'Write them one way or, if all are UTC, pass their --time-format, as "%Y-%m-%d".'
        )
    unify_epoch_units(times)
    convert_serials(times, used["time"])
    if "subsecond" in used:
        parts = events.subsecond.take(events.length, events.place)
        parts.select(keep)
        if not add_subseconds(times, used["time"], parts, used["subsecond"]):
            del used["subsecond"]
    dates = []
    for column in [] if is_shared(times) else events.other_clocks:
        other = _other_clock(events, column, keep)
        if other and is_stronger(session, times, other, dated=is_shared(other)):
            settled = events.first and events.first.settled_time
            ticks, own = (count_distinct(session, *clock.keys) for clock in (other, times))
            if not settled and 2 * ticks >= own:
                used["time"], times = column, other
                used.pop("subsecond", None)
            else:  # too coarse to be the clock, it still orders the rounds
                ranks = np.unique(other.floats(slice(None)), return_inverse=True)[1] + 1
                dates = [RestartColumn(column, ranks, Divides.DATES, ranked=True)]
            break
    if not dates:
        pass_midnight(session, times, used["time"], events.time)
    unit = 1.0 if "subsecond" in used else per_second(times, used["time"])
    if not is_shared(times):
        pause = (events.reading.session_gap or 0) * (unit or 1)
        found = [*dates, *_parts(events, keep, times, actions), *restart_columns(restarts)]
        run_on(events, "time", session, actions, times, found, pause)
    return times, unit


def run_on(
    events: EventColumns,
    role: str,
    session: Codes,
    actions: Codes,
    times: Times,
    restarts: list[RestartColumn],
    pause: float = 0,
) -> None:
    """Keep a clock or a count that starts again from interleaving the events, and say so."""
    named = events.reading.time and "time" not in events.reading.remembered
    sharded = len(events.part_names) > 1 and all(map(_is_shard, events.part_names))
    unnamed = role == "time" and not (named or sharded)
    found = lay_end_to_end(session, times, actions, restarts, unnamed=unnamed, pause=pause)
    column = quoted(events.columns[role])
    if found:
        warn(
            f"{column} starts again with each {quoted(found[-1])}, so those were put end to end. "
            f"To keep them apart, pass --session {quoted(found[-1])}."
        )
    elif found is not None:
        warn(
            f"{column} starts again within a player's rows, so each run was put after the one "
            f"before. To sort by it as it stands, pass --time {column}."
        )
    elif unnamed and restarts and overlap_in_blocks(session, times, restarts[0]):
        other = quoted(restarts[0].name)
        raise InputError(
            f"{column} overlaps from one {other} to the next. Pass --session {other} if each has "
            f"its own clock, or --time {column} if they were played at once."
        )


def check_untimed(events: EventColumns, keep: Flags, session: Codes, order: Order) -> None:
    """Refuse the file's order where a column that may be the time gives another."""
    for column in events.other_clocks:
        if not (other := _other_clock(events, column, keep)):
            continue
        if "order" not in events.columns and not is_sorted([session, *other.keys], order):
            raise InputError(
                f"{events.part_names[0]}: {quoted(column)} may be the time, and the rows are not "
                f'in its order. Pass --time {quoted(column)} if it is, or --time "" to keep the '
                "order of the file."
            )
    if events.other_clocks:
        warn(f"Found no time column. If {listing(list(events.other_clocks))} is one, pass --time.")


def restart_columns(columns: dict[str, Names]) -> list[RestartColumn]:
    restarts = []
    for column, values in columns.items():
        keys = {name_key(column), leaf_key(column)}
        divides = Divides.LEVELS if keys & {*LEVELS} else Divides.SESSIONS
        divides = Divides.ROUNDS if keys & {*ROUNDS} else divides
        counts = [_COUNT.fullmatch(name) for name in values.names[1:]]
        stems = {count and count[1] for count in counts}
        if None in stems or len(stems) != 1:
            restarts.append(RestartColumn(column, values.codes, divides, ranked=False))
            continue
        numbers = [-1, *(int(count[2]) for count in counts if count)]
        codes = np.unique(numbers, return_inverse=True)[1].astype(np.int32)[values.codes]
        ranked = divides != Divides.LEVELS and max(numbers) < 1000  # larger ones may be random
        restarts.append(RestartColumn(column, codes, divides, ranked, numbered=True))
    return restarts


def _other_clock(events: EventColumns, column: str, keep: Flags) -> Times | None:
    """Another column as a clock, if it gives every event a time beyond doubt."""
    try:
        with collect_warnings(silent=True):
            other = events.other_clocks[column].take(events.length, events.place)
            other.select(keep)
            unify_epoch_units(other)
    except InputError:
        return None
    return other if other.usable.all() else None


def _parts(events: EventColumns, keep: Flags, times: Times, actions: Codes) -> list[RestartColumn]:
    """The files, if each seems to be one session and not a share of the same ones."""
    names = events.part_names
    if len(names) < 2 or "session" in events.columns or all(map(_is_shard, names)):
        return []
    sizes = np.diff([*events.part_starts, events.length])
    codes = np.arange(1, len(names) + 1, dtype=np.int32).repeat(sizes)[keep]
    firsts = times.floats(np.flatnonzero(np.diff(codes, prepend=0)).astype(np.int32))
    called = all(_ONE_SESSION.search(PurePath(name).name) for name in names)
    if not (called or events.columns["player"] == "_folder" or np.ptp(firsts) == 0):
        return []
    # Files such as keys.csv and mouse.csv hold different actions of one session.
    stems = [re.sub(r"\d+", "", PurePath(name).name) for name in names]
    series = np.unique(stems, return_inverse=True)[1]
    count = int(actions.max()) + 1
    pairs = np.count_nonzero(np.bincount(series[codes - 1] * count + actions))
    if series.any() and pairs == count and len(actions) >= 2 * count:
        return []
    return [RestartColumn("_file", codes, Divides.SESSIONS, ranked=True)]


def _is_shard(name: str) -> bool:
    return _SHARD.match(PurePath(name).name) is not None
