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
def rows_of_one(a: Series, s: int, b: Series, others: Any, scratch: Any, stop: Any) -> Any:
    """What `rows_tile` gives, to the last bit, for one series against at most `LANES` others.

    `scratch` holds two vectors for each column of the longest.
    """
    values, starts, actions, n = b.values, b.starts, b.actions, a.lengths[s]
    block, line = scratch[: len(scratch) // 2], scratch[len(scratch) // 2 :]
    total, past_all = np.zeros(len(others)), 1 << 40
    state = np.empty((4, len(others)), np.int64)
    rows, ends, lengths, answers = state[0], state[1], state[2], state[3]
    for lane, other in enumerate(others):
        rows[lane], ends[lane] = b.first_row[other], b.first_row[other + 1]
        lengths[lane] = b.lengths[other]
    for row in range(a.first_row[s], a.first_row[s + 1] + 1):
        action, width = a.actions[row] if row < a.first_row[s + 1] else past_all, 0
        for lane in range(len(others)):
            m, answers[lane] = lengths[lane], -1
            while rows[lane] < ends[lane] and actions[rows[lane]] <= action:
                start = starts[rows[lane]]
                if actions[rows[lane]] < action:
                    whole, smallest = _against_zeros(values, start, m)
                    total[lane] += whole + max(0, n - m) * smallest
                else:
                    for j in range(m):
                        block[np.uint64(j * LANES + lane)] = values[np.uint64(start + j)]
                    answers[lane], width = (m - 1) * LANES + lane, max(width, m)
                rows[lane] += 1
        if action == past_all:
            break
        if width:
            _fill(a.values, a.starts[row], n, block, width, line, stop)
        whole, smallest = _against_zeros(a.values, a.starts[row], n)
        for lane in range(len(others)):
            alone = whole + max(0, lengths[lane] - n) * smallest
            total[lane] += alone if answers[lane] < 0 else line[answers[lane]]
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
    """Add the cost of `rows` against the series of `b` that lack their action."""
    if len(users) == 0 or len(members) == len(others):
        return
    lacking = np.ones(len(others), np.bool_)
    for member in members:
        lacking[member] = False
    for place in range(len(users)):
        start, n = a.starts[rows[place]], a.lengths[queries[users[place]]]
        whole, smallest = _against_zeros(a.values, start, n)
        sums = total[users[place]]
        for other in range(len(others)):
            extra = max(0, b.lengths[others[other]] - n) * smallest if smallest else 0.0
            sums[other] += (whole + extra) * lacking[other]


@kernel
def _against_zeros(values: Any, start: int, n: int) -> tuple[float, float]:
    """sum|x| and min|x|. Against m zeros, a row x costs sum|x| + max(0, m - n) min|x|."""
    whole, smallest = 0.0, np.inf
    for j in range(np.uint64(start), np.uint64(start + n)):
        whole, smallest = whole + abs(values[j]), min(smallest, abs(values[j]))
    return whole, smallest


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
