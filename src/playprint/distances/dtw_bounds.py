"""Lower bounds on `rows` DTW, from the same tables filled in bytes.

Every shortcut can only lower a distance. A value becomes the whole steps below and above it, and
a cell costs the gap between two such ranges. Sums stop at 255, and each line's least value is
carried out of the table so that they seldom do. A run of zeros becomes one zero.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.distances.byte_lanes import (
    BYTE_LANES,
    add_floats,
    add_scaled,
    any_within,
    broadcast,
    greatest,
    least,
    load,
    minus,
    plus,
    store,
)
from playprint.distances.series import Series
from playprint.jit import kernel

# An action's steps are fine enough that rounding loses little, and so coarse that sums seldom stop.
_PEAK_STEPS = 128  # at most, in a typical row's highest value
_TRAVEL_STEPS = 600  # at most, in all of its rises and falls


class Blocks(NamedTuple):
    """Series in bytes, `BYTE_LANES` to a block.

    Block `k` owns rows `first_row[k]` up to `first_row[k + 1]`, sorted by action. Row `r` owns
    columns `first_column[r]` up to `first_column[r + 1]`. A column is three vectors of `cells`:
    the step below each value, the step above, and 0 where a lane ends or else 255.
    """

    scales: NDArray[np.float64]
    """Each action's steps in a share of 1."""
    first_row: NDArray[np.int64]
    actions: NDArray[np.int32]
    sums: NDArray[np.float32]
    """A vector a row: the least that a row costs against a series without its action."""
    first_column: NDArray[np.int64]
    cells: NDArray[np.uint8]


class Query(NamedTuple):
    """One series in bytes, with scratch space. Its rows are sorted by action."""

    actions: NDArray[np.int32]
    sums: NDArray[np.float64]
    first_column: NDArray[np.int64]
    steps: NDArray[np.uint8]
    """Two vectors a column: the step below its value in every lane, and the step above."""
    turns: NDArray[np.int64]
    """The rows in the order in which to bound them."""
    line: NDArray[np.uint8]


def pack(series: Series, order: NDArray[np.int64]) -> Blocks:
    """Blocks of the series, in this order."""
    n_actions = int(series.actions.max()) + 1
    scales = _scales(series, n_actions)
    owners = np.repeat(np.arange(len(order)), np.diff(series.first_row))
    places = np.argsort(order)[owners]
    keys, rows = np.unique(places // BYTE_LANES * n_actions + series.actions, return_inverse=True)
    widths = np.ones(len(keys), np.int64)
    np.maximum.at(widths, rows, _widths(series, owners))
    blocks = Blocks(
        scales,
        np.searchsorted(keys // n_actions, np.arange(-(-len(order) // BYTE_LANES) + 1)),
        (keys % n_actions).astype(np.int32),
        np.zeros(len(keys) * BYTE_LANES, np.float32),
        np.concatenate([[0], np.cumsum(widths)]),
        _aligned(3 * int(widths.sum())),
    )
    _fill_blocks(series, owners, rows, places % BYTE_LANES, blocks)
    return blocks


@kernel
def query_of(series: Series, s: int, scales: Any, widest: int) -> Query:
    """Series `s`, ready for blocks of at most `widest` columns."""
    first, last, n = series.first_row[s], series.first_row[s + 1], series.lengths[s]
    sums, first_column = np.zeros(last - first), np.zeros(last - first + 1, np.int64)
    steps, kept = _aligned(2 * n * (last - first)), np.empty(n, np.float32)
    weights = np.zeros(last - first)
    for row in range(last - first):
        start, action = series.starts[first + row], series.actions[first + row]
        count = _shorten(series.values[start : start + n], kept)
        scale = scales[action] if action < len(scales) else 0.0
        for j in range(count):
            low, high = _steps(kept[j], scale)
            store(steps, 2 * (first_column[row] + j), broadcast(low))
            store(steps, 2 * (first_column[row] + j) + 1, broadcast(high))
            sums[row] += kept[j]
        first_column[row + 1] = first_column[row] + count
        weights[row] = -sums[row] / (count + 4)
    return Query(
        series.actions[first:last], sums, first_column, steps, ranked(weights), _aligned(widest)
    )


@kernel
def within_cutoff(
    query: Query, blocks: Blocks, chosen: Any, cutoff: float, spans: Any, places: Any, found: Any
) -> int:
    """List the `places` in the chosen blocks whose bound is at most `cutoff * spans[place]`.

    Their bounds go into `found`. A block is given up once all its lanes are beyond the cutoff.
    """
    actions, own_sums, own_columns, steps, turns, line = query
    scales, first_row, their_actions, sums, first_column, cells = blocks
    limits, bounds = np.empty(BYTE_LANES, np.float32), np.empty(BYTE_LANES, np.float32)
    partners, count = np.empty(len(actions), np.int64), 0
    for block in chosen:
        first, theirs, last = block * BYTE_LANES, first_row[block], first_row[block + 1]
        for lane in range(BYTE_LANES):
            bounds[lane], limits[lane] = 0, np.float32(cutoff) * spans[np.uint64(first + lane)]
        unmatched = 0.0
        for row in range(len(actions) + 1):
            while theirs < last and (row == len(actions) or their_actions[theirs] < actions[row]):
                add_floats(bounds, sums, theirs)
                theirs += 1
            if row < len(actions):
                shared = theirs < last and their_actions[theirs] == actions[row]
                partners[row] = theirs if shared else -1
                unmatched += 0.0 if shared else own_sums[row]
                theirs += shared
        add_scaled(bounds, broadcast(1), unmatched)

        for row in turns:
            if partners[row] < 0:
                continue
            if not any_within(bounds, limits):
                break
            lines = own_columns[row], own_columns[row + 1]
            columns = first_column[partners[row]], first_column[partners[row] + 1]
            _fill(steps, lines, cells, columns, line, np.float32(1 / scales[actions[row]]), bounds)
        if any_within(bounds, limits):
            for lane in range(BYTE_LANES):
                places[count], found[count] = first + lane, bounds[lane]
                count += bounds[lane] <= limits[lane]
    return count


@kernel
def ranked(values: Any) -> Any:
    """The places of `values`, least first. Compiled once, for all the kernels that sort."""
    return np.argsort(values)


@kernel
def _fill(x: Any, lines: Any, y: Any, columns: Any, line: Any, step: Any, bounds: Any) -> None:
    """Add to `bounds` the last cell of g[i, j] = cost + min(up, diagonal, left)."""
    full, (i, end), width, y0 = broadcast(255), lines, columns[1] - columns[0], 3 * columns[0]
    floor = corner = broadcast(0)
    for j in range(width):
        store(line, j, full)
    while i < end:
        add_scaled(bounds, floor, step)
        lowest, diagonal = full, corner
        g0 = g1 = g2 = g3 = corner = full
        if i + 4 <= end:
            for j in range(width):
                low, high = load(y, y0 + 3 * j), load(y, y0 + 3 * j + 1)
                up = minus(load(line, j), floor)
                beside1, beside2, beside3 = least(g0, g1), least(g1, g2), least(g2, g3)
                g0 = plus(_gap(x, i, low, high), least(least(up, diagonal), g0))
                g1 = plus(_gap(x, i + 1, low, high), least(beside1, g0))
                g2 = plus(_gap(x, i + 2, low, high), least(beside2, g1))
                g3 = plus(_gap(x, i + 3, low, high), least(beside3, g2))
                store(line, j, g3)
                lowest, diagonal = least(lowest, g3), up
            i += 4
        else:
            for j in range(width):
                low, high = load(y, y0 + 3 * j), load(y, y0 + 3 * j + 1)
                up = minus(load(line, j), floor)
                g0 = plus(_gap(x, i, low, high), least(least(up, diagonal), g0))
                store(line, j, g0)
                lowest, diagonal = least(lowest, g0), up
            i += 1
        floor = lowest
    last = full
    for j in range(width):
        last = least(last, greatest(load(line, j), load(y, y0 + 3 * j + 2)))
    add_scaled(bounds, last, step)


@kernel
def _gap(x: Any, i: int, low: Any, high: Any) -> Any:
    """The distance between two ranges, or 0 if they overlap."""
    return minus(greatest(load(x, 2 * i), low), least(load(x, 2 * i + 1), high))


@kernel
def _steps(value: float, scale: float) -> tuple[Any, Any]:
    scaled = min(value * scale, 255.0)
    return np.uint8(np.floor(scaled)), np.uint8(np.ceil(scaled))


@kernel
def _shorten(values: Any, kept: Any) -> int:
    """Copy a row into `kept` with one zero for each run of zeros, and count what is left."""
    count, previous = 0, np.float32(1)
    for value in values:
        kept[count] = value
        count, previous = count + (value != 0 or previous != 0), value
    return count


@kernel
def _widths(series: Series, owners: Any) -> Any:
    widths, kept = np.empty(len(owners), np.int64), np.empty(series.lengths.max(), np.float32)
    for row in range(len(owners)):
        start = series.starts[row]
        widths[row] = _shorten(series.values[start : start + series.lengths[owners[row]]], kept)
    return widths


@kernel
def _fill_blocks(series: Series, owners: Any, rows: Any, lanes: Any, blocks: Blocks) -> None:
    cells, kept = blocks.cells, np.empty(series.lengths.max(), np.float32)
    cells.fill(255)
    for column in blocks.first_column[:-1]:  # a lane without the action is a single zero
        for vector in range(3):
            store(cells, 3 * column + vector, broadcast(0))
    for row in range(len(owners)):
        start, scale = series.starts[row], blocks.scales[series.actions[row]]
        count = _shorten(series.values[start : start + series.lengths[owners[row]]], kept)
        for j in range(count):
            at = 3 * BYTE_LANES * (blocks.first_column[rows[row]] + j) + lanes[row]
            cells[at], cells[at + BYTE_LANES] = _steps(kept[j], scale)
            cells[at + 2 * BYTE_LANES] = 0 if j == count - 1 else 255
            blocks.sums[rows[row] * BYTE_LANES + lanes[row]] += kept[j]


@kernel
def _scales(series: Series, n_actions: int) -> Any:
    users, peaks, travel = np.zeros(n_actions), np.zeros(n_actions), np.zeros(n_actions)
    for s in range(len(series.lengths)):
        for row in range(series.first_row[s], series.first_row[s + 1]):
            action, peak, previous = series.actions[row], 0.0, 0.0
            for value in series.values[series.starts[row] : series.starts[row] + series.lengths[s]]:
                travel[action] += abs(value - previous)
                peak, previous = max(peak, value), value
            peaks[action] += peak
            users[action] += 1
    scales = np.ones(n_actions)
    for action in range(n_actions):
        if users[action]:
            finest = min(_PEAK_STEPS / peaks[action], _TRAVEL_STEPS / travel[action])
            scales[action] = users[action] * finest
    return scales


@kernel
def _aligned(n_vectors: int) -> Any:
    """Bytes that start on a cache line, so that no vector straddles two."""
    raw = np.zeros(n_vectors * BYTE_LANES + 64, np.uint8)
    skip = (64 - np.int64(raw.ctypes.data) % 64) % 64
    return raw[skip : skip + n_vectors * BYTE_LANES]
