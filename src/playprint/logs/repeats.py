"""Rows that repeat an event: in a copy of a part, or once for each of its parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_LEAST_MOMENTS = 10  # parts that share a shorter run of events may only have been cut in a tie


def row_hashes(columns: Sequence[NDArray[Any]]) -> Hashes:
    return pl.DataFrame({f"c{n}": each for n, each in enumerate(columns)}).hash_rows().to_numpy()


def count_distinct(*columns: NDArray[Any]) -> int:
    return pl.Series(row_hashes(columns)).n_unique()


def copied_rows(
    hashes: Hashes, bounds: list[int], clock: Sequence[NDArray[Any]], names: list[str]
) -> Iterator[tuple[slice, int]]:
    """Each run of rows that another part holds too, with that part's number.

    That is a part with just the rows of another or, given a `clock`, one whose start runs alike
    within another until either ends: an older export, an overlapping one, or all parts joined.
    """
    starts, ends = np.array(bounds[:-1]), np.array(bounds[1:])
    # Of two alike, the one with the longer name is the copy.
    filled = sorted(np.flatnonzero(starts < ends).tolist(), key=lambda part: len(names[part]))
    originals: dict[tuple[int, int], int] = {}
    for part in filled:
        own = slice(starts[part], ends[part])
        first = originals.setdefault((len(hashes[own]), int(hashes[own].sum())), part)
        if first != part and (
            clock or np.array_equal(hashes[own], hashes[starts[first] : ends[first]])
        ):
            yield own, first
    if not clock:
        return
    # A part is cut from its start only, so that some part always keeps each event.
    left = [part for part in originals.values() if ends[part] - starts[part] >= _LEAST_MOMENTS]
    openers: dict[int, list[int]] = {}
    for part in left:
        openers.setdefault(int(hashes[starts[part]]), []).append(part)
    found = pl.Series(hashes).is_in(pl.Series(list(openers), dtype=pl.UInt64).implode())
    whole = set(left)
    for row in found.arg_true().to_list():
        other = int(np.searchsorted(ends, row, "right"))
        for part in openers[int(hashes[row])] if other in whole else ():
            length, room = ends[part] - starts[part], ends[other] - row
            own = slice(starts[part], starts[part] + min(length, room))
            theirs = hashes[row : row + min(length, room)]
            if part == other or (row == starts[other] and length > room):
                continue
            same = hashes[own.stop - 1] == theirs[-1] and np.array_equal(hashes[own], theirs)
            if same and count_distinct(*(key[own] for key in clock)) >= _LEAST_MOMENTS:
                yield own, other


def further_parameters(
    events: Hashes, keys: NDArray[np.int32], *, timed: bool
) -> NDArray[np.bool_]:
    """The rows after the first of each event. A key that comes again belongs to the next event."""
    frame = pl.DataFrame({"event": events, "key": keys})
    if not timed:
        frame = frame.with_columns(pl.col("event").rle_id())
    frame = frame.with_columns(again=pl.int_range(pl.len()).over("event", "key"))
    return ~frame.select(pl.struct("event", "again").is_first_distinct()).to_series().to_numpy()
