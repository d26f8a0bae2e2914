"""Typed tables: Polars and pandas frames."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playprint.errors import InputError, quoted
from playprint.logs.formats.nested import MAX_NESTING, Flattener, as_text, too_deep
from playprint.logs.table import (
    BATCH_ROWS,
    SAMPLE_ROWS,
    Batch,
    Request,
    Stored,
    Table,
    check_width,
    distinct_names,
    refusing_damage,
    sample_of,
    strings,
)

FRAME_NAME = "the data frame"


def is_frame(source: object) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or (
        hasattr(source, "iloc") and hasattr(source, "columns")
    )


def open_frame(source: Any, request: Request) -> Table:
    if isinstance(source, pl.LazyFrame):
        with refusing_damage(FRAME_NAME, "a table"):
            source = source.collect()
    frame = source if isinstance(source, pl.DataFrame) else _from_pandas(source, request)
    return lazy_table(FRAME_NAME, "a table", frame.lazy(), frame.height, BATCH_ROWS)


def as_strings(column: pl.Series, place: str) -> pl.Series:
    """Ids or names of any type as text."""
    name, column = column.name, column.alias("")  # Polars takes some names for patterns
    if column.dtype.is_float():
        # pandas turns whole numbers into floats when one is missing.
        column = column.fill_nan(None)
        if (column.abs() >= 2 ** (24 if column.dtype == pl.Float32 else 53)).any():
            raise InputError(
                f"{place}: {quoted(name)} holds floats too large to be exact, so different ids "
                "may have merged. Load it as text, as with dtype=str."
            )
        return column.cast(pl.String).str.strip_suffix(".0")
    return _text(column)


def _text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return strings([None if v is None else as_text(v) for v in column.to_list()], column.name)
    return column.cast(pl.String)


def _sample(column: pl.Series) -> list[str]:
    return sample_of(_text(column.fill_nan(None) if column.dtype.is_float() else column))


def _leaves(name: str, column: pl.Expr, dtype: Any, depth: int = 1) -> list[tuple[str, pl.Expr]]:
    if depth > MAX_NESTING:
        raise too_deep(f"The column {quoted(name)}")
    if not isinstance(dtype, pl.Struct):
        return [(name, column)]
    return [
        leaf
        for index, each in enumerate(dtype.fields)
        for leaf in _leaves(f"{name}.{each.name}", column.struct[index], each.dtype, depth + 1)
    ]


def _keyed(
    name: str, column: pl.Expr, dtype: Any, slices: list[pl.LazyFrame]
) -> list[tuple[str, pl.Expr]]:
    """A column for each key in lists of `{key, value}`, as Firebase's `user_properties` are."""
    inner = dtype.inner if isinstance(dtype, pl.List) else None
    fields = inner.to_schema() if isinstance(inner, pl.Struct) else {}
    if fields.keys() != {"key", "value"} or fields["key"] != pl.String:
        return []
    item = pl.element().struct
    typed = _leaves("_value", item.field("value"), fields["value"])
    values = [expr.cast(pl.String) for path, expr in typed if path.endswith("_value")]
    distinct = column.list.eval(item.field("key")).explode().unique(maintain_order=True)
    keys = {key: None for rows in slices for key in rows.select(distinct).collect().to_series()}
    return [
        (
            f"{name}.{key}",
            column.list.eval(pl.coalesce(values).filter(item.field("key") == key)).list.first(),
        )
        for key in keys
        if key and values
    ]


def flattened(name: str, lazy: pl.LazyFrame, slices: list[pl.LazyFrame]) -> dict[str, pl.Expr]:
    """A frame's columns, with each nested field as one. `slices` hold all of its rows."""
    schema = lazy.collect_schema()
    check_width(name, len(schema))
    leaves = [
        leaf
        for index, (column, dtype) in enumerate(schema.items())
        for leaf in _keyed(column, pl.nth(index), dtype, slices)
        or _leaves(column, pl.nth(index), dtype)
    ]
    names = distinct_names(path for path, _ in leaves)
    return {path: expr.alias(path) for path, (_, expr) in zip(names, leaves, strict=True)}


def lazy_table(
    name: str, kind: str, lazy: pl.LazyFrame, height: int, step: int, path: Path | None = None
) -> Table:
    """A frame of `height` rows, or the file at `path`, read `step` rows at a time."""
    slices = [lazy.slice(start, step) for start in range(0, height, step)]
    with refusing_damage(name, kind):
        exprs = flattened(name, lazy, slices)
        head = lazy.head(SAMPLE_ROWS).collect().select(exprs.values())
        samples = {column.name: _sample(column.alias("")) for column in head}
    stored = Stored(path, path.stat().st_size, height, dict(head.schema)) if path else None

    def batches(columns: list[str]) -> Iterator[Batch]:
        for start, rows in zip(range(0, height, step), slices, strict=True):
            with refusing_damage(name, kind):
                frame = rows.select(exprs[c] for c in columns).collect()
            yield Batch(frame, range(start + 1, start + 1 + frame.height))

    return Table(name, "row", samples, batches, typed=True, stored=stored)


def _from_pandas(frame: Any, request: Request) -> pl.DataFrame:
    """Convert through NumPy, since Polars' own conversion needs pyarrow."""
    check_width(FRAME_NAME, len(frame.columns))
    named = [(name, frame.iloc[:, index]) for index, name in enumerate(frame.columns)]
    has_ids = any(request.roles(str(name)) & {"player"} or name == "id" for name, _ in named)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level).to_series()
        name = "timestamp" if name is None and values.dtype.kind in "mM" else name
        if name is not None and name not in frame.columns:
            named.append((name, values))
        elif name is None and values.dtype.kind == "O" and not has_ids:  # the rows' names
            named.insert(0, ("index", values))
    columns = [
        column
        for name, values in named
        for column in _pandas_column(
            ".".join(map(str, name)) if isinstance(name, tuple) else str(name), values, request
        )
    ]
    names = distinct_names(name for name, _ in columns)
    return pl.DataFrame({name: column for name, (_, column) in zip(names, columns, strict=True)})


def _pandas_column(name: str, values: Any, request: Request) -> list[tuple[str, pl.Series]]:
    if getattr(values.dtype, "tz", None) is not None:
        values = values.dt.tz_convert(None)
    kind, missing = values.dtype.kind, values.isna().to_numpy()
    if kind in "mM" and isinstance(values.dtype, np.dtype):
        array = values.to_numpy()
        if np.datetime_data(array.dtype)[0] == "s":
            array = array.astype(f"{kind}8[ms]")
        return [(name, pl.Series(array))]
    if kind in "iuf":
        array = values.to_numpy(f"{kind}{max(values.dtype.itemsize, 4)}", na_value=0)
        return [(name, pl.Series(array).scatter(np.flatnonzero(missing), None))]
    try:
        codes, uniques = values.factorize()
    except (TypeError, NotImplementedError):  # dicts or lists, as from read_json
        flat = Flattener(FRAME_NAME, "row", request)
        for row, (value, blank) in enumerate(zip(values.tolist(), missing, strict=True)):
            flat.add({name: None if blank else value}, row)
        table = flat.table()
        nested = pl.concat(batch.frame for batch in table.batches(list(table.samples)))
        return [(column.name, column) for column in nested]
    distinct = uniques.tolist()
    if all(type(each) is int and abs(each) < 2**63 for each in distinct):
        column = pl.Series([*distinct, None], dtype=pl.Int64)
    else:
        column = strings([*map(as_text, distinct), None])
    return [(name, column.gather(np.where(codes < 0, len(uniques), codes)))]
