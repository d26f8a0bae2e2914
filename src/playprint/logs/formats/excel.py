"""Excel workbooks: a table for each visible sheet."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

import polars as pl

from playprint.errors import InputError
from playprint.logs.formats.header import drop_non_data, find_header
from playprint.logs.table import (
    HEADER_ROWS,
    SAMPLE_ROWS,
    Batch,
    NotALogError,
    Request,
    Table,
    refusing_damage,
)
from playprint.memory import check_fits

MAX_CELLS = 100_000_000
MAX_EMPTY_CELLS = 5_000_000  # or else 20 for each cell with a value

# Cells that hold a value, and rows whose cells have no address. Formatting alone takes no room.
_ADDRESS = rb"""\s[^<>]*?\br\s*=\s*["']([A-Za-z]*)([0-9]+)["'][^<>/]*>"""
_CELL = re.compile(rb"<(?:\w+:)?(?:c|row(?=[^<>]*>\s*<(?![^<>]*\br\s*=)[^/]))" + _ADDRESS)


def sheets(name: str, file: IO[bytes]) -> list[tuple[str, pl.DataFrame]]:
    """The visible sheets that are not empty, as text from row 1, each with a name for messages."""
    import fastexcel

    file.seek(0)
    content = file.read()
    with refusing_damage(name, "an Excel workbook"):
        if content.startswith(b"PK"):
            _check_extent(name, zipfile.ZipFile(io.BytesIO(content)))
        book = fastexcel.read_excel(content)
        grids = {}
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                # A time of day or a duration arrives as a date at the start of Excel's calendar.
                cells = pl.all().str.strip_prefix("1899-12-31 ")
                cells = cells.str.replace(r"^1900-01-(\d\d) ", "$1 days, ")
                grids[title] = sheet.to_polars().select(cells)
    if not grids:
        raise NotALogError(f"{name} is empty, so it has no events. Export it again.")
    return [(f'{name}, sheet "{key}"' if len(grids) > 1 else name, grids[key]) for key in grids]


def open_sheet(name: str, grid: pl.DataFrame, request: Request) -> Table:
    rows = grid.head(HEADER_ROWS + SAMPLE_ROWS).fill_null("").rows()
    header = find_header(rows, request)
    if header is None:
        raise NotALogError(f"{name} has no events in its first {HEADER_ROWS} rows. Move them up.")
    samples, first, cells = header.samples(name, "row"), header.index + 1, header.cells

    def batches(columns: list[str]) -> Iterator[Batch]:
        body = Batch(grid.slice(first), range(first + 1, grid.height + 1))
        body = drop_non_data(body, cells, name, "row")
        named = dict(zip(samples, body.frame, strict=True))
        yield Batch(pl.DataFrame({column: named[column] for column in columns}), body.lines)

    return Table(name, "row", samples, batches, headless=header.may_be_lower)


def _check_extent(name: str, archive: zipfile.ZipFile) -> None:
    """The decoder sets aside room for every cell up to the furthest, and aborts if it cannot."""
    for member in archive.namelist():
        letters: set[bytes] = set()
        height, count, tail = 1, 0, b""
        with archive.open(member) as stream:
            while piece := stream.read(4 << 20):
                if found := _CELL.findall(tail + piece):
                    columns, rows = zip(*found, strict=True)
                    letters.update(columns)
                    count += len(found)
                    height = max(height, *map(int, rows))
                tail = piece[-256:]
        furthest = max(letters, key=lambda each: (len(each), each.upper()), default=b"").upper()
        width = sum((letter - 64) * 26**power for power, letter in enumerate(furthest[::-1]))
        limit = min(MAX_CELLS, max(MAX_EMPTY_CELLS, 20 * count))
        if (extent := max(width, 1) * height) > limit:
            raise InputError(
                f"{name} has a sheet that reaches to cell {furthest.decode()}{height}, and the "
                f"limit for so few values is {limit:,} cells. Delete any stray cells, or save it "
                "as CSV."
            )
        check_fits(40 * extent, f"The {extent:,} cells of {name}", "Save it as CSV.")
