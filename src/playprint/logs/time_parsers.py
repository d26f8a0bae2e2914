"""The ways of writing a time, each parsed exactly into whole units and a fraction."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import InputError

ONE = 10**18
"""Fractions count in this many parts of a unit."""
DAY = 86_400

Ints = NDArray[np.int64]


class Kind(IntEnum):
    """What a value is, and what it shows of its column's conventions."""

    BLANK = 0
    UNREADABLE = 1
    NUMBER = 2
    POINT = 3  # 1.5 or 1,234.5
    COMMA = 4  # 1,5 or 1.234,5
    POINT_OR_THOUSANDS = 5  # 1.234, held as a fraction
    COMMA_OR_THOUSANDS = 6  # 1,234, likewise
    CLOCK = 7
    DATE = 8
    DAY_FIRST = 9
    MONTH_FIRST = 10
    DAY_OR_MONTH = 11  # held as day first
    YEAR_IN_DOUBT = 12  # 26-03-01


@dataclass(frozen=True)
class Parsed:
    kind: NDArray[np.uint8]
    whole: Ints
    fraction: Ints | None = None
    shift: Ints | None = None
    """Days to add if the month comes first."""
    zoned: NDArray[np.bool_] | None = None


Parser = Callable[[pl.Series], Parsed]

_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "ru", "tr", "pl"]
_MONTH_LOCK = threading.Lock()  # dateparser keeps its settings in globals
_ZONE_MINUTES = {
    name: round(hours * 60)
    for hours, names in {
        -8: "pst", -7: "pdt mst", -6: "mdt cst", -5: "cdt est", -4: "edt", 0: "z ut utc gmt wet",
        1: "bst west cet mez", 2: "cest eet mesz", 3: "eest msk", 5.5: "ist", 8: "sgt hkt",
        9: "jst kst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt",
    }.items()
    for name in names.split()
}  # fmt: skip

_NAME = r"\p{L}{3,12}"
_WEEKDAY = r"(?:\p{L}{2,12}\.?,? )?"
_HALF = r"(?P<p>[ap])\.? ?m\.?"
_OFFSET = r"(?P<sign>[+-])(?P<zh>[0-9]{2}|[0-9])(?::?(?P<zm>[0-9]{2}))?"
_ZONE = (
    rf"(?: ?(?P<zone>{'|'.join(_ZONE_MINUTES)}))?"
    rf"(?: ?{_OFFSET}(?: [a-z]{{3,4}})?)?(?: ?[(\[].*)?"
)
_SECONDS = r"(?P<S>[0-9]{1,2})(?:[.,:](?P<f>[0-9]+))?"
_TIME = rf"(?P<H>[0-9]{{1,2}})[:.h-](?P<M>[0-9]{{2}})(?:[:.-]{_SECONDS})?(?: ?{_HALF})?"
_THEN = r"(?:[t_:-]|,? (?:at |um |à |- )?)"
_TAIL = f"(?:{_THEN}{_TIME})?{_ZONE}"
_D, _Y = "(?P<d>[0-9]{1,2})(?:st|nd|rd|th|er)?", "(?P<Y>[0-9]{4}|[0-9]{2})"
_DATES = [
    rf"(?P<Y>[0-9]{{4}})[-/.年년] ?(?P<m>[0-9]{{1,2}}|{_NAME})[-/.月월] ?{_D}[.日일]?{_TAIL}",
    rf"{_WEEKDAY}(?P<a>[0-9]{{1,2}})(?P<mark>[-/.]) ?(?P<b>[0-9]{{1,2}})[-/.] ?{_Y}{_TAIL}",
    rf"{_WEEKDAY}{_D}\.?(?:[-/ ]| de )?(?P<m>{_NAME})\.?,?(?:[-/ ]| de )?{_Y}{_TAIL}",
    rf"{_WEEKDAY}(?P<m>{_NAME})\.?[-/ ]{_D},?[-/ ]{_Y}{_TAIL}",
    rf"{_WEEKDAY}(?P<m>{_NAME}) {_D} {_TIME}{_ZONE} (?P<Y>[0-9]{{4}})",
    r"(?P<Y>[0-9]{4})(?P<m>[0-9]{2})(?P<d>[0-9]{2})[t _-](?P<H>[0-9]{1,2}):?(?P<M>[0-9]{2})"
    rf"(?::?(?P<S>[0-9]{{2}})(?:[.,](?P<f>[0-9]+))?)?(?: ?{_HALF})?{_ZONE}",
]
_CLOCKS = [
    rf"(?P<H>[0-9]{{1,2}}):(?P<M>[0-9]{{2}})(?::{_SECONDS})? ?{_HALF}{_ZONE}",
    r"(?P<minus>-)?(?:(?P<days>[0-9]{1,5})(?: days?,? |\.))?(?P<H>[0-9]{1,6}):(?P<M>[0-9]{1,2})"
    rf":{_SECONDS}{_ZONE}",
    r"(?P<minus>-)?(?P<M>[0-9]{1,6}):(?P<S>[0-9]{2})(?:[.,](?P<f>[0-9]+))?",
]
_DIRECTIVES = {
    "Y": "(?P<Y>[0-9]{4})",
    "y": "(?P<Y>[0-9]{2})",
    **{code: f"(?P<{code}>[0-9]{{1,2}})" for code in "mdHMS"},
    "e": "(?P<d>[0-9]{1,2})",
    "I": "(?P<H>[0-9]{1,2})",
    **dict.fromkeys("bBh", rf"(?P<m>{_NAME})\.?"),
    **dict.fromkeys("aA", r"\p{L}+\.?"),
    **dict.fromkeys("pP", _HALF),
    "f": "(?P<f>[0-9]+)",
    ".f": r"(?:\.(?P<f>[0-9]+))?",
    "z": f"(?:(?P<utc>z)|{_OFFSET})",
    "Z": "(?P<zone>[a-z]{1,5})",
    "%": "%",
}


def tidy(text: pl.Series) -> pl.Series:
    """Lower case, plain digits and single spaces, which is all that the patterns here know."""
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace_all("\u2212", "-")
    return (
        text.str.replace_all(r"[\s\x00\p{Cf}]{2,}|[^\S ]|[\x00\p{Cf}]", " ")
        .str.strip_chars()
        .str.to_lowercase()
    )


def plain_numbers(values: pl.Series) -> Parsed:
    """Numbers as programs write them, or a numeric column."""
    if short := _short_numbers(values):
        return short
    exact = values.cast(pl.Decimal(38, 18), strict=False).to_physical()
    one = pl.Series([ONE], dtype=pl.Int128)
    whole = (exact // one).cast(pl.Int64, strict=False)
    fraction = (exact - whole.cast(pl.Int128) * one).cast(pl.Int64)
    return Parsed(
        _kinds(whole.is_not_null().to_numpy(), Kind.NUMBER), _ints(whole), _ints(fraction)
    )


def _short_numbers(text: pl.Series) -> Parsed | None:
    """Through floats, which is exact for up to 15 digits and twice as fast as decimals."""
    if text.dtype != pl.String or text.null_count() or (text.str.len_bytes() > 16).any():
        return None
    floats = text.cast(pl.Float64, strict=False).to_numpy()
    if not (np.abs(floats) < 4e9).all():
        return None
    millionths = np.rint(floats * 1e6)
    if not (millionths / 1e6 == floats).all():
        return None
    ticks = millionths.astype(np.int64)
    whole = ticks // 10**6
    return Parsed(
        np.full(len(text), Kind.NUMBER, np.uint8), whole, (ticks - whole * 10**6) * 10**12
    )


def local_numbers(text: pl.Series) -> Parsed:
    """Numbers with either decimal mark, and perhaps with their thousands set apart."""

    def fits(mark: str, groups: str) -> NDArray[np.bool_]:
        whole = f"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{groups} '\u2019][0-9]{{3}})+)"
        return text.str.contains(f"^[+-]?{whole}(?:[{mark}][0-9]*)?(?:e[+-]?[0-9]+)?$").to_numpy()

    point, comma = fits(".", ","), fits(",", ".")
    has_point, has_comma = (text.str.contains(m, literal=True).to_numpy() for m in ".,")
    kind = np.select(
        [point & comma & has_point, point & comma & has_comma, point & comma, point, comma],
        [Kind.POINT_OR_THOUSANDS, Kind.COMMA_OR_THOUSANDS, Kind.NUMBER, Kind.POINT, Kind.COMMA],
        Kind.UNREADABLE,
    ).astype(np.uint8)
    by_comma = pl.Series((kind == Kind.COMMA) | (kind == Kind.COMMA_OR_THOUSANDS))
    swapped = text.str.replace_all("[. '\u2019]", "").str.replace(",", ".")
    number = plain_numbers(swapped.zip_with(by_comma, text.str.replace_all("[, '\u2019]", "")))
    kind[number.kind == Kind.UNREADABLE] = Kind.UNREADABLE
    return Parsed(kind, number.whole, number.fraction)


def format_parser(time_format: str) -> Parser:
    """The parser for a strftime format. A format without a clock still reads one that follows."""
    expanded = time_format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    expanded = expanded.replace("%R", "%H:%M").replace("%D", "%m/%d/%y")
    pattern = ""
    for code, literal in re.findall(r"%[-#:]?(\.?[369]?.?)|([^%]+)", " ".join(expanded.split())):
        code = re.sub("[369]", "", code)
        if not literal and code not in _DIRECTIVES:
            raise InputError(
                f'--time-format does not know "%{code}". It takes '
                f"{' '.join('%' + each for each in _DIRECTIVES)}."
            )
        pattern += pl.escape_regex(literal.lower()) if literal else _DIRECTIVES[code]
    groups = re.findall(r"\?P<(\w+)>", pattern)
    dated = {"m", "d"} <= set(groups)
    if len(set(groups)) < len(groups) or not (dated or set(groups) & set("HMS")):
        raise InputError(
            "--time-format must give a day and month or a clock, and each part once, as in "
            f'"%d/%m/%Y %H:%M:%S"; got "{time_format}".'
        )
    if not dated and set(groups) & set("Ymd"):
        raise InputError(f'--time-format needs both %d and %m for a date; got "{time_format}".')
    if set(groups) <= set("Ymd"):
        pattern += _TAIL
    return partial(_by_pattern, pattern)


def _kinds(good: NDArray[np.bool_], kind: Kind) -> NDArray[np.uint8]:
    return np.where(good, np.uint8(kind), np.uint8(Kind.UNREADABLE))


def _ints(values: pl.Series) -> Ints:
    return values.cast(pl.Int64, strict=False).fill_null(0).to_numpy()


def _days(year: Ints, month: Ints, day: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """Days since 1970, and whether there is such a date. Year 1 and the like mean "unknown"."""
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    first, following = (each.astype("M8[D]").astype(np.int64) for each in (months, months + 1))
    days = first + day - 1
    real = (month >= 1) & (month <= 12) & (day >= 1) & (days < following)
    return days, real & (year > 1601) & (year < 9999)


@lru_cache(1000)
def _month(name: str) -> int:
    """A month's number, or 0."""
    if name.isdigit():
        return int(name)
    import dateparser  # type: ignore[import-untyped]

    with _MONTH_LOCK:
        date = dateparser.parse(
            f"15 {name} 2001",
            languages=_LANGUAGES,
            settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True},
        )
    return date.month if date else 0


def _by_pattern(pattern: str, text: pl.Series) -> Parsed:
    parts = text.str.extract_groups(f"^{pattern}$").struct.unnest()
    nothing = pl.Series(dtype=pl.String).clear(len(text))

    def part(name: str) -> pl.Series:
        return parts.get_column(name, default=nothing)

    def has(name: str) -> NDArray[np.bool_]:
        return part(name).is_not_null().to_numpy()

    hour, minute, second = (_ints(part(name)) for name in "HMS")
    good = parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    good = good & (second <= 60) & ((minute < 60) | ~has("H")) & ((hour <= 12) | ~has("p"))
    hour = np.where(has("p"), hour % 12 + 12 * _ints(part("p") == "p"), hour)
    named = part("zone").replace_strict(_ZONE_MINUTES, default=0, return_dtype=pl.Int64)
    offset = (_ints(part("zh")) * 60 + _ints(part("zm"))) * (1 - 2 * _ints(part("sign") == "-"))
    minute = minute - np.where(has("sign"), offset, _ints(named))
    whole = _ints(part("days")) * DAY + hour * 3600 + minute * 60 + second
    fraction = _ints(part("f").str.slice(0, 18).str.pad_end(18, "0"))
    if "m" not in parts and "a" not in parts:
        minus = has("minus")
        whole = np.where(minus, -whole - (fraction > 0), whole)
        return Parsed(_kinds(good, Kind.CLOCK), whole, np.where(minus, -fraction % ONE, fraction))
    good &= hour <= 24
    short = ~has("Y") | (_ints(part("Y").str.len_bytes()) == 2)
    year = _ints(part("Y"))
    year = year + short * np.where(year < 69, 2000, 1900)
    zoned = has("zone") | has("sign") | has("utc")
    if "m" in parts:
        numbers = {name: _month(name) for name in part("m").drop_nulls().unique()[:200]}
        month = _ints(part("m").replace_strict(numbers, default=0, return_dtype=pl.Int64))
        days, real = _days(year, month, _ints(part("d")))
        return Parsed(_kinds(good & real, Kind.DATE), whole + days * DAY, fraction, None, zoned)
    first, middle = _ints(part("a")), _ints(part("b"))
    (by_day, day_fits), (by_month, month_fits) = (
        _days(year, middle, first),
        _days(year, first, middle),
    )
    # A short year may lead instead: dashes suggest it, as does a last part that varies the more.
    doubt = good & short & _days(first + 2000, middle, year % 100)[1]
    if len(np.unique(year[doubt])) <= len(np.unique(first[doubt])):
        doubt &= _ints(part("mark") == "-") == 1
    kind = np.select(
        [~good, doubt, day_fits & (first == middle), day_fits & month_fits, day_fits, month_fits],
        [
            Kind.UNREADABLE,
            Kind.YEAR_IN_DOUBT,
            Kind.DATE,
            Kind.DAY_OR_MONTH,
            Kind.DAY_FIRST,
            Kind.MONTH_FIRST,
        ],
        Kind.UNREADABLE,
    ).astype(np.uint8)
    days = np.where(day_fits, by_day, by_month)
    shift = np.where(kind == Kind.DAY_OR_MONTH, by_month - by_day, 0)
    return Parsed(kind, whole + days * DAY, fraction, shift, zoned)


PARSERS: list[Parser] = [local_numbers, *(partial(_by_pattern, each) for each in _DATES + _CLOCKS)]
"""No two of these read one value differently, so they may be tried in any order."""
