"""Any source -> the tables in it. A file's first bytes decide its format."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from playprint.errors import InputError
from playprint.logs.encoding import open_text
from playprint.logs.formats import excel
from playprint.logs.formats.dataframe import FRAME_NAME, is_frame, open_frame
from playprint.logs.formats.delimited import open_delimited
from playprint.logs.formats.json import is_json, open_json
from playprint.logs.formats.parquet import MAGIC, open_parquet
from playprint.logs.reading import Reading
from playprint.logs.row_layout import NumberedRows, grid_rows, table_rows, text_rows
from playprint.logs.sources import Part, parts_of
from playprint.logs.table import Request, Table
from playprint.play.text import encodable

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOREIGN = {
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it first",
    b"Rar!\x1a": "a RAR archive. Unpack it first",
    b"SQLite format 3": "an SQLite database. Export the events as CSV",
    b"ARROW1": "an Arrow file. Save it as Parquet",
    b"Obj\x01": "an Avro file. Export it as Parquet or JSON",
    b"<!DOCTYPE html": "a web page, as a failed download leaves. Download the log again",
    b"<?xml": "XML. Export the events as CSV or JSON",
}


@dataclass(frozen=True)
class EventSource:
    """A file, sheet or frame that may hold events. Use it before asking for the next."""

    name: str
    found: bool
    """It turned up in a folder, an archive or a workbook, and was not named by the user."""
    table: Callable[[Request], Table]
    rows: Callable[[Request], NumberedRows]
    unit: str = "row"
    path: str | None = None


def source_name(source: Any) -> str:
    """What reports call a source: its name without folders."""
    if isinstance(source, list | tuple) and source:
        more = f" and {len(source) - 1:,} more" if len(source) > 1 else ""
        return source_name(source[0]) + more
    if not isinstance(source, str | os.PathLike):
        return FRAME_NAME if is_frame(source) else "the stream"
    name = os.fsdecode(source)
    return "standard input" if name == "-" else encodable(Path(name).name or name)


def candidates(source: Any, reading: Reading, *, without: object = None) -> Iterator[EventSource]:
    """Each table in `source` once, leaving out the file `without` where a folder holds it."""
    seen: set[str] = set()
    excluded = os.path.realpath(without) if isinstance(without, str | os.PathLike) else None
    items = source if isinstance(source, list | tuple) else [source]
    if not items:
        raise InputError("The list of logs is empty, so there are no events. Name a file.")
    for item in items:
        if is_frame(item):
            yield _named_columns(FRAME_NAME, False, partial(open_frame, item))
        else:
            for part in parts_of(item, seen, excluded):
                path = None if item == "-" or hasattr(item, "read") else part.name
                yield from (replace(each, path=path) for each in _tables(part, reading))


def _named_columns(name: str, found: bool, table: Callable[[Request], Table]) -> EventSource:
    return EventSource(name, found, table, lambda request: table_rows(table(request)))


def _tables(part: Part, reading: Reading) -> Iterator[EventSource]:
    name, file, found = part.name, part.file, part.found
    start = file.read(16)
    for magic, problem in _FOREIGN.items():
        if start.startswith(magic):
            raise InputError(f"{name} is {problem}.")
    if start.startswith(MAGIC):
        yield _named_columns(name, found, lambda _: open_parquet(name, file))
    elif start.startswith(_WORKBOOKS):
        sheets = excel.sheets(name, file)
        for title, grid in sheets:
            table = partial(excel.open_sheet, title, grid)
            yield EventSource(title, found or len(sheets) > 1, table, partial(grid_rows, grid))
    elif is_json(text := open_text(name, file, reading)):
        yield EventSource(
            name,
            found,
            partial(open_json, text),
            lambda request: table_rows(open_json(text, request, rows=True)),
            "line",
        )
    else:
        table = partial(open_delimited, text)
        yield EventSource(name, found, table, partial(text_rows, text), "line")
