"""JSON and JSON Lines. Numbers stay text, so that no id or time loses a digit."""

from __future__ import annotations

import itertools
import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from playprint.errors import InputError, counted, quoted
from playprint.logs.encoding import TextFile
from playprint.logs.formats.json_records import Unwrapper
from playprint.logs.formats.json_shape import Decoded, Shape, is_regular, undecoded
from playprint.logs.formats.nested import MAX_NESTING, Flattener, too_deep
from playprint.logs.table import NotALogError, Request, Table, in_order
from playprint.memory import check_fits

DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_GAP = re.compile(r"(?:[\s,\ufeff\x1e]+|//.*|```.*)*+")
_START = re.compile(r"""\{\s*["}]|\[\s*(\{|\]\s*$|\[|//)|[\[{]\s*$""")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING.pattern})|,(?=\s*[\]}}])")
_PLAIN_LINES = 500  # are read first, to learn the shape of the others


def is_json(text: TextFile) -> bool:
    start = text.read(4096)
    return _START.match(start, _skip_gap(start, 0)) is not None


def open_json(text: TextFile, request: Request, *, rows: bool = False) -> Table:
    """Read records, wherever they are: one a line, in an array, or in a member such as `events`."""
    flat = Flattener(text.name, "line", request, keep_all=rows or "action" not in request.needed)
    unwrap = Unwrapper(request, rows=rows)

    def add(line: int, value: Any) -> None:
        for record in unwrap.records(value):
            if isinstance(record, dict):
                flat.add(record, line)
            else:
                request.skipped.add("with JSON that is no object", f"{text.name}, line {line}")

    if _is_lines(text):
        _read_lines(text, request, flat, add)
    else:
        for line, value in _document(text):
            add(line, value)
    if not flat.count:
        raise NotALogError(
            f'{text.name} has no events. Each should be an object, like {{"player": "p1", '
            '"time": 0, "action": "walk"}.'
        )
    if len(unwrap.names) == 1:
        [key] = unwrap.names
        raise NotALogError(
            f"{text.name}: cannot tell what holds the action, as every record is under "
            f"{quoted(key)}. Pass --action {key}.FIELD."
        )
    return flat.table()


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _is_lines(text: TextFile) -> bool:
    """Whether an early line is a whole object, unindented and in no array."""
    start = text.read(1 << 20)
    lines = start[_skip_gap(start, 0) :].split("\n", 3)[:-1]
    if not lines or not lines[0].startswith("{") or lines[0].rstrip().endswith(("{", "[")):
        return False
    return any(
        line.startswith("{")
        and line.rstrip(", \t").endswith("}")
        and line.count("{") == line.count("}")
        for line in lines[:2]
    )


def _check_depth(text: str, place: str) -> None:
    if text.count("{") + text.count("[") > MAX_NESTING:
        marks = np.frombuffer(_STRING.sub("", text).encode(), np.uint8) | 0x20  # [ ] become { }
        steps = np.where(marks[(marks == ord("{")) | (marks == ord("}"))] == ord("{"), 1, -1)
        if steps.cumsum().max(initial=0) > MAX_NESTING:
            raise too_deep(place)


def _read_lines(
    text: TextFile, request: Request, flat: Flattener, add: Callable[[int, Any], None]
) -> None:
    blocks, start, broken = text.blocks(), 1, 0
    *first, rest = next(blocks, b"").split(b"\n", _PLAIN_LINES)

    def jobs() -> Iterator[Callable[[], Decoded]]:
        for block in filter(None, itertools.chain([rest], blocks)):
            yield partial(Shape(flat.root).decode if is_regular(flat) else undecoded, block)

    head = undecoded(b"".join(line + b"\n" for line in first))
    for decoded in itertools.chain([head], in_order(jobs())):
        for index, line in decoded.others:
            place = f"{text.name}, line {start + index}"
            try:
                for value in _values(line, place):
                    add(start + index, value)
            except json.JSONDecodeError:
                broken += 1
                request.skipped.add("of broken JSON", place)
        flat.merge((decoded.columns, start + decoded.fit), start)
        start += len(decoded.fit) + len(decoded.others)
    if broken > flat.count:
        raise InputError(
            f"{text.name} starts as JSON Lines, but has {counted(broken, 'line')} of broken JSON. "
            "Export it again, with one object a line."
        )


def _values(line: str, place: str) -> Iterator[Any]:
    if len(line) > 2 * MAX_NESTING:
        _check_depth(line, place)
    position = 0 if line.startswith("{") else _skip_gap(line, 0)
    while position < len(line):
        try:
            value, position = DECODER.raw_decode(line, position)
        except json.JSONDecodeError:
            line = _TRAILING_COMMA.sub(r"\1", line[position:])
            value, position = DECODER.raw_decode(line)
        yield value
        if position < len(line):
            position = _skip_gap(line, position)


def _document(text: TextFile) -> Iterator[tuple[int, Any]]:
    """The top-level values of a JSON text. An array there is taken one item at a time."""
    check_fits(
        4 * text.file.seek(0, os.SEEK_END),
        f"Reading {text.name}",
        "Export it as JSON Lines, CSV or Parquet.",
    )
    content = text.read()
    position, counted, line, in_array = 0, 0, 1, False
    while (position := _skip_gap(content, position)) < len(content):
        if content[position] == "[]"[in_array]:
            position, in_array = position + 1, not in_array
            continue
        line, counted = line + content.count("\n", counted, position), position
        try:
            value, position = DECODER.raw_decode(content, position)
        except RecursionError:
            raise too_deep(f"{text.name}, line {line}") from None
        except json.JSONDecodeError as error:
            raise InputError(
                f"{text.name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
                f"({error.msg}). Mend it there, or export the file again."
            ) from error
        if position - counted > 2 * MAX_NESTING:
            _check_depth(content[counted:position], f"{text.name}, line {line}")
        yield line, value
    if in_array:
        raise InputError(
            f"{text.name} is cut short: its JSON array is never closed. Export it again."
        )
