"""How rare a player's calendar is. Only playing more, or more punctually, counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from playprint.arrays import Matrix, Singles
from playprint.jobs.screen.norm import Rarity

_LEAST_RANGES = (1.5, 1.5, 1.0)  # hours, hours and starts: one of each may be chance


@dataclass(frozen=True, eq=False)
class Waking:
    rarities: tuple[Rarity, ...]

    @classmethod
    def fit(cls, calendar: Singles) -> Waking:
        found = zip(*_figures(calendar), _LEAST_RANGES, strict=True)
        return cls(tuple(Rarity.fit(*each) for each in found))

    def parts(self, calendar: Singles) -> Matrix:
        """(players, features)"""
        found = zip(self.rarities, *_figures(calendar), strict=True)
        return np.column_stack([rarity(hits, trials) for rarity, hits, trials in found])

    def __call__(self, calendar: Singles) -> Matrix:
        """The rarest of its features, less the luck of having three tries."""
        return np.asarray(self.parts(calendar).max(1) - np.log(len(self.rarities)))


def _figures(calendar: Singles) -> tuple[Matrix, np.ndarray]:
    return calendar[:, 0].T.astype(np.float64), np.maximum(calendar[:, 1].T, 1).astype(np.int64)
