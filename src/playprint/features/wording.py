"""A feature of a log, in the game's terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.judging import tells


@dataclass(frozen=True)
class Column(tells.Feature):
    """One column of a table of features."""

    plain: bool = False
    """Whether it is among the easiest to picture, and so makes the better reason."""
    scale: tuple[NDArray[Any], NDArray[Any]] | None = field(default=None, compare=False)
    """Ranks and the values that they stand for, where the column holds ranks."""
    ways: tuple[str, str] = ("lower", "higher")
    counts: str = ""
    """For a share of actions, what holds on them: `bet is exactly 0.5`."""
    obscure: bool = False
    """Whether it takes statistics to read, and so is no reason to give a player."""

    def headline(self, high: bool) -> str:
        """`more attack`, `lower think`."""
        return f"{(('less', 'more') if self.share else self.ways)[high]} {self.name}"

    def real(self, column: Any) -> NDArray[np.float64]:
        """The column's values in the game's own units."""
        values = np.asarray(column, np.float64)
        if self.scale is None:
            return values
        return np.where(np.isnan(values), np.nan, np.interp(values, *self.scale))

    def say(self, value: float) -> str:
        """`think varies by 0.1`, from a value in the table."""
        return self.stated(self.figure(float(self.real(value))))

    def reason(self, value: float, n_events: int) -> str:
        """The same with the events that it rests on: `Over 41 actions, think varies by 0.1`."""
        if self.counts:
            hits = round(value * n_events)
            share = f" ({self.figure(value)})" if hits else ""
            return (
                f"In {f'{hits:,}' if hits else 'none'} of {n_events:,} cases{share}, {self.counts}"
            )
        pause = "" if self.before.startswith("at ") else ","
        return f"Over {n_events:,} actions{pause} {self.say(value)}"


def in_real_units(table: NDArray[Any], features: Sequence[Column]) -> NDArray[np.float64]:
    """A table with its ranks turned back into the game's own units."""
    real = table.astype(np.float64)
    for column, feature in enumerate(features):
        if feature.scale is not None:
            real[:, column] = feature.real(real[:, column])
    return real


def edge(value: float) -> str:
    """The end of a bin."""
    return tells.Feature("", "").figure(value, 3)
