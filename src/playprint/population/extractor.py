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
from playprint.population.player_events import Chunks, PlayerEvents

_LEARNT_EVENTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Extractor:
    """The columns of rhythm and fields come first, and then those of actions."""

    signals: Signals
    habits: Habits

    @classmethod
    def learn(cls, events: PlayerEvents) -> Extractor:
        """Learn from a sample of players."""
        events = events.sample(np.arange(len(events)), _LEARNT_EVENTS)
        return cls(Signals.learn(events.sequences), Habits.learn(events.sequences, events.first))

    @cached_property
    def features(self) -> list[Feature]:
        return self.signals.features + self.habits.features

    @property
    def n_signals(self) -> int:
        return len(self.signals.features)

    def rows(self, events: PlayerEvents) -> Table:
        """A row for each player of a small log."""
        parts = (part.table(events.sequences, events.first) for part in (self.signals, self.habits))
        return np.hstack(list(parts))

    def table(self, events: PlayerEvents, pool: Workers, stage: str = "Measuring players") -> Table:
        """`rows` for a log of any size."""
        return np.vstack(list(pool.map(Extractor.rows, self, Chunks(events), stage)))

    def tensors(self) -> Tensors:
        return self.signals.tensors("signals") | self.habits.tensors("habits")

    @classmethod
    def restore(cls, stored: StoredModel) -> Extractor:
        return cls(Signals.restore(stored, "signals"), Habits.restore(stored, "habits"))
