"""The order of each session's events: by time, then sequence number, then place in the file."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import quoted, warn
from playprint.logs.buffers import Codes
from playprint.logs.sorting import PROBED_ROWS, Order, changes, stable_order
from playprint.logs.synonyms import VAGUE_ORDERS
from playprint.logs.time_column import Times
from playprint.play.text import name_key


def event_order(
    session: Codes,
    times: Times | None,
    numbers: list[Times],
    part_bounds: list[int],
    columns: dict[str, str],
    *,
    trusted: bool,
) -> Order:
    """`columns` loses its "order" if the numbers, unless `trusted`, seem to be something else."""
    clock: list[NDArray[Any]] = [session, *(times.keys if times else [])]
    vague = not trusted and name_key(columns.get("order", "")) in VAGUE_ORDERS
    if times and numbers and not trusted and _counts_down(session, times, numbers[-1]):
        falling = numbers[-1]
        if falling.fraction is None and not (vague and _is_sparse(falling.whole)):
            falling.whole = falling.whole.max() - falling.whole
    keys = clock + [key for each in numbers for key in each.keys]
    order = stable_order(keys)
    if numbers and (doubt := _doubt(session, times, numbers, order, vague=vague)):
        keys, numbered, column = clock, order, quoted(columns.pop("order"))
        order = stable_order(keys)
        if not times and not np.array_equal(order, numbered):
            warn(
                f"{column} {doubt}, so events keep the order of the file. "
                f"To sort by it, pass --time {column}, and --session if it starts again."
            )
    spans = [slice(*ends) for ends in pairwise(part_bounds)]
    if times and (backwards := [s for s in spans if _is_newest_first(session, times, s)]):
        places = np.arange(len(session), dtype=np.int32)
        for span in backwards:
            places[span] = places[span][::-1]
        forwards, order = order, stable_order([*keys, places])
        if not np.array_equal(order, forwards):
            warn(
                "The log runs newest first, so events that share a time were read from the "
                "bottom up too. If that is wrong, give them a sequence_number column."
            )
    return order


def _counts_down(session: Codes, times: Times, numbers: Times) -> bool:
    """Whether the numbers fall as time passes, as when rows were numbered newest first."""
    head = slice(PROBED_ROWS)
    owners, values = session[head], numbers.whole[head]
    clock = [key[head] for key in times.keys]
    order = stable_order([owners, *clock, ~values])
    later = ~changes(owners[order])[1:] & _differs(clock, order)
    steps = np.diff(values[order])[later]
    if not len(steps) or 10 * np.count_nonzero(steps >= 0) > len(steps):
        return False
    # A fall or two may be a count that started again, unless the file runs by the numbers.
    filed = stable_order([owners])
    ways = np.sign(np.diff(values[filed]))[~changes(owners[filed])[1:]]
    return len(steps) > 2 or abs(int(ways.sum())) == len(ways)


def _doubt(
    session: Codes, times: Times | None, counts: list[Times], order: Order, *, vague: bool
) -> str:
    """Why a column is no sequence number, or nothing."""
    same, numbers = ~changes(session[order])[1:], counts[-1]
    if not times and (same & ~_differs([k for each in counts for k in each.keys], order)).any():
        return "repeats within a player"
    if not vague:
        return ""
    known = numbers.whole[numbers.usable]
    if not len(known) or known.min() < 0 or numbers.fraction is not None:
        return "does not count events"
    if times:
        # A count rises as time passes. One that often starts again does so at 0 or 1, by ones.
        later = same & _differs(times.keys, order) & numbers.usable[order][:-1]
        values = numbers.whole[order]
        steps = np.diff(values)
        falls, moves = later & (steps < 0), np.count_nonzero(steps[later])
        if 10 * np.count_nonzero(falls) > moves:
            restarts = 10 * np.count_nonzero(values[1:][falls] > 1) <= moves
            by_ones = 4 * np.count_nonzero(steps[same] > 1) <= np.count_nonzero(steps[same] == 1)
            row_numbers = (np.diff(numbers.whole) == 1).all()
            return "" if restarts and by_ones and not row_numbers else "falls"
        if moves >= 3:  # enough to show that it follows the clock, whatever its gaps
            return ""
    return "does not count events" if _is_sparse(known) else ""


def _is_sparse(numbers: NDArray[np.int64]) -> bool:
    spread = numbers - numbers.min()
    return bool(spread.max() // max(np.gcd.reduce(spread), 1) > 3 * len(numbers))


def _differs(keys: list[NDArray[Any]], order: Order) -> NDArray[np.bool_]:
    """Whether each event after the first has other keys than the one before."""
    return np.logical_or.reduce([changes(key[order])[1:] for key in keys])  # type: ignore[no-any-return]


def _is_newest_first(session: Codes, times: Times, part: slice) -> bool:
    rows = slice(part.start, min(part.stop, part.start + PROBED_ROWS))
    if rows.stop - rows.start < 3:
        return False

    def runs_back(owners: Codes) -> bool:
        filed = stable_order([owners])
        signs = np.zeros(len(filed) - 1, np.int8)
        for key in reversed(times.keys):
            values = key[rows][filed]
            signs[values[1:] < values[:-1]], signs[values[1:] > values[:-1]] = -1, 1
        signs = signs[~changes(owners[filed])[1:]]
        # Exports that were joined end to end each step forward once.
        return bool(np.count_nonzero(signs < 0) >= 2 + 10 * np.count_nonzero(signs > 0))

    return runs_back(session[rows]) or runs_back(np.zeros_like(session[rows]))
