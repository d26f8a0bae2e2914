"""Parquet, decoded in a child process, since a damaged file can make Polars panic or abort."""

from __future__ import annotations

import atexit
import io
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import polars as pl

from playprint.errors import InputError
from playprint.logs.formats.dataframe import lazy_table
from playprint.logs.table import Batch, Table, refusing_damage
from playprint.memory import check_fits

_STEP = 1_000_000  # rows; a slice decodes every row group that it touches, so take big ones
_SMALL_BYTES = 4 << 20

# Starting a child takes longer than reading a small part, so one that has done little is kept.
# Each is listed under its parent's id, lest a fork of this process share it.
_idle: dict[int, subprocess.Popen[bytes]] = {}


def open_parquet(name: str, file: IO[bytes]) -> Table:
    small = file.seek(0, os.SEEK_END) < _SMALL_BYTES
    file.seek(0)
    source = Path(file.name).resolve() if isinstance(file, io.BufferedReader) else file.read()

    def batches(columns: list[str]) -> Iterator[Batch]:
        return _ask((name, source, columns), keep=small)

    [samples] = _ask((name, source, None), keep=small or isinstance(source, Path))
    return Table(name, "row", samples, batches, typed=True)


def _decode(name: str, source: Path | bytes, columns: list[str] | None) -> Iterator[Any]:
    """The batches of `columns`, or without them the table's samples."""
    # An open file, so that Polars takes no name for a URL or a pattern.
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        with refusing_damage(name, "Parquet"):
            lazy = pl.scan_parquet(file)
            height = lazy.select(pl.len()).collect().item()
        check_fits(60 * height, f"The {height:,} rows of {name}", "Export fewer events.")
        table = lazy_table(name, "Parquet", lazy, height, _STEP)
        yield from [table.samples] if columns is None else table.batches(columns)


def _ask(job: tuple[str, Path | bytes, list[str] | None], *, keep: bool) -> Iterator[Any]:
    """What `_decode(*job)` yields, from the child."""
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to start
        yield from _decode(*job)
        return
    child, answer = _idle.pop(os.getpid(), None), None
    if child is None or child.poll() is not None:
        child = _start()
    assert child.stdin and child.stdout
    finished = False
    try:
        with refusing_damage(job[0], "Parquet"):
            pickle.dump(job, child.stdin)
            child.stdin.flush()
        while not finished:
            with refusing_damage(job[0], "Parquet"):
                if not child.stdout.peek(1):  # type: ignore[attr-defined]
                    raise EOFError("the decoder crashed or ran out of memory")
                answer = pickle.load(child.stdout)
            finished = answer is None or isinstance(answer, Exception)
            if not finished:
                yield answer
    finally:
        if not (finished and keep and _idle.setdefault(os.getpid(), child) is child):
            _stop(child)
    if answer is not None:
        raise answer


def _start() -> subprocess.Popen[bytes]:
    paths = [*filter(None, sys.path), str(Path(__file__).parents[3])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "RUST_BACKTRACE": "0"},
    )


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def _stop_idle() -> None:
    if child := _idle.pop(os.getpid(), None):
        _stop(child)


def _serve() -> None:
    """Answer jobs until the parent closes the pipe. None or an error ends each answer."""

    def send(answer: object) -> None:
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    while True:
        try:
            for answer in _decode(*pickle.load(sys.stdin.buffer)):
                send(answer)
            send(None)
        except EOFError:
            return
        except (InputError, OSError) as error:
            send(error)


if __name__ == "__main__":
    _serve()
