"""How much a player's play says, beside the population's: little, if it only repeats itself."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from playprint.arrays import Matrix, Singles
from playprint.jobs.learn.reference_sample import ReferenceSample

_MARGIN = 0.1  # about what luck moves a share of a hundred events by


@dataclass(frozen=True, eq=False)
class Variety:
    """From 0 to 1, where 1 is as unpredictable as ordinary play, or more."""

    families: tuple[dict[int, float], ...]
    """For the actions and for the numbers: each column of repeats, and its usual least surprise."""

    @classmethod
    def of(cls, reference: ReferenceSample) -> Variety:
        extractor, families = reference.extractor, []
        for columns in ([extractor.n_signals + extractor.habits.loops], extractor.signals.repeats):
            usual = {c: _least(1 - reference.rows[reference.ordinary, c]) for c in columns}
            families.append({column: least for column, least in usual.items() if least})
        return cls(tuple(filter(None, families)))

    def __call__(self, rows: Singles) -> Matrix:
        """The actions must vary, and so must one of the numbers."""
        variety = np.ones(len(rows))
        for family in self.families:
            ratios = (1 - rows[:, list(family)]) / list(family.values())
            variety = np.fmin(variety, np.fmax.reduce(ratios, 1))
        return variety


def _least(surprises: Singles) -> float:
    """Clearly less than nearly all players show. It is 0 if most of them only repeat."""
    if not len(surprises := surprises[~np.isnan(surprises)]):
        return 0.0
    low, median = np.quantile(surprises, [0.05, 0.5]).tolist()
    low = max(low, median / 2)  # idle players would drag it down
    return float(max(low - _MARGIN, low / 3))
