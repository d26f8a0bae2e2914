"""The players who play most alike."""

from __future__ import annotations

import difflib
from typing import Any

import numpy as np

from playprint.distances.measure import Measure
from playprint.distances.tiles import Block, Grid, Tile
from playprint.errors import InputError, check_whole, collect_warnings, listing, warn
from playprint.logs.log import ActionLog
from playprint.logs.text import clean
from playprint.parallel import Workers, workers
from playprint.players.cohort import Cohort, Indices, gather, source_name, source_warnings
from playprint.players.portrait import PortraitSource
from playprint.progress import Progress
from playprint.results.pairs import Pair, Pairs

Found = tuple[Indices, Indices, Block]
"""Pairs of players and their distances."""

_SHORT = 10
_SCALE_SESSIONS = 128


def similar(
    log: ActionLog,
    *,
    to: str | None = None,
    top: int = 10,
    method: str = "haar-dtw",
    mode: str = "rows",
    window: float | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Pairs:
    """The `top` players closest to player `to`, or without it the closest pairs of all.

    Two players are as close as their closest sessions.
    """
    measure, source = Measure(method, mode, window, coefficients, padding, merge), source_name(log)
    top = check_whole("top", top, 1)
    given = gather(log)
    if len(given) < 2:
        raise InputError(f"There is only one player in {source}. Check --player.")
    # In order of id, so that ties do not depend on the file.
    cohort = given.take(np.array(sorted(range(len(given)), key=given.players.__getitem__)))
    target = None if to is None else _find(cohort, str(to), source)

    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        firsts, seconds, distances = _closest(cohort, target, top, measure, pool)
        sample = given.shuffled().head(_SCALE_SESSIONS, least=2)
        sessions = sample.sequences[sample.first[:-1]]
        among = Grid(measure, measure.prepare(sessions)).matrix(pool.local())
        shortest = np.minimum.reduceat(cohort.sequences.lengths, cohort.first[:-1])
        listed = np.union1d(firsts, seconds)
        if brief := [cohort.players[p] for p in listed[shortest[listed] < _SHORT]]:
            warn(
                f"Sessions of under {_SHORT} events look alike by chance, so they are weak "
                f"evidence. These listed players have one: {listing(brief)}."
            )

    pairs = tuple(
        Pair(cohort.players[p], cohort.players[q], distance)
        for p, q, distance in zip(firsts, seconds, distances.tolist(), strict=True)
    )
    kinds = ["Other players"] * len(cohort)
    for p in listed:
        kinds[p] = "The player searched for" if p == target else "Listed players"
    return Pairs(
        pairs=pairs,
        typical_distance=float(np.median(among[np.triu_indices(len(among), 1)])),
        warnings=(*source_warnings(log), *notes),
        _source=source,
        _to=None if target is None else cohort.players[target],
        _method=method,
        _portrait=PortraitSource(
            cohort, kinds, measure, {p for pair in pairs[:100] for p in (pair.player, pair.other)}
        ),
    )


def _find(cohort: Cohort, player: str, source: str) -> int:
    for spelling in (player, clean(player)):
        if spelling in cohort.players:
            return cohort.players.index(spelling)
    close = difflib.get_close_matches(player, cohort.players[:5000], 3) or cohort.players
    raise InputError(
        f"There is no player {listing([player])} in {source}. "
        f"Pass an id such as {listing(close[:3])}."
    )


def _closest(
    cohort: Cohort, target: int | None, top: int, measure: Measure, pool: Workers
) -> Found:
    """Keep the best pairs of each tile, so that no more than a tile is ever held."""
    everyone = measure.prepare(cohort.sequences)
    if target is None:
        grid, rows = Grid(measure, everyone), cohort.owners
    else:
        own = cohort.sequences[cohort.first[target] : cohort.first[target + 1]]
        grid, rows = Grid(measure, measure.prepare(own), everyone), np.full(len(own), target)
    best: Found = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    for _, found in grid.scan(pool, _best_in_tile, (rows, cohort.owners, top, grid.symmetric)):
        best = _best(best, found, top)
    return best


def _best_in_tile(shared: tuple[Indices, Indices, int, bool], tile: Tile, block: Block) -> Found:
    row_owners, column_owners, top, symmetric = shared
    rows, row_starts = np.unique(row_owners[tile[0]], return_index=True)
    columns, column_starts = np.unique(column_owners[tile[1]], return_index=True)
    if block.shape != (len(rows), len(columns)):
        block = np.minimum.reduceat(np.minimum.reduceat(block, row_starts), column_starts, axis=1)
    block[(np.greater_equal if symmetric else np.equal).outer(rows, columns)] = np.inf
    values = block.ravel()
    limit = np.partition(values, min(top, len(values)) - 1)[min(top, len(values)) - 1]
    places = np.concatenate([np.flatnonzero(values < limit), np.flatnonzero(values == limit)[:top]])
    places = places[np.isfinite(values[places])]
    return rows[places // len(columns)], columns[places % len(columns)], values[places]


def _best(known: Found, found: Found, top: int) -> Found:
    """The `top` distinct pairs, by distance and then by id."""
    firsts, seconds = np.append(known[0], found[0]), np.append(known[1], found[1])
    distances = np.append(known[2], found[2])
    order = np.lexsort((seconds, firsts, distances))
    distinct = np.unique(firsts[order] << 32 | seconds[order], return_index=True)[1]
    kept = order[np.sort(distinct)[:top]]
    return firsts[kept], seconds[kept], distances[kept]
