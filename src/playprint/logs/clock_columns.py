"""Which columns order the events: the time, other clocks, their parts, and the sequence number."""

from __future__ import annotations

import re

from playprint.errors import InputError, listing, quoted, warn
from playprint.logs.columns import Finder
from playprint.logs.synonyms import (
    COMMON,
    RESTART_KEYS,
    SUBSECOND,
    looks_exact,
    looks_like_time,
    most_match,
)
from playprint.play.text import name_key

NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_TIME_OF_DAY = re.compile(
    r"([01]?\d|2[0-3]):\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|utc|[+-][\d:]+)?", re.I
)
_ELAPSED = re.compile(r"-?(\d+([.,]\d+)?(e[+-]?\d+)?|[\d:]*:[\d.,]+)", re.I)
_SECONDS = re.compile(r"(epoch)?sec(ond)?s?$")
_MOST_CLOCKS = 3  # beside the time; each is parsed in every row, so this bounds the cost


def take_clock(finder: Finder, *, timeless: bool) -> None:
    samples, roles = finder.samples, finder.roles
    finder.columns.settled_time = "time" in roles
    dates = [group[0] for group in finder.ranked("date", COMMON["date"], finder.keys)]
    dates = [column for column in dates if samples[column]]
    taken = [column for columns in roles.values() for column in columns]
    likely = [c for c, values in samples.items() if c not in taken and looks_like_time(c, values)]
    exact = [column for column in likely if looks_exact(samples[column])]
    if not timeless:
        _take_time(finder, dates, likely, exact)
    if "time" in roles:
        _take_subsecond(finder)
    for column, *_ in finder.ranked("order", COMMON["order"], finder.keys):
        if most_match(NUMBER, samples[column]):
            roles.setdefault("order", [column])
    clock = roles.get("time", roles.get("order"))
    if not clock or "date" in roles or not _is_elapsed(samples[clock[-1]]):
        return
    # A clock that is no date may start again, which only the whole log can show.
    if "time" in roles:
        others = [c for c, *_ in finder.ranked("time", COMMON["time"], finder.keys) if samples[c]]
        clocks = dates if finder.columns.settled_time else [*exact, *others, *dates, *likely]
        clocks = [c for c in dict.fromkeys(clocks) if [c] not in (clock, roles.get("subsecond"))]
        if clocks:
            roles["other_clock"] = clocks[:_MOST_CLOCKS]
    for names in RESTART_KEYS:
        nested = [name for name in names if name in COMMON["session"]]
        found = finder.ranked("", names, finder.keys) + finder.ranked("", nested, finder.leaves)
        for column in [column for column, *_ in found if samples[column]][:1]:
            roles.setdefault("restart", []).append(column)


def _take_time(finder: Finder, dates: list[str], likely: list[str], exact: list[str]) -> None:
    table, samples, roles = finder.table, finder.samples, finder.roles
    # A nested time, such as a lap's, may be anything, unless it stands beside the action.
    finder.take("time", {c: key for c, key in finder.keys.items() if _is_outer(c) and samples[c]})
    if any("." not in column for column in exact) and "." not in roles["action"][0]:
        exact = [column for column in exact if "." not in column]
    elif "time" not in roles:
        _take_nested_time(finder, [*exact, *dates])
    if "time" in roles:
        times = samples[roles["time"][0]]
        if dates and most_match(_TIME_OF_DAY, times) and len(samples[dates[0]][0]) >= 6:
            roles["date"] = dates[:1]
    elif dates and (dates[0] in exact or set(likely) <= set(dates)):
        roles["time"] = dates[:1]
    elif len(exact) == 1:
        roles["time"] = exact
        warn(
            f"Took {quoted(exact[0])} as the time, going by its values. "
            "If that is wrong, pass --time."
        )
    elif exact:
        raise InputError(
            f"{table.name}: cannot tell which of {listing(exact)} holds the time. "
            f"Pass --time COLUMN. {table.describe()}"
        )
    elif likely := [column for column in likely if column not in finder.columns.fields.values()]:
        roles["other_clock"] = likely[:_MOST_CLOCKS]


def _take_nested_time(finder: Finder, dates: list[str]) -> None:
    """Dates that vary outrank a nested duration that does not stand beside the action."""
    finder.take("time")
    column, action = finder.roles.get("time", [""])[0], finder.roles["action"][0]
    parent, values = column.rpartition(".")[0], finder.samples.get(column, [])
    if not parent or parent == action.rpartition(".")[0]:
        return
    if _is_elapsed(values) and not most_match(_TIME_OF_DAY, values):
        for date in [date for date in dates if len(set(finder.samples[date])) > 1][:1]:
            finder.roles["time"] = [date]


def _take_subsecond(finder: Finder) -> None:
    stems = {finder.keys[column] for column in finder.roles["time"]}
    stems |= {"", *(_SECONDS.sub("", key) for key in stems)}
    for column in [column for column in finder.samples if column not in finder.columns.used]:
        unit = SUBSECOND.fullmatch(finder.keys[column])
        if unit and unit[1] in stems and most_match(NUMBER, finder.samples[column]):
            finder.roles.setdefault("subsecond", [column])


def _is_outer(column: str) -> bool:
    """Whether a time is a top-level column, or its seconds."""
    parent, _, leaf = column.rpartition(".")
    return not parent or ("." not in parent and bool(_SECONDS.search(name_key(leaf))))


def _is_elapsed(values: list[str]) -> bool:
    return most_match(_ELAPSED, values) and not looks_exact(values)
