"""The ways of writing a date or a clock, each parsed exactly into whole units and a fraction."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Ints
from playprint.errors import InputError, quoted
from playprint.logs.number_parsers import ONE, Kind, Parsed, ints, kinds_of, local_numbers

DAY = 86_400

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
_DAY_MONTH_NAME = rf"{_WEEKDAY}{_D}\.?(?:[-/ ]| de )?(?P<m>{_NAME})\.?,?(?:[-/ ]| de )?{_Y}{_TAIL}"
_DATES = [
    rf"(?P<Y>[0-9]{{4}})[-/.年년] ?(?P<m>[0-9]{{1,2}}|{_NAME})[-/.月월] ?{_D}[.日일]?{_TAIL}",
    rf"{_WEEKDAY}(?P<a>[0-9]{{1,2}})(?P<mark>[-/.]) ?(?P<b>[0-9]{{1,2}})[-/.] ?{_Y}{_TAIL}",
    _DAY_MONTH_NAME,
    rf"{_WEEKDAY}(?P<m>{_NAME})\.?[-/ ]{_D},?[-/ ]{_Y}{_TAIL}",
    rf"{_WEEKDAY}(?P<m>{_NAME}) {_D} {_TIME}{_ZONE} (?P<Y>[0-9]{{4}})",
    r"(?P<Y>[0-9]{4})(?P<m>[0-9]{2})(?P<d>[0-9]{2})[t _-](?P<H>[0-9]{1,2}):?(?P<M>[0-9]{2})"
    rf"(?::?(?P<S>[0-9]{{2}})(?:[.,](?P<f>[0-9]+))?)?(?: ?{_HALF})?{_ZONE}",
]
_CLOCKS = [
    rf"(?P<H>[0-9]{{1,2}}):(?P<M>[0-9]{{2}})(?::{_SECONDS})? ?{_HALF}{_ZONE}",
    r"(?P<minus>-)?(?:(?P<days>[0-9]{1,5})(?: days?,? |\.))?(?P<H>[0-9]{1,6}):(?P<M>[0-9]{1,2})"
    rf":{_SECONDS}{_ZONE}",
    r"(?P<minus>-)?(?P<M>[0-9]{1,6})(?P<bare>:)(?P<S>[0-9]{2})(?:[.,](?P<f>[0-9]+))?",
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
            f'"%d/%m/%Y %H:%M:%S"; got {quoted(time_format)}.'
        )
    if not dated and set(groups) & set("Ymd"):
        raise InputError(
            f"--time-format needs both %d and %m for a date; got {quoted(time_format)}."
        )
    if set(groups) <= set("Ymd"):
        pattern += _TAIL
    return partial(_by_pattern, pattern)


def _full_year(short: Ints) -> Ints:
    return short + np.where(short < 69, 2000, 1900)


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

    hour, minute, second = (ints(part(name)) for name in "HMS")
    good = parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    good = good & (second <= 60) & ((minute < 60) | ~has("H")) & ((hour <= 12) | ~has("p"))
    hour = np.where(has("p"), hour % 12 + 12 * ints(part("p") == "p"), hour)
    named = part("zone").replace_strict(_ZONE_MINUTES, default=0, return_dtype=pl.Int64)
    offset = (ints(part("zh")) * 60 + ints(part("zm"))) * (1 - 2 * ints(part("sign") == "-"))
    minute = minute - np.where(has("sign"), offset, ints(named))
    whole = ints(part("days")) * DAY + hour * 3600 + minute * 60 + second
    fraction = ints(part("f").str.slice(0, 18).str.pad_end(18, "0"))
    if "m" not in parts and "a" not in parts:
        minus = has("minus")
        whole = np.where(minus, -whole - (fraction > 0), whole)
        kinds = kinds_of(good, Kind.CLOCK)
        kinds[good & has("bare") & ~has("f")] = Kind.MINUTES
        return Parsed(kinds, whole, np.where(minus, -fraction % ONE, fraction))
    good &= hour <= 24
    short = ~has("Y") | (ints(part("Y").str.len_bytes()) == 2)
    year = ints(part("Y"))
    year = np.where(short, _full_year(year), year)
    zoned = has("zone") | has("sign") | has("utc")
    if "m" in parts:
        numbers = {name: _month(name) for name in part("m").drop_nulls().unique()[:200]}
        month = ints(part("m").replace_strict(numbers, default=0, return_dtype=pl.Int64))
        days, real = _days(year, month, ints(part("d")))
        year_first = None
        if pattern == _DAY_MONTH_NAME:
            by_year, fits = _days(_full_year(ints(part("d"))), month, year % 100)
            year_first = np.where(good & real, np.where(fits & short, by_year, -1), 0)
        kinds = kinds_of(good & real, Kind.DATE)
        return Parsed(kinds, whole + days * DAY, fraction, None, zoned, year_first)
    first, middle = ints(part("a")), ints(part("b"))
    (by_day, day_fits), (by_month, month_fits) = (
        _days(year, middle, first),
        _days(year, first, middle),
    )
    # A short year may lead instead, which dashes suggest.
    by_year, year_fits = _days(_full_year(first), middle, year % 100)
    year_fits &= short
    doubt = year_fits & ((ints(part("mark") == "-") == 1) | ~(day_fits | month_fits))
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
    year_first = np.where(good, np.where(year_fits, by_year, -1), 0)
    return Parsed(kind, whole + days * DAY, fraction, shift, zoned, year_first)


PARSERS: list[Parser] = [local_numbers, *(partial(_by_pattern, each) for each in _DATES + _CLOCKS)]
"""No two of these read one value differently, so they may be tried in any order."""
