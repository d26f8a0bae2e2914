"""Raw play, in the form that the reports on a population draw."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from playprint.play.channels import channels, positions
from playprint.play.table import Play

_TRACED = 150  # events


@dataclass(frozen=True, eq=False)
class Trace:
    """The first events of one player."""

    player: str
    """Blank for one of the population, who stay unnamed."""
    n_events: int
    """In all."""
    actions: list[str]
    channels: Mapping[str, NDArray[np.float64]]
    """A value for each event, or NaN, under the topic of the features that are made from it."""
    path: NDArray[np.float64]
    """(points, 2): its positions, if the fields hold any."""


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
