"""Times of day without dates, whose order only the file can tell."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, quoted, warn
from playprint.logs.buffers import Codes
from playprint.logs.number_parsers import Kind
from playprint.logs.sorting import PROBED_ROWS, Order, changes, stable_order
from playprint.logs.time_column import TimeColumn, Times
from playprint.logs.time_parsers import DAY

_HOUR = 3_600
_MINUTES = re.compile(r"\d\d:\d\d(\.\d+)?")

Laps = tuple[Order, NDArray[np.int64]]
"""Rows, and how often the clock had gone round by each."""


def pass_midnight(session: Codes, times: Times, column: str, source: TimeColumn) -> None:
    """Add a day to the times of day that follow midnight, if a format says that they are such."""
    kinds = np.unique(times.kind[:PROBED_ROWS]).tolist()
    if kinds not in ([Kind.MINUTES], [Kind.CLOCK]) or times.whole.min() < 0:
        return
    example = source.examples[kinds[0]][1]
    day = DAY // 60 if kinds == [Kind.MINUTES] else DAY
    if times.whole.max() >= day:
        return
    filed = stable_order([session])
    steps = np.diff(times.whole[filed]) * ~changes(session[filed])[1:]
    hourless = _MINUTES.fullmatch(example) and not source.formatted and times.whole.max() < _HOUR
    if hourless and _wraps(filed, steps, _HOUR, short=True):
        raise InputError(
            f"{quoted(column)} starts again after an hour, as times do once a spreadsheet has cut "
            'off their dates and hours. Export them whole, or pass --time-format "%M:%S%.f".'
        )
    laps = None
    if times.whole.min() >= day // 24 or times.whole.max() >= day // 2:  # or it is a stopwatch
        laps = _mornings(filed, steps, day)
    laps = laps or _wraps(filed, steps, day, short=False)
    if not source.formatted and (laps or _straddles(session, times, steps, day)):
        other = 'or "%M:%S" for minutes and seconds' if day < DAY else "or add a date column"
        raise InputError(
            f"{quoted(column)} has no dates, and may hold times of day that run past midnight, "
            f'which changes the order of events. Pass --time-format "{_clock_format(example)}" '
            f"if the rows are in the order of play, {other}."
        )
    if laps:
        rows, days = laps
        times.whole[rows] += days * DAY
        warn(
            f"{quoted(column)} runs past midnight, so the file's order told which day each time is."
        )


def _wraps(filed: Order, steps: NDArray[np.int64], period: int, *, short: bool) -> Laps | None:
    """Steps that are shorter the other way round the clock, as from 23:59 to 00:01."""
    turns = np.where(np.abs(steps) > period // 2, -np.sign(steps), 0)
    if (steps >= 0).all() or not turns.any():
        return None
    steps = steps + turns * period
    brief = np.abs(steps[turns != 0]).max() <= period // 8
    onward = np.sign(steps).sum() >= 0.8 * np.count_nonzero(steps)
    return (filed[1:], turns.cumsum()) if brief or (onward and not short) else None


def _mornings(filed: Order, steps: NDArray[np.int64], day: int) -> Laps | None:
    """Steps against the way that the file runs, as from 18:05 to 07:00."""
    short = np.where(np.abs(steps) > day - day // 8, -steps, steps)  # 23:50 to 00:10 is a rise
    rises, falls = np.count_nonzero(short > 0), np.count_nonzero(short < 0)
    way = -1 if falls >= 4 * rises > 0 else 1
    late = day // 144  # an event may come ten minutes late, even across midnight
    turns = (way * steps < -late).astype(np.int64) - (way * steps > day - late)
    if not (turns > 0).any():
        return None
    ordered = way < 0 or rises >= 2 * falls or (falls == 1 and steps.min() < -day // 8)
    return (filed[1:], way * turns.cumsum()) if ordered else None


def _straddles(session: Codes, times: Times, steps: NDArray[np.int64], day: int) -> bool:
    """Whether a session is much shorter if it holds midnight, and the file does not say."""
    order = stable_order([session, times.whole])
    gaps = np.diff(times.whole[order]) * ~changes(session[order])[1:]
    shuffled = day == DAY and (steps < 0).any() and (steps > 0).any()
    return bool(gaps.max(initial=0) > (day // 2 if shuffled else day - day // 8))


def _clock_format(text: str) -> str:
    """The format of a time of day like `text`."""
    form, half = re.subn(r"(?i)[ap]\.?m\.?", "%p", re.sub(r"\.\d+", "", text))
    codes = iter(["%I" if half else "%H", "%M", "%S%.f" if re.search(r"\.\d", text) else "%S"])
    return re.sub(r"\d+", lambda number: next(codes, number[0]), form)
