"""What the results on action logs share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.result import Result


@dataclass(frozen=True)
class Portrait:
    """A sample of the players, in the form that a report draws."""

    n_players: int
    """How many players the sample stands for."""
    players: list[str]
    kinds: list[str]
    """Each sampled player's class or cluster."""
    sizes: Mapping[str, int]
    """How many of all the players each kind has."""
    points: NDArray[np.float64]
    """(players, 2), by classical MDS."""
    faithfulness: float
    """The share of the players' spread that those two axes hold."""
    actions: list[str]
    """The defining and the commonest actions."""
    timelines: NDArray[np.float64]
    """(players, stretches, actions + 1): shares in equal stretches of play, all others last."""


@dataclass(frozen=True, kw_only=True)
class ActionResult(Result):
    source: str = field(default="the log", compare=False)
    portrait: Callable[[], Portrait] = field(repr=False, compare=False)
    """Computed only if a report is drawn."""
