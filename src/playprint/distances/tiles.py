"""All pairs of two sets, computed a tile at a time on threads or a cluster."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from playprint.arrays import Matrix
from playprint.distances.measure import Measure, Prepared
from playprint.errors import InputError
from playprint.files import check_target, replacing
from playprint.memory import check_fits, total_memory
from playprint.parallel import Workers

Value = TypeVar("Value")
Tile = tuple[slice, slice]

_WIDTH = 2048
_HEIGHTS = (16, 256)
_MAP_BLOCKS_WRITES = sys.platform == "win32"


@dataclass(frozen=True)
class Grid:
    """The distances from `a` to `b`, or among `a` if `b` is None. None is computed until asked."""

    measure: Measure
    a: Prepared
    b: Prepared | None = None

    @property
    def symmetric(self) -> bool:
        return self.b is None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.a.lengths), len((self.a if self.b is None else self.b).lengths)

    def scan(
        self, pool: Workers, digest: Callable[[Any, Tile, Matrix], Value], extra: Any = None
    ) -> Iterator[tuple[Tile, Value]]:
        """Yield each tile with `digest(extra, tile, distances)`, which runs on the workers.

        A symmetric grid yields the squares on its diagonal whole, and otherwise only the tiles
        above it.
        """
        tiles = _Tiles(self.shape, self.symmetric, pool)
        values = pool.map(_digest, (self, digest, extra), tiles, "Measuring distances", native=True)
        for number, value in enumerate(values):
            yield tiles[number], value

    def blocks(self, pool: Workers) -> Iterator[tuple[Tile, Matrix]]:
        """Yield tiles that cover the whole matrix once."""
        for (rows, columns), block in self.scan(pool, _whole):
            yield (rows, columns), block
            if self.symmetric and rows != columns:
                yield (columns, rows), block.T

    def matrix(self, pool: Workers) -> Matrix:
        """The whole matrix, in memory."""
        check_fits(
            8.0 * self.shape[0] * self.shape[1],
            "A {:,} by {:,} distance matrix".format(*self.shape),
            "Write it to disk with `playprint actions distances` or path=, or use `similar`.",
        )
        matrix = np.empty(self.shape)
        for tile, block in self.blocks(pool):
            matrix[tile] = block
        return matrix

    def write(self, path: Path, pool: Workers) -> Matrix:
        """Stream the matrix into a `.npy` file, and return that, read-only."""
        n, m = self.shape
        free = shutil.disk_usage(check_target(path).parent).free
        if 8 * n * m > free:
            raise InputError(
                f"A {n:,} by {m:,} matrix takes {8e-9 * n * m:,.1f} GB, and {path.parent} has "
                f"{free / 1e9:,.1f} GB free. Write elsewhere, or use `similar` for close pairs."
            )
        # Plain writes, since a memory map meets a full disk with a crash.
        with replacing(path) as scratch, scratch.open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (n, m)}
            np.lib.format.write_array_header_1_0(file, header)
            origin = file.tell()
            for (rows, columns), block in self.blocks(pool):
                for row, line in enumerate(np.ascontiguousarray(block, "<f8"), rows.start):
                    file.seek(origin + 8 * (row * m + columns.start))
                    file.write(line.data)
        mapped = not _MAP_BLOCKS_WRITES or 8 * n * m > total_memory() / 4
        matrix = np.asarray(np.load(path, mmap_mode="r" if mapped else None))
        matrix.flags.writeable = False
        return matrix


class _Tiles:
    """A grid's tiles, strip by strip, without an object for each."""

    def __init__(self, shape: tuple[int, int], symmetric: bool, pool: Workers) -> None:
        self.n, self.m = shape
        self.symmetric = symmetric
        strips = max(24, 8 * pool.n_jobs)  # thin, since squares on the diagonal are done twice
        self.height = int(np.clip(-(-self.n // (16 * strips)) * 16, *_HEIGHTS))
        tops = np.arange(0, self.n, self.height)
        widths = np.maximum(self.m - tops - self.height, 0) if symmetric else 0 * tops + self.m
        self.firsts = np.concatenate([[0], np.cumsum(-(-widths // _WIDTH) + symmetric)])

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def __getitem__(self, number: int) -> Tile:
        strip = int(np.searchsorted(self.firsts, number, "right")) - 1
        place = number - int(self.firsts[strip])
        rows = slice(strip * self.height, min((strip + 1) * self.height, self.n))
        if self.symmetric and place == 0:
            return rows, rows
        left = rows.stop + (place - 1) * _WIDTH if self.symmetric else place * _WIDTH
        return rows, slice(left, min(left + _WIDTH, self.m))


def _digest(shared: tuple[Grid, Callable[[Any, Tile, Matrix], Value], Any], tile: Tile) -> Value:
    grid, digest, extra = shared
    queries, others = (np.arange(side.start, side.stop) for side in tile)
    b = grid.a if grid.b is None else grid.b
    return digest(extra, tile, grid.measure.tile(grid.a, queries, b, others))


def _whole(extra: None, tile: Tile, block: Matrix) -> Matrix:
    return block
