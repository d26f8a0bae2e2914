"""Paths that reach into JSON held in a cell, as in `payload.move` or `position.0`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from playprint.errors import quoted, warn
from playprint.logs.formats.json import DECODER
from playprint.logs.formats.nested import as_text, key_values
from playprint.logs.table import Batch, Table, find_named, parents, sample_of, strings
from playprint.logs.text import name_key

_key = lru_cache(10_000)(name_key)


def with_paths(table: Table, names: list[str]) -> Table:
    """The table with a column for each name that leads into one of its cells."""
    paths: dict[str, tuple[str, str]] = {}
    for name in names:
        if "." in name and not find_named(table.samples, name):
            cells = ((c, p) for p in parents(name) for c in find_named(table.samples, p))
            for column, parent in cells:
                if all(text.startswith(("{", "[")) for text in table.samples[column][:1]):
                    paths.setdefault(name, (column, name[len(parent) + 1 :]))
    if not paths:
        return table

    def batches(columns: list[str]) -> Iterator[Batch]:
        sources = [paths[name][0] if name in paths else name for name in columns]
        for batch in table.batches(list(dict.fromkeys(sources))):
            values = batch.frame.to_dict()
            for source in {paths[name][0] for name in columns if name in paths}:
                inner = {n: path for n, (c, path) in paths.items() if c == source and n in columns}
                place = f"{table.name}, {table.unit}"
                values |= _unpacked(values[source], inner, place, batch)
            yield Batch(pl.DataFrame({name: values[name] for name in columns}), batch.lines)

    samples = {
        name: sample_of(_at(_parsed(text), path) for text in table.samples[column])
        for name, (column, path) in paths.items()
    }
    return replace(table, samples=table.samples | samples, batches=batches)


def inner_samples(table: Table) -> dict[str, list[str]]:
    """Samples of the members of the objects that cells hold."""
    samples: dict[str, list[str]] = {}
    for column, texts in table.samples.items():
        for text in texts[:50]:
            if text.startswith("{") and isinstance(record := _parsed(text), dict):
                for key, value in record.items():
                    if value is not None:
                        samples.setdefault(f"{column}.{key}", []).append(as_text(value))
    return samples


def _unpacked(
    cells: pl.Series, paths: dict[str, str], place: str, batch: Batch
) -> dict[str, pl.Series]:
    values: dict[str, list[str | None]] = {name: [] for name in paths}
    broken = None
    for row, text in enumerate(cells.to_list()):
        record = _parsed(text) if isinstance(text, str) else text
        if record is None and broken is None and text and text.startswith(("{", "[")):
            broken = row
        for name, path in paths.items():
            values[name].append(_at(record, path))
    if broken is not None:
        warn(
            f"{place} {batch.lines[broken]}: {quoted(cells.name)} holds broken JSON. "
            "Such cells count as blank."
        )
    return {name: strings(found) for name, found in values.items()}


def _parsed(text: str) -> Any:
    """JSON, or the dictionary that pandas prints in its place; otherwise None."""
    with suppress(ValueError, RecursionError):
        return DECODER.decode(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text) if text.startswith(("{'", "[{'")) else None
    return None


def _at(record: Any, path: str) -> str | None:
    if isinstance(record, list):
        record = key_values(record) or {str(n): item for n, item in enumerate(record)}
    if not isinstance(record, dict):
        return None
    for start in (path, *parents(path)):
        value = record.get(start)
        if value is None:
            value = next((v for k, v in record.items() if _key(str(k)) == _key(start)), None)
        if value is not None:
            return as_text(value) if start == path else _at(value, path[len(start) + 1 :])
    return None
