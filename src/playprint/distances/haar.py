"""Haar reduction of action sequences, in time linear in the events.

Keeping whole levels of details, and some of the next level, and rebuilding, gives the mean of
the one-hot matrix over equal segments, some of them halved. So events are counted straight into
half-segments. The counts are integers, which makes ties in energy exact.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.distances.series import Series, actions_used, lay_out
from playprint.jit import kernel
from playprint.memory import check_fits
from playprint.play.log import Sequences


def column_counts(lengths: NDArray[np.int64], coefficients: int | None) -> NDArray[np.int64]:
    """How many columns, before merging, describe sequences of these lengths: details + 1."""
    if coefficients is None:
        return np.minimum(lengths, (4 * np.log2(lengths)).astype(np.int64) + 1)
    return np.minimum(_padded(lengths), coefficients + 1)


def reduce(
    sequences: Sequences,
    coefficients: int | None,
    padding: str,
    merge: bool,
    dtype: type[np.floating[Any]] = np.float32,
) -> tuple[Series, NDArray[np.float64]]:
    """The reduced matrices, and the event position at which each column ends, end to end."""
    columns = column_counts(sequences.lengths, coefficients)
    row_counts, actions = actions_used(sequences)
    cells = int(columns @ row_counts)
    check_fits(8.0 * cells, "The reduced sequences", "Use fewer --coefficients.")
    series = lay_out(columns, row_counts, actions, np.zeros(cells, dtype))
    spans = sequences.lengths if padding == "stretch" else _padded(sequences.lengths)
    ends = np.empty(columns.sum())
    used = _reduce(sequences.codes, sequences.offsets, spans, bool(merge), series, ends)
    return series, ends[:used]


def _padded(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The next power of two."""
    padded: NDArray[np.int64] = 1 << np.ceil(np.log2(lengths)).astype(np.int64)
    return padded


@kernel
def _reduce(codes: Any, offsets: Any, spans: Any, merge: bool, series: Series, ends: Any) -> int:
    """Fill `series`, whose lengths shrink where columns merge. Returns how many `ends` are set."""
    row_of = np.zeros(series.actions.max() + 1, np.int64)
    used = 0
    for s in range(len(spans)):
        first, n_rows = series.first_row[s], series.first_row[s + 1] - series.first_row[s]
        for row in range(n_rows):
            row_of[series.actions[first + row]] = row
        segments = 1
        while 2 * segments <= series.lengths[s]:
            segments *= 2
        events = codes[offsets[s] : offsets[s + 1]]
        counts = _count(events, row_of, n_rows, 2 * segments, spans[s])
        halved = _most_energetic(counts, series.lengths[s] - segments)

        previous = np.full(n_rows, -1)
        column, half = -1, 0
        while half < 2 * segments:
            last = half if halved[half // 2] else half + 1
            fresh = not merge
            for row in range(n_rows):
                twice = counts[half, row] + counts[last, row]
                fresh |= twice != previous[row]
                previous[row] = twice
            if fresh:
                column += 1
                for row in range(n_rows):
                    start = series.starts[first + row]
                    series.values[start + column] = previous[row] / (2 * spans[s])
            half = last + 1
            ends[used + column] = half * spans[s] / (2 * segments)
        series.lengths[s] = column + 1
        used += column + 1
    return used


@kernel
def _count(events: Any, row_of: Any, n_rows: int, n_bins: int, span: int) -> Any:
    """Each action's area in each bin, where an event is `n_bins` wide and a bin `span` wide."""
    counts = np.zeros((n_bins, n_rows), np.int64)
    current, room = 0, span
    for code in events:
        left = n_bins
        while left > room:
            counts[current, row_of[code]] += room
            left -= room
            current, room = current + 1, span
        counts[current, row_of[code]] += left
        room -= left
    return counts


@kernel
def _most_energetic(counts: Any, wanted: int) -> Any:
    """Mark the `wanted` pairs of bins whose details have most energy, the earlier on a tie."""
    n_pairs = len(counts) // 2
    energy = np.zeros(n_pairs, np.int64)
    for pair in range(n_pairs):
        for row in range(counts.shape[1]):
            detail = counts[2 * pair, row] - counts[2 * pair + 1, row]
            energy[pair] += detail * detail
    # Bisect for the largest energy that `wanted` pairs reach.
    low, high = 0, energy.max()
    while low < high:
        middle, reached = (low + high + 1) // 2, 0
        for value in energy:
            reached += int(value >= middle)
        low, high = (middle, high) if reached >= wanted else (low, middle - 1)
    for pair in range(n_pairs):
        wanted -= energy[pair] > low
    chosen = np.zeros(n_pairs, np.bool_)
    for pair in range(n_pairs):
        chosen[pair] = energy[pair] > low or (energy[pair] == low and wanted > 0)
        wanted -= energy[pair] == low
    return chosen
