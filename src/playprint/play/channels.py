"""Channels: the numbers that each event gives, from its time and its fields."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playprint.arrays import Floats, Indices
from playprint.jit import kernel
from playprint.play.log import Sequences

TIMES = ""
"""The times' name among a log's columns of numbers. No field's name is blank."""

_AXES = (("x", "y"), ("x", "z"), ("lon", "lat"), ("longitude", "latitude"), ("col", "row"))
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


@dataclass(frozen=True)
class Channel:
    """A channel's words. One that is not `main` is made from the last that is."""

    name: str
    main: bool = True
    unit: str = ""
    article: str = "the "
    ways: tuple[str, str] = ("lower", "higher")
    source: str | None = None
    """The one column that it is made from, if it has only one."""

    @property
    def subject(self) -> str:
        return self.article + self.name


def words(field: str) -> tuple[str, ...]:
    """`posX` and `pos_x` as ("pos", "x")."""
    return tuple(word.lower() for word in _WORDS.findall(field))


def positions(fields: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of fields whose names differ only by their axis, as `posX` and `posY` do."""
    named = {words(field): field for field in fields}
    pairs: dict[str, str] = {}
    for across, along in _AXES:
        for parts, field in named.items():
            other = named.get(tuple(along if word == across else word for word in parts))
            if across in parts and other is not None:
                pairs.setdefault(field, other)
    return list(pairs.items())


def session_steps(sequences: Sequences) -> Indices:
    """Each event's place in its session."""
    return np.arange(len(sequences.codes)) - np.repeat(sequences.offsets[:-1], sequences.lengths)


def channels(
    sequences: Sequences,
    fields: Sequence[str],
    timed: bool,
    unit: str = "",
    angles: Mapping[str, float] | None = None,
) -> Iterator[tuple[Channel, Floats]]:
    """Each channel with a value for every event, or NaN. No difference spans two sessions.

    Which channels come, and in what order, depends on `fields` and `timed` alone. `unit` is the
    times'. `angles` has the whole turn of each field whose changes go the shorter way round.
    """
    offsets, blank = sequences.offsets, np.full(len(sequences.codes), np.nan)
    times = blank if sequences.times is None else sequences.times
    # Clipped so that every figure that is made of them fits 32 bits.
    numbers = {field: sequences.fields.get(field, blank).clip(-1e20, 1e20) for field in fields}
    if timed:
        # Seconds since 1970 hold about seven decimals, and what lies below is not rhythm.
        gaps = _change(times, offsets).round(6)
        pause = Channel("pause between actions", True, unit, "the ", ("shorter", "longer"), TIMES)
        yield pause, gaps
        unevenness = Channel("change from one pause to the next", False, unit, source=TIMES)
        yield unevenness, abs(_change(gaps, offsets))
    for field in fields:
        values = numbers[field]
        change = _change(values, offsets)
        if angles and (turn := angles.get(field)):
            change = ((change + turn / 2) % turn - turn / 2).round(6)
        yield Channel(field, article="", source=field), values
        yield Channel(f"change in {field}", False, source=field), change
        yield Channel(f"jerk in {field}", False, source=field), abs(_change(change, offsets))
    for pair in positions(fields):
        x, y = (numbers[field] for field in pair)
        where = "in {} and {}".format(*pair)
        placed = np.where(np.isnan(x) | np.isnan(y), np.nan, 0.0)
        dx, dy = _change(x + placed, offsets), _change(y + placed, offsets)
        steps = np.hypot(dx, dy)
        headings = np.where(steps > 0, np.degrees(np.arctan2(dy, dx)), np.nan)
        turns = _change(headings, offsets) + 180
        turns += 360.0 * (turns < 0) - 360.0 * (turns >= 360)  # % 360, at a fraction of its cost
        turns -= 180
        yield Channel(f"step {where}"), steps
        yield Channel(f"change of step {where}", False), _relative(steps, offsets)
        yield Channel(f"turn {where}", unit="degrees"), abs(turns)
        yield Channel(f"signed turn {where}", False, "degrees"), turns
        if timed:
            spans = _change(times + placed, offsets).round(6)
            speeds = steps / np.where(spans > 0, spans, np.nan)
            yield Channel(f"speed {where}"), speeds
            yield Channel(f"change of speed {where}", False), _relative(speeds, offsets)


@kernel
def _previous(values: Floats, offsets: Indices) -> Floats:
    """The session's last value before each event, past events that have none."""
    before = np.empty(len(values))
    for session in range(len(offsets) - 1):
        last = np.nan
        for e in range(np.uint64(offsets[session]), np.uint64(offsets[session + 1])):
            before[e] = last
            last = last if np.isnan(values[e]) else values[e]
    return before


@kernel
def _change(values: Floats, offsets: Indices) -> Floats:
    changes = _previous(values, offsets)
    for e in range(len(values)):
        changes[e] = np.rint((values[e] - changes[e]) * 1e9) / 1e9
    return changes


def _relative(sizes: Floats, offsets: Indices) -> Floats:
    """How much each size differs from the last, as a share of the larger."""
    before = _previous(sizes, offsets)
    return (abs(sizes - before) / np.maximum(np.maximum(sizes, before), 1e-12)).round(6)
