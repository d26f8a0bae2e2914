"""A table's columns by role, and finding them by their names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from playprint.errors import InputError, listing, quoted, warn
from playprint.logs.reading import Condition, Reading
from playprint.logs.synonyms import (
    COMMON,
    DOUBTFUL,
    leaf_key,
    means,
    name_keys,
)
from playprint.logs.table import NotALogError, Table, find_named
from playprint.logs.vendors import Vendor
from playprint.play.text import name_key


@dataclass
class Columns:
    """One table's columns by role. Of several, a row takes the first that has a value."""

    roles: dict[str, list[str]] = field(default_factory=dict)
    joined: bool = False
    """The action's columns are joined instead."""
    one_id: bool = False
    """The fullest of the player's columns serves all rows instead."""
    identities: list[list[str]] = field(default_factory=list)
    """What an event keeps when it is sent again: the first of these with all its values."""
    details: list[str] = field(default_factory=list)
    """Columns that still tell apart events of one identity."""
    timeless_id: bool = False
    """A resent event may have another time."""
    settled_time: bool = False
    """The user, a model or a vendor chose the time, so no other clock may replace it."""
    fields: dict[str, str] = field(default_factory=dict)
    """The column for each of the user's names."""
    where: list[Condition] = field(default_factory=list)
    """The column is blank if the table lacks it."""
    vendor: str | None = None
    vendor_where: list[Condition] = field(default_factory=list)
    doubtful_action: bool = False
    """The action's name is vague, or others fit too."""
    doubtful_label: bool = False
    """The label's name may mean something else, so it counts only if each player has one."""

    def keeps_all(self, column: str) -> bool:
        """Whether `--where` asks for values of this column, or for any, whatever they are."""
        return any(c.column == column and (c.equal or not c.value) for c in self.where)

    @property
    def used(self) -> list[str]:
        conditions = (
            condition.column for condition in self.where + self.vendor_where if condition.column
        )
        roles = (column for columns in self.roles.values() for column in columns)
        ids = (column for columns in self.identities for column in columns)
        return list(dict.fromkeys([*roles, *ids, *self.fields.values(), *conditions]))


class Finder:
    def __init__(self, table: Table, vendor: Vendor | None) -> None:
        self.table, self.samples = table, table.samples
        self.keys = {column: name_key(column) for column in table.samples}
        self.leaves = {column: leaf_key(column) for column in table.samples if "." in column}
        self.columns = Columns(vendor=vendor.name if vendor else None)
        self.roles = self.columns.roles

    def take_named(self, reading: Reading) -> None:
        """One part may lack a field, or some of several columns, which `gather` checks."""
        for role, names in reading.named.items():
            found = {name: column for name in names if (column := self._named(role, name))}
            if role == "field":
                self.columns.fields = found
            elif role == "where":
                self.columns.where = [
                    condition._replace(column=found.get(condition.column, ""))
                    for condition in reading.conditions
                    if condition.column in found or "where" not in reading.remembered
                ]
            elif found and not (
                role == "action" and role in reading.remembered and len(found) < len(names)
            ):
                self.roles[role] = list(found.values())
            elif role not in reading.remembered:
                error = NotALogError if role in ("player", "action") else InputError
                raise error(no_column(self.table, role, names[0]))
        self.columns.joined = "action" in self.roles
        self.columns.doubtful_label = "label" in reading.remembered

    def take(self, role: str, keys: Mapping[str, str] | None = None) -> None:
        if role in self.roles:
            return
        common = self.ranked(role, COMMON[role], self.keys if keys is None else keys)
        nested = self.ranked(role, COMMON[role], self.leaves if keys is None else {})
        doubtful = self.ranked(role, DOUBTFUL.get(role, ()), self.keys)
        ranked = common + nested + doubtful
        if not ranked:
            return
        found = next((group for group in ranked if self.samples[group[0]]), ranked[0])
        column = found[0]
        self._refuse_ambiguous(role, found)
        others = [group[0] for group in common if group != found and self.samples[group[0]]]
        if role == "action" and self.keys[column] != role and (others or found in doubtful):
            self.columns.doubtful_action = any(len({*self.samples[c]}) > 1 for c, *_ in ranked)
        if found in doubtful:
            warn(
                f"Took {quoted(column)} as the {role}, for want of a clearer name. "
                f"If that is wrong, pass --{role}."
            )
        elif role == "action" and others and self.keys[column] != role:
            warn(
                f"Took {quoted(column)} as the action, not {listing(others)}. "
                "To choose, pass --action."
            )
        self.roles[role] = [column]

    def take_label(self) -> None:
        clear = self.ranked("label", COMMON["label"], self.keys)
        doubtful = self.ranked("label", COMMON["label"], self.leaves)
        if not self.columns.vendor:
            doubtful += self.ranked("label", DOUBTFUL["label"], self.keys)
        if clear:
            self._refuse_ambiguous("label", clear[0])
        for found in (clear + doubtful)[:1]:
            self.roles["label"], self.columns.doubtful_label = found[:1], not clear

    def _named(self, role: str, name: str) -> str | None:
        found = find_named(self.samples, name)
        self._refuse_ambiguous(role, found)
        return found[0] if found else None

    def own(self, names: str, role: str = "") -> list[str]:
        return [found[0] for found in self.ranked(role, name_keys(names), self.keys, free=False)]

    def ranked(
        self, role: str, wanted: Iterable[str], keys: Mapping[str, str], *, free: bool = True
    ) -> list[list[str]]:
        """The columns of each name that has any; blank ones only if there is no other."""
        # One column may both label players or group them, and be something else.
        shared = ("split_by", "match")
        taken = {c for use, own in self.roles.items() if free and use not in shared for c in own}
        ranked = []
        for name in wanted:
            found = [c for c, key in keys.items() if key.startswith(name) and c not in taken]
            found = [column for column in found if means(keys[column], name, role)]
            found = [column for column in found if keys[column] == name] or found
            found = [column for column in found if self.samples[column]] or found[:1]
            if found:
                ranked.append(sorted(found, key=lambda column: (len(column), not column.islower())))
        return ranked

    def _refuse_ambiguous(self, role: str, found: list[str]) -> None:
        if any(self.samples[column] != self.samples[found[0]] for column in found[1:]):
            raise InputError(
                f"{self.table.name}: {listing(found)} could each be the {role}. Pass one of those "
                f"exact names to --{role.replace('_', '-')}. {self.table.describe()}"
            )


def no_column(table: Table, role: str, name: str) -> str:
    return (
        f"{table.name} has no column {quoted(name)}. Pass one that it has to "
        f"--{role.replace('_', '-')}. {table.describe()}"
    )
