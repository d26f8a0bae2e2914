"""Leaving out the single events and values that telemetry gets wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from playprint.play.channels import TIMES, positions, session_steps
from playprint.play.table import Play

_WILD = 10  # times the range that holds 96% of the population's values, beyond it
_NATURAL = 0.03  # the share of a typical player's events that repeat, where the game itself does so
_BATCH = 16  # events of one moment, among which a resend is looked for


@dataclass(frozen=True, eq=False)
class Tidying:
    bounds: Mapping[str, tuple[float, float]]
    """For each column, the values or pauses beyond which one is wild."""
    repeats_are_play: bool
    """As where a clock ticks once a second, and a key is pressed five times."""

    longest: int
    """The most events that a learnt player has. Nothing says what longer play is like."""
    origins: tuple[tuple[str, str], ...]
    """The positions that are hardly ever (0, 0), which is then a position that was not known."""

    @classmethod
    def learn(cls, usual: Play) -> Tidying:
        bounds = {}
        for column in usual.columns:
            values = usual.readings(column)
            if len(values := values[np.isfinite(values)]):
                low, high = np.quantile(values, [0.02, 0.98], method="nearest").tolist()
                spread = high - low or abs(values[values != low] - low).min(initial=np.inf)
                # Below values that are never negative, -1 is a code for none.
                floor = -0.5 if np.mean(values < 0) < 0.001 and high > 0 else -np.inf
                bounds[column] = max(low - _WILD * spread, floor), high + _WILD * spread
        resent = _resent(usual)
        natural = np.median(usual.count(resent) / usual.lengths) > _NATURAL
        if TIMES in usual.columns:  # a clock that ties equal events ties unequal ones too
            natural &= np.mean((usual.readings(TIMES) == 0) & ~resent) > _NATURAL
        pairs = positions(sorted(usual.sequences.fields))
        origins = (
            p for p in pairs if np.median(usual.count(_at_origin(usual, p)) / usual.lengths) < 0.01
        )
        return cls(
            bounds, not usual.columns or bool(natural), int(usual.lengths.max()), tuple(origins)
        )

    def __call__(self, events: Play) -> tuple[Play, Counter[str]]:
        """The same players, and how much was left out for each cause."""
        left_out, columns = Counter[str](), {}
        left_out["events of repeated sessions"] = int((copied := _copied(events)).sum())
        events = events.only(~copied)
        if not self.repeats_are_play:
            left_out["repeated events"] = int((resent := _resent(events)).sum())
            events = events.only(~resent)
        if TIMES in self.bounds and TIMES in events.columns:
            # Sorted by its time, such an event comes first or last, and far from the rest.
            far = events.readings(TIMES) > self.bounds[TIMES][1]
            steps = session_steps(events.sequences)
            stray = (far & (np.roll(steps, -1) == 0)) | np.roll(far & (steps == 1), -1)
            stray &= np.repeat(events.sequences.lengths > 3, events.sequences.lengths)
            left_out["events with a wild time"] = int(stray.sum())
            events = events.only(~stray)
        if (over := (events.lengths - self.longest).clip(0)).any():
            # The latest play that opens with a session.
            offsets, cuts = events.sequences.offsets, events.cuts[:-1]
            starts = offsets[np.searchsorted(offsets, cuts + over, "right") - 1] - cuts
            left_out["events beyond the longest learnt play"] = int(over.sum())
            events = events.spans(np.arange(len(events)), starts, starts + self.longest)
        for pair in self.origins:
            left_out["positions of (0, 0)"] += int((unknown := _at_origin(events, pair)).sum())
            events = events.with_columns(
                {f: np.where(unknown, np.nan, events.columns[f]) for f in pair}
            )
        for field, (low, high) in self.bounds.items():
            values = events.sequences.fields.get(field)
            if values is not None and (wild := (values < low) | (values > high)).any():
                # Many different wild values are a way of playing. One code, as 65535 is, is not.
                seen, starts = np.where(wild, values, np.nan), events.cuts[:-1]
                one_code = np.fmin.reduceat(seen, starts) == np.fmax.reduceat(seen, starts)
                wild &= (one_code | (events.count(wild) <= 2 + events.lengths / 50))[events.owners]
                columns[field] = np.where(wild, np.nan, values)
                left_out["wild values"] += int(wild.sum())
        return events.with_columns(columns), +left_out


def _at_origin(events: Play, pair: tuple[str, str]) -> NDArray[np.bool_]:
    """The events at (0, 0) of the players who leap there from anywhere, and do not walk there."""
    x, y = (events.columns[field] for field in pair)
    there, starts = (x == 0) & (y == 0), events.cuts[:-1]
    if not there.any():
        return np.asarray(there)
    sizes = np.nan_to_num(abs(x) + abs(y)).clip(0, 1e20)
    before, usual = (
        np.add.reduceat(sizes * chosen, starts) / np.maximum(events.count(chosen), 1)
        for chosen in (np.roll(there, -1) & ~there, ~there)
    )
    return np.asarray(there & (before > usual / 2)[events.owners])


def _copied(events: Play) -> NDArray[np.bool_]:
    """The events of each session that equals an earlier one of its player's, numbers and all."""
    sequences, keys = events.sequences, [events.session_owners, events.sequences.lengths]
    if not events.columns or len(sequences) <= len(events):
        return np.zeros(len(sequences.codes), bool)
    copied = sequences.lengths >= _BATCH
    weights = np.sqrt(2.0 + np.arange(sequences.lengths.max()))[session_steps(sequences)]
    for values in chain([sequences.codes.astype(float)], map(events.readings, events.columns)):
        if not copied.any():
            break
        weighed = np.nan_to_num(values).clip(-1e20, 1e20) * weights
        keys.append(np.add.reduceat(weighed, sequences.offsets[:-1]))
        order = np.lexsort(keys)
        copied[order] &= (np.diff(np.array(keys)[:, order], prepend=-1) == 0).all(0)
    return np.repeat(copied, sequences.lengths)


def _resent(events: Play) -> NDArray[np.bool_]:
    """The events that equal an earlier one of their moment or, without times, the last."""
    steps, columns = session_steps(events.sequences), events.columns
    resent, open_ones = np.zeros(len(steps), bool), np.arange(len(steps))
    for back in range(1, _BATCH if TIMES in columns else 2):
        at = open_ones[steps[open_ones] >= back]
        if TIMES in columns:
            at = at[columns[TIMES][at] == columns[TIMES][at - back]]
        same = events.sequences.codes[at] == events.sequences.codes[at - back]
        for values in events.sequences.fields.values():
            now, then = values[at], values[at - back]
            same &= (now == then) | (np.isnan(now) & np.isnan(then))
        resent[at[same]], open_ones = True, at[~same]
    return resent
