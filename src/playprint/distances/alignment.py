"""The DTW path between two sequences, summarised as stretches of the first."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.distances import haar
from playprint.distances.dtw_blocks import band
from playprint.distances.measure import Measure
from playprint.distances.series import Series, one_hot
from playprint.jit import kernel
from playprint.play.log import Sequences

MAX_CELLS = 1 << 24
"""The largest table that a path is traced through."""

_PARTS = 8
_MISMATCH = 0.3  # a part is aligned if it costs at most this share of wholly different play


class Traced(NamedTuple):
    """Series, with the event position at which each column ends."""

    series: Series
    first_end: NDArray[np.int64]
    ends: NDArray[np.float64]
    events: NDArray[np.int64]


def traced(measure: Measure, sequences: Sequences) -> Traced:
    """Prepare sequences for `stretches`, under one of the DTW methods."""
    lengths = sequences.lengths
    if measure.method == "haar-dtw":
        series, ends = haar.reduce(sequences, measure.coefficients, measure.padding, measure.merge)
    else:
        series = one_hot(sequences)
        ends = np.arange(1.0, lengths.sum() + 1) - np.repeat(sequences.offsets[:-1], lengths)
    return Traced(series, np.concatenate([[0], np.cumsum(series.lengths)]), ends, lengths)


@kernel
def stretches(a: Traced, s: int, b: Traced, t: int, joint: bool, window: float) -> Any:
    """Rows of (start, end, other start, other end, cost, aligned, action) for `a[s]` on `b[t]`.

    Every cell of the path is charged to its column of `a[s]`, so the costs add up to the distance.
    """
    actions, x, y = _dense(a.series, s, b.series, t)
    n, m = x.shape[1], y.shape[1]
    costs, shared, where = np.zeros((len(x), n)), np.zeros(n), np.zeros(n)
    table = np.empty((n + 1, m + 1), np.float32)
    step = len(x) if joint else 1
    for row in range(0, len(x), step):
        rows = slice(row, row + step)
        _trace(x[rows], y[rows], window, table, costs[rows], shared, where)

    ends, other_ends = a.ends[a.first_end[s] :], b.ends[b.first_end[t] :]
    parts = np.empty(n, np.int64)
    part_costs, part_columns = np.zeros(_PARTS), np.zeros(_PARTS)
    for i in range(n):
        parts[i] = min(_PARTS - 1, int(_PARTS * (ends[i - 1] if i else 0.0) / a.events[s]))
        part_columns[parts[i]] += 1
        for row in range(len(x)):
            part_costs[parts[i]] += costs[row, i]
    limit = _MISMATCH * (np.sqrt(2.0) if joint else 2.0)

    found, count, i = np.empty((_PARTS, 7)), 0, 0
    while i < n:
        aligned = part_costs[parts[i]] <= limit * part_columns[parts[i]]
        first, low, high, cost, weights = i, m - 1, 0, 0.0, np.zeros(len(x))
        while i < n and (part_costs[parts[i]] <= limit * part_columns[parts[i]]) == aligned:
            j = int(where[i] / shared[i] + 0.5) if shared[i] else i * m // n
            low, high = min(low, j), max(high, j)
            for row in range(len(x)):
                cost += costs[row, i]
                weights[row] += x[row, i] if aligned else costs[row, i]
            i += 1
        line = found[count]
        line[0], line[1] = _event(ends, first, a.events[s]), _event(ends, i, a.events[s])
        line[2] = _event(other_ends, low, b.events[t])
        line[3] = _event(other_ends, high + 1, b.events[t])
        line[4], line[5], line[6] = cost, aligned, actions[np.argmax(weights)]
        count += 1
    return found[:count]


@kernel
def _event(ends: Any, column: int, n_events: int) -> int:
    """The event at which a column begins."""
    return min(n_events, int(ends[column - 1] + 0.5)) if column else 0


@kernel
def _trace(x: Any, y: Any, window: float, table: Any, costs: Any, shared: Any, where: Any) -> None:
    """Fill one table and walk back along its path, adding up cost and matched share by column."""
    n, m = x.shape[1], y.shape[1]
    table.fill(np.inf)
    table[0, 0] = 0
    for i in range(n):
        low, high = band(i, n, m, window)
        left = np.float32(np.inf)
        for j in range(low, high + 1):
            squares = np.float32(0)
            for row in range(len(x)):
                squares += (x[row, i] - y[row, j]) * (x[row, i] - y[row, j])
            left = np.sqrt(squares) + min(min(table[i, j], table[i, j + 1]), left)
            table[i + 1, j + 1] = left
    i, j = n - 1, m - 1
    while i >= 0:
        total = 0.0
        for row in range(len(x)):
            total += (x[row, i] - y[row, j]) ** 2
        for row in range(len(x)):
            if total:  # a joint cost is shared among the rows by their squares
                costs[row, i] += (x[row, i] - y[row, j]) ** 2 / np.sqrt(total)
            shared[i] += min(x[row, i], y[row, j])
            where[i] += min(x[row, i], y[row, j]) * j
        if table[i, j] <= min(table[i, j + 1], table[i + 1, j]):
            i, j = i - 1, j - 1
        elif table[i, j + 1] <= table[i + 1, j]:
            i -= 1
        else:
            j -= 1


@kernel
def _dense(a: Series, s: int, b: Series, t: int) -> tuple[Any, Any, Any]:
    """The actions that either series uses, and both as matrices over them."""
    i, i_end, j, j_end = a.first_row[s], a.first_row[s + 1], b.first_row[t], b.first_row[t + 1]
    most, count = i_end - i + j_end - j, 0
    actions = np.empty(most, np.int32)
    x, y = np.zeros((most, a.lengths[s]), np.float32), np.zeros((most, b.lengths[t]), np.float32)
    while i < i_end or j < j_end:
        mine = i < i_end and (j == j_end or a.actions[i] <= b.actions[j])
        actions[count] = a.actions[i] if mine else b.actions[j]
        if mine:
            for column in range(x.shape[1]):
                x[count, column] = a.values[a.starts[i] + column]
            i += 1
        if j < j_end and b.actions[j] == actions[count]:
            for column in range(y.shape[1]):
                y[count, column] = b.values[b.starts[j] + column]
            j += 1
        count += 1
    return actions[:count], x[:count], y[:count]
