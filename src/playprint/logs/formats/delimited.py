"""CSV and its relatives. Polars reads the regular blocks, and the csv module the rest."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import InputError, warn
from playprint.logs.encoding import MAX_LINE_BYTES, TextFile
from playprint.logs.formats.header import Header, drop_non_data, find_header
from playprint.logs.synonyms import is_known
from playprint.logs.table import (
    HEADER_ROWS,
    SAMPLE_ROWS,
    Batch,
    NotALogError,
    Request,
    Table,
    check_width,
    find_named,
)

SEPARATORS = (",", ";", "\t", "|", " ")
MAX_CELL_LINES = 1_000
MAX_UNCLOSED = 1_000

_BARE_VECTOR = re.compile(rb"(?m)(^|,) ?(\([-+.\deE]+(?:, ?[-+.\deE]+)+\))(?=,|$)")
_DECIMAL = re.compile(r"-?\d+\.(\d\d?|\d{4,})")

Types = dict[str, type[pl.DataType]]


class _QuotedVectors(TextFile):
    """CSV that a game joined by hand, so that the commas of `(1.0, 2.0)` lack their quotes."""

    def blocks(self) -> Iterator[bytes]:
        return (_BARE_VECTOR.sub(rb'\1"\2"', block) for block in super().blocks())


def open_delimited(text: TextFile, request: Request) -> Table:
    lines = head_lines(text)
    if _has_bare_vectors(lines):
        text = _QuotedVectors(text.name, text.file, text.encoding)
        lines = head_lines(text)
    grids = {sep: [split_line(line, sep) or [] for line in lines] for sep in separators_in(lines)}
    headers = {sep: found for sep, rows in grids.items() if (found := find_header(rows, request))}
    if not headers:
        raise NotALogError(f"{text.name} is empty, so it has no events. Export it again.")

    def merit(sep: str) -> tuple[int, ...]:
        # Names such as "Player ID" hold spaces, so a space has to be the only separator that works.
        needed, *rest = headers[sep].merit
        rank = -1 if sep == " " and not _is_spaced(headers[sep]) else needed
        return (rank, sep != " ", *rest)

    sep = max(headers, key=merit)
    header = headers[sep]
    check_width(text.name, len(header.cells))
    samples = header.samples(text.name, "line")
    widths = sorted(map(len, grids[sep][header.index :]))
    width = max(len(samples), min(widths[len(widths) // 2], len(samples) + 100))

    # Where the last column is often blank, a blank field too many may be that one, pushed along.
    below = [row for row in header.below if len(row) == width and any(row)]
    exact = any(not row[-1].strip() for row in below)

    def batches(columns: list[str]) -> Iterator[Batch]:
        places = {column: index for index, column in enumerate(samples)}
        records, types = Records(text, sep, request, header.index + 1), _types(samples, request)
        for batch in _grid(records, width, types, exact=exact):
            batch = drop_non_data(batch, header.cells, text.name, "line")
            batch = _drop_long_rows(batch, len(samples), text.name, request)
            picked = [batch.frame.to_series(places[name]).alias(name) for name in columns]
            yield Batch(pl.DataFrame(picked), batch.lines)

    headless = header.may_be_lower
    return Table(text.name, "line", samples, batches, semicolons=sep == ";", headless=headless)


def _types(samples: dict[str, list[str]], request: Request) -> Types:
    """The columns to parse as numbers at once, which is as quick as parsing them as text.

    Their first values are whole, or show that a point is no mark of thousands.
    """
    types: Types = {}
    wanted = {column for name in request.numbers for column in find_named(samples, name)}
    for index, (column, values) in enumerate(samples.items()):
        if column in wanted and request.roles(column) == {"field"} and not is_known(column):
            if any(map(_DECIMAL.fullmatch, values)):
                types[f"c{index}"] = pl.Float64
            elif all(value.lstrip("-").isdecimal() for value in values):
                types[f"c{index}"] = pl.Int64
    return types


def _has_bare_vectors(lines: list[str]) -> bool:
    """Whether rows fit a header once their vectors count as one cell each."""
    plain = [line.encode() for line in lines if '"' not in line]
    bare = [_BARE_VECTOR.subn(rb"\1", line) for line in plain]
    widths = {line.count(b",") for line, count in bare if count}
    others = (line.encode() for line in lines[:HEADER_ROWS])
    return any(
        line.count(b",") in widths - {0} and not _BARE_VECTOR.search(line) for line in others
    )


def head_lines(text: TextFile) -> list[str]:
    most = HEADER_ROWS + SAMPLE_ROWS
    lines = (line for block in text.blocks() for line in block.split(b"\n", most + 1)[:-1])
    return [line[: 1 << 20].decode(errors="ignore") for line in itertools.islice(lines, most)]


def separators_in(lines: list[str]) -> list[str]:
    return [sep for sep in SEPARATORS if any(sep in line for line in lines)] or [","]


def split_line(line: str, sep: str) -> list[str] | None:
    """One line's fields, or None if a quoted field is still open at its end."""
    if sep == " ":
        line = line.strip()
    if '"' not in line:
        return line.split() if sep == " " else line.split(sep)
    with suppress(csv.Error):
        return _strict(line, sep)
    with suppress(csv.Error):
        return _strict(re.sub(f'" +(?=[{sep}]|$)', '"', line), sep)
    if '\\"' in line:
        with suppress(csv.Error):
            return _strict(line, sep, "\\")
    if line.count('"') % 2:
        return None
    return line.split(sep)  # the quotes are text, as in: "Big" Jim


class Records:
    """The records of a text, for lines that need care. A quoted field may run into later blocks."""

    def __init__(self, text: TextFile, sep: str, request: Request, skip: int = 0) -> None:
        self.name, self.sep, self.request = text.name, sep, request
        self._blocks = _without_lines(text.blocks(), skip)
        self.rest = b""
        """The end of the last block, if it was left unread."""
        self.line = skip
        """How many lines have been read."""
        self.unclosed = 0

    def next_block(self) -> bytes:
        """More lines, or nothing at the end."""
        rest, self.rest = self.rest, b""
        return rest + next(self._blocks, b"")

    def of(self, block: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each record that starts in `block`, with its line number."""
        lines, index = block.decode().split("\n")[:-1], 0
        while index < len(lines):
            fields, used = split_line(lines[index], self.sep), 1
            if fields is None:
                fields, used = self._continued(lines, index)
            if fields is not None:
                yield self.line + 1, fields
            index, self.line = index + used, self.line + used

    def _continued(self, lines: list[str], start: int) -> tuple[list[str] | None, int]:
        place = f"{self.name}, line {self.line + 1}"
        size = 0
        for end in itertools.count(start + 1):
            if end == len(lines):
                lines += self.next_block().decode().split("\n")[:-1]
            if end == len(lines) or (size := size + len(lines[end]) + 1) > MAX_LINE_BYTES:
                break
            if lines[end].count('"') % 2 == 0:
                continue
            try:
                fields = _strict("\n".join(lines[start : end + 1]), self.sep)
            except csv.Error:
                break
            if end - start >= MAX_CELL_LINES:
                raise InputError(
                    f"{place}: a quoted field runs over {end + 1 - start:,} lines, and the limit "
                    f"is {MAX_CELL_LINES:,}. Shorten it or, if its quotes are strays, remove them."
                )
            rows = [line.split(self.sep) for line in lines[start : end + 1]]
            if {len(row) for row in rows} == {len(fields)} != {1}:
                problem = (
                    f"{place}: a quoted field runs over lines that look like rows of their own"
                )
                if any(map(_is_a_column, zip(*rows, strict=True))):
                    raise InputError(f"{problem}. Remove the stray quotes, or export it as JSON.")
                warn(f"{problem}. If they are, remove the stray quotes.")
            return fields, end + 1 - start
        self.unclosed += 1
        if self.unclosed > MAX_UNCLOSED:
            raise InputError(
                f"{place}: more than {MAX_UNCLOSED:,} rows open a quote and never close it. "
                'Export the file again, with each " inside a field doubled.'
            )
        self.request.skipped.add("with a quote that is never closed", place)
        return None, 1


def _is_a_column(cells: tuple[str, ...]) -> bool:
    """Whether cells are alike as prose's would not be: all the same, or each with a number."""
    same = len(set(cells)) == 1 and cells[0].strip()
    return bool(same or all(re.match(r'"?\w*-?\d', cell) for cell in cells))


def _strict(record: str, sep: str, escape: str | None = None) -> list[str]:
    if len(record) > csv.field_size_limit():
        csv.field_size_limit(MAX_LINE_BYTES)
    reader = csv.reader(
        [record], delimiter=sep, escapechar=escape, skipinitialspace=True, strict=True
    )
    return next(reader)


def _is_spaced(header: Header) -> bool:
    below = [row for row in header.below if row]
    fitting = sum(len(row) == len(header.cells) for row in below)
    return 2 * fitting > len(below) and not re.search("[,;|]", "".join(header.cells))


def _without_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        if count:
            *dropped, block = block.split(b"\n", count)
            count -= len(dropped)
        if block:
            yield block


def _grid(records: Records, width: int, types: Types, *, exact: bool) -> Iterator[Batch]:
    """Every row, padded to `width` fields, and then a field that is blank unless it had more."""

    def fitted(row: list[str]) -> list[str]:
        beyond = "".join(row if exact and len(row) > width else row[width:])
        return [*row[:width], *[""] * (width - len(row)), beyond]

    schema = {f"c{index}": pl.String for index in range(width + 1)}
    while block := records.next_block():
        # The first lines stay text, so that a field sees how its numbers are written.
        known = types if records.line > HEADER_ROWS + SAMPLE_ROWS else {}
        if (batch := _regular(records, block, list(schema)[:-1], known)) is not None:
            yield batch
            continue
        found = records.of(block)
        while some := list(itertools.islice(found, 1 + 500_000 // width)):
            rows = [fitted(row) for _, row in some]
            frame = pl.DataFrame(dict(zip(schema, zip(*rows, strict=True), strict=True)), schema)
            yield Batch(frame, np.array([line for line, _ in some], np.int64))


def _regular(records: Records, block: bytes, columns: list[str], types: Types) -> Batch | None:
    """Parse a block at speed, if its quotes leave no room for doubt."""
    sep, first = records.sep, records.line + 1
    if sep == " " or (len(columns) > 50 and block.count(b"\n") * len(columns) > 2 * len(block)):
        return None  # short rows under a wide header would be padded all at once
    quote, ends, size = None, None, len(block)
    if b'"' in block:
        mark = re.escape(sep)
        regular = rf'\A(?:(?:"(?:[^"{{}}]|"")*"|[^"\n{mark}]*)[\n{mark}])*\z'.format
        if _contains(block, regular("\n")):
            quote = '"'
        elif _contains(block, f'(?m)(?:^|{mark}) *"'):
            quote, (ends, size) = '"', _record_ends(block, sep, len(columns))
            if not size or not _contains(block[:size], regular("")):
                return None
    # A header of our own fixes the width, and keeps the first bytes from passing for gzip.
    content = b"".join([sep.join(columns).encode(), b"\n", memoryview(block)[:size]])
    if (frame := _parsed(content, sep, quote, types)) is None:
        return None
    if ends is None:
        records.line += frame.height
        return Batch(frame, range(first, first + frame.height))
    records.line, records.rest = records.line + int(ends[-1]), block[size:]
    return Batch(frame, first + np.concatenate([[0], ends[:-1]]))


def _parsed(content: bytes, sep: str, quote: str | None, types: Types) -> pl.DataFrame | None:
    """Columns of these `types` if every value fits, else of text, or None if a row is too long."""
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(
            content,
            separator=sep,
            quote_char=quote,
            infer_schema=False,
            schema_overrides=types,
            truncate_ragged_lines=False,
        )
        if all(math.isfinite(frame[column].sum()) for column in types):
            return frame
    return _parsed(content, sep, quote, {}) if types else None


def _contains(block: bytes, pattern: str) -> bool:
    return bool(pl.Series([block], dtype=pl.Binary).cast(pl.String).str.contains(pattern).item())


def _record_ends(block: bytes, sep: str, width: int) -> tuple[NDArray[np.int64], int]:
    """The last line of each whole record, from 1, and their size; 0 if a quote may be a stray."""
    content = np.frombuffer(block, np.uint8)
    breaks, quotes, seps = (np.flatnonzero(content == ord(mark)) for mark in ("\n", '"', sep))
    inside = np.searchsorted(quotes, breaks) % 2 == 1
    ends = np.flatnonzero(~inside) + 1
    like_a_row = np.diff(np.searchsorted(seps, breaks)) == width - 1
    too_long = np.diff(ends, prepend=0, append=len(breaks)).max() > MAX_CELL_LINES
    if not len(ends) or too_long or (like_a_row & inside[:-1]).any():
        return ends, 0
    return ends, int(breaks[ends[-1] - 1]) + 1


def _drop_long_rows(batch: Batch, width: int, name: str, request: Request) -> Batch:
    """A separator inside an unquoted field shifts the rest, so such a row cannot be trusted."""
    extra = batch.frame.columns[width:]
    if not extra:
        return batch
    filled = pl.any_horizontal(pl.col(extra).str.strip_chars().fill_null("") != "")
    long = batch.frame.select(filled).to_series().to_numpy()
    if not long.any():
        return batch
    place = f"{name}, line {batch.lines[int(long.argmax())]}"
    request.skipped.add("with more fields than the header", place, int(long.sum()))
    return batch.filter(~long)
