"""The events of a sample of the population, to set beside a new log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Singles
from playprint.features.extractor import Extractor
from playprint.jobs.learn.pseudonyms import Pseudonyms
from playprint.jobs.traces import Trace
from playprint.play.channels import channels, positions
from playprint.play.table import Play
from playprint.play.terms import Terms

_TRACED = 150  # events


@dataclass(frozen=True, eq=False)
class ReferenceSample:
    """Its alphabet holds every action of the log that it was drawn from."""

    extractor: Extractor
    events: Play
    ordinary: NDArray[np.bool_]
    """The players who are in no group."""
    pseudonyms: Pseudonyms
    """What stands for the ids in `events`."""

    @cached_property
    def rows(self) -> Singles:
        return self.extractor.rows(self.events)

    def terms(self, ignored: Sequence[str]) -> Terms:
        own = self.events.sequences
        return Terms(own.alphabet, ignored, self.extractor.signals.fields, self.events)


def trace(events: Play, player: int, *, named: bool = True) -> Trace:
    """A player's first events, for a report."""
    own = events.spans([player], 0, _TRACED).sequences
    fields = sorted(own.fields)
    found = channels(own, fields, own.times is not None)
    path = np.empty((0, 2))
    for pair in positions(fields)[:1]:
        path = np.column_stack([own.fields[name][: own.offsets[1]] for name in pair])
    return Trace(
        events.players[player] if named else "",
        int(events.lengths[player]),
        [own.alphabet[code] for code in own.codes],
        {channel.subject: values for channel, values in found if channel.main},
        path[~np.isnan(path).any(1)],
    )
