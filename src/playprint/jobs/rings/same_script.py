"""Pairs of accounts that go through the same events, at any time.

Rare shared runs propose pairs, and `alignments.py` weighs each. Events are read in several
ways, with or without their fields and their pauses, since a script may scramble either.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from playprint.arrays import Indices
from playprint.jit import kernel
from playprint.jobs.rings import alignments, surprise
from playprint.jobs.rings.alignments import Script
from playprint.jobs.rings.chance import FEWEST_ACCOUNTS, Chance
from playprint.jobs.rings.surprise import RareRuns
from playprint.jobs.rings.timelines import Tie, Timelines, owners_of, tasks
from playprint.parallel import Workers

_NEIGHBOURS = 3  # accounts that each run proposes, which chains a ring of any size together
_PARTNERS = 4  # for each account, and one more for each hundred events
_FEWEST = 20  # events, for an account to count towards the log's bulk
# Events are less independent than their forecasts say, and more so where few accounts teach them.
# Honest pairs in seven real logs passed the plain bar by a third, and threefold in small ones.
_OVERSTATED = (1.6, 6.0)
_TASK_SEEDS = 20_000


def same_script(play: Timelines, false_alarms: float, pool: Workers) -> tuple[list[Tie], bool]:
    """The ties that an honest log has with chance `false_alarms`, and whether most accounts tie."""
    timed = bool((play.some_gaps > 0).any())
    ways = (1 + timed) * len(_views(play))
    ties: list[Tie] = []
    usual = False
    for script, seeds, likeness in _readings(play, timed, pool):
        parts = np.array_split(seeds, 1 + len(seeds) // _TASK_SEEDS)
        evidence = np.concatenate(list(pool.map(alignments.weigh, script, parts, "Aligning")))
        evidence /= _OVERSTATED[len(play) < FEWEST_ACCOUNTS]
        able = np.diff(play.cuts) >= _FEWEST
        chance = Chance.of(seeds[:, :2], evidence, able, float(len(play.codes)) ** 2 / 2)
        p_values, usual = chance(evidence) * ways, usual or chance.usual
        if len(found := np.flatnonzero(p_values <= false_alarms)):
            shares = np.bincount(play.codes) / len(play.codes)
        for n in found.tolist():
            ours, theirs = alignments.aligned(script, seeds[n])
            stretch = play.codes[ours[0] : ours[-1] + 1]
            figures = int(seeds[n, 0]), int(seeds[n, 1]), float(evidence[n]), float(p_values[n])
            expected = float(shares[stretch].sum())
            ties.append(Tie(*figures, ours, theirs, len(stretch), expected, False, likeness))
    return ties, usual


def _views(play: Timelines) -> list[tuple[tuple[str, ...], bool]]:
    """What tokens hold besides the action, and whether exactly."""
    fields = play.log.sequences.fields.values()
    roughly = [(("like fields",), False)] * any(map(surprise.is_fine, fields))
    return [((), False), *roughly, *[(("the same fields",), True)] * bool(fields)]


def _readings(
    play: Timelines, timed: bool, pool: Workers
) -> Iterator[tuple[Script, Indices, tuple[str, ...]]]:
    """Each way to read the events, the seeds to try, and what its ties share besides actions."""
    # A run that more accounts share is an opening or a tutorial. People who follow one don't
    # share its pauses, so with those a ring may be far larger.
    few, many = max(12, math.isqrt(len(play))), max(25, len(play) // 3)
    times = np.empty(0) if play.times is None else play.times
    shared = times, play.opens.cumsum(dtype=np.int32), play.matches, play.cuts, play.tick
    actions, pauses, paced = play.codes.astype(np.uint32), np.empty(0, np.float32), []
    if timed:
        bins = surprise.pause_bins(play)
        tokens = surprise.pause_tokens(play, bins)
        runs = surprise.rare_runs(play, tokens)
        foreseen = surprise.surprises(tokens, runs, [many], given=actions)[0]
        pauses = surprise.pause_surprises(play, bins, foreseen)
        paced.append(_seeds(play, runs, many, pool))
        del bins, runs, foreseen
    for likeness, exact in _views(play):
        tokens = surprise.field_tokens(play, exact=exact) if likeness else actions
        runs = surprise.rare_runs(play, tokens)
        seeds = _seeds(play, runs, many if timed else few, pool)
        nats = surprise.surprises(tokens, runs, [few, many][: 1 + timed])
        del runs
        yield Script(tokens, nats[0], pauses[:0], *shared), seeds, likeness
        if timed:
            seeds = seeds if likeness else np.vstack([seeds, *paced])
            yield Script(tokens, nats[1], pauses, *shared), seeds, (*likeness, "the same pauses")


def _seeds(play: Timelines, runs: RareRuns, most: int, pool: Workers) -> Indices:
    """Rows of two accounts and an event of each, from the runs that 2 to `most` accounts have."""
    events = runs.entries.astype(np.uint32)
    shared = (runs.users[events] > 1) & (runs.users[events] <= most)
    events, keys = events[shared], (runs.entries[shared] >> np.uint64(32)).astype(np.uint32)
    places = np.full(len(runs.users), -1, np.int32)
    places[events] = np.arange(len(events), dtype=np.int32)
    index = play.cuts, places, keys, events, owners_of(play.cuts)[events], play.matches
    return np.vstack(list(pool.map(_some_seeds, index, tasks(play.cuts), "Finding shared runs")))


def _some_seeds(index: tuple[Any, ...], accounts: tuple[int, int]) -> Indices:
    return _propose(*index + accounts)


@kernel
def _propose(
    cuts: Any, places: Any, keys: Any, events: Any, owners: Any, matches: Any, first: int, last: int
) -> Indices:
    """For an account's best partners, the shared run that most others follow in line."""
    seeds = np.empty((_PARTNERS * (last - first) + (cuts[last] - cuts[first]) // 100, 4), np.int64)
    n = 0
    for a in range(first, last):
        length = cuts[a + 1] - cuts[a]
        hits, count = np.empty((_NEIGHBOURS * length, 3), np.int64), 0
        for e in range(cuts[a], cuts[a + 1]):
            for k in range(places[e] + 1, min(places[e] + 1 + _NEIGHBOURS, len(keys))):
                if places[e] < 0 or keys[k] != keys[places[e]]:
                    break
                if matches[e] == 0 or matches[e] != matches[events[k]]:
                    hits[count, 0], hits[count, 1], hits[count, 2] = owners[k], e, events[k]
                    count += 1
        hits = hits[np.argsort(hits[:count, 0], kind="mergesort")]
        support, best = _support(hits), 0
        for h in range(1, count):
            if hits[h, 0] != hits[best, 0]:
                best = h
            elif support[h] > support[best]:
                support[best], best = 0, h
            else:
                support[h] = 0
        for h in np.argsort(-support, kind="mergesort")[: _PARTNERS + length // 100]:
            if support[h] >= 2:
                seeds[n, 0], seeds[n, 1] = a, hits[h, 0]
                seeds[n, 2], seeds[n, 3] = hits[h, 1], hits[h, 2]
                n += 1
    return seeds[:n].copy()


@kernel
def _support(hits: Any) -> Any:
    """How many of the next hits with the same partner lie about as far on, on both sides."""
    support = np.zeros(len(hits))
    for h in range(len(hits)):
        last = hits[h, 1]
        for g in range(h + 1, min(h + 40, len(hits))):
            ours, theirs = hits[g, 1] - hits[h, 1], hits[g, 2] - hits[h, 2]
            if hits[g, 0] != hits[h, 0] or ours > 200:
                break
            if abs(ours - theirs) <= 3 + max(ours, theirs) / 2 and theirs > 0:
                # A run that overlaps the last says less than a new one.
                support[h], last = support[h] + min(hits[g, 1] - last, 3), hits[g, 1]
    return support
