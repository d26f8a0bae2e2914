"""Which column holds the player, the time, the action and the label."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from playprint.errors import InputError, listing, warn
from playprint.logs.synonyms import COMMON, DOUBTFUL, PARAMETER_KEYS, leaf_key, means, name_keys
from playprint.logs.table import NotALogError, Table
from playprint.logs.text import clean, name_key
from playprint.logs.vendors import VENDORS, Vendor

_DATED = re.compile(r"(?=.*\d{4}|\d+/\d+/\d).{6,30}[ T_]\d\d?:\d\d.{0,60}")
_EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_TIME_OF_DAY = re.compile(
    r"([01]?\d|2[0-3]):\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|utc|[+-][\d:]+)?", re.I
)
_ELAPSED = re.compile(r"\d{1,8}([.,]\d+)?|[\d:]*:[\d.,]+")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_TIMELIKE_NAME = re.compile(r"(?i:time|date|clock|elapsed|stamp|when|(^|[_. ])(at|ts|ms)$)|At$")


@dataclass(frozen=True)
class Columns:
    """One table's columns by role."""

    roles: dict[str, str]
    players: dict[str, str]
    """The ids that compete to be the player, by key, best first. Usually there is one."""
    doubtful_label: bool = False
    """The label's name may mean something else, so it counts only if each player has one."""


def looks_like_time(column: str, values: list[str]) -> bool:
    """Whether a column of unknown name is worth asking the user about."""
    return bool(values) and (
        _most(_DATED, values) or (bool(_TIMELIKE_NAME.search(column)) and values[0][0].isdigit())
    )


def describe(table: Table, most: int = 40) -> str:
    """The columns with sample values, one a line."""
    lines = [
        f"  {column[:60]}: {listing(list(dict.fromkeys(values))[:3]) or '(blank)'}"
        for column, values in list(table.samples.items())[:most]
    ]
    if len(table.samples) > most:
        lines.append(f"  and {len(table.samples) - most:,} more")
    return "\n".join(["Its columns are:", *lines])


def find_named(columns: Iterable[str], name: str) -> list[str]:
    """The columns that a user's name means: the exact one, else those spelled much like it."""
    columns, key = list(columns), name_key(name)
    if clean(name) in columns:
        return [clean(name)]
    return [column for column in columns if key and name_key(column) == key]


def choose_columns(table: Table, named: Mapping[str, str], *, labelled: bool = True) -> Columns:
    """Settle each role by the user's word, else the exporting vendor's, else the common names."""
    finder = _Finder(table)
    for role, name in named.items():
        finder.take_named(role, name)
    players = {} if "player" in named else finder.vendor_players()
    if players:
        finder.roles["player"] = next(iter(players.values()))
    for role in ("player", "action"):
        finder.take(role)
    missing = [role for role in ("player", "action") if role not in finder.roles]
    if missing:
        flags = " and ".join(f"--{role} COLUMN" for role in missing)
        raise NotALogError(
            f"{table.name}: cannot tell which column holds the {' or the '.join(missing)}. "
            f"Pass {flags}, or --layout rows if each row is one player. {describe(table)}"
        )
    if finder.roles["player"] == finder.roles["action"]:
        raise InputError(
            f'{table.name}: "{finder.roles["player"]}" cannot be both the player and the action. '
            f"Pass another --player or --action. {describe(table)}"
        )
    if unnested := [c for c in table.samples if name_key(c) in PARAMETER_KEYS]:
        finder.notes.append(
            f'"{unnested[0]}" suggests one row for each parameter of an event, and each row '
            "counts as an event. If so, export the events without unnesting their parameters."
        )
    finder.take_time()
    finder.take_helpers()
    doubtful = labelled and finder.take_label()
    for note in finder.notes:
        warn(note)
    player = finder.roles.pop("player")
    return Columns(finder.roles, players if len(players) > 1 else {"": player}, doubtful)


def find_vendor(keys: set[str]) -> Vendor | None:
    fitting = (v for v in VENDORS.values() if all(keys & set(name_keys(m)) for m in v.marks))
    return next(fitting, None)


def _most(pattern: re.Pattern[str], values: list[str]) -> bool:
    return 2 * sum(pattern.fullmatch(value) is not None for value in values) > len(values)


class _Finder:
    def __init__(self, table: Table) -> None:
        self.table, self.samples = table, table.samples
        self.keys = {column: name_key(column) for column in table.samples}
        self.leaves = {column: leaf_key(column) for column in table.samples if "." in column}
        self.vendor = find_vendor(set(self.keys.values()))
        self.roles: dict[str, str] = {}
        self.notes: list[str] = []

    def take_named(self, role: str, name: str) -> None:
        found, flag = find_named(self.samples, name), f"--{role.replace('_', '-')}"
        if not found:
            error = NotALogError if role in ("player", "action") else InputError
            raise error(
                f'{self.table.name} has no column "{name}". Pass one that it has to {flag}. '
                f"{describe(self.table)}"
            )
        self._refuse_twins(role, found)
        self.roles[role] = found[0]

    def vendor_players(self) -> dict[str, str]:
        keys = self._own("player")
        return {key: found[0] for key in keys if (found := self._called(key, "player", self.keys))}

    def take(self, role: str) -> None:
        if role in self.roles:
            return
        own = self._ranked(role, self._own(role), self.keys)
        common = self._ranked(role, COMMON[role], self.keys)
        nested = self._ranked(role, COMMON[role], self.leaves)
        doubtful = self._ranked(role, DOUBTFUL.get(role, ()), self.keys)
        ranked = own + common + nested + doubtful
        if not ranked:
            return
        found = next((group for group in ranked if self.samples[group[0]]), ranked[0])
        column = found[0]
        if found not in own:
            self._refuse_twins(role, found)
            rivals = [group[0] for group in common if group != found and self.samples[group[0]]]
            if found in doubtful:
                self.notes.append(
                    f'Took "{column}" as the {role}, for want of a clearer name. '
                    f"If that is wrong, pass --{role}."
                )
            elif role == "action" and rivals and self.keys[column] != role:
                self.notes.append(
                    f'Took "{column}" as the action, not {listing(rivals)}. '
                    "To choose, pass --action."
                )
        self.roles[role] = column

    def take_time(self) -> None:
        self.take("time")
        dates = [group[0] for group in self._ranked("date", COMMON["date"], self.keys)]
        dates = [column for column in dates if self.samples[column]]
        if "time" in self.roles:
            times = self.samples[self.roles["time"]]
            if dates and _most(_TIME_OF_DAY, times) and len(self.samples[dates[0]][0]) >= 6:
                self.roles["date"] = dates[0]
            elif dates and _most(_ELAPSED, times):
                self.roles["stretch"] = dates[0]
            return
        likely = [
            column
            for column, values in self.samples.items()
            if column not in self.roles.values() and looks_like_time(column, values)
        ]
        exact = [
            column
            for column in likely
            if _most(_DATED, self.samples[column]) or _most(_EPOCH, self.samples[column])
        ]
        if dates and (dates[0] in exact or set(likely) <= set(dates)):
            self.roles["time"] = dates[0]
        elif len(exact) == 1:
            self.roles["time"] = exact[0]
            self.notes.append(
                f'Took "{exact[0]}" as the time, going by its values. '
                "If that is wrong, pass --time."
            )
        elif exact:
            raise InputError(
                f"{self.table.name}: cannot tell which of {listing(exact)} holds the time. "
                f"Pass --time COLUMN. {describe(self.table)}"
            )
        elif likely:
            self.notes.append(
                "Found no time column, so events are not sorted by time. "
                f"To sort by {listing(likely)}, pass --time."
            )

    def take_helpers(self) -> None:
        """The sequence number, and the columns that only serve to check the others."""
        for column, *_ in self._ranked("order", self._own("order") + COMMON["order"], self.keys):
            if _most(_NUMBER, self.samples[column]):
                self.roles["order"] = column
                break
        for column, *_ in self._ranked("entity", self._own("entity"), self.keys)[:1]:
            self.roles["entity"] = column
        clock = self.roles.get("time", self.roles.get("order"))
        if "session" in self.roles:
            self.roles.pop("stretch", None)
        elif clock and "date" not in self.roles and _most(_ELAPSED, self.samples[clock]):
            # A clock that is no date may start again in each session.
            for column, *_ in self._ranked("session", COMMON["session"], self.keys)[:1]:
                self.roles["stretch"] = column

    def take_label(self) -> bool:
        """Find the label, and say whether its name is doubtful."""
        if "label" in self.roles:
            return False
        for found in self._ranked("label", COMMON["label"], self.keys):
            self._refuse_twins("label", found)
            self.roles["label"] = found[0]
            return False
        ranked = self._ranked("label", COMMON["label"], self.leaves)
        if not self.vendor:
            ranked += self._ranked("label", DOUBTFUL["label"], self.keys)
        if ranked:
            self.roles["label"] = ranked[0][0]
        return bool(ranked)

    def _own(self, role: str) -> tuple[str, ...]:
        return name_keys(getattr(self.vendor, role, ""))

    def _called(self, name: str, role: str, keys: Mapping[str, str]) -> list[str]:
        """The free columns of one name; blank ones only if there is no other."""
        # One column may both label players or group them, and be something else.
        taken = {column for use, column in self.roles.items() if use != "split_by"}
        found = [c for c, key in keys.items() if key.startswith(name) and c not in taken]
        found = [column for column in found if means(keys[column], name, role)]
        if not found:
            return []
        found = [column for column in found if keys[column] == name] or found
        found = [column for column in found if self.samples[column]] or found[:1]
        return sorted(found, key=lambda column: (len(column), not column.islower()))

    def _ranked(self, role: str, wanted: Iterable[str], keys: Mapping[str, str]) -> list[list[str]]:
        return [found for name in wanted if (found := self._called(name, role, keys))]

    def _refuse_twins(self, role: str, found: list[str]) -> None:
        if any(self.samples[column] != self.samples[found[0]] for column in found[1:]):
            raise InputError(
                f"{self.table.name}: {listing(found)} could each be the {role}. Pass one of those "
                f"exact names to --{role.replace('_', '-')}. {describe(self.table)}"
            )
