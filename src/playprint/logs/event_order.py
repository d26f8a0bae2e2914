"""The order of each session's events: by time, then sequence number, then place in the file."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, quoted, warn
from playprint.logs.buffers import Codes
from playprint.logs.number_parsers import Kind
from playprint.logs.sorting import Order, changes, stable_order
from playprint.logs.synonyms import VAGUE_ORDERS
from playprint.logs.text import name_key
from playprint.logs.time_column import TimeColumn, Times
from playprint.logs.time_parsers import DAY

_PROBED_ROWS = 200_000  # of each part, to tell which way it runs
_HOUR = 3_600
_MINUTES = re.compile(r"\d\d:\d\d(\.\d+)?")


def event_order(
    session: Codes,
    times: Times | None,
    numbers: list[Times],
    part_bounds: list[int],
    columns: dict[str, str],
    *,
    trusted: bool,
) -> Order:
    """`columns` loses its "order" if the numbers, unless `trusted`, seem to be something else."""
    clock: list[NDArray[Any]] = [session, *(times.keys if times else [])]
    keys = clock + [key for each in numbers for key in each.keys]
    order = stable_order(keys)
    vague = not trusted and name_key(columns.get("order", "")) in VAGUE_ORDERS
    if numbers and (doubt := _doubt(session, times, numbers, order, vague=vague)):
        keys, numbered, column = clock, order, quoted(columns.pop("order"))
        order = stable_order(keys)
        if not times and not np.array_equal(order, numbered):
            warn(
                f"{column} {doubt}, so events keep the order of the file. "
                f"To sort by it, pass --time {column}, and --session if it starts again."
            )
    spans = [slice(*ends) for ends in pairwise(part_bounds)]
    if times and (backwards := [s for s in spans if _is_newest_first(session, times, s)]):
        places = np.arange(len(session), dtype=np.int32)
        for span in backwards:
            places[span] = places[span][::-1]
        forwards, order = order, stable_order([*keys, places])
        if not np.array_equal(order, forwards):
            warn(
                "The log runs newest first, so events that share a time were read from the "
                "bottom up too. If that is wrong, give them a sequence_number column."
            )
    return order


def pass_midnight(session: Codes, times: Times, column: str, source: TimeColumn) -> None:
    """Add a day to the times of day that follow midnight, if a format says that they are such."""
    kinds = np.unique(times.kind[:_PROBED_ROWS]).tolist()
    if kinds not in ([Kind.MINUTES], [Kind.CLOCK]) or times.whole.min() < 0:
        return
    example = source.examples[kinds[0]][1]
    day = DAY // 60 if kinds == [Kind.MINUTES] else DAY
    hourless = _MINUTES.fullmatch(example) and not source.formatted
    if hourless and _laps(session, times, _HOUR, short=True):
        raise InputError(
            f"{quoted(column)} starts again after an hour, as times do once a spreadsheet has cut "
            'off their dates and hours. Export them whole, or pass --time-format "%M:%S%.f".'
        )
    if not (laps := _laps(session, times, day, short=False)):
        return
    if not source.formatted:
        other = 'or "%M:%S" for minutes and seconds' if day < DAY else "or add a date column"
        raise InputError(
            f"{quoted(column)} has no dates, and may hold times of day that run past midnight, "
            f'which changes the order of events. Pass --time-format "{_clock_format(example)}" '
            f"if so, {other}."
        )
    rows, days = laps
    times.whole[rows] += days * DAY
    warn(f"{quoted(column)} runs past midnight, so the file's order told which day each time is.")


def check_stretches(session: Codes, stretches: Codes, order: Order, column: str) -> None:
    """Warn if sorting has shuffled a player's sessions into each other."""
    order = order[stretches[order] != 0]
    if not len(order):
        return
    starts = order[changes(session[order]) | changes(stretches[order])]
    pairs = np.sort(session[starts].astype(np.int64) << 32 | stretches[starts])
    if not changes(pairs).all():
        warn(
            f"A player's times overlap between values of {quoted(column)}, so those events are "
            f"interleaved. If the clock starts again in each, pass --session {quoted(column)}."
        )


def _laps(
    session: Codes, times: Times, period: int, *, short: bool
) -> tuple[Order, NDArray[np.int64]] | None:
    """Rows and how often the clock had gone round by each, if the file's order suggests it has."""
    if times.whole.max() >= period:
        return None
    filed = stable_order([session])
    steps = np.diff(times.whole[filed]) * ~changes(session[filed])[1:]
    turns = np.where(np.abs(steps) > period // 2, -np.sign(steps), 0)
    if (steps >= 0).all() or not turns.any():
        return None
    steps += turns * period
    brief = np.abs(steps[turns != 0]).max() <= period // 8
    onward = np.sign(steps).sum() >= 0.8 * np.count_nonzero(steps)
    return (filed[1:], turns.cumsum()) if brief or (onward and not short) else None


def _clock_format(text: str) -> str:
    """The format of a time of day like `text`."""
    form, half = re.subn(r"(?i)[ap]\.?m\.?", "%p", re.sub(r"\.\d+", "", text))
    codes = iter(["%I" if half else "%H", "%M", "%S%.f" if re.search(r"\.\d", text) else "%S"])
    return re.sub(r"\d+", lambda number: next(codes, number[0]), form)


def _doubt(
    session: Codes, times: Times | None, counts: list[Times], order: Order, *, vague: bool
) -> str:
    """Why a column is no sequence number, or nothing."""
    same, numbers = ~changes(session[order])[1:], counts[-1]
    if not times and (same & ~_differs([k for each in counts for k in each.keys], order)).any():
        return "repeats within a player"
    if not vague:
        return ""
    known = numbers.whole[numbers.usable]
    if not len(known) or known.min() < 0 or numbers.fraction is not None:
        return "does not count events"
    if times:
        # A count rises as time passes. One that often starts again does so at 0 or 1, by ones.
        later = same & _differs(times.keys, order) & numbers.usable[order][:-1]
        values = numbers.whole[order]
        steps = np.diff(values)
        falls, moves = later & (steps < 0), np.count_nonzero(steps[later])
        if 10 * np.count_nonzero(falls) > moves:
            restarts = 10 * np.count_nonzero(values[1:][falls] > 1) <= moves
            by_ones = 4 * np.count_nonzero(steps[same] > 1) <= np.count_nonzero(steps[same] == 1)
            row_numbers = (np.diff(numbers.whole) == 1).all()
            return "" if restarts and by_ones and not row_numbers else "falls"
        if moves >= 3:  # enough to show that it follows the clock, whatever its gaps
            return ""
    spread = known - known.min()
    sparse = spread.max() // max(np.gcd.reduce(spread), 1) > 3 * len(known)
    return "does not count events" if sparse else ""


def _differs(keys: list[NDArray[Any]], order: Order) -> NDArray[np.bool_]:
    """Whether each event after the first has other keys than the one before."""
    return np.logical_or.reduce([changes(key[order])[1:] for key in keys])  # type: ignore[no-any-return]


def _is_newest_first(session: Codes, times: Times, part: slice) -> bool:
    rows = slice(part.start, min(part.stop, part.start + _PROBED_ROWS))
    if rows.stop - rows.start < 3:
        return False

    def runs_back(owners: Codes) -> bool:
        filed = stable_order([owners])
        signs = np.zeros(len(filed) - 1, np.int8)
        for key in reversed(times.keys):
            values = key[rows][filed]
            signs[values[1:] < values[:-1]], signs[values[1:] > values[:-1]] = -1, 1
        signs = signs[~changes(owners[filed])[1:]]
        # Exports that were joined end to end each step forward once.
        return bool(np.count_nonzero(signs < 0) >= 2 + 10 * np.count_nonzero(signs > 0))

    return runs_back(session[rows]) or runs_back(np.zeros_like(session[rows]))
