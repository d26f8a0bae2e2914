"""How fast a log is played, and what to do about a later one in another unit of time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from playprint.errors import counted, warn
from playprint.play.log import Sequences

_SLACK = 1000**0.25


@dataclass(frozen=True)
class Pace:
    """The median positive gap between a log's events, in its own unit."""

    gap: float
    span: tuple[float, float] | None = None
    """That of its fastest and its slowest player. Format 1 did not keep them."""
    per_second: float | None = None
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
        """A span of time to two digits, with its unit. Format 1 did not keep the unit."""
        value = float(f"{time / (self.per_second or 1):.2g}")
        text = f"{value:,.0f}" if value >= 10 else f"{value:g}"
        if self.span is None:
            return text
        return text + (" s" if self.per_second else " time unit" + "s" * (value != 1))

    def rescaled(self, sequences: Sequences, first: NDArray[np.int64]) -> Sequences:
        """Rescale the times of each player whose pace is known only in another unit.

        Unless both logs name their units, these are taken to be powers of 1,000 apart. A player is
        judged by its own gaps alone, and left as it is if anyone in training came near its pace.
        """
        if sequences.times is None:
            warn(
                "The model learnt from times and these sequences have none, so accuracy is lower "
                "and confidence is not calibrated. Pass times, or train without them."
            )
            return sequences
        if self.per_second and sequences.per_second:
            times = sequences.times * (self.per_second / sequences.per_second)
            return replace(sequences, times=times, per_second=self.per_second)
        first = first if self.span else first[[0, -1]]
        low, high = self.span or (self.gap, self.gap)
        gaps = np.nan_to_num(_median_gaps(sequences, first), nan=self.gap)
        factors = 1000.0 ** np.round(np.log10(gaps / self.gap) / 3)

        def known(gaps: NDArray[np.float64]) -> NDArray[np.bool_]:
            return (low / _SLACK <= gaps) & (gaps <= high * _SLACK)

        moved = ~known(gaps) & known(gaps / factors)
        usual = float(np.sort(factors)[len(factors) // 2])
        if moved.all():
            warn(
                f"Gaps between events are about {_ratio(usual)} than in training, so the times "
                "were taken to be in another unit and rescaled."
            )
        elif moved.any():
            warn(
                f"For {moved.sum():,} of {counted(len(moved), 'player')}, gaps between events are "
                f"about {_ratio(factors[moved][0])} than in training, so their times were taken to "
                "be in another unit and rescaled. If the unit is the same, look at them: no "
                "training player came near their pace."
            )
        if usual != 1 and not moved[factors == usual].all():
            warn(
                f"Most players' gaps are about {_ratio(usual)} than is usual in training. If the "
                "log is in another unit of time, convert it, since not all were rescaled."
            )
        if not moved.any():
            return sequences
        divisors = np.repeat(np.where(moved, factors, 1), np.diff(sequences.offsets[first]))
        return replace(sequences, times=sequences.times / divisors)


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


def _ratio(factor: float) -> str:
    return f"{max(factor, 1 / factor):,.0f} times {'longer' if factor > 1 else 'shorter'}"
