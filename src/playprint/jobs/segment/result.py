"""A population's segments, and how new players divide among them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import counted
from playprint.jobs.result import Result, frame_of
from playprint.store.schema import Proportion, Text


@dataclass(frozen=True, slots=True)
class Segment:
    name: Text
    share: Proportion
    stability: float
    """How much of it is found again in a resample of the players, from 0 to 1."""
    traits: tuple[Text, ...]


@dataclass(frozen=True, eq=False)
class SegmentMap:
    """A sample of players by segment, in the form that a report draws."""

    players: list[str] | None
    """None for the population's, who stay unnamed."""
    segments: NDArray[np.int64]
    points: NDArray[np.float64]
    """(players, 2)"""
    columns: list[str]
    """The features that set the segments apart."""
    cells: list[list[tuple[str, float]]]
    """For each segment and column, its figure and how many deviations above the rest that is."""


@dataclass(frozen=True, slots=True)
class Share:
    name: str
    n_players: int
    share: float
    learned_share: float
    change_interval: tuple[float, float]
    """For `share` less `learned_share`. The segments' intervals hold together 95% of the time.

    If play differs in length from the population's, it also holds the change at equal lengths.
    """

    @property
    def shift(self) -> float:
        return self.share - self.learned_share

    @property
    def change(self) -> str:
        low, high = self.change_interval
        return "grew" if low > 0 else "shrank" if high < 0 else ""


@dataclass(frozen=True, slots=True)
class Member:
    player: str
    segment: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Segmentation(Result):
    """A log's players in the segments of a model, the surest first."""

    segments: tuple[Share, ...]
    players: tuple[Member, ...] = field(repr=False)
    source: str = field(default="the log", compare=False)
    learnt: tuple[Segment, ...] = field(repr=False, compare=False)
    segment_map: SegmentMap = field(repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a player."""
        return frame_of(Member, self.players)

    @property
    def finding(self) -> str:
        players = counted(len(self.players), "player")
        changed = [each for each in self.segments if each.change]
        if not changed:
            return f"Among {players}, no segment's share has changed by more than luck would give."
        most = max(changed, key=lambda each: (round(abs(each.shift), 9), each.shift))
        return (
            f'Among {players}, the segment "{most.name}" {most.change} from '
            f"{most.learned_share:.1%} to {most.share:.1%}."
        )
