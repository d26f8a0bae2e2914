"""The players who play most alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from playprint.jobs.portrait import ActionResult
from playprint.jobs.result import frame_of

_UNUSUAL = 0.05  # a pair is unusually close if no more than this share of players has such a match


@dataclass(frozen=True, slots=True)
class Pair:
    player: str
    other: str
    distance: float
    share_as_close: float | None
    """The share of the other sampled players whose nearest neighbour is at least this close."""
    low_information: bool
    """Whether one of the two sessions is very short, or nearly all one action."""


@dataclass(frozen=True, kw_only=True)
class Pairs(ActionResult):
    """The players who play most alike, closest first."""

    pairs: tuple[Pair, ...]
    typical_distance: float
    """The median distance among the players, for scale."""
    typical_nearest_distance: float
    """The median distance from a player to its nearest neighbour."""
    nearest: tuple[float, ...] = field(default=(), repr=False, compare=False)
    """That distance for each sampled player."""
    uninformative: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """For each listed player whose play says little, the reason."""
    to: str | None = field(default=None, compare=False)
    method: str = field(default="haar-dtw", compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a pair."""
        return frame_of(Pair, self.pairs)

    @property
    def finding(self) -> str:
        pair = self.pairs[0]
        subject = f"{pair.other} plays most like {pair.player}"
        if self.to is None:
            subject = f"{pair.player} and {pair.other} play most alike"
        return f"{subject}, at a distance of {pair.distance:,.2f}{self._verdict(pair)}."

    def _verdict(self, pair: Pair) -> str:
        usual = f"a player's nearest neighbour is usually {self.typical_nearest_distance:,.2f} away"
        if pair.low_information:
            return ", which means little: the play is very short or nearly all one action"
        if (pair.share_as_close or 0) > _UNUSUAL:
            common = f"{pair.share_as_close:.0%} of players have someone as close"
            # Many players with a match far closer than the usual one are a farm.
            if pair.distance <= self.typical_nearest_distance / 2:
                return f"; {common}, and {usual}"
            return f", which is ordinary: {common}"
        # The closest pair of all is unusual by definition, and so is any pair among a few.
        if self.to is None or (len(self.nearest) - 2) * _UNUSUAL < 1:
            return f"; {usual}"
        return f", which is unusually close: {usual}"
