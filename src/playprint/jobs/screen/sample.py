"""The players that a screen is fitted to, and what is known of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from playprint.arrays import Flags, Floats, Indices, Singles
from playprint.features import calendar as hours
from playprint.play.table import Play
from playprint.store.schema import Array, Natural, expect

UNDECIDED, BANNED, CLEARED = range(3)
LISTED_AT = 0.01
"""The rate of false alarms for which `learn` tells large groups from small."""


def large(shares: Floats, false_alarms: float) -> Flags:
    """All groups but the smallest, which together hold no more than twice the rate."""
    order, found = np.argsort(shares, kind="stable"), np.zeros(len(shares), bool)
    found[order] = np.cumsum(shares[order]) > 2 * false_alarms
    return found


@dataclass(frozen=True, eq=False)
class ScreenSample:
    """The population's sample, and then any reviewed players outside it."""

    events: Play
    n_learnt: Natural
    """How many are the population's."""
    verdicts: Annotated[Indices, Array("events", low=UNDECIDED, high=CLEARED)]
    groups: Annotated[Indices, Array("events", low=-1)]
    """Each one's group, or -1."""
    owners: Annotated[Indices, Array("events", into="events")]
    """A number for each one's likely owner."""
    calendar: Annotated[Singles | None, Array("events", 2, len(hours.FEATURES))]
    """Hits and trials, if the log had a calendar."""

    @property
    def ordinary(self) -> Flags:
        return np.asarray((np.arange(len(self.events)) < self.n_learnt) & (self.groups < 0))

    @property
    def shaping(self) -> Flags:
        """Who shapes the norm: the ordinary and the large groups, lest their strays be flagged."""
        shares = np.bincount(self.groups[self.groups >= 0]) / self.n_learnt
        return np.asarray(self.ordinary | np.append(large(shares, LISTED_AT), False)[self.groups])

    @property
    def shares_owners(self) -> bool:
        return len(np.unique(self.owners)) < len(self.owners)

    def as_strangers(self) -> ScreenSample:
        """With an owner for each id."""
        return replace(self, owners=np.arange(len(self.events)))

    def validate(self) -> None:
        enough = len(np.unique(self.owners[self.ordinary])) >= 2
        expect(enough and self.n_learnt <= len(self.events), "its screen has too few players")
