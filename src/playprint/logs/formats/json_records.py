"""Where the events are in a JSON value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from playprint.errors import listing, warn
from playprint.logs.place_columns import PLACE_COLUMNS
from playprint.logs.synonyms import EVENT_LISTS, name_keys
from playprint.logs.table import Request
from playprint.play.text import name_key

_INHERITED = {"player", "label", "session", "split_by", "match", "where", "field"}
_WRAPPERS = (*EVENT_LISTS, *name_keys("event payload record row rows item fields message source"))


class Unwrapper:
    """Finds the events inside an envelope, a player's record or a data frame's dump."""

    def __init__(self, request: Request, *, rows: bool) -> None:
        self.request, self.rows = request, rows
        self.roles: dict[str, set[str]] = {}
        self.events: set[tuple[str, ...]] = set()
        """The keys of records known to be events themselves, which is nearly all of them."""
        self.names: set[str] = set()
        """The keys that were taken as the names of events."""

    def records(self, value: Any) -> Iterator[Any]:
        if isinstance(value, list):
            for item in value:
                yield from self.records(item)
        elif not isinstance(value, dict) or tuple(value) in self.events:
            yield value
        elif self._is_event(value):
            if len(self.events) < 1000:
                self.events.add(tuple(value))
            yield value
        elif (named := self._by_event_name(value)) is not None:
            yield from named
        elif (rows := _transposed(value, self._is_event(value, nested=True))) is not None:
            yield from rows
        elif (keyed := self._keyed(value)) is not None:
            yield from keyed
        elif (inner := self._inner(value)) is None or self._is_typed(value):
            yield value
        else:
            shared = {key: each for key, each in value.items() if self._is_shared(key, each)}
            for record in self.records(inner):
                yield shared | record if isinstance(record, dict) else record

    def _roles(self, key: str) -> set[str]:
        if key not in self.roles:
            roles = self.request.roles(key)
            self.roles[key] = roles - {"action"} if name_key(key) in ("name", "type") else roles
        return self.roles[key]

    def _is_shared(self, key: str, value: Any) -> bool:
        return not isinstance(value, list) and bool(self._roles(key) & _INHERITED)

    def _is_event(self, record: dict[str, Any], *, nested: bool = False) -> bool:
        return any(
            self.request.needed[-1] in self._roles(key)
            for key, value in record.items()
            if nested or not isinstance(value, list | dict)
        )

    def _is_typed(self, record: dict[str, Any]) -> bool:
        """Whether this is an event with its action under `type` or `name`, whatever it lists."""
        roles = set().union(*(self.request.roles(key) for key in record))
        listed = any(type(v) is list and name_key(k) in EVENT_LISTS for k, v in record.items())
        return {"player", "time", "action"} <= roles and not listed

    def _by_event_name(self, value: dict[str, Any]) -> Iterator[Any] | None:
        """The records of an object whose keys name the events, as demo parsers write them."""
        if self.rows or self.request.needed[-1] != "action":
            return None
        lists = {key: own for key, each in value.items() if (own := self._timed_records(each))}
        shared = {
            k: each for k, each in value.items() if k not in lists and self._is_shared(k, each)
        }
        alone = len(value) == 1 and isinstance(next(iter(value.values())), dict)
        if len({re.sub(r"\d+", "", key) for key in lists}) < (1 if alone else 2):
            return None
        if any(name_key(key) in _WRAPPERS or name_key(key) in self.request.keys for key in lists):
            return None
        firsts = [shared | own[0] for own in lists.values()]
        placed = set(self.request.named.get("player", ())) & set(PLACE_COLUMNS)
        if not (placed or any("player" in self._roles(key) for first in firsts for key in first)):
            return None
        if 2 * sum(map(self._has_action, firsts)) >= len(firsts):
            return None
        self.names.update(lists)
        return (
            shared | record | {"event_name": key} if isinstance(record, dict) else record
            for key, own in lists.items()
            for record in own
        )

    def _timed_records(self, value: Any) -> list[Any]:
        """A list of records, a table by column or one record, if they have times."""
        if isinstance(value, dict):
            value = list(_transposed(value, True) or [value])
        timed = isinstance(value, list) and value and isinstance(value[0], dict)
        return value if timed and any("time" in self._roles(key) for key in value[0]) else []

    def _has_action(self, record: dict[str, Any]) -> bool:
        """Whether this record, one inside it, or those that it lists, name their own action."""
        inner = (each for each in record.values() if isinstance(each, dict))
        return any(map(self._is_event, [record, *inner])) or self._inner(record) is not None

    def _keyed(self, value: dict[str, Any]) -> list[Any] | None:
        """The records of an object whose keys are ids: of events, or of players."""
        members = list(value.values())
        if not members or any(self._roles(key) for key in value):
            return None
        if all(isinstance(each, list) for each in members):
            if self.rows and not any(isinstance(item, dict) for each in members for item in each):
                return [{"player": key, "actions": each} for key, each in value.items()]
            flat = [event for each in members for event in each]
            if len(members) > 1 and flat and all(map(self._lacks_player, flat)):
                warn(f"Took the JSON's keys, such as {listing(list(value)[:2])}, as the players.")
                return [{"player": key} | event for key in value for event in value[key]]
        elif len(members) > 1 and all(type(e) is dict and self._is_event(e) for e in members):
            return None if any(map(self._lacks_player, members)) else members
        return None

    def _lacks_player(self, record: Any) -> bool:
        return isinstance(record, dict) and not any(
            isinstance(each, dict) or "player" in self._roles(key) for key, each in record.items()
        )

    def _inner(self, record: dict[str, Any]) -> Any:
        """The one member that holds a list of events, however deep, or None."""
        found = [value for value in record.values() if self._holds_events(value)]
        return found[0] if len(found) == 1 else found or None

    def _holds_events(self, value: Any) -> bool:
        if isinstance(value, dict):
            return not self._is_event(value) and self._inner(value) is not None
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return False
        first = value[0]
        roles = set().union(*(self._roles(key) for key in first))
        return (
            self._is_event(first)
            or {"player", "time"} <= roles
            or any(self._is_event(each) for each in first.values() if isinstance(each, dict))
            or self._inner(first) is not None
        )


def _transposed(value: dict[str, Any], has_action: bool) -> Iterator[dict[str, Any]] | None:
    """The rows of a table that was saved by column, or as `columns` and `data`."""
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(type(r) is list for r in rows):
        return (dict(zip(map(str, names), row, strict=False)) for row in rows)
    columns = list(value.values())
    if not has_action or len(columns) < 2:
        return None
    if all(type(each) is dict and each.keys() == columns[0].keys() for each in columns):
        if all(key.isdigit() for key in columns[0]):
            return ({name: each[key] for name, each in value.items()} for key in columns[0])
    elif all(type(each) is list and len(each) == len(columns[0]) for each in columns):
        return (dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True))
    return None
