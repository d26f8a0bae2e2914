"""A label for each player, with its reasons."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from playprint.errors import counted
from playprint.jobs.portrait import ActionResult
from playprint.jobs.result import frame_of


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
    n_events: int
    probabilities: dict[str, float] = field(hash=False)
    target_probability: float | None
    flagged: bool | None
    note: str | None
    """Why the label is not the nearest neighbour's, if it is not."""
    explained: str = field(compare=False)
    """The class that the patterns speak for."""


@dataclass(frozen=True, slots=True)
class ClassScore:
    label: str
    n_players: int
    precision: float | None
    recall: float


@dataclass(frozen=True, slots=True)
class ErrorRates:
    n_players: int
    accuracy: float
    balanced_accuracy: float
    classes: tuple[ClassScore, ...]
    caught: float | None = None
    accused: float | None = None
    """With flags, the shares of the target's players and of the others that got one."""


@dataclass(frozen=True, slots=True)
class Threshold:
    """What flagging above one probability did to the held-out training players."""

    false_alarms: float
    threshold: float
    caught: float | None
    accused: float
    precision: float | None
    """The share of flags that would be right at the base rate."""
    n_flagged: int
    """In this log."""


@dataclass(frozen=True, kw_only=True)
class Predictions(ActionResult):
    """A label for each player, with its reasons."""

    predictions: tuple[Prediction, ...] = field(repr=False)
    target: str | None = None
    base_rate: float | None = None
    false_alarms: float | None = None
    thresholds: tuple[Threshold, ...] = field(default=(), repr=False)
    held_out: ErrorRates | None = field(default=None, repr=False)
    """How the model did on training players that were held out from it."""
    on_labels: ErrorRates | None = field(default=None, repr=False)
    """How it did on the players of this log who have labels."""
    method: str = field(default="auto", compare=False)
    confidence_means: str = field(default="", compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a player."""
        chances = pl.Struct(dict.fromkeys(self.predictions[0].probabilities, pl.Float64))
        return frame_of(Prediction, self.predictions, probabilities=chances)

    @property
    def finding(self) -> str:
        if self.target is not None:
            return self._queue_finding
        label, count = Counter(each.label for each in self.predictions).most_common(1)[0]
        novel, total = sum(each.novel for each in self.predictions), len(self.predictions)
        if total == 1:
            unlike = ", but resembles no one in training" if novel else ""
            return f"{self.predictions[0].player} is labelled {label}{unlike}."
        verb = "resembles" if novel == 1 else "resemble"
        unlike = f"; {counted(novel, 'player')} {verb} no one in training" if novel else ""
        return f"Of {total:,} players, the commonest label is {label} ({count:,}){unlike}."

    @property
    def _queue_finding(self) -> str:
        first, total = self.predictions[0], counted(len(self.predictions), "player")
        if self.false_alarms is None:
            count = sum((each.target_probability or 0) > 0.5 for each in self.predictions)
            found = f"more likely {self.target} than not"
        else:
            count = sum(bool(each.flagged) for each in self.predictions)
            found = f"flagged as {self.target} at {100 * self.false_alarms:g}% false alarms"
        return (
            f"Of {total}, {count:,} {'is' if count == 1 else 'are'} {found}. The likeliest is "
            f"{first.player}, at {first.target_probability:.1%}."
        )
