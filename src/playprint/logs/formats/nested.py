"""Nested records -> flat columns named by their paths, as in `properties.time`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import InputError
from playprint.logs.synonyms import is_known, looks_like_time
from playprint.logs.table import (
    BATCH_ROWS,
    MAX_COLUMNS,
    Batch,
    Request,
    Table,
    distinct_names,
    strings,
)
from playprint.play.text import clean, encodable, name_key

MAX_NESTING = 100
_SAMPLE_VALUES = 50

Piece = tuple[dict[int, pl.Series], NDArray[np.int64]]
"""Some records: the values of the kept fields, by their numbers, and the records' lines."""


@dataclass(slots=True)
class Field:
    path: str
    number: int = -1
    paired: bool = False
    """Its children came as a list of keys and values."""
    kept: bool | None = None
    """Whether all its values are stored, or only a sample. The first value decides."""
    samples: list[str] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    children: dict[Any, Field] = field(default_factory=dict)


class Flattener:
    """Gathers records, storing in full only the fields that could have a role."""

    def __init__(self, name: str, unit: str, request: Request, *, keep_all: bool = False) -> None:
        self.name, self.unit, self.keep_all = name, unit, keep_all
        self.named = request.keys
        self.root = Field("")
        self.fields: list[Field] = []
        self.lines: list[int] = []
        self.count = 0
        self.done: list[Piece] = []

    def add(self, record: dict[Any, Any], line: int) -> None:
        self._visit(record, self.root, len(self.lines), 1)
        self.lines.append(line)
        self.count += 1
        if len(self.lines) == BATCH_ROWS:
            self._flush()

    def merge(self, piece: Piece, since: int) -> None:
        """Put records that were read elsewhere among those from line `since` on."""
        self._flush()
        self.count += len(piece[1])
        pieces = [piece]
        while self.done and self.done[-1][1][0] >= since:
            pieces.insert(1, self.done.pop())
        if len(pieces) > 1:
            lines = np.concatenate([own for _, own in pieces])
            order = lines.argsort(kind="stable")
            numbers = {number for stored, _ in pieces for number in stored}
            joined = {n: pl.concat(_column(each, n) for each in pieces) for n in numbers}
            piece = {n: column.gather(order) for n, column in joined.items()}, lines[order]
        if len(piece[1]):
            self.done.append(piece)

    def table(self) -> Table:
        self._flush()
        # A field that holds an object in some records and null in others is not a column.
        numbers = [n for n, each in enumerate(self.fields) if each.samples or not each.children]
        names = distinct_names(self.fields[number].path for number in numbers)
        number_of = dict(zip(names, numbers, strict=True))

        def batches(columns: list[str]) -> Iterator[Batch]:
            for piece in self.done:
                picked = [_column(piece, number_of[name]).alias(name) for name in columns]
                yield Batch(pl.DataFrame(picked), piece[1])

        samples = {name: self.fields[number].samples for name, number in number_of.items()}
        return Table(self.name, self.unit, samples, batches)

    def _visit(self, record: dict[Any, Any], parent: Field, row: int, depth: int) -> None:
        if depth > MAX_NESTING:
            raise too_deep(self.name)
        children = parent.children
        for key, value in record.items():
            node = children.get(key) or self._new_field(parent, key)
            if node is None or value is None:
                continue
            if type(value) is not str:
                if isinstance(value, list) and (pairs := key_values(value)):
                    value, node.paired = pairs, True
                if isinstance(value, dict):
                    self._visit(value, node, row, depth + 1)
                    continue
                if node.kept is False and len(node.samples) >= _SAMPLE_VALUES:
                    continue
                value = as_text(value)
            if len(node.samples) < _SAMPLE_VALUES and (text := clean(value)):
                node.samples.append(encodable(text))
                if node.kept is None:
                    node.kept = self._matters(node.path) or looks_like_time(node.path, [text])
            if node.kept:
                node.rows.append(row)
                node.values.append(value)

    def _new_field(self, parent: Field, key: object) -> Field | None:
        path = str(key) if parent is self.root else f"{parent.path}.{key}"
        if len(self.fields) >= MAX_COLUMNS:  # ids are used as keys
            wanted = name_key(path) in self.named or (parent is self.root and is_known(path))
            if not wanted or len(self.fields) >= 2 * MAX_COLUMNS:
                return None
        parent.children[key] = node = Field(path, len(self.fields))
        self.fields.append(node)
        return node

    def _matters(self, path: str) -> bool:
        return self.keep_all or name_key(path) in self.named or is_known(path)

    def _flush(self) -> None:
        stored, size = {}, len(self.lines)
        for number, node in enumerate(self.fields):
            if node.values:
                column = strings(node.values)
                if len(column) < size:
                    column = column.clear(size).scatter(node.rows, column)
                stored[number], node.rows, node.values = column, [], []
        if size:
            self.done.append((stored, np.array(self.lines, np.int64)))
        self.lines = []


def _column(piece: Piece, number: int) -> pl.Series:
    stored, lines = piece
    return stored[number] if number in stored else pl.Series(dtype=pl.String).clear(len(lines))


def too_deep(place: str) -> InputError:
    return InputError(
        f"{place} is nested more than {MAX_NESTING} levels deep, which is the limit. "
        "Export flatter records."
    )


def as_text(value: object) -> str:
    """A value of any type as a cell. Not-a-number is blank, and 7.0 is 7."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple | np.ndarray):
        items = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(items, ensure_ascii=False, default=str, skipkeys=True) if items else ""
    return str(value)


def key_values(items: list[Any]) -> dict[str, Any] | None:
    """Firebase's `[{"key": "level", "value": {"int_value": 3}}]` as `{"level": 3}`."""
    pairs = {}
    for item in items:
        if not (isinstance(item, dict) and isinstance(item.get("key"), str) and "value" in item):
            return None
        value = item["value"]
        if isinstance(value, dict):
            typed = (each for key, each in value.items() if str(key).endswith("_value"))
            value = next((each for each in typed if each is not None), None)
        pairs[item["key"]] = value
    return pairs
