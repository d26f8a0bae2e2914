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
    day = {(Kind.MINUTES,): DAY // 60, (Kind.CLOCK,): DAY}.get(tuple(kinds))
    if day is None or times.whole.min() < 0 or times.whole.max() >= day:
        return
    filed = stable_order([session])
    steps = np.diff(times.whole[filed]) * (session[filed][1:] == session[filed][:-1])
    days = np.where(np.abs(steps) > day // 2, -np.sign(steps), 0)
    ways = np.sign(steps + days * day)
    steady = np.abs(ways.sum()) >= 0.8 * np.count_nonzero(ways)  # the file runs one way
    if (steps >= 0).all() or not days.any() or not steady:
        return
    if not source.formatted:
        other = 'or "%M:%S" for minutes and seconds' if day < DAY else "or add a date column"
        remedy = (
            f'Pass --time-format "{_clock_format(source.examples[kinds[0]][1])}" if so, {other}.'
        )
        raise InputError(
            f"{quoted(column)} has no dates, and may hold times of day that run past midnight, "
            f"which changes the order of events. {remedy}"
        )
    times.whole[filed[1:]] += days.cumsum() * DAY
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
        # A count rises as time passes, or starts again.
        later = same & _differs(times.keys, order) & numbers.usable[order][:-1]
        before, after = numbers.whole[order][:-1][later], numbers.whole[order][1:][later]
        if len(after):
            falls = np.count_nonzero((after < before) & (after > 1))
            return "falls" if 10 * falls > np.count_nonzero(after != before) else ""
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
    filed = stable_order([session[rows]])
    signs = np.zeros(len(filed) - 1, np.int8)
    for key in reversed(times.keys):
        values = key[rows][filed]
        signs[values[1:] < values[:-1]], signs[values[1:] > values[:-1]] = -1, 1
    signs = signs[~changes(session[rows][filed])[1:]]
    # Exports that were joined end to end each step forward once.
    return bool(np.count_nonzero(signs < 0) >= 2 + 10 * np.count_nonzero(signs > 0))
