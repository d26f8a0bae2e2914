"""Results for programs and spreadsheets: JSON, CSV and Parquet."""

from __future__ import annotations

import io
import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl


_RUN = 1000  # items of a list that are printed at a time


def print_json(values: dict[str, Any]) -> None:
    """Print one strict JSON object. A long list goes in runs, as its whole text would be large."""
    encode = json.JSONEncoder(allow_nan=False).encode
    print(end="{")
    for number, (key, value) in enumerate(values.items()):
        print(", " * bool(number) + encode(key), end=": ")
        if isinstance(value, list) and len(value) > _RUN:
            for start in range(0, len(value), _RUN):
                print(
                    ", " if start else "[",
                    encode(value[start : start + _RUN])[1:-1],
                    sep="",
                    end="",
                )
            print(end="]")
        else:
            print(end=encode(value))
    print("}")


def table_bytes(frame: pl.DataFrame, ending: str) -> bytes:
    """A .parquet file, or a .csv file that is safe to open in a spreadsheet."""
    import polars as pl

    buffer = io.BytesIO()
    if ending == ".parquet":
        frame.write_parquet(buffer)
    else:
        cells = frame.select(map(_spreadsheet_column, frame))
        cells.columns = _spreadsheet_column(pl.Series(frame.columns)).to_list()
        cells.write_csv(buffer, quote_style="never")
    return buffer.getvalue()


def _spreadsheet_column(column: pl.Series) -> pl.Series:
    """CSV cells: nested values as JSON, and an apostrophe before text that would run as a formula.

    Text is quoted if it holds any usual separator, since a spreadsheet splits by its own locale's.
    """
    import polars as pl

    if column.dtype.is_nested():
        cells = [None if v is None else json.dumps(v, ensure_ascii=False) for v in column.to_list()]
        column = pl.Series(column.name, cells, pl.String)
    if column.dtype != pl.String:
        return column
    formula = column.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~column.str.contains(r"^-\d+(\.\d+)?$")
    text = ("'" + column).zip_with(formula, column)
    enclosed = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    return enclosed.zip_with(text.str.contains(r'[",;\t\r\n]|^$'), text).alias(column.name)
