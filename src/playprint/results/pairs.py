"""The players who play most alike."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from playprint.results.actions import ActionResult
from playprint.results.base import plain


@dataclass(frozen=True, slots=True)
class Pair:
    player: str
    other: str
    distance: float


@dataclass(frozen=True, kw_only=True)
class Pairs(ActionResult):
    """The players who play most alike, closest first."""

    pairs: tuple[Pair, ...]
    typical_distance: float
    """The median distance among the players, for scale."""
    _to: str | None = None
    _method: str = "haar-dtw"

    def to_frame(self) -> pl.DataFrame:
        """One row a pair."""
        return pl.DataFrame(plain(self.pairs))

    @property
    def _finding(self) -> str:
        pair = self.pairs[0]
        subject = f"{pair.other} plays most like {pair.player}"
        if self._to is None:
            subject = f"{pair.player} and {pair.other} play most alike"
        return (
            f"{subject}, at a distance of {pair.distance:,.2f}; a typical pair is "
            f"{self.typical_distance:,.2f} apart."
        )
