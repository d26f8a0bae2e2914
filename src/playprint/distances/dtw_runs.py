"""Exact `rows` DTW between one-hot matrices, with no table.

A row of zeros and ones is a string of runs, and warping stretches a run for free. If two rows
begin alike and end alike, the one with 2t more runs must give up t inner runs, no two of them
neighbours, and each costs its length. If they begin or end differently, one of them first gives
up that outer run. So each row keeps its cheapest total for every t, with and without each outer
run, and a pair of rows takes constant time.
"""

from __future__ import annotations

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.distances.series import actions_used
from playprint.jit import kernel
from playprint.play.log import Sequences

# The columns of `Runs.rows`.
_ACTION, _RUNS, _OPENS_WITH, _HEAD, _TAIL, _ONES, _TABLE = range(7)
_NEVER = 1 << 40


class Runs(NamedTuple):
    """Sequence `s` owns `rows[first_row[s] : first_row[s + 1]]`, sorted by action.

    `costs[row[_TABLE] + t, head + 2 * tail]` is the least total of t inner runs, after dropping
    the first run if `head` and the last if `tail`.
    """

    lengths: NDArray[np.int64]
    first_row: NDArray[np.int64]
    rows: NDArray[np.int64]
    costs: NDArray[np.int32]


def run_tables(sequences: Sequences) -> Runs:
    """Summarise every sequence's one-hot rows."""
    counts, actions = actions_used(sequences)
    rows = np.zeros((len(actions), 7), np.int64)
    rows[:, _ACTION] = actions
    # A row with k ones has at most 2k + 1 runs, and so needs at most k + 1 entries.
    costs = np.zeros((len(sequences.codes) + len(actions), 4), np.int32)
    runs = Runs(sequences.lengths, np.concatenate([[0], np.cumsum(counts)]), rows, costs)
    owners = np.repeat(np.arange(len(sequences)), runs.lengths)
    positions = np.argsort(owners * len(sequences.alphabet) + sequences.codes, kind="stable")
    _summarise(sequences.codes, sequences.offsets, positions, runs)
    return runs


@kernel
def _summarise(codes: Any, offsets: Any, positions: Any, runs: Runs) -> None:
    """`positions` lists the events by sequence, then action, then order."""
    at = table = 0
    for s in range(len(runs.lengths)):
        lengths = np.empty(runs.lengths[s], np.int64)
        for row in runs.rows[runs.first_row[s] : runs.first_row[s + 1]]:
            row[_OPENS_WITH] = positions[at] == offsets[s]
            count, reached = 0, offsets[s]
            while at < offsets[s + 1] and codes[positions[at]] == row[_ACTION]:
                if positions[at] > reached:
                    lengths[count] = positions[at] - reached
                    count += 1
                if positions[at] > reached or count == 0:
                    lengths[count] = 0
                    count += 1
                lengths[count - 1] += 1
                row[_ONES] += 1
                reached, at = positions[at] + 1, at + 1
            if reached < offsets[s + 1]:
                lengths[count] = offsets[s + 1] - reached
                count += 1
            row[_RUNS], row[_HEAD], row[_TAIL] = count, lengths[0], lengths[count - 1]
            row[_TABLE] = table
            for trim in range(4):
                first, last = 1 + trim % 2, count - 1 - trim // 2
                if last > first:
                    _cheapest_apart(lengths[first:last], runs.costs[table:], trim)
            table += (count + 1) // 2


@kernel
def _cheapest_apart(values: Any, costs: Any, column: int) -> None:
    """Set `costs[t, column]` to the least sum of t values of which no two are neighbours.

    Greedy with regret: a chosen value and its neighbours give way to one value, the price of
    swapping it for them.
    """
    n = len(values)
    price = np.full(n + 2, _NEVER)
    for place in range(n):
        price[place + 1] = values[place]
    before, after = np.arange(-1, n + 1), np.arange(1, n + 3)
    gone = np.zeros(n + 2, np.bool_)
    heap = [(price[place], place) for place in range(1, n + 1)]
    heapq.heapify(heap)
    for t in range(1, (n + 1) // 2 + 1):
        value, place = heapq.heappop(heap)
        while gone[place]:
            value, place = heapq.heappop(heap)
        costs[t, column] = costs[t - 1, column] + value
        left, right = before[place], after[place]
        price[place] = price[left] + price[right] - value
        heapq.heappush(heap, (price[place], place))
        if left > 0:
            gone[left], before[place], after[before[left]] = True, before[left], place
        if right <= n:
            gone[right], after[place], before[after[right]] = True, after[right], place


@kernel
def runs_tile(a: Runs, queries: Any, b: Runs, others: Any) -> Any:
    """Distances from `a[queries]` to `b[others]`."""
    total = np.empty((len(queries), len(others)))
    x, y, x_costs, y_costs = a.rows, b.rows, a.costs, b.costs
    for q in range(len(queries)):
        n, i_end = a.lengths[queries[q]], a.first_row[queries[q] + 1]
        for o in range(len(others)):
            m, j_end = b.lengths[others[o]], b.first_row[others[o] + 1]
            i, j, distance = a.first_row[queries[q]], b.first_row[others[o]], 0
            while i < i_end or j < j_end:
                if j == j_end or (i < i_end and x[i, _ACTION] < y[j, _ACTION]):
                    distance += max(n, m) if x[i, _ONES] == n else x[i, _ONES]
                    i += 1
                    continue
                if i == i_end or y[j, _ACTION] < x[i, _ACTION]:
                    distance += max(n, m) if y[j, _ONES] == m else y[j, _ONES]
                    j += 1
                    continue
                heads = x[i, _OPENS_WITH] ^ y[j, _OPENS_WITH]  # 1 where the rows begin differently
                tails = (heads + x[i, _RUNS] + y[j, _RUNS]) % 2
                best = _NEVER
                for x_head in range(heads + 1):
                    for x_tail in range(tails + 1):
                        y_head, y_tail = heads - x_head, tails - x_tail
                        x_left = x[i, _RUNS] - x_head - x_tail
                        y_left = y[j, _RUNS] - y_head - y_tail
                        if x_left < 1 or y_left < 1:
                            continue
                        cost = x_head * x[i, _HEAD] + x_tail * x[i, _TAIL]
                        cost += y_head * y[j, _HEAD] + y_tail * y[j, _TAIL]
                        t = abs(x_left - y_left) // 2
                        if x_left > y_left:
                            cost += x_costs[x[i, _TABLE] + t, x_head + 2 * x_tail]
                        else:
                            cost += y_costs[y[j, _TABLE] + t, y_head + 2 * y_tail]
                        best = min(best, cost)
                distance += best
                i, j = i + 1, j + 1
            total[q, o] = distance
    return total
