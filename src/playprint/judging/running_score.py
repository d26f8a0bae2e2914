"""The running score of a window of play, whether of frames or of events."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import expit

from playprint.judging.samples import Sample

ODD = 0.2  # the share of the humans' own windows that lose any of the judge's score for oddness

_STEEPNESS = 4  # so that the agent's mean scores 0.12, and the humans' 0.88


@dataclass(frozen=True)
class RunningScore:
    """From 0 to 1: a window's typicality or, where there is one, a trained judge's opinion."""

    typicality: Callable[[Sample], float]
    typical_enough: float  # the typicality that all but `ODD` of the humans' windows have
    judge: Callable[[Sample], float] | None  # trained against an agent

    def __call__(self, window: Sample) -> float:
        typical = self.typicality(window)
        if self.judge is None:
            return typical
        # The judge looks one way only, and would pay for play that is odd in any other.
        opinion = float(expit(_STEEPNESS * (self.judge(window) - 0.5)))
        return opinion * min(1, typical / self.typical_enough)
