"""Parquet, decoded in a child process, since a damaged file can make Polars panic or abort."""

from __future__ import annotations

import atexit
import io
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

import polars as pl

from playprint.errors import InputError
from playprint.files import is_path
from playprint.logs.formats.dataframe import lazy_table
from playprint.logs.sources import list_files
from playprint.logs.table import Batch, Table, refusing_damage
from playprint.memory import check_fits

MAGIC = (b"PAR1\x15", b"PAR1\x19")

_MOST_THREADS = 4  # with 16, splitting a log takes 1.6 GB instead of 0.6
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
        check_fits(60 * height, f"The {height:,} rows of {name}", "Export fewer events.")
        return in_child(name, _decode, name, source, columns, keep=small)

    keep = small or isinstance(source, Path)
    [(samples, height, stored)] = in_child(name, _decode, name, source, None, keep=keep)
    return Table(name, "row", samples, batches, typed=True, stored=stored)


def has_more_rows(source: Any, most: int) -> bool:
    """Whether a source is files that can be read twice, with more than `most` rows of Parquet."""
    items = source if isinstance(source, list | tuple) else [source]
    if not all(is_path(item) and item != "-" for item in items):
        return False
    paths = [path.resolve() for item in items for path, _ in list_files(item)]
    if not all(path.is_file() for path in paths):
        return False
    paths = [path for path in paths if _is_parquet(path)]
    try:
        return bool(paths) and sum(in_child("", _heights, paths, keep=True)) > most
    except InputError:  # a damaged part, which is best named before any other is read
        return True


def _is_parquet(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(5) in MAGIC
    return False


def _heights(paths: list[Path]) -> Iterator[int]:
    for path in paths:
        with path.open("rb") as file, refusing_damage(path.name, "Parquet"):
            yield pl.scan_parquet(file).select(pl.len()).collect().item()


def _decode(name: str, source: Path | bytes, columns: list[str] | None) -> Iterator[Any]:
    """The batches of `columns`, or without them the table's samples, height and place."""
    path = source if isinstance(source, Path) else None
    # An open file, so that Polars takes no name for a URL or a pattern.
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        with refusing_damage(name, "Parquet"):
            lazy = pl.scan_parquet(file)
            height = lazy.select(pl.len()).collect().item()
        table = lazy_table(name, "Parquet", lazy, height, _STEP, path)
        if columns is None:
            yield table.samples, height, table.stored
        else:
            yield from table.batches(columns)


def in_child(
    name: str, function: Callable[..., Iterator[Any]], *arguments: Any, keep: bool = False
) -> Iterator[Any]:
    """What `function(*arguments)` yields, from the child. A crash is blamed on the file `name`."""
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to start
        yield from function(*arguments)
        return
    child, answer = _idle.pop(os.getpid(), None), None
    if child is None or child.poll() is not None:
        child = _start()
    assert child.stdin and child.stdout
    finished = False
    try:
        with refusing_damage(name, "Parquet"):
            pickle.dump((function, arguments), child.stdin)
            child.stdin.flush()
        while not finished:
            with refusing_damage(name, "Parquet"):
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
    own = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "RUST_BACKTRACE": "0"}
    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | own | {"POLARS_MAX_THREADS": str(threads)},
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

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:  # even within a job, which must not go on writing for a parent that was killed
            os._exit(0)

    jobs = SimpleQueue[Any]()
    Thread(target=listen, daemon=True).start()
    for function, arguments in iter(jobs.get, None):
        try:
            for answer in function(*arguments):
                send(answer)
            send(None)
        except (InputError, OSError) as error:
            send(error)


if __name__ == "__main__":
    _serve()
