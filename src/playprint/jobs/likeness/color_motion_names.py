"""What each of format 1's motion features is called.

All are means over frames. Its colours are directions in colour space, which have no names, so only
features of the whole picture are put into words.
"""

from __future__ import annotations

from playprint.jobs.likeness.palette import COLORS
from playprint.judging.tells import Feature

_OF_A_COLOR = (
    *("moves", "area", "changes_in_place", "speed"),
    *(f"{way}_after_pause_{n}" for way in ("ahead", "turn", "back") for n in ("0", "1", "2_up")),
    *(f"starts_after_pause_{frames}" for frames in ("2", "3_4", "5_8", "9_up")),
    "idle",
    *(f"stops_after_run_{frames}" for frames in ("1", "2", "3_4", "5_up")),
    *("back_twice", "turn_twice", "returns", "approaches", "retreats", "back_when_near"),
)
_OF_THE_PICTURE = (
    *("change", "change_jitter_1", "change_jitter_2", "still"),
    *(f"pixels_{n}" for n in ("1_7", "8_23", "24_63", "64_159", "160_511", "512_up")),
    *("stays_still", "halts", "movers", "movers_jitter"),
)
_WORDS = {
    "still_lag1": ("everything is paused for", "of the time"),
    "halts_lag1": ("a pause of everything begins in", "of frames"),
    "still_lag4": ("the picture is as it was four frames before for", "of the time"),
}


def named(lags: tuple[int, ...]) -> tuple[Feature, ...]:
    """A feature for each column, in order."""
    colors = [f"color{color}_{name}" for color in range(COLORS) for name in _OF_A_COLOR]
    names = [f"{name}_lag{lag}" for lag in lags for name in (*colors, *_OF_THE_PICTURE)]
    return tuple(Feature(name, *_WORDS.get(name, ("", "")), share=name in _WORDS) for name in names)
