"""Many matrices of one row per action, stored without their all-zero rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel
from playprint.play.log import Sequences


class Series(NamedTuple):
    """Series `s` owns rows `first_row[s]` up to `first_row[s + 1]`, sorted by action.

    Row `r` is `values[starts[r] : starts[r] + lengths[s]]`.
    """

    lengths: NDArray[np.int64]
    first_row: NDArray[np.int64]
    actions: NDArray[np.int32]
    starts: NDArray[np.int64]
    values: NDArray[np.float32]


def lay_out(
    lengths: NDArray[np.int64],
    row_counts: NDArray[np.int64],
    actions: NDArray[np.int32],
    values: NDArray[np.float32] | None = None,
) -> Series:
    """Series whose rows lie end to end in `values`, which default to zeros."""
    row_lengths = np.repeat(lengths, row_counts)
    if values is None:
        values = np.zeros(row_lengths.sum(), np.float32)
    first_row = np.concatenate([[0], np.cumsum(row_counts)])
    return Series(lengths, first_row, actions, np.cumsum(row_lengths) - row_lengths, values)


def from_matrices(values: NDArray[np.float32], lengths: NDArray[np.int64]) -> Series:
    """Pack (rows, length) matrices of one height that lie end to end, row by row."""
    height = len(values) // lengths.sum()
    actions = np.tile(np.arange(height, dtype=np.int32), len(lengths))
    whole = lay_out(lengths, np.full(len(lengths), height), actions, values)
    used = np.logical_or.reduceat(whole.values != 0, whole.starts)
    first_row = np.concatenate([[0], np.cumsum(used)])[whole.first_row]
    return Series(lengths, first_row, actions[used], whole.starts[used], whole.values)


def one_hot(sequences: Sequences) -> Series:
    """The paper's coding: a 1 in the row of each event's action."""
    series = lay_out(sequences.lengths, *actions_used(sequences))
    _mark(sequences.codes, sequences.offsets, series)
    return series


def code_rows(sequences: Sequences) -> Series:
    """Each sequence as one row of action numbers, for a cost that only asks if two are equal."""
    count = len(sequences)
    values = sequences.codes.astype(np.float32)
    return lay_out(sequences.lengths, np.ones(count, np.int64), np.zeros(count, np.int32), values)


def actions_used(sequences: Sequences) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """How many distinct actions each sequence has, and those actions, sorted, end to end."""
    return _distinct(sequences.codes, sequences.offsets, len(sequences.alphabet))


@kernel
def _distinct(codes: Any, offsets: Any, n_actions: int) -> tuple[Any, Any]:
    counts = np.zeros(len(offsets) - 1, np.int64)
    found = np.empty(min(len(codes), len(counts) * n_actions), np.int32)
    last_user = np.full(n_actions, -1)
    total = 0
    for s in range(len(counts)):
        first = total
        for code in codes[offsets[s] : offsets[s + 1]]:
            if last_user[code] != s:
                last_user[code] = s
                place = total
                while place > first and found[place - 1] > code:
                    found[place] = found[place - 1]
                    place -= 1
                found[place] = code
                total += 1
        counts[s] = total - first
    return counts, found[:total].copy()


@kernel
def _mark(codes: Any, offsets: Any, series: Series) -> None:
    for s in range(len(series.lengths)):
        first = series.first_row[s]
        actions = series.actions[first : series.first_row[s + 1]]
        for event in range(series.lengths[s]):
            row = first + np.searchsorted(actions, codes[offsets[s] + event])
            series.values[series.starts[row] + event] = 1
