"""Local alignment of two accounts' events, outwards from a run that they share.

An alignment's evidence is a log likelihood ratio. Each pair of equal tokens adds its surprise,
each skipped event costs, and in a timed alignment so does each pair of unlike pauses.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats, Indices
from playprint.jit import kernel
from playprint.jobs.rings.surprise import CLOSE, Nats, Tokens

_SKIPS = tuple(np.log([0.78, 0.15, 0.045, 0.015, 0.007]).tolist())  # none to four, on each side
_UNLIKE = -2.0  # a replay's pause is unlike the original's about once in fifteen, chance's in two
_BAND = 17  # columns: two of the longest skips to either side of the best one
_DROP = 14.0  # an alignment ends this far below its best, where it is a millionth as likely
_LONGEST = 20_000  # events, each way
_FEWEST = 20  # paired events. Fewer can be one straight stroke of a mouse, however exact
_SHORT = 1.0  # the most that each of so few can give
_TIMING = 4.0  # a timed alignment's evidence is at most this many times its pauses'
_LUCK = 10.0  # beyond this, which skipping to the pauses that agree can gather from a tutorial


class Script(NamedTuple):
    """One way to read the events of all accounts."""

    tokens: Tokens
    surprises: Nats
    pauses: Nats
    """The surprise of each event's pause. It is empty where pauses do not count."""
    times: Floats
    sessions: NDArray[np.int32]
    matches: NDArray[np.int32]
    cuts: Indices
    tick: float


def weigh(script: Script, seeds: Indices) -> Floats:
    """The evidence for each row of two accounts and an event of each."""
    return _weigh(script, seeds, *_scratch(script))


def aligned(script: Script, seed: Indices) -> tuple[Indices, Indices]:
    """The paired events of one seed's alignment."""
    scratch = _scratch(script)
    path = scratch[-1][: _align(script, seed, *scratch)[1]]
    return np.sort(path[:, 0]), np.sort(path[:, 1])


def _scratch(script: Script) -> tuple[NDArray[Any], ...]:
    rows = int(min(np.diff(script.cuts).max(), _LONGEST))
    cells = np.empty((rows, _BAND)), np.empty((rows, _BAND, 2), np.int8)
    return *cells, np.empty(rows, np.int64), np.empty((2 * rows, 2), np.int64)


@kernel
def _weigh(script: Any, seeds: Any, scores: Any, steps: Any, lefts: Any, path: Any) -> Floats:
    evidence = np.empty(len(seeds))
    for n in range(len(seeds)):
        evidence[n] = _align(script, seeds[n], scores, steps, lefts, path)[0]
    return evidence


@kernel
def _align(script: Any, seed: Any, scores: Any, steps: Any, lefts: Any, path: Any) -> Any:
    """The evidence, and how many pairs of events were written to `path`."""
    a, b, i, j = seed
    total, timing, n = 0.0, 0.0, 1
    path[0, 0], path[0, 1] = i, j
    for way in (-1, 1):
        ours = i - script.cuts[a] + 1 if way < 0 else script.cuts[a + 1] - i
        theirs = j - script.cuts[b] + 1 if way < 0 else script.cuts[b + 1] - j
        best, row, column = _extend(script, i, j, way, ours, theirs, scores, steps, lefts)
        total += best
        while row:
            down, across = steps[row, column - lefts[row]]
            e, f = i + way * row, j + way * column
            timing += _pause(script, e, f, e - way * down, f - way * across)
            path[n, 0], path[n, 1] = e, f
            row, column, n = row - down, column - across, n + 1
    total = min(total, _SHORT * n) if n < _FEWEST else total
    # People who follow one tutorial share its actions, but each at a pace of their own.
    return (min(total, _TIMING * (timing - _LUCK)) if len(script.pauses) else total), n


@kernel
def _extend(
    script: Any,
    i: int,
    j: int,
    way: int,
    ours: int,
    theirs: int,
    scores: Any,
    steps: Any,
    lefts: Any,
) -> Any:
    """The best score, and how far from the seed it lies on each side.

    `scores[r, c]` is the best alignment that ends by pairing the r-th event from `i` with the
    (`lefts[r]` + c)-th from `j`. The band follows the best recent cell.
    """
    tokens, matches, longest_step = script.tokens, script.matches, len(_SKIPS)
    scores[0], lefts[0] = -np.inf, 0
    scores[0, 0] = 0.0
    best, lead, lead_row, lead_column, alive = (0.0, 0, 0), 0.0, 0, 0, 0
    for row in range(1, min(ours, len(scores))):
        if row - alive > longest_step:
            break
        e, lefts[row] = i + way * row, max(lead_column + row - lead_row - _BAND // 2, 1)
        scores[row], lead = -np.inf, lead - 2.0
        for column in range(lefts[row], min(lefts[row] + _BAND, theirs)):
            f = j + way * column
            if tokens[e] != tokens[f] or (matches[e] != 0 and matches[e] == matches[f]):
                continue
            gain = min(script.surprises[e], script.surprises[f])
            score, cell = best[0] - _DROP, column - lefts[row]
            for down in range(1, min(longest_step, row) + 1):
                for across in range(1, longest_step + 1):
                    earlier = column - across - lefts[row - down]
                    if earlier < 0 or earlier >= _BAND or scores[row - down, earlier] == -np.inf:
                        continue
                    tried = scores[row - down, earlier] + _SKIPS[down - 1] + _SKIPS[across - 1]
                    tried += gain + _pause(script, e, f, e - way * down, f - way * across)
                    if tried > score:
                        score = scores[row, cell] = tried
                        steps[row, cell, 0], steps[row, cell, 1], alive = down, across, row
            if scores[row, cell] > lead:
                lead, lead_row, lead_column = score, row, column
            if scores[row, cell] > best[0]:
                best = score, row, column
    return best


@kernel
def _pause(script: Any, e: int, f: int, last_e: int, last_f: int) -> float:
    """What it says that the times from `last_e` to `e` and from `last_f` to `f` agree, or not."""
    if not len(script.pauses):
        return 0.0
    sessions = script.sessions
    if sessions[e] != sessions[last_e] or sessions[f] != sessions[last_f]:
        return 0.0
    ours = abs(script.times[e] - script.times[last_e])
    theirs = abs(script.times[f] - script.times[last_f])
    if max(ours, theirs) > min(ours, theirs) * CLOSE + script.tick * 1.01:
        return _UNLIKE
    return float(min(script.pauses[max(e, last_e)], script.pauses[max(f, last_f)]))
