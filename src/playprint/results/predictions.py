"""A label for each player, with its reasons."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from playprint.errors import counted
from playprint.results.actions import ActionResult
from playprint.results.base import plain


@dataclass(frozen=True, slots=True)
class Neighbor:
    player: str
    label: str
    distance: float


@dataclass(frozen=True, slots=True)
class Stretch:
    """Events `start` up to `end`, counted from 0, and the neighbour's that they were matched to."""

    start: int
    end: int
    other_start: int
    other_end: int
    cost: float
    aligned: bool
    action: str
    """The commonest action if aligned, and otherwise the one that costs most."""


@dataclass(frozen=True, slots=True)
class Prediction:
    player: str
    label: str
    confidence: float
    novel: bool
    patterns: tuple[str, ...]
    neighbors: tuple[Neighbor, ...]
    alignment: tuple[Stretch, ...] | None
    """Against the nearest neighbour. The costs add up to its distance."""


_STRETCH = pl.Struct(
    dict.fromkeys(("start", "end", "other_start", "other_end"), pl.Int64)
    | {"cost": pl.Float64, "aligned": pl.Boolean, "action": pl.String}
)

_NEIGHBOR = pl.Struct({"player": pl.String, "label": pl.String, "distance": pl.Float64})

_PREDICTION = pl.Schema(
    {
        "player": pl.String(),
        "label": pl.String(),
        "confidence": pl.Float64(),
        "novel": pl.Boolean(),
        "patterns": pl.List(pl.String),
        "neighbors": pl.List(_NEIGHBOR),
        "alignment": pl.List(_STRETCH),
    }
)


@dataclass(frozen=True, kw_only=True)
class Predictions(ActionResult):
    """A label for each player, with its reasons."""

    predictions: tuple[Prediction, ...] = field(repr=False)
    _method: str = "auto"
    _confidence_means: str = ""

    def to_frame(self) -> pl.DataFrame:
        """One row a player."""
        step = 2000  # rows pass through Python dictionaries, which are large
        return pl.concat(
            pl.DataFrame(plain(self.predictions[start : start + step]), _PREDICTION)
            for start in range(0, len(self.predictions), step)
        )

    @property
    def _finding(self) -> str:
        label, count = Counter(each.label for each in self.predictions).most_common(1)[0]
        novel, total = sum(each.novel for each in self.predictions), len(self.predictions)
        if total == 1:
            unlike = ", but resembles no one in training" if novel else ""
            return f"{self.predictions[0].player} is labelled {label}{unlike}."
        verb = "resembles" if novel == 1 else "resemble"
        unlike = f"; {counted(novel, 'player')} {verb} no one in training" if novel else ""
        return f"Of {total:,} players, the commonest label is {label} ({count:,}){unlike}."
