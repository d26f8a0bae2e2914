"""Players as points: distances between players, and classical MDS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.arrays import Floats, Indices, Matrix
from playprint.distances.measure import Measure
from playprint.distances.tiles import Grid, Tile
from playprint.parallel import Workers
from playprint.play.table import Play


def mean_distances(measure: Measure, a: Play, b: Play | None, pool: Workers) -> Matrix:
    """The mean distance between two players' sessions, for `a` against `b` or against itself."""
    other = a if b is None else b
    grid = Grid(
        measure, measure.prepare(a.sequences), None if b is None else measure.prepare(b.sequences)
    )
    totals = np.zeros((len(a), len(other)))
    for (rows, columns), (where, sums) in grid.scan(
        pool, _by_player, (a.session_owners, other.session_owners)
    ):
        totals[where] += sums
        if grid.symmetric and rows != columns:
            totals[where[::-1]] += sums.T
    totals /= np.diff(a.first)[:, None]
    totals /= np.diff(other.first)
    if b is None:
        np.fill_diagonal(totals, 0)
    return totals


def _by_player(owners: tuple[Indices, Indices], tile: Tile, block: Matrix) -> tuple[Tile, Matrix]:
    spans = []
    for axis in (0, 1):
        own = owners[axis][tile[axis]]
        block = np.add.reduceat(block, np.flatnonzero(np.diff(own, prepend=-1)), axis=axis)
        spans.append(slice(own[0], own[-1] + 1))
    return (spans[0], spans[1]), block


@dataclass(frozen=True)
class Embedding:
    """Classical MDS of some landmarks, which can also place others by their distances to them."""

    mean_squares: NDArray[Any]
    axes: NDArray[Any]
    held: float
    """The share of the landmarks' spread that the axes hold."""

    @classmethod
    def fit(cls, distances: Matrix, most_axes: int) -> Embedding:
        squares = distances**2
        means = squares.mean(axis=0)
        values, vectors = linalg.eigh(-(squares - means - means[:, None] + means.mean()) / 2)
        values, vectors = values[::-1], vectors[:, ::-1]
        count = min(most_axes, int((values > 1e-9 * max(values[0], 1e-9)).sum()))
        axes = np.zeros((len(values), most_axes))
        axes[:, :count] = vectors[:, :count] / np.sqrt(values[:count])
        spread = values[values > 0].sum()
        return cls(means, axes, float(values[:count].sum() / spread) if count else 1.0)

    def place(self, distances: Matrix) -> Floats:
        points: Floats = (self.mean_squares - distances**2) @ self.axes / 2
        return points
