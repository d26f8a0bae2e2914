"""Delivering a result: files, JSON or the terminal."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from playprint.cli.terminal import tell
from playprint.errors import InputError
from playprint.files import check_target, expanded, replacing

if TYPE_CHECKING:
    import polars as pl

    from playprint.results.base import Result

Shown = TypeVar("Shown", bound="Result")

TABLE_ENDINGS = (".csv", ".parquet", ".json")
REPORT_ENDINGS = (".html", ".htm")


def check_output(
    path: Path | None, endings: Collection[str] = (), inputs: Iterable[Path | str | None] = ()
) -> None:
    """Refuse an output file before the job starts: wrong ending, unwritable, or an input."""
    if path is None:
        return
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"{path}: the ending picks the format. Use {' or '.join(endings)}.")
    target = check_target(path)
    for source in map(expanded, filter(None, inputs)):
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{path} is also an input of this command. Write to another file.")


def check_outputs(
    inputs: list[str | Path | None], output: Path | None, report: Path | None
) -> None:
    """Check `-o` and `--report`."""
    check_output(output, TABLE_ENDINGS, inputs)
    check_output(report, REPORT_ENDINGS, inputs)


def deliver(
    result: Shown,
    notes: list[str],
    show: Callable[[Shown], None],
    *,
    as_json: bool,
    output: Path | None = None,
    report: Path | None = None,
) -> None:
    """Write the files asked for, then print the result with all of the command's warnings."""
    result = dataclasses.replace(result, warnings=tuple(dict.fromkeys([*notes, *result.warnings])))
    page = result.to_html() if report else ""
    if output:
        with replacing(output) as scratch:
            if output.suffix.lower() == ".json":
                scratch.write_text(json.dumps(result.to_dict(), allow_nan=False) + "\n")
            else:
                write_frame(result.to_frame(), scratch, output.suffix.lower())
        tell(f"Wrote {output}")
    if report:
        write_page(report, page)
        tell(f"Wrote {report}")
    if as_json:
        print_json(result.to_dict())
    else:
        show(result)


def write_page(path: Path, page: str) -> None:
    """Write an HTML page."""
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="backslashreplace")


def print_json(values: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    print(json.dumps(values, allow_nan=False))


def write_frame(frame: pl.DataFrame, path: Path, ending: str) -> None:
    """Write Parquet, or CSV that is safe to open in a spreadsheet."""
    import io

    buffer = io.BytesIO()  # so that a full disk is Python's OSError, whatever the format
    if ending == ".parquet":
        frame.write_parquet(buffer)
    else:
        frame.select(_spreadsheet_column(column) for column in frame).write_csv(buffer)
    path.write_bytes(buffer.getbuffer())


def _spreadsheet_column(column: pl.Series) -> pl.Series:
    """Nested values as JSON, and an apostrophe before text that would run as a formula."""
    import polars as pl

    if column.dtype.is_nested():
        cells = [None if v is None else json.dumps(v, ensure_ascii=False) for v in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype != pl.String:
        return column
    formula = column.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~column.str.contains(r"^-\d+(\.\d+)?$")
    return ("'" + column).zip_with(formula, column).alias(column.name)
