"""The distances that ignore global order: action frequencies and transition probabilities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel
from playprint.play.log import Sequences


class Profiles(NamedTuple):
    """Sparse matrices whose rows sum to 1. Sequence `s` owns `first[s]` up to `first[s + 1]`."""

    lengths: NDArray[np.int64]
    first: NDArray[np.int64]
    cells: NDArray[np.int64]  # row << 32 | column, sorted
    shares: NDArray[np.float64]


def frequencies(sequences: Sequences) -> Profiles:
    """One row: each action's share of the events."""
    owners = np.repeat(np.arange(len(sequences)), sequences.lengths)
    return _profiles(sequences, owners, np.zeros_like(sequences.codes), sequences.codes)


def transitions(sequences: Sequences) -> Profiles:
    """A row for each action: the shares of what follows it. An action never left has zeros."""
    owners = np.repeat(np.arange(len(sequences)), sequences.lengths)
    within = owners[:-1] == owners[1:]
    codes = sequences.codes
    return _profiles(sequences, owners[1:][within], codes[:-1][within], codes[1:][within])


def _profiles(
    sequences: Sequences, owners: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any]
) -> Profiles:
    size = len(sequences.alphabet)
    keys, counts = np.unique((owners * size + rows) * size + columns, return_counts=True)
    _, row_of = np.unique(keys // size, return_inverse=True)
    return Profiles(
        sequences.lengths,
        np.searchsorted(keys // size**2, np.arange(len(sequences) + 1)),
        (keys // size % size) << 32 | keys % size,
        counts / np.bincount(row_of, counts)[row_of],
    )


@kernel
def profiles_tile(a: Profiles, queries: Any, b: Profiles, others: Any) -> Any:
    """The Euclidean distances between matching rows, summed."""
    total = np.empty((len(queries), len(others)))
    past_all = 1 << 62
    for q in range(len(queries)):
        i_end = a.first[queries[q] + 1]
        for o in range(len(others)):
            i, j, j_end = a.first[queries[q]], b.first[others[o]], b.first[others[o] + 1]
            distance, squares, row = 0.0, 0.0, 0
            while i < i_end or j < j_end:
                mine = a.cells[i] if i < i_end else past_all
                theirs = b.cells[j] if j < j_end else past_all
                cell = min(mine, theirs)
                if cell >> 32 != row:
                    distance, squares, row = distance + np.sqrt(squares), 0.0, cell >> 32
                gap = (a.shares[i] if mine == cell else 0.0) - (
                    b.shares[j] if theirs == cell else 0.0
                )
                squares += gap * gap
                i, j = i + (mine == cell), j + (theirs == cell)
            total[q, o] = distance + np.sqrt(squares)
    return total
