"""Several columns of a batch -> one value a row: the first, all joined, or whether to keep it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.logs.formats.dataframe import as_strings
from playprint.logs.reading import Condition
from playprint.logs.text import caseless, clean

NO_ID = ("", "none", "null", "nan", "na", "<na>", "\\n", "(not set)")
"""What exports write in place of an id, in lower case."""


def first_filled(columns: list[pl.Series], place: str) -> tuple[pl.Series, list[str]]:
    """Each row's first value, and the names of the columns that gave any."""
    chosen: list[tuple[pl.Series, pl.Series]] = []
    unfilled = pl.repeat(True, len(columns[0]), eager=True)
    for column in columns[:-1]:
        blank = _is_blank(column)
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


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.alias("").fill_nan(None).is_null()
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return column.alias("").is_null()
    return as_strings(column, "").str.strip_chars().str.to_lowercase().is_in(NO_ID).fill_null(True)
