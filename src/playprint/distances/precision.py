"""DTW between arrays of any magnitude: in float32 where that is safe, and otherwise in float64."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from playprint.arrays import Floats, Indices, Matrix
from playprint.distances.dtw_blocks import band
from playprint.distances.measure import Measure
from playprint.distances.series import from_matrices
from playprint.distances.tiles import Grid
from playprint.jit import kernel
from playprint.parallel import Workers, stop_flag

_TOLERANCE = 1e-4  # the largest share of a distance that rounding its inputs may cost
_SMALLEST = 1e-10  # smaller differences could vanish when squared


class Arrays(NamedTuple):
    """Series side by side: number `s` is `columns[:, first[s] : first[s + 1]]`."""

    columns: Floats
    first: Indices


def precise_matrix(measure: Measure, sides: Sequence[Arrays], pool: Workers) -> Matrix:
    """The distances from the first side to the last, or within the only one."""
    low = np.min([side.columns.min(axis=1) for side in sides], axis=0)
    high = np.max([side.columns.max(axis=1) for side in sides], axis=0)
    # Moving a row of every series changes no distance, and near zero it keeps its digits.
    origin = np.where(np.abs(low + high) > 3 * (high - low), (low + high) / 2, 0)
    rounded = [_rounded(side.columns, side.first, origin) for side in sides]
    lengths = [np.diff(side.first) for side in sides]
    series = (from_matrices(values, own) for (values, _), own in zip(rounded, lengths, strict=True))
    matrix = Grid(measure, *series).matrix(pool)

    # A path has under n + m cells, and rounding moves each one's cost by at most both errors.
    errors, other_errors = rounded[0][1], rounded[-1][1]
    doubtful = _doubtful(matrix, lengths[0], errors, lengths[-1], other_errors, len(sides) == 1)
    tasks = [(s, np.flatnonzero(doubtful[s])) for s in np.flatnonzero(doubtful.any(axis=1))]
    shared = sides[0], sides[-1], measure
    found = pool.map(_again, shared, tasks, "Measuring in double precision", native=True)
    for (s, others), distances in zip(tasks, found, strict=True):
        matrix[s, others] = distances
        if len(sides) == 1:
            matrix[others, s] = distances
    return matrix


def _again(shared: tuple[Arrays, Arrays, Measure], task: tuple[Any, Any]) -> list[float]:
    (a, b, measure), (s, others) = shared, task
    x, stop = a.columns[:, a.first[s] : a.first[s + 1]].copy(), np.frombuffer(stop_flag(), np.uint8)
    step = len(x) if measure.mode == "joint" else 1
    ys = (b.columns[:, b.first[t] : b.first[t + 1]].copy() for t in others)
    return [_plain(x, y, step, measure.band, stop) for y in ys]


@kernel
def _rounded(columns: Any, first: Any, origin: Any) -> tuple[Any, Any]:
    """The series end to end in float32, and for each the sum of its rows' largest errors."""
    values, errors, at = np.empty(columns.size, np.float32), np.zeros(len(first) - 1), 0
    for s in range(len(errors)):
        for row in range(len(columns)):
            worst = 0.0
            for j in range(first[s], first[s + 1]):
                value = columns[row, j] - origin[row]
                values[at] = value if abs(value) > _SMALLEST else 0
                worst, at = max(worst, abs(value - values[at])), at + 1
            errors[s] += worst
    return values, errors


@kernel
def _doubtful(matrix: Any, n: Any, errors: Any, m: Any, other_errors: Any, symmetric: bool) -> Any:
    doubtful = np.zeros(matrix.shape, np.bool_)
    for s in range(len(n)):
        for t in range(s + 1 if symmetric else 0, len(m)):
            doubtful[s, t] = (n[s] + m[t]) * (errors[s] + other_errors[t]) > _TOLERANCE * matrix[
                s, t
            ]
    return doubtful


@kernel
def _plain(x: Any, y: Any, step: int, window: float, stop: Any) -> float:
    """The sum of one DTW for each `step` rows."""
    n, m, total = x.shape[1], y.shape[1], 0.0
    for top in range(0, len(x), step):
        line = np.full(m + 1, np.inf)
        line[0] = 0
        for i in range(n):
            if stop[0]:
                break
            low, high = band(i, n, m, window)
            diagonal, line[low] = line[low], np.inf
            for j in range(low, high + 1):
                cost = abs(x[top, i] - y[top, j])
                for row in range(top + 1, top + step):
                    cost = np.hypot(cost, x[row, i] - y[row, j])
                diagonal, line[j + 1] = line[j + 1], cost + min(diagonal, line[j + 1], line[j])
        total += line[m]
    return total
