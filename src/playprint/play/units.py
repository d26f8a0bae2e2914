"""Undoing a change of unit in a log's times or fields."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from playprint.arrays import Flags, Floats
from playprint.play.channels import TIMES, words
from playprint.play.crowd import Step
from playprint.play.table import Play

BULK = 30
"""The fewest players who can show what is ordinary today. Fewer may all be suspects."""

_LOOKED_AT = 200_000  # events
_UNITS = np.array([*10.0 ** np.arange(1, 10), 30, 180 / math.pi, 60, 3600, 60_000])
_PLAIN = 50  # no play explains a factor this large, even in a few players
_FAR_SIDE = 0.08  # a wave of bots leaves more people than this beyond the population's median
_SAME_SHAPE = 0.04  # a mean difference in rank, as a shift of a seventh of a deviation gives
# Beyond the learnt players' gaps: a player is in doubt past the first, and a new unit must bring it
# within the second. So a bot is never slowed down unless it is 500 times as fast as the slowest.
_FAR, _NEAR = 5, 2
_TURNS, _ENGINES_TURNS = (2 * math.pi, 360.0), (1.0, 2.0**8, 2.0**16)
_ANGLES = {"heading", "yaw", "angle", "bearing", "azimuth", "rotation", "orientation", "direction"}

_Whom = Callable[[Play], Flags]


def to_units_of(usual: Play, sample: Play, any_factor: bool) -> list[Step]:
    """The steps that put a log into the population's units, from a sample of it.

    Without `any_factor`, only those between well-known units are undone: a set of players that is
    three times as slow is then a finding.
    """
    steps: list[Step] = []
    turns = angles(usual)
    for column in sample.columns:
        theirs, sizes = _Column.of(usual, column), _sizes(sample, column)
        readings, turn = sample.readings(column)[:_LOOKED_AT], turns.get(column)
        fits = turn and theirs.gap(theirs.wrapped(readings, turn)) < _SAME_SHAPE
        if len(theirs.sizes) and not np.isnan(sizes).all() and not fits:
            factor, offset = theirs.for_all(readings, sizes, any_factor, column != TIMES)
            if (factor, offset) != (1, 0):
                steps.append(partial(_undo, column, factor, offset, None))
            elif column == TIMES:
                steps.append(partial(_own_unit_of_time, *np.quantile(theirs.sizes, [0.01, 0.99])))
            else:
                steps += _staged(theirs, sample, column, sizes, any_factor)
        if turn:
            steps.append(partial(_wrap, theirs, column, turn))
    return steps


def _undo(
    column: str, factor: float, offset: float, whom: _Whom | None, events: Play
) -> tuple[Play, Counter[str]]:
    values, chosen = events.columns[column], np.ones(len(events), bool)
    undone = _undone(values - offset, factor)
    if whom:
        undone = np.where((chosen := whom(events))[events.owners], undone, values)
    change = f"{'times are' if column == TIMES else f'{column} is'} {_in_words(factor, offset)}"
    return events.with_columns({column: undone}), Counter({change: int(chosen.sum())})


def _wrap(theirs: _Column, field: str, turn: float, events: Play) -> tuple[Play, Counter[str]]:
    return events.with_columns({field: theirs.wrapped(events.columns[field], turn)}), Counter()


def _own_unit_of_time(low: float, high: float, events: Play) -> tuple[Play, Counter[str]]:
    times, changes = in_unit_of_time(events, _sizes(events, TIMES), low, high)
    return events.with_columns({TIMES: times}), changes


def in_unit_of_time(
    events: Play, gaps: Floats, low: float, high: float
) -> tuple[Floats, Counter[str]]:
    """The times in the unit in which players' typical gaps run from `low` to `high`, and changes.

    One platform may log milliseconds where the others log seconds. So a player is rescaled whose
    own typical gap, of `gaps`, is far from that range and a power of 1,000 from being near it.
    """
    times = events.columns[TIMES]
    powers = np.round(np.log10(gaps / math.sqrt(low * high)) / 3)
    factors, far = 1000.0**powers, (gaps < low / _FAR) | (gaps > high * _FAR)
    moved = far & (gaps / factors >= low / _NEAR) & (gaps / factors <= high * _NEAR)
    changes = Counter(f"times are {_in_words(f, 0)}, as in another unit" for f in factors[moved])
    if not changes:
        return times, changes
    undone = _undone(times, np.repeat(factors, events.lengths))
    return np.where(np.repeat(moved, events.lengths), undone, times), changes


def angles(events: Play) -> dict[str, float]:
    """The fields that are directions, each with its whole turn."""
    fields = events.sequences.fields
    turns = {field: whole_turn(field, values) for field, values in fields.items()}
    return {field: turn for field, turn in turns.items() if turn}


def whole_turn(field: str, values: Floats) -> float | None:
    """A whole turn in the field's unit, if it holds directions.

    Such a field is named as one, or evenly fills exactly one turn of degrees or radians.
    """
    if not np.isfinite(values[:_LOOKED_AT]).all():
        values = values[np.isfinite(values)]
    if len(np.unique(values := values[:_LOOKED_AT])) < 16:
        return None
    ends, named = np.quantile(values, [0.005, 0.995]), bool(_ANGLES & set(words(field)))
    for turn in _TURNS + _ENGINES_TURNS * named:
        inside = [np.all(abs(ends - middle) <= 0.5001 * turn) for middle in (0, turn / 2)]
        if any(inside) and np.ptp(ends) > 0.95 * turn and (named or _even(values, turn)):
            return turn
    if not named or np.ptp(ends) <= math.pi:
        return None
    if np.ptp(ends) > 100 or np.quantile(abs(np.diff(values)), 0.9) > 2 * math.pi:
        return 360.0
    # More than a turn of radians may as well be a few degrees, which wrapping would scramble.
    return 2 * math.pi if np.ptp(ends) <= 2 * math.pi else None


def within_one_turn(events: Play, turns: Mapping[str, float]) -> Play:
    """A log's directions as from 0 to a turn, or around 0 if that is where most of them lie."""
    wrapped = {f: _Column.of(events, f).wrapped(events.columns[f], t) for f, t in turns.items()}
    return events.with_columns(wrapped)


@dataclass(frozen=True, eq=False)
class _Column:
    """The population's values in one column, and its players' typical sizes. Both rise."""

    values: Floats
    sizes: Floats

    @classmethod
    def of(cls, events: Play, column: str) -> _Column:
        few = events.take(np.flatnonzero(events.cuts[:-1] < _LOOKED_AT))
        return cls(*map(_present, (few.readings(column), _sizes(few, column))))

    def wrapped(self, values: Floats, turn: float) -> Floats:
        centred = np.mean(abs(self.values) <= turn / 2) > np.mean(
            abs(self.values - turn / 2) <= turn / 2
        )
        low = -turn / 2 * centred
        outside = (values < low - 1e-3) | (values > low + turn + 1e-3)
        return np.where(outside, ((values - low) % turn + low).round(6), values)

    def gap(self, values: Floats) -> float:
        """The mean difference between two distributions, taken at the population's quantiles."""
        values, at = (
            _present(values),
            self.values[len(self.values) // 100 :: 1 + len(self.values) // 50],
        )
        own, usual = (
            (np.searchsorted(each, at) + np.searchsorted(each, at, "right")) / max(1, 2 * len(each))
            for each in (values, self.values)
        )
        return float(abs(own - usual).mean())

    def for_all(
        self, values: Floats, sizes: Floats, any_factor: bool, may_shift: bool
    ) -> tuple[float, float]:
        """The factor and offset that befell everybody, or 1 and 0."""
        sizes, values, middle = _present(sizes), _present(values), np.median(self.sizes)
        ratio, has_bulk = float(np.median(sizes) / middle), len(sizes) >= BULK
        if not len(values):
            return 1, 0
        if may_shift and self.gap(-values[::-1]) < _SAME_SHAPE < self.gap(values) / 4:
            return -1, 0
        if np.mean(sizes <= middle if ratio > 1 else sizes >= middle) > _FAR_SIDE:
            return 1, 0
        units = _UNITS[(0 if has_bulk else _PLAIN) <= _UNITS] ** (1 if ratio > 1 else -1)
        low, high = np.quantile(self.sizes, [0.05, 0.95]) * [0.999, 1.001]
        tries = [
            (float(unit), 0.0)
            for unit in units[abs(np.log(units / ratio)) < abs(math.log(ratio)) / 2]
            if np.mean((low <= sizes / unit) & (sizes / unit <= high)) > 0.2
        ]
        if has_bulk and any_factor:
            own, usual = (
                np.quantile(v, [0.1, 0.25, 0.5, 0.75, 0.9], method="lower")
                for v in (values, self.values)
            )
            factors = own[own * usual > 0] / usual[own * usual > 0]
            free = [(float(f"{f:.4g}"), 0.0) for f in factors if abs(math.log(f)) > math.log(1.5)]
            free += [(1.0, float(f"{offset:.6g}")) for offset in (own - usual) if may_shift]
            tries += [(f, o) for f, o in free if self.gap(_undone(values - o, f)) < _SAME_SHAPE]
        # A well-known unit comes first, and yields only to a clearly better fit.
        gaps = [self.gap(_undone(values - o, f)) + _SAME_SHAPE * (not _known(f)) for f, o in tries]
        return tries[int(np.argmin(gaps))] if tries and min(gaps) < self.gap(values) / 2 else (1, 0)


def _staged(
    theirs: _Column, sample: Play, field: str, sizes: Floats, any_factor: bool
) -> list[Step]:
    """The step, if any, for the players whom a staged patch has taken out of a field's range.

    It takes a tenth of the log, since one player with 100 times the gold is a finding, and their
    values must then have the population's shape.
    """
    low, high = np.quantile(theirs.sizes, [0.01, 0.99])
    signs = np.sign(np.quantile(theirs.values, [0.01, 0.99], method="nearest"))
    for whom in (
        partial(_outside, field, 0, 2 * high),
        partial(_outside, field, low / 2, np.inf),
        partial(_turned, field, signs[0] * (signs[0] == signs[1])),
    ):
        if (chosen := whom(sample)).sum() >= max(len(sizes), BULK) / 10:
            own = sample.take(np.flatnonzero(chosen)[:1000]).readings(field)
            factor, offset = theirs.for_all(own, sizes[chosen], any_factor, True)
            alike = theirs.gap(_undone(own - offset, factor)) < 2 * _SAME_SHAPE
            if (factor, offset) != (1, 0) and alike:
                return [partial(_undo, field, factor, offset, whom)]
    return []


def _outside(field: str, low: float, high: float, events: Play) -> Flags:
    sizes = _sizes(events, field)
    return np.asarray((sizes < low) | (sizes > high))


def _turned(field: str, sign: float, events: Play) -> Flags:
    return np.asarray(events.count(events.columns[field] * sign < 0) > events.lengths / 2)


def _known(factor: float) -> bool:
    return bool(np.isclose(max(factor, 1 / factor), _UNITS, rtol=1e-9).any())


def _even(values: Floats, turn: float) -> bool:
    """Whether values are about as dense at both ends of a turn, as directions are."""
    counts = np.histogram(values % turn, 24, (0, turn))[0]
    return bool(counts.min() > counts.mean() / 3 and len(np.unique(values)) > 100)


def _sizes(events: Play, column: str) -> Floats:
    """The geometric mean size of each player's values besides 0, less the largest, or NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(abs(events.readings(column)))
        present = np.isfinite(logs)
        counts, starts = events.count(present), events.cuts[:-1]
        largest = np.maximum.reduceat(np.where(present, logs, -np.inf), starts)
        spared = counts > 2
        sums = np.add.reduceat(np.where(present, logs, 0), starts) - np.where(spared, largest, 0)
        return np.asarray(np.exp(sums / (counts - spared)))


def _present(values: Floats) -> Floats:
    return np.sort(values[np.isfinite(values)])


def _undone(values: Floats, factor: float | Floats) -> Floats:
    return (values / factor).clip(-1e20, 1e20).round(9)


def _in_words(factor: float, offset: float) -> str:
    if factor < 0 or offset:
        return "negated" if factor < 0 else f"moved {'up' if offset > 0 else 'down'} as a whole"
    size = max(factor, 1 / factor)
    shown = f"{size:,.0f}" if size > 99 else f"{size:.3g}"
    return f"{'about ' * (not _known(factor))}{shown} times {'larger' if factor > 1 else 'smaller'}"
