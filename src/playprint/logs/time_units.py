"""The unit of a log's times, and bringing them all to it."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from playprint.errors import counted, quoted, warn
from playprint.logs.number_parsers import ONE, Kind
from playprint.logs.synonyms import SUBSECOND
from playprint.logs.time_column import Times
from playprint.logs.time_parsers import DAY
from playprint.play.text import name_key

_EPOCH_SECONDS = (1_100_000_000, 3_000_000_000)  # 2004 to 2065
_UNITS = (1, 10**3, 10**6, 10**9)
_SERIAL_1970 = 25_569
_FEWEST_FOR_A_SPREAD = 60  # of as many random parts of a second, 1 set in 100 is that uneven
_DATE_NAME = re.compile(r"(?<![a-z])(?i:date)|Date")
_YEAR = 365 * DAY
_YEAR_1981, _YEAR_2000, _YEAR_2100 = 11 * _YEAR, 30 * _YEAR, 130 * _YEAR  # GPS counts from 1980


def unset_times(times: Times, rows: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Which of `rows` have the time of a clock that was never set, among real dates."""
    whole, (low, high) = times.whole, _EPOCH_SECONDS
    if times.kind[rows.argmax()] >= Kind.DATE:
        real = rows & (whole >= _YEAR_2000) & (whole < _YEAR_2100)
        unset = (whole < _YEAR_1981) | (whole >= _YEAR_2100)
    elif whole.max() >= low:
        units = [unit for unit in _UNITS if whole.max() >= low * unit]
        sized = {unit: rows & (whole >= low * unit) & (whole < high * unit) for unit in units}
        real = np.logical_or.reduce(list(sized.values()))
        if not real.any() or np.array_equal(real, rows):
            return None
        # A count that starts at 0 may grow to the size of a Unix time, but not by a leap.
        spans = {unit: int(np.ptp(whole[own])) / unit for unit, own in sized.items() if own.any()}
        if max(spans.values()) > 10 * _YEAR or np.count_nonzero(real) < min(
            2, (rows & ~real).sum()
        ):
            return None
        unset = (whole < _YEAR * min(spans)) | (~real & (whole >= high * max(spans)))
    else:
        return None
    late = np.count_nonzero(rows & unset & (whole > high))
    clear = np.array_equal(real | (rows & unset), rows) and np.count_nonzero(real) > late
    return rows & unset if clear else None


def unify_epoch_units(times: Times) -> None:
    """Bring Unix times in several units, as when a client changed, to seconds."""
    low, high = _EPOCH_SECONDS
    least, most = int(times.whole.min()), int(times.whole.max())
    if least < low or most < 300 * least or (times.kind >= Kind.MINUTES).any():
        return
    scale = np.zeros_like(times.whole)
    for unit in _UNITS:
        scale[(times.whole >= low * unit) & (times.whole < high * unit)] = unit
    if not scale.all():
        return
    warn(
        f"The times are Unix times in {counted(len(np.unique(scale)), 'unit')}, such as {least} "
        f"and {most}. All were converted to seconds."
    )
    finer = 0 if times.fraction is None else times.fraction // scale
    times.fraction = times.whole % scale * (ONE // scale) + finer
    times.whole //= scale


def convert_serials(times: Times, column: str) -> None:
    """Make dates of a spreadsheet's day numbers, such as 46095.75001157."""
    low, high = (seconds // DAY + _SERIAL_1970 for seconds in _EPOCH_SECONDS)
    if times.whole.min() < low or times.whole.max() >= high or (times.kind >= Kind.MINUTES).any():
        return
    parts = np.zeros_like(times.whole) if times.fraction is None else times.fraction
    seconds = parts / ONE * DAY

    def on_grid(step: float, slack: float) -> NDArray[np.bool_]:
        return np.asarray(np.abs(seconds - np.rint(seconds / step) * step) < slack)

    # A count of seconds may be as large. Its fractions are short, or ticks at a rate such as 60 or
    # 128, which fall on 15 s of a day. Only days have long fractions that make whole seconds.
    telling = len(np.unique(seconds[(parts % (ONE // 10**4) != 0) & ~on_grid(15, 0.1)]))
    exact = on_grid(1, 0.005).all() or (telling > 3 and on_grid(0.001, 1e-5).all())
    if not ((telling > 1 and exact) or _DATE_NAME.search(column)):
        return
    milliseconds = np.rint(np.where(on_grid(1, 0.005).all(), np.rint(seconds), seconds) * 1000)
    whole, rest = np.divmod(milliseconds.astype(np.int64), 1000)
    times.whole = (times.whole - _SERIAL_1970) * DAY + whole
    times.fraction = rest * (ONE // 1000) if rest.any() else None
    times.kind[:] = Kind.DATE


def add_subseconds(times: Times, column: str, parts: Times, parts_column: str) -> bool:
    """Take the fractions of whole seconds from a column of milliseconds or the like, if it is."""
    unit = SUBSECOND.fullmatch(name_key(parts_column))
    assert unit and unit.lastindex
    scale, bare = 10 ** (15 - 3 * unit.lastindex), not unit[1]
    if times.fraction is not None or per_second(times, column) not in ((1,) if bare else (1, None)):
        return False
    seconds = parts.whole // scale
    if parts.fraction is not None or not ((seconds == 0).all() or (seconds == times.whole).all()):
        return False
    if bare and len(unit[0]) == 2:  # "ms" may be a duration, which fills no second evenly
        quarters = np.bincount(parts.whole % scale * 4 // scale, minlength=4)
        if quarters.sum() < _FEWEST_FOR_A_SPREAD:
            name = quoted(parts_column)
            warn(f"Took {name} as the time's part of a second. If it is not, pass --field {name}.")
        elif 4 * quarters.min() < quarters.max():
            return False
    times.fraction = parts.whole % scale * (ONE // scale)
    return True


def per_second(times: Times, column: str) -> float | None:
    """How many of the times' units make a second, if their kind, size or column's name says."""
    if (times.kind >= Kind.MINUTES).any():
        return 1.0
    if unit := _epoch_unit(times):
        return float(unit)
    last = name_key("".join(re.findall(r"[A-Z]?[a-zµ]+|[A-Z]+", column)[-1:])).replace("μ", "u")
    if (named := SUBSECOND.fullmatch(last)) and named.lastindex and not named[1]:
        return 10.0 ** (15 - 3 * named.lastindex)
    return 1.0 if last in ("s", "sec", "secs", "second", "seconds") else None


def is_shared(times: Times) -> bool:
    """Whether these are dates or Unix times. Dates that are all of 1970 are durations."""
    if times.kind[0] >= Kind.DATE:
        return bool(times.whole.max() >= _YEAR)
    return _epoch_unit(times) is not None


def unix_seconds(times: Times, rows: NDArray[np.int32]) -> NDArray[np.float64] | None:
    """These rows' times in Unix seconds, if they are dates or Unix times."""
    if not is_shared(times):
        return None
    unit = _epoch_unit(times) or 1
    seconds, rest = np.divmod(times.whole[rows], unit)
    fraction = 0.0 if times.fraction is None else times.fraction[rows] / ONE
    return np.asarray(seconds + (rest + fraction) / unit, np.float64)


def _epoch_unit(times: Times) -> int | None:
    """How many units make a second, if the numbers have the size of Unix times."""
    low, high = _EPOCH_SECONDS
    least, most = int(times.whole.min()), int(times.whole.max())
    units = (unit for unit in _UNITS if low * unit <= least <= most < high * unit)
    return next(units, None)
