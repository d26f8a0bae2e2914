"""Clocks that start again, as in each round. Sorting by one would interleave the rounds."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Flags, Floats
from playprint.logs.buffers import Codes
from playprint.logs.number_parsers import ONE
from playprint.logs.repeats import count_distinct
from playprint.logs.sorting import PROBED_ROWS, Order, changes, is_sorted, stable_order
from playprint.logs.time_column import Times

_LEAST_RUN = 8  # events between falls, on average; a shuffled file has 2
_JITTER = 0.01  # of a session's span; a shorter fall is an event that came late


class Divides(Enum):
    """What a column's values stand for, which says how far they show that the clock restarts."""

    SESSIONS = auto()  # each is played once, so an overlap shows it
    ROUNDS = auto()  # they count up, and may recur in a file that is in time order
    LEVELS = auto()  # they recur freely, so only the file's order shows it
    DATES = auto()  # it is known already


class RestartColumn(NamedTuple):
    """A column that the clock may start again with. Code 0 is blank."""

    name: str
    codes: NDArray[Any]
    divides: Divides
    ranked: bool
    """The codes are in the order of play. Otherwise the file is."""
    numbered: bool = False
    """The codes rise with the column's numbers, which are often handed out in turn."""


def is_stronger(session: Codes, times: Times, other: Times, *, dated: bool) -> bool:
    """Whether `other` keeps rising where `times` starts again, or is a duration."""
    filed = stable_order([session])
    rising = is_sorted([session, *other.keys], filed)
    if rising and is_sorted([session, *times.keys], filed):
        return False
    own, theirs = times.floats(slice(None)), other.floats(slice(None))

    def falls(values: Floats, order: Order) -> int:
        return int(np.count_nonzero(_falls(changes(session[order]), values[order])))

    # In the true order a clock that restarts falls once a round. In its order the rounds zigzag.
    restarts = falls(own, stable_order([session, *other.keys, *times.keys]))
    zigzags = falls(theirs, stable_order([session, *times.keys, *other.keys]))
    steps = int(np.count_nonzero(~changes(session[filed])))
    duration = dated and steps <= 4 * restarts < 4 * steps
    return restarts > 0 and (rising or zigzags >= 2 * restarts or duration)


def lay_end_to_end(
    session: Codes,
    times: Times,
    actions: Codes,
    restarts: list[RestartColumn],
    *,
    unnamed: bool,
    pause: float,
) -> list[str] | None:
    """If the clock restarts, make it run on, after a `pause`, and name the columns that showed it.

    `unnamed` lets the file's order show it where no column does.
    """
    if not restarts and not (unnamed and _may_restart(session, times)):
        return None
    values, places = times.floats(slice(None)), np.arange(len(session), dtype=np.int32)
    filed = stable_order([session])
    opens = changes(session[filed])
    steps = np.diff(values[filed])[~opens[1:]]
    if not steps.any():
        return None
    if np.count_nonzero(steps < 0) >= max(2, 3 * int((steps > 0).sum())):  # newest first
        places = places[::-1]
        filed = stable_order([session, places])
    falls = _falls(opens, values[filed])
    restarts = [each for each in restarts if _may_divide(each, filed, opens, falls)]
    for depth in range(len(restarts), -1 if unnamed else 0, -1):
        used = restarts[:depth]
        keys = [session, *(each.codes for each in used)]
        rows = stable_order([*keys, places])
        opens = np.logical_or.reduce([changes(key[rows]) for key in keys])
        laps = _laps(opens, values[rows], actions[rows]) if unnamed else np.zeros_like(opens)
        heads = np.flatnonzero(opens | laps)
        low, high = (way.reduceat(values[rows], heads) for way in (np.minimum, np.maximum))
        firsts = rows[heads]
        turn = _order_of_play(session, [] if laps.any() else used, firsts, places)
        low, high, firsts = low[turn], high[turn], firsts[turn]
        if _overlap(session, None if laps.any() or not used else used[-1], firsts, low, high):
            shifts, step = np.empty(len(heads)), float(np.median(np.abs(steps[steps != 0])))
            shifts[turn] = _shifts(session[firsts], low, high, pause, step)
            if shifts.any():
                _add(times, rows, shifts.repeat(np.diff(heads, append=len(rows))))
                return [] if laps.any() else [each.name for each in used]
    return None


def overlap_in_blocks(session: Codes, times: Times, restart: RestartColumn) -> bool:
    """Whether sessions follow one another in the file, yet a third begin before the last ends."""
    if restart.divides != Divides.SESSIONS or not restart.codes.all():
        return False
    if is_sorted([session, *times.keys], filed := stable_order([session])):
        return False
    opens, codes = changes(session[filed]), restart.codes[filed]
    heads = np.flatnonzero(opens | changes(codes))
    if count_distinct(session[filed[heads]], codes[heads]) < len(heads):
        return False
    values = times.floats(filed)
    low, high = (way.reduceat(values, heads) for way in (np.minimum, np.maximum))
    shared = np.minimum(high[1:], high[:-1]) - np.maximum(low[1:], low[:-1])
    overlaps = (shared > _JITTER * (high - low)[:-1])[~opens[heads[1:]]]
    return bool(len(overlaps) and overlaps.mean() >= 1 / 3)


def _falls(opens: Flags, values: Floats) -> Flags:
    """Where the values step back by more than jitter, within the runs that `opens` begins."""
    heads = np.flatnonzero(opens)
    spans = np.maximum.reduceat(values, heads) - np.minimum.reduceat(values, heads)
    least = _JITTER * spans.repeat(np.diff(heads, append=len(values)))
    return np.asarray(~opens & (np.diff(values, prepend=values[0]) < -least))


def _may_restart(session: Codes, times: Times) -> bool:
    """A quick no for files that are shuffled or in order, which nearly all are."""
    head = stable_order([session[:PROBED_ROWS]])
    steps = np.diff(times.floats(head))[~changes(session[head])[1:]]
    if 4 * min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)) > len(steps):
        return False
    return not is_sorted([session, *times.keys], stable_order([session]))


def _may_divide(restart: RestartColumn, filed: Order, opens: Flags, falls: Flags) -> bool:
    changed = changes(restart.codes[filed]) & ~opens
    if restart.divides == Divides.LEVELS:
        blocks = 2 * np.count_nonzero(changed) <= np.count_nonzero(~opens)
        return bool(falls.any() and blocks and changed[falls].mean() > 0.9)
    return bool(changed.any() and (falls.any() or restart.divides != Divides.ROUNDS))


def _laps(opens: Flags, values: Floats, actions: Codes) -> Flags:
    """Where a file that is otherwise in order goes back to the start of its clock."""
    none, falls = np.zeros_like(opens), _falls(opens, values)
    rows = np.flatnonzero(falls[2:-1] & ~opens[1:-2] & ~opens[3:]) + 2
    # One wild time is no restart, so two events before must be well above two after.
    before = np.minimum(values[rows - 1], values[rows - 2]) - values.min()
    rows = rows[np.maximum(values[rows], values[rows + 1]) - values.min() < 0.75 * before]
    run = opens.cumsum()
    # Short runs show it only by all starting at the very same time.
    exact = falls.any() and (values[falls] == values[opens][run[falls] - 1]).all()
    if not exact and 2 * len(rows) <= np.count_nonzero(falls):
        return none
    torn = np.isin(run, run[falls])
    lap, run = (opens | falls).cumsum()[torn], run[torn]
    if len(lap) < (3 if exact else _LEAST_RUN) * (count := len(np.unique(lap))):
        return none

    def distinct(*columns: NDArray[Any]) -> int:
        return count_distinct(*columns, actions[torn])

    # A file may instead be grouped by the kind of event, or hold blocks that came late or twice.
    late = np.count_nonzero(changes(lap[np.lexsort((values[torn], run))])) <= 2 * count
    grouped = distinct(lap) == distinct(run) <= max(count, len(lap) // 3)
    later = np.count_nonzero(lap != lap[np.searchsorted(run, run)])
    resent = distinct(lap, values[torn]) - distinct(run, values[torn]) > later / 2
    return none if late or grouped or resent else falls


def _order_of_play(
    session: Codes, restarts: list[RestartColumn], firsts: Order, places: Order
) -> Order:
    """The order of the pieces that begin at the rows `firsts`."""
    frame = pl.DataFrame({"place": places[firsts], "session": session[firsts]})
    keys = [session[firsts]]
    for number, restart in enumerate(restarts):
        frame = frame.with_columns(pl.Series(f"c{number}", restart.codes[firsts]))
        seen = frame.select(pl.col("place").min().over(frame.columns[1:])).to_series().to_numpy()
        keys.append(restart.codes[firsts] if restart.ranked else seen)
    return stable_order([*keys, places[firsts]])


def _overlap(
    session: Codes, restart: RestartColumn | None, firsts: Order, low: Floats, high: Floats
) -> bool:
    """Whether a third of the pieces begin well back towards the start of the clock."""
    if restart and restart.divides == Divides.DATES:
        return True
    owners, origin = session[firsts], low.min()
    codes = restart.codes[firsts] if restart else np.ones_like(owners)

    def going_back(turn: NDArray[np.intp], *, rising: bool = False) -> float:
        turn = turn[codes[turn] != 0]
        back = low[turn][1:] - origin <= 0.75 * (high[turn][:-1] - origin)
        back &= (np.diff(codes[turn]) > 0) | (not rising)
        pairs = np.diff(owners[turn]) == 0
        return float(back[pairs].mean()) if pairs.any() else 0

    as_played = np.arange(len(firsts))
    if restart and restart.divides == Divides.ROUNDS:
        return going_back(as_played) >= 1 / 3
    # Their order in the file proves little, unless their numbers and nearly all of them agree.
    numbered = restart and restart.numbered and going_back(as_played, rising=True) >= 0.9
    return numbered or going_back(np.lexsort((low, owners))) >= 1 / 3


def _shifts(owners: Codes, low: Floats, high: Floats, pause: float, step: float) -> Floats:
    """What to add to each piece's times, so that its clock starts where the one before ended."""
    opens, zero, ended = changes(owners), min(low.min(), 0), np.roll(high, 1)
    # A piece that begins at once would tie with the one before, so it waits a usual `step`.
    shifts = np.where(~opens & (low < ended), ended - zero + pause + step * (low == zero), 0)
    total = shifts.cumsum()
    return np.asarray(total - total[opens][opens.cumsum() - 1])


def _add(times: Times, rows: Order, shifts: Floats) -> None:
    whole, millionths = np.divmod(np.rint(shifts * 1e6), 1e6)
    if millionths.any():
        fraction = np.zeros_like(times.whole) if times.fraction is None else times.fraction
        carry, fraction[rows] = np.divmod(
            fraction[rows] + millionths.astype(np.int64) * (ONE // 10**6), ONE
        )
        times.fraction, whole = fraction, whole + carry
    times.whole[rows] += whole.astype(np.int64)
