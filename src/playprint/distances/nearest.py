"""Each query's nearest players: exactly those of the full matrix, without computing most of it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.spatial.distance import cdist

from playprint.arrays import Floats, Indices
from playprint.distances.byte_lanes import BYTE_LANES
from playprint.distances.dtw_bounds import Blocks, pack, query_of, ranked, within_cutoff
from playprint.distances.dtw_rows import aligned_buffer, rows_of_one
from playprint.distances.lanes import LANES
from playprint.distances.measure import Measure, Prepared
from playprint.distances.outlines import neighborly_order, outlines, sketched_actions
from playprint.distances.series import Series
from playprint.jit import kernel
from playprint.parallel import stop_flag, stop_point
from playprint.play.log import Sequences

_LEAST_PRUNED = 256  # sessions; for fewer, the full matrix is as quick
_MOST_COLUMNS = 256  # float32 tables of this size err by less than `_SLACK`
_SLACK = 1.001
_FIRST_BLOCKS = 2
_GROWTH = 4
_TILE_WIDTH = 2048


class _Race(NamedTuple):
    """The nearest so far for each query, and who may take part."""

    sessions: Indices
    distances: Floats
    """(queries, count). An empty place holds the limit, and a session past the last."""
    order: Indices
    start: int
    owners: Indices
    barred: Indices
    keys: Indices
    query_columns: Floats
    columns: Floats
    """A distance is divided by the sum of its query's and its session's entry in these."""


class _Pruning(NamedTuple):
    blocks: Blocks
    sketched: Indices
    centres: Floats
    """Each block's mean outline."""
    earliest: Indices
    """And its lowest session."""


@dataclass(frozen=True, eq=False)
class Index:
    """Sessions to search among. `haar-dtw` by rows is pruned, and other measures are scanned."""

    measure: Measure
    prepared: Prepared
    owners: Indices
    """Each session's player, in rising order."""
    columns: Indices
    order: Indices
    """The sessions, with alike ones side by side if the search is pruned."""
    pruning: _Pruning | None = None

    @classmethod
    def of(cls, measure: Measure, sequences: Sequences, owners: Indices) -> Index:
        series, columns = measure.prepare(sequences), measure.columns(sequences)
        sized = len(sequences) >= _LEAST_PRUNED and columns.max() <= _MOST_COLUMNS
        if not (sized and measure.plain_rows and isinstance(series, Series)):
            return cls(measure, series, owners, columns, np.arange(len(sequences)))
        sketched = sketched_actions(series)
        points = outlines(series, sketched)
        order = neighborly_order(points, BYTE_LANES)
        cuts = np.arange(0, len(order), BYTE_LANES)
        centres = np.add.reduceat(points[order], cuts) / np.diff(cuts, append=len(order))[:, None]
        pruning = _Pruning(pack(series, order), sketched, centres, np.minimum.reduceat(order, cuts))
        return cls(measure, series, owners, columns, order, pruning)

    def nearest(
        self,
        queries: Sequences,
        count: int,
        barred: Indices | None = None,
        keys: Indices | None = None,
        per_column: bool = False,
        *,
        start: int = 0,
        limit: float = math.inf,
        shortlist: Indices | None = None,
    ) -> tuple[Indices, Floats]:
        """For each query, the closest session of its `count` nearest players, and the distances.

        The nearest come first, the earlier on a tie, padded with -1 and infinity. Session `s` is
        skipped for query `q` where `keys[s] == barred[q]`. `per_column` divides each distance by
        the two series' columns. Only `order[start:]` is searched, or only each query's row of
        `shortlist`, and only as far as `limit`. It runs on this thread.
        """
        n, size = len(queries), len(self.order)
        own, columns = self.measure.prepare(queries), self.measure.columns(queries)
        race = _Race(
            np.full((n, count), size),
            np.full((n, count), float(limit)),
            self.order,
            start,
            np.append(self.owners, -1),
            np.ones(n, np.int64) if barred is None else np.array(barred, np.int64),
            np.zeros(size, np.int64) if keys is None else np.array(keys, np.int64),
            columns.astype(float) if per_column else np.ones(n),
            self.columns.astype(float) if per_column else np.zeros(size),
        )
        stop = np.frombuffer(stop_flag(), np.uint8)
        pruning = self.pruning if columns.max() <= _MOST_COLUMNS else None
        a, b = cast("Series", own), cast("Series", self.prepared)  # wherever there is pruning
        if shortlist is not None and pruning:
            _measure_listed(a, b, np.array(shortlist, np.int64), race, stop)
        elif shortlist is not None:
            for q, others in enumerate(np.array(shortlist, np.int64)):
                _enter(
                    race, q, others, self.measure.tile(own, np.full(1, q), self.prepared, others)[0]
                )
        elif pruning and (limit < math.inf or LANES * count <= size):
            blocks, sketched, centres, earliest = pruning
            first = start // BYTE_LANES
            turns = first + cdist(outlines(a, sketched), centres[first:], "cityblock").argsort()
            _search(a, b, blocks, earliest, turns, race, stop)
        else:
            for left in range(start, size, _TILE_WIDTH):
                others = self.order[left : left + _TILE_WIDTH]
                block = self.measure.tile(own, np.arange(n), self.prepared, others)
                _enter_tile(race, others, block)
        stop_point()
        empty = race.sessions == size
        return np.where(empty, -1, race.sessions), np.where(empty, np.inf, race.distances)


@kernel
def _search(
    a: Series, b: Series, blocks: Blocks, earliest: Any, turns: Any, race: _Race, stop: Any
) -> None:
    """Bound each query's blocks in the order of `turns`, and measure what the bounds leave open."""
    order, keys, columns, widest = race.order, race.keys, race.columns, b.lengths.max()
    spans = np.full(len(order) + BYTE_LANES, np.nan, np.float32)  # NaN is beyond any cutoff
    places, found = np.empty(len(spans), np.int64), np.empty(len(spans))
    waiting, bounds = np.empty(len(spans), np.int64), np.empty(len(spans))
    scratch, own = aligned_buffer(2 * widest), 0.0
    for q in range(len(turns)):
        query, barred = query_of(a, q, blocks.scales, widest), race.barred[q]
        if own != race.query_columns[q]:
            own = race.query_columns[q]
            for place in range(race.start, len(order)):
                spans[place] = own + columns[order[place]]
        count, size, ahead, tied = 0, _FIRST_BLOCKS, turns[q], False
        while (len(ahead) or count) and not stop[0]:
            if race.distances[q, -1] == 0:
                # No bound rules out a tie, but only an earlier session wins one.
                ahead = ahead[earliest[ahead] < race.sessions[q, -1]]
                if not tied:
                    ahead, size, tied = ahead[np.argsort(earliest[ahead])], _FIRST_BLOCKS, True
            chosen, ahead, cutoff = ahead[:size], ahead[size:], race.distances[q, -1] * _SLACK
            for k in range(within_cutoff(query, blocks, chosen, cutoff, spans, places, found)):
                waiting[count] = order[places[k]]
                bounds[count] = found[k] / _SLACK / spans[places[k]]
                count += keys[waiting[count]] != barred
            size *= _GROWTH
            # Measuring the likeliest few lowers the cutoff. The rest may never be needed.
            most = LANES if len(ahead) else count
            count = _measure(a, q, b, (waiting[:count], bounds[:count]), most, race, scratch, stop)


@kernel
def _measure_listed(a: Series, b: Series, shortlist: Any, race: _Race, stop: Any) -> None:
    scratch, size = aligned_buffer(2 * b.lengths.max()), shortlist.shape[1]
    for q in range(len(shortlist)):
        _measure(a, q, b, (shortlist[q], np.zeros(size)), size, race, scratch, stop)


@kernel
def _measure(
    a: Series, q: int, b: Series, queue: Any, most: int, race: _Race, scratch: Any, stop: Any
) -> int:
    """Measure the `most` queued sessions of lowest bound, and count those that stay queued."""
    (waiting, bounds), distances, sessions = queue, race.distances[q], race.sessions[q]
    turns, queued, lowest = ranked(bounds), waiting.copy(), bounds.copy()
    batch, size, left = np.empty(LANES, np.int64), 0, 0
    for turn, k in enumerate(turns):
        if _beats(lowest[k], queued[k], distances[-1], sessions[-1]):
            if turn < most:
                batch[size], size = queued[k], size + 1
            else:
                waiting[left], bounds[left], left = queued[k], lowest[k], left + 1
        if size == LANES or (size and turn + 1 == min(most, len(turns))):
            found = rows_of_one(a, q, b, batch[:size], scratch, stop)
            _enter(race, q, batch[:size], found)
            size = 0
    return left


@kernel
def _enter_tile(race: _Race, others: Any, block: Any) -> None:
    for q in range(len(block)):
        _enter(race, q, others, block[q])


@kernel
def _enter(race: _Race, q: int, others: Any, found: Any) -> None:
    """Enter the distances from one query to `others`."""
    owners, keys, columns = race.owners, race.keys, race.columns
    sessions, distances = race.sessions[q], race.distances[q]
    barred, own, last = race.barred[q], race.query_columns[q], len(sessions) - 1
    for column, session in enumerate(others):
        distance = found[column] / (own + columns[session])
        if keys[session] == barred or not _beats(distance, session, distances[-1], sessions[-1]):
            continue
        place = 0  # it replaces its player's other session, or an empty place, or the last
        while place < last and owners[sessions[place]] not in (owners[session], -1):
            place += 1
        if _beats(distance, session, distances[place], sessions[place]):
            while place and _beats(distance, session, distances[place - 1], sessions[place - 1]):
                sessions[place], distances[place] = sessions[place - 1], distances[place - 1]
                place -= 1
            sessions[place], distances[place] = session, distance


@kernel
def _beats(distance: float, session: int, other_distance: float, other: int) -> bool:
    return distance < other_distance or (distance == other_distance and session < other)
