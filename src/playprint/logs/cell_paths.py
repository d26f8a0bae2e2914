"""Paths that reach into JSON held in a cell, as in `payload.move` or `position.0`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from playprint.errors import quoted, warn
from playprint.logs.formats.json import DECODER
from playprint.logs.formats.nested import as_text, key_values
from playprint.logs.number_parsers import NO_VALUE
from playprint.logs.table import Batch, Table, find_named, parents, sample_of, strings
from playprint.play.text import name_key

_key = lru_cache(10_000)(name_key)
_AXES = {"x": "0", "y": "1", "z": "2", "w": "3"}
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|nan|-?inf(?:inity)?"
_ITEM = re.compile(rf"(?:([a-z]{{1,5}}) ?[=:] ?)?({_NUMBER})f?", re.I)
_ENCLOSED = re.compile(r"[\w.]{0,30} ?[(<\[{](.*)[)>\]}]")


def with_paths(table: Table, names: list[str]) -> Table:
    """The table with a column for each name that leads into one of its cells."""
    paths: dict[str, tuple[str, str]] = {}
    for name in names:
        if "." in name and not find_named(table.samples, name):
            cells = ((c, p) for p in parents(name) for c in find_named(table.samples, p))
            for column, parent in cells:
                values = [text for text in table.samples[column] if text.lower() not in NO_VALUE]
                if all(text.startswith(("{", "[")) or _vector(text) for text in values[:1]):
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
            record = _parsed(text) if text.endswith(tuple(")>]}")) or "=" in text else None
            if isinstance(record, list) and _vector(text) and len(record) <= len(_AXES):
                record = dict(enumerate(record))
            if isinstance(record, dict):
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
    """JSON, the dictionary that pandas prints in its place, or a vector; otherwise None."""
    if not text.startswith("("):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text) if text.startswith(("{'", "[{'")) else _vector(text)
    return None


def _vector(text: str) -> list[str] | dict[str, str] | None:
    """Numbers as engines print them: `(1.5, 2)`, `Vector2(1,5; 2)`, `X=1.5 Y=2`, `1.5 2`."""
    inner = (found[1] if (found := _ENCLOSED.fullmatch(text.strip())) else text).strip()
    # A comma parts numbers only if nothing else does, as it may be a decimal mark.
    cells = re.split(r" *[;|] *|,? +(?![ =:])(?<![=:] )", inner)
    items = [_ITEM.fullmatch(cell) for cell in (cells if len(cells) > 1 else inner.split(","))]
    numbers = [item for item in items if item]
    if len(numbers) < max(2, len(items)):
        return None
    named = {item[1]: item[2] for item in numbers if item[1]}
    return named if len(named) == len(numbers) else [item[2] for item in numbers]


def _at(record: Any, path: str) -> str | None:
    if isinstance(record, list):
        pairs = key_values(record)
        record = pairs or {str(n): item for n, item in enumerate(record)}
        path = path if pairs else _AXES.get(path.lower(), path)
    elif isinstance(record, dict) and path in _AXES.values() and path not in record:
        path = "xyzw"[int(path)]
    if not isinstance(record, dict):
        return None
    for start in (path, *parents(path)):
        value = record.get(start)
        if value is None:
            value = next((v for k, v in record.items() if _key(str(k)) == _key(start)), None)
        if value is not None:
            return as_text(value) if start == path else _at(value, path[len(start) + 1 :])
    return None
