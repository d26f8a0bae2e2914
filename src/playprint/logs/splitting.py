"""Parquet parts -> buckets on disk, each with all the rows of some players."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playprint.logs.cell_paths import with_paths
from playprint.logs.columns import Columns
from playprint.logs.combine import first_filled
from playprint.logs.formats.dataframe import as_strings, flattened
from playprint.logs.gather import tables
from playprint.logs.ids import Ids
from playprint.logs.place_columns import PLACE_COLUMNS, with_place
from playprint.logs.reading import Reading
from playprint.logs.table import (
    BATCH_ROWS,
    Batch,
    Skipped,
    Stored,
    Table,
    find_named,
    parents,
    refusing_damage,
)
from playprint.play.table import id_hashes
from playprint.play.text import clean


@dataclass(frozen=True)
class PartGroup:
    """Consecutive parts with the same columns, which are read as one table."""

    names: list[str]
    parts: list[Stored]
    columns: Columns
    samples: dict[str, list[str]]
    """Of the parts' columns that the reader needs."""

    @property
    def starts(self) -> list[int]:
        """The number of each part's first row, from 0, and of the row after the last."""
        return list(accumulate((part.height for part in self.parts), initial=0))

    def scan(self) -> pl.LazyFrame:
        """`row`, and the needed columns under their numbers, since a name may be a pattern."""
        scans = []
        for name, part, start in zip(self.names, self.parts, self.starts, strict=False):
            with refusing_damage(name, "Parquet"):
                lazy = pl.scan_parquet(part.path, glob=False, hive_partitioning=False)
                flat = flattened(name, lazy, [lazy])
            needed = (flat[column].alias(str(n)) for n, column in enumerate(self.samples))
            scans.append(lazy.select(needed).with_row_index("row", start))
        return pl.concat(scans, parallel=False)

    def table(self, folder: Path, reading: Reading) -> Table:
        """The rows that `split` has put into a folder."""

        def batches(columns: list[str]) -> Iterator[Batch]:
            for path in sorted(folder.glob("*")):
                cells = pl.read_ipc(path.read_bytes()).rechunk().to_dict()
                own = {c: cells[str(n)] for n, c in enumerate(self.samples) if c in columns}
                yield Batch(pl.DataFrame(own), cells["row"].to_numpy().astype(np.int64))

        table = Table(self.names[0], "row", self.samples, batches, typed=True)
        return with_paths(with_place(table, self.names[0], reading), self.columns.used)


def part_groups(source: Any, reading: Reading) -> list[PartGroup]:
    """A log's parts, or none unless all are Parquet files in which each row names its player."""
    found = []
    for table, columns, _ in tables(source, reading, None, Skipped(), labelled=False):
        stored, ids = table.stored, columns.roles["player"]
        if not stored or not set(ids) <= stored.types.keys():
            return []
        if "alias" in columns.roles or (columns.one_id and len(ids) > 1):
            return []
        paths = [path for name in columns.used + columns.details for path in (name, *parents(name))]
        needed = {column for path in paths for column in find_named(stored.types, path)}
        types = {column: kind for column, kind in stored.types.items() if column in needed}
        alone = table.name if set(paths) & set(PLACE_COLUMNS) else ""
        found.append(((types, columns, alone), table.name, stored, table.samples))
    groups = []
    for (types, columns, _), alike in groupby(found, lambda part: part[0]):
        _, names, parts, samples = zip(*alike, strict=True)
        parts = tuple(replace(part, types={}) for part in parts)
        groups.append(PartGroup([*names], [*parts], columns, {c: samples[0][c] for c in types}))
    return groups


def split(groups: list[PartGroup], bits: int, folder: Path) -> Iterator[list[str]]:
    """Write each row under `GROUP/bucket=N`, by the first bits of its player's hash.

    Which spellings are one id is settled first, for the whole log, and written to `ids`. The one
    item is the list of players.
    """
    scans, spellings, texts = [each.scan() for each in groups], [], []
    for each, scan in zip(groups, scans, strict=True):
        names = each.columns.roles["player"]
        keys = [str(list(each.samples).index(name)) for name in names]
        distinct = scan.select(keys).unique(maintain_order=True).collect(engine="streaming")
        named = [column.alias(name) for column, name in zip(distinct, names, strict=True)]
        chosen = as_strings(first_filled(named, each.names[0], ids=True)[0], each.names[0])
        spellings.append(distinct)
        texts.append([clean(text) for text in chosen.fill_null("")])
    ids = Ids.of(list(dict.fromkeys(text for own in texts for text in own)), groups[0].columns)
    players: dict[str, None] = {}
    for number, (scan, distinct, own) in enumerate(zip(scans, spellings, texts, strict=True)):
        own = ids.spelled(own)
        somebody = [bool(each) and each not in ids.placeholders for each in own]
        players |= {each: None for each, counts in zip(own, somebody, strict=True) if counts}
        buckets = distinct.with_columns(bucket=id_hashes(own, 0) >> (64 - bits)).filter(somebody)
        rows = scan.join(
            buckets.lazy(), distinct.columns, "left", nulls_equal=True, maintain_order="left"
        )
        if not all(somebody):  # nobody's rows may be many, so they are spread
            anywhere = pl.struct(pl.exclude("row", "bucket")).hash() % 2**bits
            rows = rows.with_columns(pl.col("bucket").fill_null(anywhere))
        target = pl.PartitionBy(
            folder / str(number), key="bucket", include_key=False, max_rows_per_file=BATCH_ROWS
        )
        rows.sink_ipc(target, record_batch_size=1 << 15, mkdir=True, engine="streaming")
    (folder / "ids").write_bytes(pickle.dumps(ids))
    yield list(players)
