"""Delivering a result: files, JSON or the terminal."""

from __future__ import annotations

import dataclasses
import glob
import io
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from playprint.errors import InputError, collect_warnings
from playprint.files import check_target, expanded, replace_together
from playprint.views.terminal.console import tell

if TYPE_CHECKING:
    import polars as pl

    from playprint.jobs.result import Result

Shown = TypeVar("Shown", bound="Result")

TABLE_ENDINGS = (".csv", ".parquet", ".json")
REPORT_ENDINGS = (".html", ".htm")

_RUN = 1000  # items of a list that are printed at a time


def check_output(
    path: Path | None, endings: Collection[str] = (), inputs: Iterable[Path | str | None] = ()
) -> None:
    """Refuse an output file before the job starts: wrong ending, unwritable, or an input."""
    from playprint.store.file import is_model

    if path is None:
        return
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"{path}: the ending picks the format. Use {' or '.join(endings)}.")
    target = check_target(path)
    if not target.exists():
        return
    if endings and is_model(target):
        raise InputError(f"{path} is a model, which this would destroy. Write to another file.")
    # Readers pass over these in a folder, so an earlier run's may stand among the inputs.
    passed_over = target.suffix.lower() in (*REPORT_ENDINGS, ".npy") or is_model(target)
    for given in map(expanded, filter(None, inputs)):
        for source in [given] if passed_over else _files_of(given):
            with suppress(OSError):
                if target.samefile(source):
                    raise InputError(
                        f"{path} is also an input of this command. Write to another file."
                    )


def check_model_output(path: Path, inputs: Iterable[Path | str | None]) -> None:
    """Check an `-o MODEL`, which may replace only another model."""
    from playprint.store.file import check_model_target

    check_output(path, inputs=inputs)
    check_model_target(path)


def check_outputs(
    inputs: list[str | Path | None], output: Path | None, report: Path | None
) -> None:
    """Check a result's `-o` and `--report`."""
    check_output(output, TABLE_ENDINGS, inputs)
    if output and _is_log(expanded(output), inputs):
        raise InputError(
            f"{output} is a log, which the result would destroy. Write the result to another "
            "file, or delete this one first."
        )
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
    contents = {report: _page_bytes(result.to_html())} if report else {}
    if output:
        contents[output] = _table_bytes(result, output.suffix.lower())
    replace_together(contents)
    for path in reversed(contents):
        tell(f"Wrote {path}")
    if as_json:
        print_json(result.to_dict())
    else:
        show(result)


def write_page(path: Path, page: str) -> None:
    """Write an HTML page."""
    replace_together({path: _page_bytes(page)})


def write_table(path: Path, frame: pl.DataFrame) -> None:
    """Write a .csv or .parquet file."""
    replace_together({path: _frame_bytes(frame, path.suffix.lower())})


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


def _files_of(source: Path) -> Iterator[Path]:
    """The files that a path, folder or glob stands for."""
    matches = [source] if os.path.lexists(source) else glob.iglob(str(source), recursive=True)  # noqa: PTH207
    for match in matches:
        yield Path(match)
        for folder, _, names in os.walk(match):
            yield from (Path(folder, name) for name in names)


def _is_log(path: Path, inputs: Iterable[Path | str | None]) -> bool:
    """Whether a file has an input's header, or reads as timed events, which no result does."""
    if not path.exists():
        return False
    from playprint.logs.read import read_log

    sources = (file for given in filter(None, inputs) for file in _files_of(expanded(given)))
    if path.suffix.lower() == ".csv" and (header := _first_line(path)):
        tables = (file for file in sources if file.suffix.lower() == ".csv")
        if header in map(_first_line, tables):
            return True
    with suppress(InputError), collect_warnings(silent=True):
        return read_log(path).sequences.times is not None
    return False


def _first_line(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.readline(1 << 16).strip()
    return b""


def _page_bytes(page: str) -> bytes:
    return page.encode(errors="backslashreplace")


def _table_bytes(result: Result, ending: str) -> bytes:
    if ending == ".json":
        return f"{json.dumps(result.to_dict(), allow_nan=False)}\n".encode()
    return _frame_bytes(result.to_frame(), ending)


def _frame_bytes(frame: pl.DataFrame, ending: str) -> bytes:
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
