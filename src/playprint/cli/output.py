"""Delivering a result: files, JSON or the terminal."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from playprint.cli.command import warnings_so_far
from playprint.cli.options import Json, ReportFile, TableFile
from playprint.errors import InputError, collect_warnings
from playprint.files import check_target, expanded, replace_together
from playprint.views.data import print_json, table_bytes
from playprint.views.terminal.console import tell

if TYPE_CHECKING:
    from playprint.jobs.result import Result

Shown = TypeVar("Shown", bound="Result")

TABLE_ENDINGS = (".csv", ".parquet", ".json")
REPORT_ENDINGS = (".html", ".htm")


@dataclass(frozen=True)
class Outputs:
    """Where a command's result goes."""

    output: TableFile = None
    report: ReportFile = None
    as_json: Json = False

    def check(self, *inputs: str | Path | None, endings: Collection[str] = TABLE_ENDINGS) -> None:
        """Refuse `-o` and `--report` before the job starts."""
        check_output(self.output, endings, inputs)
        if self.output and _is_log(expanded(self.output), inputs):
            raise InputError(
                f"{self.output} is a log, which the result would destroy. Write the result to "
                "another file, or delete this one first."
            )
        check_output(self.report, REPORT_ENDINGS, inputs)

    def deliver(
        self,
        result: Shown,
        show: Callable[[Shown], None],
        beside: Mapping[Path, bytes] | None = None,
    ) -> None:
        """Write the files, then print the result with all of the command's warnings.

        Those asked for and any `beside` them are written together or not at all.
        """
        warnings = dict.fromkeys([*warnings_so_far(), *result.warnings])
        result = replace(result, warnings=tuple(warnings))
        contents = {self.report: page_bytes(result.to_html())} if self.report else {}
        if self.output:
            contents[self.output] = _file_bytes(result, self.output.suffix.lower())
        replace_together({**contents, **(beside or {})})
        for path in reversed(contents):
            tell(f"Wrote {path}")
        if self.as_json:
            print_json(result.to_dict())
        else:
            show(result)


def print_summary(summary: dict[str, Any]) -> None:
    """Print `--json` for a command that has no result, with its warnings."""
    print_json(summary | {"warnings": warnings_so_far()})


def page_bytes(page: str) -> bytes:
    return page.encode(errors="backslashreplace")


def _file_bytes(result: Any, ending: str) -> bytes:
    if ending == ".json":
        return f"{json.dumps(result.to_dict(), allow_nan=False)}\n".encode()
    if ending == ".graphml":
        return str(result.to_graphml()).encode()
    return table_bytes(result.to_frame(), ending)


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


def _files_of(source: Path) -> Iterator[Path]:
    """The files that a path, folder or glob stands for."""
    matches = [source] if os.path.lexists(source) else glob.iglob(str(source), recursive=True)  # noqa: PTH207
    for match in matches:
        yield Path(match)
        for folder, _, names in os.walk(match):
            yield from (Path(folder, name) for name in names)


def _is_log(path: Path, inputs: Iterable[Path | str | None]) -> bool:
    """Whether a file has an input's header, or reads as timed events, which no result does."""
    if path.suffix.lower() not in TABLE_ENDINGS or not path.exists():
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
