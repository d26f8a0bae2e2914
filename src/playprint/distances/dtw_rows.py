"""DTW in `rows` mode without a band: the hot path.

Reduced series are short, so the vectors run across pairs. For each action, the series that use
it are sorted by length and packed `LANES` to a block. One query row then fills the tables of a
whole block at once, and each lane's answer is read at its own length.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from playprint.distances.lanes import LANES, absolute, broadcast, least, load, store
from playprint.distances.series import Series
from playprint.jit import kernel


@kernel
def aligned_buffer(n_vectors: int) -> Any:
    """Zeros that start on a cache line, so that no vector straddles two."""
    raw = np.zeros(n_vectors * LANES + 16, np.float32)
    skip = (64 - np.int64(raw.ctypes.data) % 64) % 64 // 4
    return raw[skip : skip + n_vectors * LANES]


@kernel
def rows_tile(a: Series, queries: Any, b: Series, others: Any, stop: Any) -> Any:
    """Distances from `a[queries]` to `b[others]`, which are sorted by length."""
    n_actions = max(_action_count(a, queries), _action_count(b, others))
    a_first, a_members, a_rows = _by_action(a, queries, n_actions)
    b_first, b_members, b_rows = _by_action(b, others, n_actions)
    longest = b.lengths[others[-1]]
    block, line = aligned_buffer(longest), aligned_buffer(longest)
    total = np.zeros((len(queries), len(others)))

    # Rows are added in the order of their actions, so d(x, y) is d(y, x) to the last bit.
    for action in range(n_actions):
        mine = slice(a_first[action], a_first[action + 1])
        theirs = slice(b_first[action], b_first[action + 1])
        users, user_rows = a_members[mine], a_rows[mine]
        members, member_rows = b_members[theirs], b_rows[theirs]
        _add_unmatched(total, a, queries, users, user_rows, b, others, members)
        _add_unmatched(total.T, b, others, members, member_rows, a, queries, users)
        if len(users) == 0:
            continue
        for first in range(0, len(members), LANES):
            lanes = members[first : first + LANES]
            for lane in range(len(lanes)):
                start = b.starts[member_rows[first + lane]]
                for j in range(b.lengths[others[lanes[lane]]]):
                    block[j * LANES + lane] = b.values[start + j]
            answers = np.empty(len(lanes), np.int64)
            for lane in range(len(lanes)):
                answers[lane] = (b.lengths[others[lanes[lane]]] - 1) * LANES + lane
            width = answers[-1] // LANES + 1
            for place in range(len(users)):
                user = users[place]
                start, length = a.starts[user_rows[place]], a.lengths[queries[user]]
                _fill(a.values, start, length, block, width, line, stop)
                for lane in range(len(lanes)):
                    total[user, lanes[lane]] += line[answers[lane]]
    return total


@kernel
def _fill(x: Any, start: int, length: int, block: Any, width: int, line: Any, stop: Any) -> None:
    """Leave in `line` the last line of g[i, j] = |x[i] - y[j]| + min(up, diagonal, left)."""
    infinite = broadcast(np.inf)
    x0, left = broadcast(x[start]), broadcast(0)
    for j in range(width):
        left = left + absolute(x0 - load(block, j))
        store(line, j, left)
    i, end = start + 1, start + length
    # Three lines a pass share their loads. A fourth would spill AVX2's registers.
    while i + 3 <= end and not stop[0]:
        x0, x1, x2 = broadcast(x[i]), broadcast(x[i + 1]), broadcast(x[i + 2])
        diagonal = upper = middle = lower = infinite
        for j in range(width):
            y, up = load(block, j), load(line, j)
            beside_middle, beside_lower = least(upper, middle), least(middle, lower)
            upper = absolute(x0 - y) + least(least(up, diagonal), upper)
            middle = absolute(x1 - y) + least(beside_middle, upper)
            lower = absolute(x2 - y) + least(beside_lower, middle)
            store(line, j, lower)
            diagonal = up
        i += 3
    for rest in range(i, min(end, i + 2)):
        x0 = broadcast(x[rest])
        diagonal = left = infinite
        for j in range(width):
            up = load(line, j)
            left = absolute(x0 - load(block, j)) + least(least(up, diagonal), left)
            store(line, j, left)
            diagonal = up


@kernel
def _add_unmatched(
    total: Any, a: Series, queries: Any, users: Any, rows: Any, b: Series, others: Any, members: Any
) -> None:
    """Add the cost of `rows` against the series of `b` that lack their action.

    A row x of length n against m zeros costs sum|x| + max(0, m - n) min|x|, with no table.
    """
    if len(users) == 0 or len(members) == len(others):
        return
    lacking = np.ones(len(others), np.bool_)
    for member in members:
        lacking[member] = False
    for place in range(len(users)):
        start, n = a.starts[rows[place]], a.lengths[queries[users[place]]]
        whole, smallest = 0.0, np.inf
        for value in a.values[start : start + n]:
            whole, smallest = whole + abs(value), min(smallest, abs(value))
        sums = total[users[place]]
        for other in range(len(others)):
            extra = max(0, b.lengths[others[other]] - n) * smallest if smallest else 0.0
            sums[other] += (whole + extra) * lacking[other]


@kernel
def _action_count(series: Series, chosen: Any) -> int:
    count = 0
    for s in chosen:
        if series.first_row[s + 1] > series.first_row[s]:
            count = max(count, series.actions[series.first_row[s + 1] - 1] + 1)
    return count


@kernel
def _by_action(series: Series, chosen: Any, n_actions: int) -> tuple[Any, Any, Any]:
    """For each action, a run of the places in `chosen` that use it, and of their rows."""
    first = np.zeros(n_actions + 2, np.int64)
    for s in chosen:
        for row in range(series.first_row[s], series.first_row[s + 1]):
            first[series.actions[row] + 2] += 1
    for action in range(n_actions):
        first[action + 2] += first[action + 1]
    places, rows = np.empty(first[-1], np.int64), np.empty(first[-1], np.int64)
    for place in range(len(chosen)):
        for row in range(series.first_row[chosen[place]], series.first_row[chosen[place] + 1]):
            slot = first[series.actions[row] + 1]
            places[slot], rows[slot] = place, row
            first[series.actions[row] + 1] += 1
    return first, places, rows
