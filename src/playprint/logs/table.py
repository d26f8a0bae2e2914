"""What every format is read into: named columns that arrive in batches."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from natsort import natsorted
from numpy.typing import NDArray

from playprint.errors import InputError, counted, listing, quoted, warn
from playprint.logs.synonyms import roles_of
from playprint.play.text import clean, encodable, name_key

HEADER_ROWS = 100  # the header is among this many first rows, which leaves room for titles
SAMPLE_ROWS = 200  # that choose the columns; enough for a majority, and quick to read
BATCH_ROWS = 250_000
MAX_COLUMNS = 20_000
_MOST_THREADS = 4  # each holds a batch in memory

T = TypeVar("T")
Lines = range | NDArray[np.int64]


class NotALogError(InputError):
    """A readable file without a log's columns. A folder may hold such files beside its logs."""


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    lines: Lines
    """Where each row is in its file, from 1."""

    def filter(self, keep: NDArray[np.bool_]) -> Batch:
        return Batch(self.frame.filter(keep), np.asarray(self.lines, np.int64)[keep])


@dataclass(frozen=True)
class Stored:
    """A Parquet file that other processes can open too."""

    path: Path
    size: int
    height: int
    types: dict[str, pl.DataType]


@dataclass(frozen=True)
class Table:
    name: str
    unit: str
    """What a `Batch.lines` number counts: line, row or record."""
    samples: dict[str, list[str]]
    """Each column's first few values that are not blank."""
    batches: Callable[[list[str]], Iterator[Batch]]
    """Read the named columns. Blank rows and repeated headers are left out."""
    semicolons: bool = False
    """Fields are separated as in countries that write decimal commas."""
    typed: bool = False
    """A column of text was meant as text, even if it holds digits."""
    headless: bool = False
    """None of the rows where a header may stand looks like one, and there are more below."""
    in_file: bool = False
    stored: Stored | None = None

    def describe(self, most: int = 40) -> str:
        """The columns with sample values, for a message."""
        shown = [
            f"{quoted(column)[1:-1]}: {listing(list(dict.fromkeys(values))[:3]) or '(blank)'}"
            for column, values in list(self.samples.items())[:most]
        ]
        if len(self.samples) > most:
            shown.append(f"and {len(self.samples) - most:,} more")
        limit = f" A header must be within the first {HEADER_ROWS} rows." if self.headless else ""
        return f"Its columns are {'; '.join(shown)}.{limit}"


class Wording(NamedTuple):
    text: str
    """With {count}, {first} and {subject}."""
    noun: str


_SKIPPED = Wording("Skipped {count} {subject}; the first is {first}.", "row")


@dataclass
class Skipped:
    """What could not be used, by reason, kept as counts so that shares of a log add up."""

    _reasons: dict[tuple[Wording, str], tuple[int, str]] = field(default_factory=dict)
    _throughout: list[str] = field(default_factory=list)

    def add(self, reason: str, place: str, count: int = 1, wording: Wording = _SKIPPED) -> None:
        before, first = self._reasons.get((wording, reason), (0, place))
        self._reasons[wording, reason] = (before + count, first)

    def throughout(self, message: str) -> None:
        """Note something that holds of every row."""
        self._throughout.append(message)

    def extend(self, other: Skipped) -> None:
        for (wording, reason), (count, place) in other._reasons.items():
            self.add(reason, place, count, wording)

    @classmethod
    def joined(cls, shares: Sequence[Skipped]) -> Skipped:
        """Of a whole log, from those of shares of its players."""
        whole = cls(_throughout=shares[0]._throughout)
        for share in shares:
            whole._throughout = [each for each in whole._throughout if each in share._throughout]
        counts = [item for share in shares for item in share._reasons.items()]
        for (wording, reason), (count, place) in natsorted(counts, lambda item: item[1][1]):
            whole.add(reason, place, count, wording)
        return whole

    def messages(self) -> list[str]:
        return self._throughout + [
            text.format(count=counted(count, noun), first=place, subject=reason)
            for ((text, noun), reason), (count, place) in self._reasons.items()
        ]

    def warn(self) -> None:
        for message in self.messages():
            warn(message)


@dataclass(frozen=True)
class Request:
    """What the caller is looking for, which is how a reader tells a header from a title."""

    named: Mapping[str, tuple[str, ...]]
    """The columns that the user named, by role."""
    needed: tuple[str, ...] = ("player", "action")
    skipped: Skipped = field(default_factory=Skipped)
    numbers: tuple[str, ...] = ()
    """Named columns that a reader of text may give as numbers, where they are plainly that."""

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        """The roles of each named column, and of each column that a named path leads through."""
        keys: dict[str, set[str]] = {}
        for role, names in self.named.items():
            for path in (path for name in names for path in (*parents(name), name)):
                keys.setdefault(name_key(path), set()).add(role)
        keys.pop("", None)
        return keys

    def roles(self, column: str) -> set[str]:
        """The roles that this column could have."""
        key = name_key(column)
        return self.keys.get(key, set()) | roles_of(key)


def parents(path: str) -> list[str]:
    """`a.b` and `a`, for `a.b.c`."""
    steps = path.split(".")
    return [".".join(steps[:count]) for count in range(len(steps) - 1, 0, -1)]


def find_named(columns: Iterable[str], name: str) -> list[str]:
    """The columns that a user's name means: the exact one, else those spelled much like it."""
    columns, key = list(columns), name_key(name)
    if clean(name) in columns:
        return [clean(name)]
    return [column for column in columns if key and name_key(column) == key]


def in_order(jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
    """The jobs' results. From the second on, they run in threads while earlier results are used."""
    jobs, waiting = iter(jobs), deque[Future[T]]()
    for job in itertools.islice(jobs, 1):  # a thread would have to compile its own patterns
        yield job()
    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def strings(values: Sequence[str | None], name: str = "") -> pl.Series:
    """A text column. Halves of surrogate pairs, which UTF-8 cannot hold, are spelled out."""
    try:
        "".join(filter(None, values)).encode()
    except UnicodeEncodeError:
        values = [text and encodable(text) for text in values]
    return pl.Series(name, values, pl.String)


def sample_of(values: Iterable[str | None]) -> list[str]:
    return [text for value in values if value and (text := clean(value))]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names made non-blank and different from each other."""
    taken: dict[str, None] = {}
    for number, raw in enumerate(names, 1):
        name = encodable(clean(raw)) or f"column {number}"
        while name in taken:
            name = f"{name} ({number})"
        taken[name] = None
    return list(taken)


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "If each row is one player, pass --layout rows."
        )


@contextmanager
def refusing_damage(name: str, kind: str) -> Iterator[None]:
    """Report a decoder's failure as bad input. Wrap only the calls into the decoder."""
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # Each Rust extension has a PanicException class of its own, and none is an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).strip().partition("\n")[0][:120] or type(error).__name__
        raise InputError(
            f"{name} cannot be read as {kind} ({cause}). It may be damaged or cut short: "
            "export or download it again."
        ) from error
