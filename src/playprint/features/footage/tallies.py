"""The counts and times in each beat of first-person play, and the features that they give."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from playprint.arrays import Rows, Singles
from playprint.features import aiming
from playprint.features.aiming import Aiming
from playprint.judging.tells import Feature
from playprint.play.log import Sequences
from playprint.video.motion import WALK, Move

_TURN = 0.5  # usual speeds

_FOOTWORK = (
    ("stands still", "pace"),
    ("walks backwards", "backing"),
    ("sidesteps", "sidesteps"),
    ("walks on without turning", "pace"),
    ("turns on the spot", "turning on foot"),
    ("sidesteps round what it looks at", "sidesteps"),
    ("sidesteps the way that it turns", "turning on foot"),
    ("looks up or down", "pitch"),
)
# Seconds in which anything stirred, and in which the camera was followed; then the habits'.
STIRRED, _SEEN, _FEET = range(3)
_AIM = _FEET + len(_FOOTWORK)
WIDTH = _AIM + aiming.N_TALLIES


def _named(feature: Feature) -> Feature:
    ending = "share" if feature.share else "per_minute"
    return replace(feature, name=re.sub(r"\W+", "_", f"{feature.name} {ending}"))


FEATURES = (
    *(_named(Feature(f.name, f.before, f.after, f.share, f.topic)) for f in aiming.FEATURES),
    *(_named(Feature(words, words, "of the time", True, topic)) for words, topic in _FOOTWORK),
)


def tally(moves: Sequence[Move] | Singles, rate: float, beat: int, usual: float) -> Singles:
    """(beats, WIDTH) of the whole beats in one window's moves. `usual` is a speed of turning."""
    count = len(moves) // beat * beat
    _, turn, pitch, forward, right, sure, stirred = np.array(moves[:count], np.float64).T
    turn[sure == 0] = np.nan
    events = Sequences(
        *(("",), np.zeros(count, np.int32), np.array([0, count])),
        *(np.arange(count) / rate, {"turn": turn}, 1.0),
    )
    aim = Aiming("turn", 0, usual).tallies(events, np.arange(0, count + 1, beat))
    # Travel changes slowly, so what changes at once is the estimate's noise.
    forward, right = (median_filter(np.nan_to_num(each), 5) for each in (forward, right))
    standing, turning = np.hypot(forward, right) < WALK, abs(turn) > _TURN * usual
    sidling = turning & (abs(right) > WALK)
    habits = (
        *(standing, forward < -WALK, ~standing & (abs(right) > abs(forward))),
        *((forward > WALK) & ~turning, standing & turning),
        *(sidling & (right * turn > 0), sidling & (right * turn < 0), abs(pitch) > _TURN * usual),
    )
    seconds = np.column_stack([stirred, sure, *(sure * habit for habit in habits)]) / rate
    return np.hstack([seconds.reshape(-1, beat, _AIM).sum(1), aim], dtype=np.float32)


def values(stretches: Rows, prior: Any = 0.0) -> Singles:
    """`FEATURES` of (stretches, beats, WIDTH), each with the tallies of `prior` added."""
    totals = stretches.sum(1, dtype=np.float64) + prior
    seen = np.where(totals[:, [_SEEN]] > 0, totals[:, [_SEEN]], np.nan)
    feet = totals[:, _FEET:_AIM] / seen
    return np.hstack([aiming.ratios(totals[:, _AIM:]), feet], dtype=np.float32)
