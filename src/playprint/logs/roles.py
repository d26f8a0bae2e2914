"""Which columns hold the player, the time, the action and the rest."""

from __future__ import annotations

import itertools
import re

from playprint.errors import InputError, listing, quoted, warn
from playprint.logs.cell_paths import with_paths
from playprint.logs.clock_columns import NUMBER, take_clock
from playprint.logs.columns import Columns, Finder
from playprint.logs.ids import SUSPECTS
from playprint.logs.reading import Condition, Reading
from playprint.logs.synonyms import (
    ACCOUNT_IDS,
    NAMES_OR_IDS,
    PARAMETER_KEY,
    PARAMETER_VALUE,
    PLATFORM_IDS,
    most_match,
)
from playprint.logs.table import NotALogError, Table
from playprint.logs.vendors import VENDORS, Vendor
from playprint.play.text import caseless, name_key

_ANY_IDS = ("uuid", "guid")  # an account's if it recurs as the names do, and else an event's
_KEYBOARD = re.compile(
    r".|\d+|f\d\d?|(key|digit|alpha|numpad|arrow|mouse|button|vk_).*|(left|right|l|r)?\W?"
    r"(shift|ctrl|control|alt)|space|enter|return|tab|esc(ape)?|up|down|left|right",
    re.I,
)
_SEAT = re.compile(r"\d\d?")
_MADE_UP = re.compile(r"[0-9a-f-]{8,}|(?=.*\d.*\d.*\d)[\w-]{20,}", re.I)


def choose_columns(
    table: Table, reading: Reading, *, labelled: bool, earlier: Columns | None = None
) -> tuple[Table, Columns]:
    """Settle each role by the user's word, else the vendor's, else the common names.

    `earlier` is another part's choice, which this one follows where values could sway it.
    """
    vendor = _vendor_of(table)
    paths = [name for names in reading.named.values() for name in names]
    table = with_paths(table, paths + (vendor.time.split() if vendor else []))
    finder = Finder(table, vendor)
    columns, roles = finder.columns, finder.columns.roles
    finder.take_named(reading)
    if not vendor and all(name in table.samples for name in reading.found):
        for role, name in zip(("player", "action", "time"), reading.found, strict=False):
            roles.setdefault(role, [name])
    if vendor:
        _take_vendors(finder, vendor)
    elif earlier and not earlier.vendor:
        for role in ("player", "time"):
            own = earlier.roles.get(role, [""])
            if table.samples.get(own[0]) and (role == "player" or "." in own[0]):
                roles.setdefault(role, own[:1])
    if "player" not in roles:
        finder.take("player")
        _prefer_account(finder)
    finder.take("action")
    _check_needed(table, roles)
    _take_parameter(finder)
    if reading.time == "":
        roles.pop("time", None)
    take_clock(finder, timeless=reading.time == "")
    if labelled and "label" not in roles:
        finder.take_label()
    return table, columns


def _check_needed(table: Table, roles: dict[str, list[str]]) -> None:
    if missing := [role for role in ("player", "action") if role not in roles]:
        flags = " and ".join(f"--{role} COLUMN" for role in missing)
        by_path = "If a file's or folder's name is the player, pass --player _file or _folder. "
        raise NotALogError(
            f"{table.name}: cannot tell which column holds the {' or the '.join(missing)}. "
            f"Pass {flags}, or --layout rows if each row is one player. "
            f"{by_path if 'player' in missing and table.in_file else ''}{table.describe()}"
        )
    if roles["player"] == roles["action"]:
        raise InputError(
            f"{table.name}: {listing(roles['player'])} cannot be both the player and the action. "
            f"Pass another --player or --action. {table.describe()}"
        )


def _prefer_account(finder: Finder) -> None:
    """An account's id outranks a `player` of display names, and a platform's id a seat number."""
    if "player" not in finder.roles:
        return
    column = finder.roles["player"][0]
    values = finder.samples[column]
    known = [value for value in values if value not in SUSPECTS]
    shapes = {re.sub(r"\d+", "0", value) for value in known}
    numbered = (len(shapes) == 1 and "0" in min(shapes)) or most_match(_MADE_UP, known)
    named = finder.keys[column] in NAMES_OR_IDS and not numbered
    if not (named or most_match(_SEAT, known)):
        return
    better = (*ACCOUNT_IDS, "account", *_ANY_IDS) if named else PLATFORM_IDS
    found = (finder.ranked("player", better, keys) for keys in (finder.keys, finder.leaves))
    for other, *_ in itertools.chain(*found):
        ids = finder.samples[other]
        # Small numbers may be seats, unless they tell apart players who share a name.
        seats = most_match(_SEAT, ids) and len(set(ids)) <= len(set(values))
        if finder.keys[other] in _ANY_IDS and len(set(ids)) > min(
            2 * len(set(values)), len(ids) - 1
        ):
            continue
        if 2 * len(ids) > len(values) and not seats and not SUSPECTS.issuperset(ids):
            finder.roles["player"] = [other]
            return


def _take_parameter(finder: Finder) -> None:
    """Notice an export with a row for each parameter of an event."""
    values = [c for c, key in finder.keys.items() if PARAMETER_VALUE.fullmatch(key)]
    typed = finder.columns.vendor or any(finder.keys[c] != "value" for c in values)
    for column, key in finder.keys.items():
        # A bare "key" may be a keyboard's.
        bare = key == "key" and (typed or not any(map(_KEYBOARD.fullmatch, finder.samples[column])))
        plain = values and (bare or PARAMETER_KEY.fullmatch(key))
        if (plain or key == "eventparamskey") and finder.samples[column]:
            finder.roles["parameter"] = [column]
            chosen = any(c.column == column and c.equal for c in finder.columns.where)
            for field in set(values).intersection(finder.columns.fields.values()):
                if not chosen and column not in finder.roles["action"]:
                    raise InputError(
                        f"{finder.table.name} has a row for each parameter of an event, so "
                        f"{quoted(field)} mixes them all. Choose one with --where {column}=NAME."
                    )
            return


def _vendor_of(table: Table) -> Vendor | None:
    samples = {name_key(column): values for column, values in table.samples.items()}

    def has(mark: str) -> bool:
        name, _, value = mark.partition("=")
        values = table.samples.get(name) if name.isupper() else samples.get(name_key(name))
        return values is not None and (not value or caseless(value) in map(caseless, values))

    fitting = (v for v in VENDORS if all(any(map(has, marks.split())) for marks in v.marks))
    return next(fitting, None)


def _take_vendors(finder: Finder, vendor: Vendor) -> None:
    columns, samples, own_action = finder.columns, finder.samples, finder.own(vendor.action)
    # The user's word on a column, or on the action, replaces the vendor's.
    ruled = [c.column for c in columns.where] + (own_action if columns.joined else [])
    for condition in map(Condition.parse, vendor.where.split()):
        for column in finder.own(condition.column):
            if column not in ruled:
                columns.vendor_where.append(condition._replace(column=column))
    for column in own_action:
        if not columns.keeps_all(column):
            columns.vendor_where += [Condition(column, False, name) for name in vendor.automatic]
    layers = [column for column in finder.own(vendor.layers) if samples[column]]
    if layers and own_action and not columns.joined:
        flags = " ".join(f"--action {column}" for column in own_action + layers)
        warn(
            f"The actions are only the first layer of {vendor.name}'s names, without "
            f"{listing(layers)}. To join them, pass {flags}."
        )
    if "player" not in finder.roles:
        columns.one_id = vendor.one_id
        if alias := finder.own(vendor.alias):
            finder.roles["alias"] = alias
    for role in ("player", "action", "time", "order"):
        found = finder.own(getattr(vendor, role), role)
        if role == "order":
            found = [column for column in found if most_match(NUMBER, samples[column])]
        if found and (role == "player" or any(samples[column] for column in found)):
            finder.roles.setdefault(role, found)
    columns.timeless_id = vendor.timeless_id
    for identity in vendor.event_id.split():
        found = finder.own(identity.replace("+", " "))
        if len(found) > identity.count("+") and all(samples[column] for column in found):
            columns.identities.append(found)
    if vendor.details and columns.identities and "order" not in finder.roles:
        stem = name_key(vendor.details)
        columns.details = [column for column, key in finder.keys.items() if key.startswith(stem)]
