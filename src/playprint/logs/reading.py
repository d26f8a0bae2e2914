"""How to read a log: `read_log`'s options, checked, and as a model stores them."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from playprint.errors import InputError, check_choice, quoted
from playprint.play.text import clean

LAYOUTS = ("events", "rows")
ONE_COLUMN = ("time", "session", "label", "split_by", "match")
_NOT_STORED = {"split_by", "match"}

_LISTS = ("player", "action", "fields", "where", "ignore", "found")
_TEXTS = (*ONE_COLUMN, "time_format", "encoding")
_CONDITION = re.compile(r"(.+?)(!=|==?)(.*)", re.DOTALL)


class Condition(NamedTuple):
    column: str
    equal: bool
    value: str

    @classmethod
    def parse(cls, text: str) -> Condition:
        found = _CONDITION.fullmatch(text)
        if not found or not clean(found[1]) or found[1].endswith(("<", ">")):
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE; got {quoted(text)}.")
        return cls(clean(found[1]), found[2] != "!=", clean(found[3]))


@dataclass(frozen=True)
class Reading:
    player: tuple[str, ...] = ()
    action: tuple[str, ...] = ()
    time: str | None = None
    """Blank if the log is to be read without times."""
    session: str | None = None
    label: str | None = None
    split_by: str | None = None
    match: str | None = None
    fields: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    layout: str = "events"
    time_format: str | None = None
    encoding: str | None = None
    session_gap: float | None = None
    found: tuple[str, ...] = ()
    """The player, action and any time column that were found without being named."""
    remembered: frozenset[str] = frozenset()
    """The options that a model remembered. They give way if the log does not fit them."""

    @property
    def conditions(self) -> list[Condition]:
        return [Condition.parse(text) for text in self.where]

    @property
    def named(self) -> dict[str, tuple[str, ...]]:
        """The columns named for each role."""
        single = {role: (name,) for role in ONE_COLUMN if (name := getattr(self, role))}
        several = {
            "player": self.player,
            "action": self.action,
            "field": self.fields,
            "where": tuple(condition.column for condition in self.conditions),
        }
        return {role: names for role, names in (several | single).items() if names}

    def stored(self) -> dict[str, Any]:
        """What a model remembers, ready for JSON."""
        return {
            option: list(value) if option in _LISTS else value
            for option, value in vars(self).items()
            if option not in ("remembered", *_NOT_STORED) and value != getattr(Reading, option)
        }


def reading_of(options: Mapping[str, Any], remembered: Any = None) -> Reading:
    """The user's options, and for those that were left out, a model's."""
    given = _checked(options)
    earlier = _checked(check_reading(remembered))
    kept = {option: value for option, value in earlier.items() if option not in given}
    if {"player", "action", "time"} & given.keys():
        kept.pop("found", None)
    if "time" in given or "time_format" in given:
        kept.pop("layout", None)
    if options.get("labels_file") is not None:
        kept.pop("label", None)
    if "ignore" in given:
        given["ignore"] = tuple(dict.fromkeys(given["ignore"] + earlier.get("ignore", ())))
    if given.get("layout") == "rows":
        if given.keys() & {"time", "time_format", "session_gap", "fields"}:
            raise InputError(
                "--layout rows has no times or fields. Leave out --time, --time-format, "
                "--session-gap and --field."
            )
        kept = {option: value for option, value in kept.items() if "time" not in option}
    return Reading(**given, **kept, remembered=frozenset(kept))


def check_reading(value: Any) -> dict[str, Any]:
    """A stored reading, refused unless `read_log` could have made it."""
    if value is None:
        return {}
    known = {*_LISTS, *_TEXTS, "layout", "session_gap"} - _NOT_STORED
    if not isinstance(value, Mapping) or not value.keys() <= known:
        raise InputError(f"remembered must be a model's reading_; got {quoted(value)}.")
    return Reading(**_checked(value)).stored()


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. A blank `fields` or `where` is given, and holds nothing."""
    given: dict[str, Any] = {}
    for option in _TEXTS:
        if (value := options.get(option)) is not None:
            given[option] = value if (option, value) == ("time", "") else _text(option, value)
    for option in _LISTS:
        value = options.get(option)
        several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        items = [] if value is None else list(value) if several else [value]
        if option == "ignore":
            items = [text for item in items if (text := clean(str(item)))]
        if option in ("fields", "where") and items == [""]:
            given[option] = ()
        elif items:
            given[option] = tuple(dict.fromkeys(clean(_text(option, item)) for item in items))
    for condition in given.get("where", ()):
        Condition.parse(condition)
    check_choice("layout", layout := options.get("layout", "events"), LAYOUTS)
    if layout != "events":
        given["layout"] = layout
    if (gap := options.get("session_gap")) is not None:
        if isinstance(gap, bool) or not isinstance(gap, numbers.Real) or not float(gap) > 0:
            raise InputError(f"session_gap must be a number of seconds above 0; got {quoted(gap)}.")
        given["session_gap"] = float(gap) if math.isfinite(gap) else None
    try:
        "".encode(given.get("encoding", "utf-8"))
    except (LookupError, ValueError):
        raise InputError(
            f"encoding must be a name such as utf-8 or cp1252; got {quoted(given['encoding'])}."
        ) from None
    return given


def _text(option: str, value: object) -> str:
    if not (isinstance(value, str) and clean(value)):
        raise InputError(f"{option} must be text that is not blank; got {quoted(value)}.")
    return value
