"""The public functions of the distance layer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playprint.distances import haar
from playprint.distances.measure import Measure
from playprint.distances.precision import Arrays, precise_matrix
from playprint.distances.tiles import Grid
from playprint.errors import InputError, listing
from playprint.files import PathLike, expanded
from playprint.parallel import workers
from playprint.play.inputs import (
    SequenceLike,
    SequencesLike,
    action_name,
    as_sequences,
    recoded,
    used_alphabet,
)
from playprint.play.log import ActionSequence
from playprint.progress import Progress

_LARGEST = 1e15  # whose square, summed over rows, still fits a float32


def haar_reduce(
    sequence: SequenceLike,
    *,
    alphabet: Iterable[str] | Iterable[int] | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
) -> NDArray[np.float64]:
    """Reduce one sequence to a short (actions, columns) matrix of action shares.

    Rows follow `alphabet`, by default the sequence's own actions, sorted. `coefficients` is the
    number of Haar details kept, by default min(L - 1, floor(4 log2 L)) for L events.
    """
    Measure(coefficients=coefficients, padding=padding, merge=merge)
    listed: Any = sequence
    if isinstance(sequence, Iterable) and not isinstance(sequence, ActionSequence):
        listed = list(sequence)
    packed = as_sequences([listed])
    used = used_alphabet(packed)
    if alphabet is not None:
        names = tuple(action_name(action, "alphabet") for action in alphabet)
    else:
        names = used if any(isinstance(a, str) for a in listed) else tuple(sorted(used, key=int))
    if len(set(names)) < len(names):
        raise InputError("alphabet names an action twice. List each one once.")
    if missing := sorted(set(used) - set(names)):
        raise InputError(f"alphabet lacks {listing(missing)}. Add every action of the sequence.")
    series, _ = haar.reduce(recoded(packed, names), coefficients, padding, merge, np.float64)
    matrix = np.zeros((len(names), series.lengths[0]))
    matrix[series.actions] = series.values[series.starts[:, None] + np.arange(series.lengths[0])]
    return matrix


def dtw_distances(
    a: Iterable[ArrayLike],
    b: Iterable[ArrayLike] | None = None,
    *,
    mode: str = "rows",
    window: float | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> NDArray[np.float64]:
    """DTW between (rows, length) arrays: all of `a` against all of `b`, or against itself.

    `rows` sums one DTW for each row, with cost |x - y|. `joint` warps all rows together, with the
    Euclidean distance between columns. `window` is a band around the diagonal, as a share of the
    longer length. Tables are float32, and float64 for the pairs that rounding would disturb.
    """
    measure = Measure(mode=mode, window=window)
    sides = [_matrices(a, "a")] + ([] if b is None else [_matrices(b, "b")])
    heights = sorted({len(matrix) for side in sides for matrix in side})
    if len(heights) > 1:
        raise InputError(
            f"Every series must have the same number of rows; got {heights[0]} and {heights[1]}. "
            "Pass (rows, length) arrays, reduced with one alphabet."
        )
    arrays = [_side_by_side(side, name) for side, name in zip(sides, "ab", strict=False)]
    with workers(n_jobs, scheduler, progress) as pool:
        return precise_matrix(measure, arrays, pool)


def player_distances(
    a: SequencesLike,
    b: SequencesLike | None = None,
    *,
    method: str = "haar-dtw",
    mode: str = "rows",
    window: float | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
    path: PathLike | None = None,
) -> NDArray[np.float64]:
    """Distances between action sequences: all of `a` against all of `b`, or against itself.

    `method` is `haar-dtw`, `dtw`, `transitions` or `frequency`. With `path`, the matrix is
    streamed into that `.npy` file, and comes back as a read-only memory map of it.
    """
    measure = Measure(method, mode, window, coefficients, padding, merge)
    sides = [as_sequences(a)] + ([] if b is None else [as_sequences(b)])
    alphabet = tuple(sorted({action for side in sides for action in side.alphabet}))
    with workers(n_jobs, scheduler, progress) as pool:
        grid = Grid(measure, *(measure.prepare(recoded(side, alphabet)) for side in sides))
        return grid.matrix(pool) if path is None else grid.write(expanded(path), pool)


def _matrices(items: Any, name: str) -> list[NDArray[np.float64]]:
    if not isinstance(items, Iterable):
        raise InputError(f"{name} must be a list of (rows, length) arrays; got {items!r:.40}.")
    matrices = []
    for number, item in enumerate(items):
        try:
            matrix = np.asarray(item, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name}[{number}] is not an array of numbers. For actions, use player_distances."
            ) from error
        if matrix.ndim != 2 or matrix.size == 0:
            raise InputError(
                f"{name}[{number}] has shape {matrix.shape}. Pass a list of non-empty "
                "(rows, length) arrays; a single row is x[None, :]."
            )
        matrices.append(matrix)
    if not matrices:
        raise InputError(f"{name} is empty. Pass at least one series.")
    return matrices


def _side_by_side(matrices: list[NDArray[np.float64]], name: str) -> Arrays:
    columns = np.ascontiguousarray(np.concatenate(matrices, axis=1))
    first = np.cumsum([0, *(matrix.shape[1] for matrix in matrices)], dtype=np.int64)
    if not (fine := (np.abs(columns) <= _LARGEST).all(axis=0)).all():
        number = np.searchsorted(first, fine.argmin(), "right") - 1
        raise InputError(
            f"{name}[{number}] holds NaN or a value beyond {_LARGEST:g}. Remove or rescale it."
        )
    return Arrays(columns, first)
