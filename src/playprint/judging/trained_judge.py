"""The judge fitted once to all of both sides, to score play that comes later."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from playprint.judging.judge import numbered
from playprint.judging.leave_pair_out import Projection, fit_all, stacked
from playprint.judging.samples import Sample

_USUAL = 0.9  # the share of the humans' rows that are no further from the candidate


class TrainedJudge:
    """Places a row on the line from a candidate's mean, at 0, to the humans', at 1."""

    def __init__(self, humans: Sequence[Sample], candidate: Sequence[Sample]) -> None:
        samples, labels, _ = numbered(humans, candidate, paired=False)
        self._embed = Projection(samples)
        rows, players, weights = stacked(samples, list(map(self._embed, samples)))
        self._weights = fit_all(rows, labels[players], weights)
        scores, human = rows @ self._weights, labels[players] == 0
        self._zero = scores[~human].mean()
        self._unit = min(scores[human].mean() - self._zero, -1e-9)
        self._peak = np.quantile((scores[human] - self._zero) / self._unit, _USUAL)

    def place(self, sample: Sample) -> float:
        """A sample's place. Past the humans it falls again: no play is more human than theirs."""
        place = ((self._embed(sample) @ self._weights).mean() - self._zero) / self._unit
        return float(self._peak - abs(place - self._peak))
