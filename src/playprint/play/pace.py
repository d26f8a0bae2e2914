"""How fast a log is played, and what to do about a later one in another unit of time."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from playprint.errors import warn
from playprint.play.channels import TIMES
from playprint.play.log import Sequences
from playprint.play.table import AnyPlay, Play
from playprint.play.units import in_unit_of_time
from playprint.store.schema import Positive, expect

_SUSPECT_RATIO = 1000**0.5  # nearer to a thousandfold unit than to the same one


@dataclass(frozen=True)
class Pace:
    """The median positive gap between a log's events, in its own unit."""

    gap: Positive
    span: tuple[Positive, Positive]
    """That of its fastest and its slowest player."""
    per_second: Positive | None = None
    """How many of the unit make a second, if the log said."""

    @classmethod
    def learn(cls, sequences: Sequences, first: NDArray[np.int64]) -> Pace | None:
        """None if no time passes. Player `p` has `sequences[first[p] : first[p + 1]]`."""
        gap = median_gap(sequences)
        if np.isnan(gap):
            return None
        own = _median_gaps(sequences, first)
        return cls(gap, (float(np.nanmin(own)), float(np.nanmax(own))), sequences.per_second)

    def spelled(self, time: float) -> str:
        """A span of time to two digits, with its unit."""
        value = float(f"{time / (self.per_second or 1):.2g}")
        text = f"{value:,.0f}" if value >= 10 else f"{value:g}"
        return text + (" s" if self.per_second else " time unit" + "s" * (value != 1))

    def elapsed(self, time: float) -> str:
        return f"about {self.spelled(time)} into a session"

    def gaps(self, events: Play) -> NDArray[np.float64]:
        """The gap that each player is judged by."""
        return _median_gaps(events.sequences, events.first)

    def rescaled(self, events: AnyPlay) -> tuple[AnyPlay, Counter[str]]:
        """Later play in this unit of time, and what had changed, where the logs did not say.

        A player is judged by its own gaps alone, so no answer depends on who else is in the file.
        """
        sequences = events.sequences
        if sequences.times is None:
            warn(
                "The model learnt from times and these sequences have none, so accuracy is lower "
                "and confidence is not calibrated. Pass times, or train without them."
            )
            return events, Counter()
        if self.per_second and sequences.per_second:
            times = sequences.times * (self.per_second / sequences.per_second)
            converted = replace(sequences, times=times, per_second=self.per_second)
            return replace(events, sequences=converted), Counter()
        gaps = self.gaps(events)
        times, changes = in_unit_of_time(events, gaps, *self.span)
        events = events.with_columns({TIMES: times})
        gaps = _median_gaps(events.sequences, events.first) if changes else gaps
        ratio = np.sort(np.nan_to_num(gaps / self.gap, nan=1))[len(gaps) // 2]
        if max(ratio, 1 / ratio) > _SUSPECT_RATIO:
            warn(
                f"Most players' gaps are about {max(ratio, 1 / ratio):,.0f} times "
                f"{'longer' if ratio > 1 else 'shorter'} than is usual in training. If the log is "
                "in another unit of time, convert it, since not all were rescaled."
            )
        return events, changes

    def validate(self) -> None:
        expect(self.span[0] <= self.span[1], "its pace is inconsistent")


def median_gap(sequences: Sequences) -> float:
    """The median positive gap between a session's events, or NaN if no time passes."""
    return float(_median_gaps(sequences, np.array([0, len(sequences)]))[0])


def _median_gaps(sequences: Sequences, first: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each player's median positive gap, or NaN."""
    medians = np.full(len(first) - 1, np.nan)
    if sequences.times is not None:
        gaps = np.diff(sequences.times, prepend=0)
        gaps[sequences.offsets[:-1]] = 0
        for p, (start, end) in enumerate(pairwise(sequences.offsets[first].tolist())):
            own = gaps[start:end]
            if n := len(own := own[own > 0]):
                own.partition([(n - 1) // 2, n // 2])
                medians[p] = (own[(n - 1) // 2] + own[n // 2]) / 2
    return medians
