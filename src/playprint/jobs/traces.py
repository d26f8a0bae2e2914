"""Raw play, in the form that the reports on a population draw."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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
