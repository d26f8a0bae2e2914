"""A log too large for memory, read by the ordinary reader one bucket of players at a time."""

from __future__ import annotations

import math
import os
import pickle
import re
import shutil
import socket
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from natsort import natsorted

from playprint.errors import InputError, collect_warnings, warn
from playprint.logs.assemble import assemble
from playprint.logs.event_columns import EventColumns
from playprint.logs.forks import refuse_after_fork
from playprint.logs.formats.detect import source_name
from playprint.logs.formats.parquet import has_more_rows, in_child, open_parquet
from playprint.logs.ids import check_ids
from playprint.logs.read import mention_where, read_log
from playprint.logs.reading import Reading, reading_of
from playprint.logs.scratch import Scratch, scratch
from playprint.logs.splitting import PartGroup, part_groups, split
from playprint.logs.table import Skipped
from playprint.logs.usable_rows import NoEventsError, no_events
from playprint.parallel import Workers, stop_point
from playprint.play.crowd import Bucket, Crowd
from playprint.play.inputs import recoded
from playprint.play.log import ActionLog
from playprint.play.table import Play
from playprint.play.text import caseless

_IN_MEMORY = 5_000_000  # rows, which take about as much memory as the buckets that are in work
_BUCKET_ROWS = 2_000_000  # at most, on average; reading one takes 0.3 GB
_MOST_READERS = 4  # threads
_EXAMPLES = re.compile(r'^.*?, row |"[^"]*"|\d')  # what differs between warnings of one kind


@dataclass(frozen=True)
class PartedLog:
    """Parquet parts whose columns are settled, and whose rows are still on disk."""

    name: str
    reading: Reading
    groups: list[PartGroup]
    warnings: tuple[str, ...]


class _Read(NamedTuple):
    """What a bucket held, without its events."""

    log: ActionLog | None
    """Its first player, who shows how it was read."""
    bucket: Bucket | None
    warnings: list[str]
    skipped: Skipped
    left_out: Counter[str]


@dataclass(frozen=True)
class LazyLog:
    """`read_log`'s arguments, for a job that can do without the whole log in memory."""

    source: Any
    options: dict[str, Any]
    show: Callable[[dict[str, Any]], None] = lambda _: None
    """Is told the log's `columns`, `fields`, `vendor` and so on, once it is read."""

    def read_if_small(self) -> ActionLog | LazyLog:
        """The log, unless it may have to stay on disk."""
        return self if self._is_large() else self._read()

    @contextmanager
    def opened(self, pool: Workers) -> Iterator[tuple[ActionLog, Crowd | None]]:
        """The log or, if it stays on disk, its first player and all of its players."""
        if parted := self._parted():
            with scratch(pool) as folders:
                if found := _on_disk(_Buckets(parted, folders), pool):
                    self.show(found[0].describe())
                    yield found
                    return
        yield self._read(), None

    @property
    def _reading(self) -> Reading:
        return replace(reading_of(self.options, self.options["remembered"]), label=None)

    def _read(self) -> ActionLog:
        log = read_log(self.source, **self.options)
        self.show(log.describe())
        return log

    def _is_large(self) -> bool:
        refuse_after_fork()
        return self._reading.layout == "events" and has_more_rows(self.source, _IN_MEMORY)

    def _parted(self) -> PartedLog | None:
        with collect_warnings(silent=True) as notes:
            reading, large = self._reading, self._is_large()
            groups = part_groups(self.source, reading) if large else []
        name = source_name(self.source)
        if large and not groups:
            warn(
                f"{name} is read whole into memory. To keep it on disk, save all of its parts as "
                "Parquet, and name the column of their players with --player."
            )
        return PartedLog(name, reading, groups, (*notes,)) if groups else None


@dataclass(frozen=True)
class _Buckets:
    """Any worker can make any bucket: the first to need one on a machine splits the log there."""

    log: PartedLog
    scratch: Scratch

    @property
    def bits(self) -> int:
        rows = sum(each.starts[-1] for each in self.log.groups)
        return max(1, math.ceil(math.log2(rows / _BUCKET_ROWS)))

    def split(self, _: object = None) -> Path:
        """This machine's folder of buckets."""
        with self.scratch.locked("split") as folder:
            if not (folder / "split").exists():
                self._split(Path(mkdtemp(dir=folder))).rename(folder / "split")
        return folder / "split"

    def _split(self, folder: Path) -> Path:
        parts = [pair for s in self.log.groups for pair in zip(s.names, s.parts, strict=True)]
        for _, part in parts:
            if not os.access(part.path, os.R_OK) or part.path.stat().st_size != part.size:
                raise InputError(
                    f"{part.path} is missing or has changed, as {socket.gethostname()} sees it. "
                    "With --scheduler, workers read a large log themselves: give them all the "
                    "folder under this path, or leave out --scheduler."
                )
        try:
            [players] = in_child(self.log.name, split, self.log.groups, self.bits, folder)
        except (InputError, OSError):
            for name, part in parts:  # the ordinary reader names the one that is damaged
                with part.path.open("rb") as file:
                    for _ in (table := open_parquet(name, file)).batches(list(table.samples)):
                        stop_point()
            raise
        check_ids(players, self.log.name, " or ".join(self.log.groups[0].columns.roles["player"]))
        return folder

    def read(self, number: int) -> _Read:
        """Read a bucket's rows, and leave its play in their place."""
        folder, reading = self.split(), self.log.reading
        with self.scratch.locked(str(number)):
            if not (done := folder / f"{number}.read").exists():
                events = EventColumns(reading, labelled=False)
                events.ids = pickle.loads((folder / "ids").read_bytes())
                rows = [folder / str(n) / f"bucket={number}" for n in range(len(self.log.groups))]
                play, read = self._assembled(events, rows)
                with (folder / f"{number}.play").open("wb") as file:
                    pickle.dump(play, file, pickle.HIGHEST_PROTOCOL)
                (writing := folder / f"{number}.writing").write_bytes(pickle.dumps(read))
                writing.rename(done)
                for own in rows:
                    shutil.rmtree(own, ignore_errors=True)
            found: _Read = pickle.loads(done.read_bytes())
        return found

    def _assembled(self, events: EventColumns, rows: list[Path]) -> tuple[Play | None, _Read]:
        with collect_warnings(silent=True) as notes:
            for group, own in zip(self.log.groups, rows, strict=True):
                table = group.table(own, self.log.reading)
                events.add(table, group.columns, lambda table=table: table)  # type: ignore[misc]
                events.divide_last(group.names, group.starts)
            try:
                log = assemble(events, self.log.name)
            except NoEventsError:
                return None, _Read(None, None, [], events.skipped, events.left_out)
        play = Play.of(log)
        play = play.take(play.shuffle(0))
        first = replace(log.select(log.players[:1]), _left_out={})
        others = [note for note in notes if note not in events.skipped.messages()]
        return play, _Read(first, Bucket.of(play), others, events.skipped, events.left_out)

    def play(self, number: int, spellings: dict[str, str]) -> Play:
        """A bucket's play, in the whole log's alphabet."""
        if not (self.scratch.folder / "split" / f"{number}.read").exists():
            with collect_warnings(silent=True):
                self.read(number)
        with (self.scratch.folder / "split" / f"{number}.play").open("rb") as file:
            play: Play = pickle.load(file)
        own = tuple(spellings[caseless(action)] for action in play.sequences.alphabet)
        alphabet = tuple(sorted(spellings.values()))
        return replace(play, sequences=recoded(replace(play.sequences, alphabet=own), alphabet))


def _on_disk(buckets: _Buckets, pool: Workers) -> tuple[ActionLog, Crowd] | None:
    """None if the buckets' clocks were read in different ways, which only the whole log settles."""
    readers = replace(pool, n_jobs=min(pool.n_jobs, _MOST_READERS))
    with collect_warnings(silent=True) as notes:
        list(pool.map(_Buckets.split, buckets, [None], "Sorting by player"))
        reads = list(readers.map(_Buckets.read, buckets, range(2**buckets.bits), "Reading"))
    skipped = Skipped.joined([read.skipped for read in reads])
    left_out: Counter[str] = sum((read.left_out for read in reads), Counter())
    logs = [read.log for read in reads if read.log]
    if not logs:
        raise no_events(buckets.log.name, skipped, left_out)
    ways = {
        (*log._columns.items(), log.sequences.per_second, log.sequences.starts is None)
        for log in logs
    }
    if len(ways) > 1:
        return None
    examples: dict[str, str] = {}
    for note in notes + natsorted(note for read in reads for note in read.warnings):
        examples.setdefault(_EXAMPLES.sub("", note), note)
    for note in [*buckets.log.warnings, *skipped.messages(), *examples.values()]:
        warn(note)
    mention_where(buckets.log.reading, left_out)
    filled = {number: read.bucket for number, read in enumerate(reads) if read.bucket}
    spellings = {caseless(action): action for each in filled.values() for action in each.alphabet}
    loaders = [partial(buckets.play, number, spellings) for number in filled]
    integers = all(log._integer_ids for log in logs)
    first = replace(logs[0], _left_out=dict(left_out), _integer_ids=integers)
    return first, Crowd.on_disk(list(filled.values()), loaders, pool)
