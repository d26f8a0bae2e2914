"""How well methods label held-out players."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from playprint.jobs.classify.result import ClassScore
from playprint.jobs.portrait import ActionResult
from playprint.jobs.result import frame_of


@dataclass(frozen=True, slots=True)
class Difference:
    """A figure of play in which a class differs from the others."""

    label: str
    text: str
    value: float
    others: float


@dataclass(frozen=True, slots=True)
class Confusion:
    labels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    """A row for each true label, a column for each predicted one."""


@dataclass(frozen=True, slots=True)
class Suspect:
    player: str
    label: str
    predicted: str
    confidence: float


@dataclass(frozen=True, slots=True)
class MethodScore:
    accuracy: float
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    classes: tuple[ClassScore, ...]
    confusion: Confusion
    suspects: tuple[Suspect, ...]


@dataclass(frozen=True, kw_only=True)
class Evaluation(ActionResult):
    """How well each method labels players that it was not trained on."""

    n_players: int
    n_unlabelled: int
    n_folds: int
    baselines: Mapping[str, float]
    methods: Mapping[str, MethodScore]
    differences: tuple[Difference, ...] = ()
    protocol: str = field(default="", compare=False)
    spare_fields: tuple[str, ...] = field(default=(), compare=False)
    """Columns of numbers that could have been fields."""

    @property
    def best(self) -> str:
        return max(self.methods, key=lambda name: self.methods[name].accuracy)

    def to_frame(self) -> pl.DataFrame:
        """One row a method."""
        columns = ("accuracy", "accuracy_interval", "balanced_accuracy")
        scores = frame_of(MethodScore, self.methods.values(), *columns)
        return scores.insert_column(0, pl.Series("method", list(self.methods)))

    @property
    def finding(self) -> str:
        best, bar = self.methods[self.best], max(self.baselines.values())
        low, high = best.accuracy_interval
        standing = "against" if low > bar else "which is not clearly better than"
        if best.accuracy <= bar:
            standing = "which is no better than"
        return (
            f"{self.best} labels {best.accuracy:.1%} of {self.n_players:,} held-out players "
            f"correctly (95% interval {low:.1%} to {high:.1%}), {standing} {bar:.1%} for the "
            "stronger baseline."
        )
