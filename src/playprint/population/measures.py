"""All the named features of a player, as one row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playprint.features.habits import Habits
from playprint.features.scaling import Table
from playprint.features.signals import Signals
from playprint.features.wording import Feature
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.crowd import Chunks, Crowd

_LEARNT_EVENTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Measures:
    """The columns of rhythm and fields come first, and then those of actions."""

    signals: Signals
    habits: Habits

    @classmethod
    def learn(cls, crowd: Crowd) -> Measures:
        """Learn from a sample of players."""
        crowd = crowd.sample(np.arange(len(crowd)), _LEARNT_EVENTS)
        return cls(Signals.learn(crowd.sequences), Habits.learn(crowd.sequences, crowd.first))

    @cached_property
    def features(self) -> list[Feature]:
        return self.signals.features + self.habits.features

    @property
    def n_signals(self) -> int:
        return len(self.signals.features)

    def rows(self, crowd: Crowd) -> Table:
        """A row for each player of a small crowd."""
        parts = (part.table(crowd.sequences, crowd.first) for part in (self.signals, self.habits))
        return np.hstack(list(parts))

    def table(self, crowd: Crowd, pool: Workers, stage: str = "Measuring players") -> Table:
        """`rows` for a crowd of any size."""
        return np.vstack(list(pool.map(Measures.rows, self, Chunks(crowd), stage)))

    def tensors(self) -> Tensors:
        return self.signals.tensors("signals") | self.habits.tensors("habits")

    @classmethod
    def restore(cls, stored: StoredModel) -> Measures:
        return cls(Signals.restore(stored, "signals"), Habits.restore(stored, "habits"))
