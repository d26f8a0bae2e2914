"""The steps in which a clock or a field counts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from playprint.arrays import Flags, Floats
from playprint.play.channels import TIMES
from playprint.play.table import Play

_STRAYS = 0.02  # of the changes, that may be off a tick
_TRIED = 4  # coarser steps
_RATES = (24, 30, 60, 64, 120, 128)  # ticks a second, which no decimal holds exactly
_LOOKED_AT = 300_000  # events


def finer(usual: Play, events: Play, column: str) -> float:
    """The population's step, if the log does not keep to it, or 0."""
    tick = _tick(_changes(usual, column))
    return tick if tick and _share_off(_changes(events, column), tick) > _STRAYS else 0


class Coarse(NamedTuple):
    tick: float
    slack: float
    """How far from a tick a change may lie."""
    everybody: bool


def coarser(usual: Play, events: Play, column: str) -> Iterator[Coarse]:
    """The steps that more of a sample's players keep to than luck gives.

    A macro that always waits as long has no tick: its pauses are all one step.
    """
    few = events.take(np.flatnonzero(events.cuts[:-1] < _LOOKED_AT))
    own, theirs = _changes(few, column), _changes(usual, column)
    free, n = np.ones(len(events), bool), few.count(own > 0)
    for tick, slack in _tries(few, own, 1.5 * _tick(theirs), column == TIMES):
        shows = (_on(few, own, tick, slack)[1] & free[: len(few)]).sum()
        if shows < min(3, len(events)):
            continue
        chances = (1 - _share_off(theirs, tick, slack)) ** np.maximum(n - 1, 1) * (n > 4)
        by_luck = min(3 * max(_on(usual, theirs, tick, slack)[1].mean(), chances.mean()), 0.9)
        if shows >= stats.binom.isf(0.001, len(few), by_luck):
            fits = _on(events, _changes(events, column), tick, slack)[0]
            yield (found := Coarse(tick, slack, bool(fits.mean() > 0.95)))
            free = free & ~(fits | found.everybody)


def keeping_to(steps: list[Coarse], events: Play, column: str) -> Iterator[tuple[float, Flags]]:
    """Each of the `coarser` steps, with the players for whom it is the first that fits."""
    free = np.ones(len(events), bool)
    for tick, slack, everybody in steps:
        chosen = free & (everybody or _on(events, _changes(events, column), tick, slack)[0])
        yield tick, chosen
        free = free & ~chosen


def _tries(events: Play, own: Floats, least: float, timed: bool) -> list[tuple[float, float]]:
    """Steps over `least`, the coarsest first, each with how far from it a change may lie."""
    starts, unit = events.cuts[:-1], _tick(own)
    steps = np.fmin.reduceat(own, starts)
    if unit:
        units = np.nan_to_num(own / unit).clip(0, 1e15).round().astype(np.int64)
        steps = np.gcd.reduceat(units, starts) * unit
    values, counts = np.unique(steps[steps > least].round(6), return_counts=True)
    tries = [
        (step, step / 100) for step in values[np.argsort(-counts, kind="stable")[:_TRIED]].tolist()
    ]
    frames = (second / rate for rate in _RATES * timed for second in (1, 1000))
    tries += [(tick, 1.2 * unit) for tick in frames if 0 < 7 * unit <= tick > least]
    return sorted(tries, reverse=True)


def in_steps(events: Play, column: str, tick: float) -> Floats:
    """A column as it would be logged in whole ticks."""
    values, sequences = events.columns[column], events.sequences
    if column != TIMES:
        return (
            values
            if _share_off(_changes(events, column), tick) < _STRAYS
            else rounded(values, tick)
        )
    if _share_off(_changes(events, column), tick, 0.18 * tick) < 5 * _STRAYS:  # it was logged so
        return np.asarray(np.cumsum(np.nan_to_num(events.readings(TIMES) / tick).round()) * tick)
    phases = np.random.default_rng(0).random(len(sequences)) - 0.5
    return rounded(values + tick * phases.repeat(sequences.lengths), tick)


def rounded(values: Floats, tick: float) -> Floats:
    return np.asarray((np.round(values.clip(-1e20, 1e20) / tick) * tick).round(9))


def _changes(events: Play, column: str) -> Floats:
    """The size of each pause, or of each change in a field. It is NaN where there is none."""
    sizes = abs(np.diff(events.columns[column].clip(-1e20, 1e20), prepend=np.nan)).round(9)
    sizes[events.sequences.offsets[:-1]] = np.nan
    return np.where(sizes > 1e-6, sizes, np.nan)


def _off(changes: Floats, tick: float, slack: float) -> Flags:
    ticks = changes / tick
    return np.asarray(abs(ticks - ticks.round()) > slack / tick)


def _share_off(changes: Floats, tick: float, slack: float = 0) -> float:
    """Of the changes that exist, the share that are no whole number of ticks."""
    off = int(np.count_nonzero(_off(changes, tick, slack or tick / 100)))
    return off / max(1, int(np.count_nonzero(changes > 0)))


def _tick(changes: Floats) -> float:
    """The step of which nearly all changes are multiples, or 0."""
    changes = changes[np.isfinite(changes)]
    changes = changes[:: 1 + len(changes) // 100_000]
    if len(np.unique(changes)) < 3:
        return 0
    least = float(np.quantile(changes, 0.002, method="lower"))
    tries = sorted({least, *10.0 ** np.arange(-4, np.log10(least) + 1e-9)}, reverse=True)
    return next((tick for tick in tries if _share_off(changes, tick) < _STRAYS), 0)


def _on(events: Play, changes: Floats, tick: float, slack: float) -> tuple[Flags, Flags]:
    """The players with at most one change off a tick, and those of them who show that it ticks."""
    n = events.count(changes > 0)
    fits = events.count(_off(changes, tick, slack)) <= (n > 8)
    others = events.count(changes > 1.5 * tick) + events.lengths - np.diff(events.first) - n
    return fits, fits & (n > 4) & (others > 1)
