"""A time column, read batch by batch and settled once all its values have been seen."""

from __future__ import annotations

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Ints
from playprint.errors import InputError, quoted, warn
from playprint.logs.buffers import GrowingArray
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.number_parsers import (
    NO_VALUE,
    ONE,
    Kind,
    KindTally,
    Parsed,
    local_numbers,
    millionths_of,
    plain_numbers,
    tidy,
)
from playprint.logs.time_parsers import DAY, PARSERS, Parser, format_parser

_TICKS = {"ns": 10**9, "us": 10**6, "ms": 10**3}
_UTC = r"(?i)(z|utc?|gmt|[+-]00(:?00)?)\W*$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.\d+)?(Z| UTC|[+-][\d:]+)?")


@dataclass
class Times:
    """Exact times: `whole + fraction / ONE`."""

    kind: NDArray[np.uint8]
    whole: Ints
    fraction: Ints | None

    @property
    def usable(self) -> NDArray[np.bool_]:
        return self.kind > Kind.UNREADABLE

    @property
    def keys(self) -> list[Ints]:
        return [self.whole] if self.fraction is None else [self.whole, self.fraction]

    def floats(self, rows: NDArray[np.int32] | slice) -> NDArray[np.float64]:
        whole = self.whole[rows].astype(np.float64)
        return whole if self.fraction is None else whole + self.fraction[rows] / ONE

    def select(self, rows: NDArray[np.bool_] | NDArray[np.int32]) -> None:
        """Keep these rows, one array at a time, so that only one is ever held twice."""
        self.kind = self.kind[rows]
        self.whole = self.whole[rows]
        if self.fraction is not None:
            self.fraction = self.fraction[rows]


class TimeColumn:
    def __init__(self, time_format: str | None = None) -> None:
        self._tally = KindTally(time_format)
        self._counts, self.examples = self._tally.counts, self._tally.examples
        self.formatted = time_format not in (None, "%s") and not self._tally.mark
        self._parsers: list[Parser] = [local_numbers] if time_format == "%s" else list(PARSERS)
        if time_format is not None and self.formatted:
            self._parsers = [format_parser(time_format)]
        self._fixed = time_format is not None and not self._tally.mark
        self._kind, self._shift = GrowingArray(np.uint8), GrowingArray(np.int16)
        self._whole, self._fraction = GrowingArray(np.int64), GrowingArray(np.int64)
        self._unzoned: list[int] = []
        self._year_first: set[int] = set()
        self._zoned = self._local = False
        self.zone_doubt: str | None = None
        """Where a time without a zone was taken as UTC, on no word of the user's."""

    def put(self, start: int, values: pl.Series, parsed: Parsed, *, semicolons: bool) -> None:
        legible = values.dtype not in (pl.Date, pl.Datetime, pl.Duration)  # may overflow Python's
        self._tally.add(start, parsed.kind, values if legible else None, semicolons=semicolons)
        if parsed.zoned is not None:
            dated = parsed.kind >= Kind.DATE
            self._zoned |= bool((dated & parsed.zoned).any())
            if values.dtype == pl.String and not self._local:
                self._local = (
                    not values.filter(dated & parsed.zoned).head(200).str.contains(_UTC).all()
                )
            self._unzoned += (start + np.flatnonzero(dated & ~parsed.zoned)[:1]).tolist()
        if parsed.year_first is not None and len(days := parsed.year_first[parsed.year_first != 0]):
            row = int(np.flatnonzero(parsed.year_first)[0])
            self.examples.setdefault(Kind.YEAR_IN_DOUBT, (start + row, str(values[row])[:200]))
            self._year_first |= {int(days.min()), int(days.max())}
        self._kind.put(start, parsed.kind)
        self._whole.put(start, parsed.whole)
        for store, part in ((self._fraction, parsed.fraction), (self._shift, parsed.shift)):
            if part is not None and part.any():
                store.put(start, part)

    def take(self, length: int, place: Callable[[int], str]) -> Times:
        """Settle what single values left open. `place` names a row for messages."""

        def example(kind: Kind) -> str:
            row, text = self.examples[kind]
            return f"{place(row)}: {quoted(text)}"

        fraction = self._fraction.take(length) if self._fraction else None
        times = Times(self._kind.take(length), self._whole.take(length), fraction)
        self._settle_mixture(times, example)
        self._settle_day_and_month(times, example)
        self._settle_decimal_mark(times, example)
        if self._zoned and self._unzoned:
            problem = f"{place(self._unzoned[0])}: this time has no zone, though others have one"
            if self._local:
                raise InputError(
                    f"{problem}, so it may be local or UTC. Write all times one way, or pass "
                    "--time-format to keep the rows of one kind."
                )
            self.zone_doubt = None if self.formatted else problem
            warn(f"{problem}. Such times were read as UTC, like those.")
        return times

    def parse(self, values: pl.Series) -> Parsed:
        """What `put` needs. Several threads may do this at once."""
        dtype, values = values.dtype, values.alias("")  # Polars takes some names for patterns
        if isinstance(dtype, pl.Datetime | pl.Duration):
            kind = Kind.DATE if dtype == pl.Datetime else Kind.CLOCK
            return _from_ticks(values, _TICKS[dtype.time_unit], kind)
        if dtype == pl.Date:
            return _from_ticks(values.cast(pl.Datetime("ms")), 1000, Kind.DATE)
        if dtype == pl.Time:
            return _from_ticks(values, 10**9, Kind.CLOCK)
        if dtype.is_float():  # by its shortest spelling, so that 0.3 - 0.1 is 0.2
            plain = dtype == pl.Float64 and not self.formatted
            if plain and (quick := millionths_of(values.to_numpy())):
                return quick
            values = values.fill_nan(None).cast(pl.String)
        text = values if dtype.is_integer() else as_strings(values, "")
        quick = None if self.formatted else self._quick(text, typed=dtype.is_numeric())
        return quick or self._careful(tidy(text.cast(pl.String).fill_null("")))

    def fits(self, samples: list[str]) -> bool:
        return not samples or 2 * (
            self.parse(pl.Series(samples)).kind > Kind.UNREADABLE
        ).sum() > len(samples)

    def _quick(self, text: pl.Series, *, typed: bool) -> Parsed | None:
        """A batch that is all plain numbers or all one ISO form."""
        head = text.head(100)
        if head.cast(pl.Int64, strict=False).null_count() == head.null_count():
            whole = text.cast(pl.Int64, strict=False)
            if whole.null_count() == text.null_count():
                return _from_ticks(whole, 1, Kind.NUMBER)
        if text.dtype != pl.String:
            return None
        if iso := None if self._fixed else _ISO.fullmatch(text.drop_nulls()[0]):
            return _from_iso(text, *iso.groups(""))
        if self._tally.mark == Kind.COMMA and not typed:
            return None
        parsed = plain_numbers(text)
        blank = text.is_null().to_numpy()
        if not ((parsed.kind == Kind.NUMBER) | blank).all():
            return None
        if not typed and parsed.fraction is not None:
            np.putmask(parsed.kind, parsed.fraction != 0, Kind.POINT)
            small = np.flatnonzero((parsed.whole >= 1) & (parsed.whole < 1000))
            three_places = text.gather(small).str.slice(-4, 1) == "."
            parsed.kind[small[three_places.to_numpy()]] = Kind.POINT_OR_THOUSANDS
        parsed.kind[blank] = Kind.BLANK
        return parsed

    def _careful(self, text: pl.Series) -> Parsed:
        kind = (~text.is_in(NO_VALUE)).to_numpy().astype(np.uint8)  # BLANK or UNREADABLE
        whole, fraction, shift, year_first = np.zeros((4, len(text)), np.int64)
        parsed = Parsed(kind, whole, fraction, shift, np.zeros(len(text), bool), year_first)
        parsers, probe = self._parsers, text.filter(kind > 0).head(8)
        if len(text) > 1000:
            parsers = sorted(parsers, key=lambda way: (way(probe).kind == Kind.UNREADABLE).sum())
        for parse in parsers:
            rows = np.flatnonzero(kind == Kind.UNREADABLE)
            if not len(rows):
                break
            found = parse(text.gather(rows))
            good = found.kind > Kind.UNREADABLE
            for target, part in zip(parsed, found, strict=True):
                if target is not None and part is not None:
                    target[rows[good]] = part[good]
        return parsed

    def _first(self, kinds: range) -> Kind:
        seen = (kind for kind in self.examples if kind in kinds)
        return min(seen, key=self.examples.__getitem__)

    def _settle_mixture(self, times: Times, example: Callable[[Kind], str]) -> None:
        """A few strays count as unreadable. More than that, and neither kind can be trusted."""
        families = [range(Kind.NUMBER, Kind.DATE), range(Kind.DATE, len(Kind))]
        if self._counts[families[1]].any() and self._counts[Kind.NUMBER]:
            unset = (times.kind == Kind.NUMBER) & np.isin(times.whole, (0, -1))
            times.kind[unset] = Kind.BLANK
            self._counts[Kind.NUMBER] -= np.count_nonzero(unset)
        minor, major = sorted(families, key=lambda kinds: self._counts[kinds].sum())
        strays = self._counts[minor].sum()
        if not strays:
            return
        if 20 * strays > self._counts[major].sum():
            raise InputError(
                f"{example(self._first(minor))} is another kind of time than "
                f"{example(self._first(major))}. Write all times one way, or pass --time-format "
                "to keep the rows of one kind."
            )
        stray = self.examples[self._first(minor)]
        self.examples[Kind.UNREADABLE] = min(self.examples.get(Kind.UNREADABLE, stray), stray)
        times.kind[(times.kind >= minor.start) & (times.kind < minor.stop)] = Kind.UNREADABLE
        self._counts[minor] = 0

    def _settle_day_and_month(self, times: Times, example: Callable[[Kind], str]) -> None:
        seen = self._counts > 0
        if seen[Kind.YEAR_IN_DOUBT] or self._may_have_year_first(times):
            formats = _formats(self.examples[Kind.YEAR_IN_DOUBT][1], "ymd", "dmy", "mdy")
            raise InputError(
                f"{example(Kind.YEAR_IN_DOUBT)} could have its year first or last. "
                f"Pass --time-format {formats}."
            )
        if seen[Kind.DAY_FIRST] and seen[Kind.MONTH_FIRST]:
            raise InputError(
                f"{example(Kind.DAY_FIRST)} has the day first, but {example(Kind.MONTH_FIRST)} "
                "has the month first. Write all dates one way, or pass --time-format to keep the "
                "rows of one kind."
            )
        if seen[Kind.DAY_OR_MONTH] and seen[Kind.MONTH_FIRST]:
            times.whole += self._shift.take(len(times.whole)) * np.int64(DAY)
        elif seen[Kind.DAY_OR_MONTH] and not seen[Kind.DAY_FIRST]:
            text = self.examples[Kind.DAY_OR_MONTH][1]
            a, b = (int(part) for part in [*re.findall(r"\d{1,2}", text), "1", "1"][:2])
            months = [*calendar.month_name, *[""] * 99]
            raise InputError(
                f"{example(Kind.DAY_OR_MONTH)} could be {a} {months[b]} or {b} {months[a]}. "
                f"Pass --time-format {_formats(text, 'dmy', 'mdy')}."
            )

    def _may_have_year_first(self, times: Times) -> bool:
        """Days in the place of years scatter dates over decades, which rules that reading out."""
        dates = times.whole[times.kind >= Kind.DATE] // DAY if self._year_first else ()
        if not len(dates) or -1 in self._year_first:
            return False
        span, other = int(np.ptp(dates)), max(self._year_first) - min(self._year_first)
        return other < min(10 * span, span + 20 * 365)

    def _settle_decimal_mark(self, times: Times, example: Callable[[Kind], str]) -> None:
        for kind in self._tally.thousands(example):
            rows = times.kind == kind
            times.whole[rows] *= 1000
            if times.fraction is not None:
                times.whole[rows] += times.fraction[rows] // (ONE // 1000)
                times.fraction[rows] = 0


def _from_ticks(values: pl.Series, per_unit: int, kind: Kind) -> Parsed:
    kinds = values.is_not_null().to_numpy() * np.uint8(kind)
    ticks = values.to_physical().fill_null(0).to_numpy()
    if per_unit == 1:
        return Parsed(kinds, ticks)
    whole = ticks // per_unit
    return Parsed(kinds, whole, (ticks - whole * per_unit) * (ONE // per_unit))


def _from_iso(text: pl.Series, between: str, zone: str) -> Parsed | None:
    """Dates laid out like the first."""
    form = f"%Y-%m-%d{between}%H:%M:%S%.f" + (zone if zone in ("", " UTC") else "%#z")
    if between == "T" and (zone == "Z" or len(zone) > 4):
        form = "%+"  # the same, and quicker
    dates = text.str.to_datetime(form, time_unit="ns", strict=False, cache=False)
    # Polars wraps around in years that nanoseconds cannot hold, and keeps only nine places.
    if (
        dates.null_count() > text.null_count()
        or not "1900" <= str(text.min()) <= str(text.max()) < "2100"
    ):
        return None
    if (text.str.len_bytes() > 29).any() and text.str.contains(r"\.[0-9]{10}").any():
        return None
    return _from_ticks(dates, 10**9, Kind.DATE)._replace(zoned=np.full(len(text), bool(zone)))


def _formats(text: str, *orders: str) -> str:
    """The formats that a date like `text` could have, for a message."""
    named = re.match(r"\D*\d+(\W{0,3})[^\W\d]{3,}\.?(\W{0,3})(\d+)", text)
    found = named or re.search(r"\d+(\D{1,3})\d+(\D{1,3})(\d+)", text)
    first, second, year = found.groups() if found else ("/", "/", "2000")
    codes = {"d": "%d", "m": "%b" if named else "%m", "y": "%Y" if len(year) > 2 else "%y"}
    orders = orders[:2] if named else orders
    return " or ".join(
        f'"{codes[a]}{first}{codes[b]}{second}{codes[c]}"' for a, b, c in map(tuple, orders)
    )
