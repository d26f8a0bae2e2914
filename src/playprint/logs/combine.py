"""Several columns of a batch -> one value a row: the first, all joined, or whether to keep it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.logs.formats.dataframe import as_strings
from playprint.logs.ids import SUSPECTS, placeholders
from playprint.logs.reading import Condition
from playprint.play.text import caseless, clean

NO_ID = ("", "none", "null", "nan", "na", "<na>", "\\n", "(not set)", '=""')
"""What exports write in place of an id, in lower case."""


def first_filled(
    columns: list[pl.Series], place: str, *, ids: bool = False
) -> tuple[pl.Series, list[str]]:
    """Each row's first value, and the names of the columns that gave any."""
    chosen: list[tuple[pl.Series, pl.Series]] = []
    unfilled = pl.repeat(True, len(columns[0]), eager=True)
    for column in columns[:-1]:
        blank = _is_blank(column, ids=ids)
        if (takes := unfilled & ~blank).any():
            chosen.append((column, takes))
        unfilled &= blank
    if not chosen or unfilled.any():
        chosen.append((columns[-1], unfilled))
    values, _ = chosen[-1]
    for column, takes in chosen[:-1]:
        values = as_strings(column, place).zip_with(takes, as_strings(values, place))
    return values, [column.name for column, _ in chosen]


def joined(columns: list[pl.Series], place: str) -> pl.Series:
    """Each row's values that are not blank, parted by colons."""
    if len(columns) == 1:
        return columns[0]
    texts = [as_strings(column, place).str.strip_chars() for column in columns]
    parts = pl.DataFrame({f"c{n}": text.replace("", None) for n, text in enumerate(texts)})
    return parts.select(pl.concat_str(pl.all(), separator=":", ignore_nulls=True)).to_series()


def dated(dates: pl.Series, clocks: pl.Series) -> pl.Series:
    """Dates and times of day from two columns, as one."""
    if clocks.dtype == pl.Time:
        clocks = clocks.alias("").dt.to_string("%H:%M:%S%.9f")
    days = as_strings(dates, "").str.strip_chars()
    days = days.str.replace(r"[T ](0?0:00(:00(\.0+)?)?(Z|[+-][\d:]+)?|12:00(:00)? AM)$", "")
    clocks = as_strings(clocks, "").str.strip_chars()
    return days + " " + clocks.replace("", None)


def event_hashes(identities: list[list[pl.Series]], same: list[pl.Series]) -> NDArray[np.uint64]:
    """A hash of each row's first whole identity and of the columns `same`, or 0 if it has none."""
    hashes = np.zeros(len(same[0]), np.uint64)
    for identity in identities:
        texts = [as_strings(column, "") for column in identity]
        rows = np.logical_and.reduce([(t.fill_null("") != "").to_numpy() for t in texts])
        rows &= hashes == 0
        hashes[rows] = hashed([*texts, *same])[rows]
        if hashes.all():
            break
    return hashes


def hashed(columns: list[pl.Series]) -> NDArray[np.uint64]:
    """A hash of each row, whatever types the file's format gave it."""
    cast = (c if c.dtype.is_nested() else c.alias("").cast(pl.String) for c in columns)
    return pl.DataFrame({f"c{n}": each for n, each in enumerate(cast)}).hash_rows().to_numpy()


def failing(
    frame: pl.DataFrame, conditions: list[Condition], place: str
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """For each column, the rows that fail all its `=` conditions, or any `!=`."""
    for column in dict.fromkeys(condition.column for condition in conditions):
        own = [condition for condition in conditions if condition.column == column]
        wanted = {caseless(each.value) for each in own if each.equal}
        unwanted = {caseless(each.value) for each in own if not each.equal}
        values = frame.get_column(column) if column else pl.Series([None] * frame.height)
        texts = as_strings(values, place).fill_null("")
        keys = {text: caseless(clean(text)) for text in texts.unique()}
        bad = [text for text, k in keys.items() if k in unwanted or (wanted and k not in wanted)]
        if bad:
            yield column, texts.is_in(bad).to_numpy()


def _is_blank(column: pl.Series, *, ids: bool) -> pl.Series:
    if column.dtype.is_temporal() or (column.dtype.is_numeric() and not ids):
        column = column.alias("")
        return (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
    text = as_strings(column, "").str.strip_chars()
    blank = text.str.to_lowercase().is_in(NO_ID).fill_null(True)
    if ids and (~blank & text.is_in(list(SUSPECTS))).any():
        blank |= text.is_in(list(placeholders(text.drop_nulls().unique()))).fill_null(True)
    return blank
