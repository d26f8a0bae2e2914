"""DTW across pairs for `joint` mode and for bands, where absent actions need the table too."""

from __future__ import annotations

from typing import Any

import numpy as np

from playprint.distances.dtw_rows import aligned_buffer
from playprint.distances.lanes import (
    LANES,
    absolute,
    any_less,
    broadcast,
    if_less,
    least,
    load,
    multiply_add,
    root,
    store,
)
from playprint.distances.series import Series
from playprint.jit import kernel

NO_BAND = 1.0  # a window of the whole length
_DEPTH = 4  # lines whose costs share one pass over the block
_CANCELLED = 1 / 32


@kernel
def band(i: int, n: int, m: int, window: float) -> tuple[int, int]:
    """The first and last j that line i of an n by m table may use.

    With both series stretched to one length, a cell is inside if its two events overlap, or lie
    within floor(window * max(n, m)) steps of the longer series:
    |(2i + 1) m - (2j + 1) n| < n + m + 2 * steps * min(n, m).
    """
    radius = n + m + 2 * int(window * max(n, m) + 1e-9) * min(n, m)
    centre = (2 * i + 1) * m - n
    first = np.floor((centre - radius) / (2 * n)) + 1
    last = np.ceil((centre + radius) / (2 * n)) - 1
    return max(0, int(first)), min(m - 1, int(last))


@kernel
def blocks_tile(
    a: Series,
    queries: Any,
    b: Series,
    others: Any,
    joint: bool,
    window: float,
    cap: float,
    stop: Any,
) -> Any:
    """Distances from `a[queries]` to `b[others]`, which are sorted by length.

    The cost between single rows is at most `cap`.
    """
    total = np.zeros((len(queries), len(others)))
    for first in range(0, len(others), LANES):
        members = others[first : first + LANES]
        lengths = np.empty(len(members), np.int64)
        for lane in range(len(members)):
            lengths[lane] = b.lengths[members[lane]]
        width = lengths[-1]
        actions, block = _pack(b, members, width)
        line = aligned_buffer((1 + _DEPTH) * width + 1)
        bounds, bounded = np.empty(0, np.float32), 0
        for q in range(len(queries)):
            n = a.lengths[queries[q]]
            if window < NO_BAND and n != bounded:
                bounds, bounded = _bounds(n, lengths, window), n
            x, places = _query(a, queries[q], actions, width)
            step = max(1, len(places)) if joint else 1
            for row in range(0, len(places), step):
                rows = slice(row, row + step)
                _fill(x[rows], places[rows], block, width, bounds, cap, line, stop)
                for lane in range(len(members)):
                    total[q, first + lane] += line[lengths[lane] * LANES + lane]
    return total


@kernel
def _fill(
    x: Any, places: Any, block: Any, width: int, bounds: Any, cap: float, line: Any, stop: Any
) -> None:
    """Leave the table's last line in `line`, whose vector 0 is the border.

    The rest of `line` is scratch space for the costs of `_DEPTH` lines.
    """
    infinite, banded, n = broadcast(np.inf), len(bounds) > 0, x.shape[1] - _DEPTH
    for j in range(width):
        store(line, j + 1, infinite)
    store(line, 0, broadcast(0))
    costs = line[(width + 1) * LANES :]
    factors, used = np.empty((len(places), _DEPTH), np.float32), np.empty(len(places), np.int64)
    begin, end = 0, width
    for top in range(0, n, _DEPTH):
        if stop[0]:
            return
        bottom = min(top + _DEPTH, n)
        if banded:  # the columns that any lane needs; both edges only move right
            begin, end = width, 0
            for lane in range(LANES):
                begin = min(begin, int(bounds[2 * top * LANES + lane]))
                end = max(end, int(bounds[(2 * bottom - 1) * LANES + lane]) + 1)
        if len(places) == 1:
            for depth in range(bottom - top):
                value, most = broadcast(x[0, top + depth]), broadcast(cap)
                for j in range(begin, end):
                    gap = value - load(block, places[0] + j)
                    store(costs, j * _DEPTH + depth, least(absolute(gap), most))
        else:
            _euclidean(x, top, places, block, width, (begin, end), (factors, used), costs)
        for i in range(top, bottom):
            if banded:
                low, high = load(bounds, 2 * i), load(bounds, 2 * i + 1)
                for j in range(begin, end):
                    at, slot = broadcast(j), j * _DEPTH + i - top
                    cost = if_less(at, low, infinite, load(costs, slot))
                    store(costs, slot, if_less(high, at, infinite, cost))
            diagonal, left = load(line, begin), infinite
            store(line, begin, infinite)
            for j in range(begin, end):
                up, cost = load(line, j + 1), load(costs, j * _DEPTH + i - top)
                left = (cost if len(places) == 1 else root(cost)) + least(least(up, diagonal), left)
                store(line, j + 1, left)
                diagonal = up


@kernel
def _euclidean(
    x: Any, top: int, places: Any, block: Any, width: int, span: Any, scratch: Any, costs: Any
) -> None:
    """Squared distances from `_DEPTH` columns of `x` to a span of the block's columns.

    |x - y|^2 = |x|^2 + |y|^2 - 2 x.y takes half the operations, and skips rows where x is zero.
    """
    factors, used = scratch
    count, norms = 0, len(block) // LANES - width
    own0 = own1 = own2 = own3 = broadcast(0)
    for row in range(len(places)):
        a, b, c, d = x[row, top], x[row, top + 1], x[row, top + 2], x[row, top + 3]
        if a != 0 or b != 0 or c != 0 or d != 0:
            factors[count, 0], factors[count, 1], factors[count, 2] = -2 * a, -2 * b, -2 * c
            factors[count, 3], used[count] = -2 * d, places[row]
            count += 1
            own0 = multiply_add(broadcast(a), broadcast(a), own0)
            own1 = multiply_add(broadcast(b), broadcast(b), own1)
            own2 = multiply_add(broadcast(c), broadcast(c), own2)
            own3 = multiply_add(broadcast(d), broadcast(d), own3)

    for j in range(span[0], span[1]):
        norm = load(block, norms + j)
        dot0, dot1, dot2, dot3 = own0 + norm, own1 + norm, own2 + norm, own3 + norm
        for term in range(count):
            y = load(block, used[term] + j)
            dot0 = multiply_add(broadcast(factors[term, 0]), y, dot0)
            dot1 = multiply_add(broadcast(factors[term, 1]), y, dot1)
            dot2 = multiply_add(broadcast(factors[term, 2]), y, dot2)
            dot3 = multiply_add(broadcast(factors[term, 3]), y, dot3)
        if any_less(least(least(dot0, dot1), least(dot2, dot3)), norm * broadcast(_CANCELLED)):
            # Where x and y are close, too few digits are left, so subtract first.
            sum0 = sum1 = sum2 = sum3 = broadcast(0)
            for row in range(len(places)):
                y = load(block, places[row] + j)
                gap0, gap1 = broadcast(x[row, top]) - y, broadcast(x[row, top + 1]) - y
                gap2, gap3 = broadcast(x[row, top + 2]) - y, broadcast(x[row, top + 3]) - y
                sum0, sum1 = multiply_add(gap0, gap0, sum0), multiply_add(gap1, gap1, sum1)
                sum2, sum3 = multiply_add(gap2, gap2, sum2), multiply_add(gap3, gap3, sum3)
            share = broadcast(_CANCELLED)  # each lane decides alone, and alike for (y, x)
            dot0 = if_less(dot0, least(own0, norm) * share, sum0, dot0)
            dot1 = if_less(dot1, least(own1, norm) * share, sum1, dot1)
            dot2 = if_less(dot2, least(own2, norm) * share, sum2, dot2)
            dot3 = if_less(dot3, least(own3, norm) * share, sum3, dot3)
        store(costs, j * _DEPTH, dot0)
        store(costs, j * _DEPTH + 1, dot1)
        store(costs, j * _DEPTH + 2, dot2)
        store(costs, j * _DEPTH + 3, dot3)


@kernel
def _bounds(n: int, lengths: Any, window: float) -> Any:
    """Each line's first and last column, as two vectors. Spare lanes repeat the last series."""
    bounds = np.empty(2 * n * LANES, np.float32)
    for i in range(n):
        for lane in range(LANES):
            low, high = band(i, n, lengths[min(lane, len(lengths) - 1)], window)
            bounds[2 * i * LANES + lane], bounds[(2 * i + 1) * LANES + lane] = low, high
    return bounds


@kernel
def _pack(b: Series, members: Any, width: int) -> tuple[Any, Any]:
    """The actions that any member uses, and their values as [action, position, lane].

    Two more rows follow: zeros for any other action, and each column's squared length.
    """
    top = 0
    for s in members:
        for action in b.actions[b.first_row[s] : b.first_row[s + 1]]:
            top = max(top, action + 1)
    slots = np.zeros(top, np.int64)
    for s in members:
        for action in b.actions[b.first_row[s] : b.first_row[s + 1]]:
            slots[action] = 1
    actions, count = np.empty(top, np.int32), 0
    for action in range(top):
        if slots[action]:
            actions[count], slots[action] = action, count
            count += 1
    block = aligned_buffer((count + 2) * width)
    for lane in range(len(members)):
        s = members[lane]
        for row in range(b.first_row[s], b.first_row[s + 1]):
            base = slots[b.actions[row]] * width
            for j in range(b.lengths[s]):
                block[(base + j) * LANES + lane] = b.values[b.starts[row] + j]
    for j in range(width):
        norm = broadcast(0)
        for slot in range(count):
            norm = multiply_add(load(block, slot * width + j), load(block, slot * width + j), norm)
        store(block, (count + 1) * width + j, norm)
    return actions[:count], block


@kernel
def _query(a: Series, s: int, actions: Any, width: int) -> tuple[Any, Any]:
    """Series `s` on every action that it or the block uses, and where the block has each."""
    row, last, n = a.first_row[s], a.first_row[s + 1], a.lengths[s]
    x = np.zeros((last - row + len(actions), n + _DEPTH), np.float32)
    places = np.full(len(x), len(actions) * width)
    slot = count = 0
    while row < last or slot < len(actions):
        mine = row < last and (slot == len(actions) or a.actions[row] <= actions[slot])
        if slot < len(actions) and (row == last or actions[slot] <= a.actions[row]):
            places[count] = slot * width
            slot += 1
        if mine:
            target, source = x[count], a.values[a.starts[row] : a.starts[row] + n]
            for i in range(n):
                target[i] = source[i]
            row += 1
        count += 1
    return x[:count], places[:count]
