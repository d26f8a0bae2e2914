"""All the named features of a player, as one row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playprint.arrays import Singles
from playprint.features.aiming import Aiming
from playprint.features.habits import Habits
from playprint.features.signals import Signals
from playprint.features.wording import Column
from playprint.parallel import Workers
from playprint.play.table import Chunks, Play

_LEARNT_EVENTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Extractor:
    """The columns of rhythm and fields come first, then those of actions, then any of aiming."""

    signals: Signals
    habits: Habits
    aiming: Aiming | None = None

    @classmethod
    def learn(cls, events: Play) -> Extractor:
        """Learn from a sample of players."""
        events = events.sample(np.arange(len(events)), _LEARNT_EVENTS)
        signals, aiming = Signals.learn(events.sequences), Aiming.learn(events.sequences)
        return cls(signals, Habits.learn(events.sequences, events.first), aiming)

    @cached_property
    def features(self) -> list[Column]:
        return [feature for part in self._parts for feature in part.features]

    @property
    def _parts(self) -> list[Signals | Habits | Aiming]:
        return [part for part in (self.signals, self.habits, self.aiming) if part]

    @property
    def n_signals(self) -> int:
        return len(self.signals.features)

    def rows(self, events: Play) -> Singles:
        """A row for each player of a small log."""
        parts = (part.table(events.sequences, events.first) for part in self._parts)
        return np.hstack(list(parts))

    def table(self, events: Play, pool: Workers, stage: str = "Measuring players") -> Singles:
        """`rows` for a log of any size."""
        return np.vstack(list(pool.map(Extractor.rows, self, Chunks(events), stage)))
