"""Finding a grid's header under its title rows, and its repeats further down."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from playprint.errors import InputError, warn
from playprint.logs.table import HEADER_ROWS, Batch, Request, distinct_names, sample_of
from playprint.play.text import clean, name_key

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    rows: Sequence[Row]
    """The first rows of the grid, among which it stands at `index`."""
    index: int
    cells: Row
    merit: tuple[int, ...]
    """Higher is more like a header. The first number counts the needed roles that it names."""

    @property
    def below(self) -> Sequence[Row]:
        return self.rows[self.index + 1 :]

    @property
    def may_be_lower(self) -> bool:
        return not self.merit[0] and len(self.rows) > HEADER_ROWS

    def samples(self, name: str, unit: str) -> dict[str, list[str]]:
        """Each column's values below. Titles above go unmentioned, but not rows like events."""
        width, above = len(sample_of(self.cells)), self.rows[: self.index]
        if lost := [n for n, row in enumerate(above, 1) if len(sample_of(row)) >= width > 2]:
            warn(
                f"{name}: took {unit} {self.index + 1} as the header, and left out what is above "
                f"it, such as {unit} {lost[0]}."
            )
        below = [row for row in self.below if not _repeats(row, self.cells)]
        return {
            column: sample_of(row[index] for row in below if index < len(row))
            for index, column in enumerate(distinct_names(self.cells))
        }


def find_header(rows: Sequence[Row], request: Request) -> Header | None:
    """The row that names the most roles, or else the first that is as wide as most."""
    filled = [sum(bool(clean(cell)) for cell in row) for row in rows]
    widths = Counter(count for count in filled if count)
    if not widths:
        return None
    usual, agreeing = max(widths.items(), key=lambda item: (item[0] > 1, item[1], item[0]))
    best: Header | None = None
    for index, row in enumerate(rows[:HEADER_ROWS]):
        roles: set[str] = set()
        if filled[index] > 1:
            roles = roles.union(*(request.roles(cell) for cell in row[:500] if cell))
        needed = len(roles.intersection(request.needed))
        # An action called "move" or "time" must not turn its row into a header.
        figures = any(cell.strip()[:1].isdigit() for cell in row[:500])
        if len(roles) < 2 or (figures and needed < len(request.needed)):
            roles, needed = set(), 0
        merit = (needed, len(roles), int(filled[index] >= usual), int(usual > 1), agreeing)
        if filled[index] and (best is None or merit > best.merit):
            best = Header(rows, index, row, merit)
    if best and has_row_names(best.cells, best.below):
        return replace(best, cells=["", *best.cells])
    return best


def has_row_names(header: Row, below: Sequence[Row]) -> bool:
    """R's `write.table` starts each row with a name, and gives that column no title."""
    rows = [row for row in below if any(row)]
    names = {row[0] for row in rows}
    fitting = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    return fitting and len(names) == len(rows) > 1 and all(map(str.isdecimal, names))


def drop_non_data(batch: Batch, header: Row, name: str, unit: str) -> Batch:
    """Leave out blank rows, rules and repeats of the header. `batch` has all columns."""
    names = [clean(cell) for cell in header]
    worded = (c for c, name in zip(batch.frame, names, strict=False) if name[:1].isalpha())
    if any(column.dtype.is_numeric() and not column.has_nulls() for column in worded):
        return batch  # every row has a number where the header has a word
    probe = next(index for index, cell in enumerate(names) if cell)
    spellings = {
        form for cell in names for form in (cell, cell.lower(), cell.upper(), cell.title())
    }
    cells = batch.frame.to_series(probe).cast(pl.String).str.strip_chars()
    suspect = (cells.is_in(sorted(spellings | {""})) | cells.str.starts_with("---")).fill_null(True)
    if not suspect.any():
        return batch
    rows = batch.frame.filter(suspect).cast(pl.String)
    blank = pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")
    drop = rows.select(blank).to_series().to_numpy().copy()
    where = np.flatnonzero(suspect.to_numpy())
    keys = {name_key(cell) for cell in names} - {""}
    for index in np.flatnonzero((cells.filter(suspect).fill_null("") != "").to_numpy()):
        row = [cell or "" for cell in rows.row(int(index))]
        found = [key for key in map(name_key, row) if key]
        if _repeats(row, header) or not "".join(row).strip("-+ "):
            drop[index] = True
        elif len(keys.intersection(found)) >= max(2, len(found) - 1) and not any(
            cell.strip()[:1].isdigit() for cell in row
        ):
            raise InputError(
                f"{name}, {unit} {batch.lines[where[index]]}: a second header, with other columns "
                "than the first. Pass the files that were joined as a folder or a glob instead."
            )
    keep = np.ones(batch.frame.height, bool)
    keep[where[drop]] = False
    return batch.filter(keep)


def _repeats(row: Row, header: Row) -> bool:
    same = all(name_key(cell) == name_key(name) for cell, name in zip(row, header, strict=False))
    return same and len(row) >= len(header)
