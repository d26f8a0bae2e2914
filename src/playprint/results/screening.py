"""Players ranked by how unlike the population they are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import counted
from playprint.judging.tells import Tell
from playprint.results.base import Result, plain
from playprint.results.traces import Trace

TELLS = pl.List(pl.Struct({"text": pl.String, "value": pl.Float64, "usual": pl.List(pl.Float64)}))


@dataclass(frozen=True, slots=True)
class Screened:
    player: str
    typicality: float
    """The share of ordinary players who are at least as odd: a conformal p-value."""
    flagged: bool
    oddness: float
    """What typicality ranks. It goes on where typicality reaches its floor."""
    n_events: int
    tells: tuple[Tell, ...]
    """Empty unless flagged."""


@dataclass(frozen=True, kw_only=True)
class Screening(Result):
    """Every player of a log, the oddest first."""

    false_alarms: float
    n_reference: int
    note: str = "A flag is a reason to review, never proof: a rare style or device is odd too."
    players: tuple[Screened, ...] = field(repr=False)
    _source: str = "the log"
    _limit: float = np.inf  # the oddness above which a player is flagged
    _usual: NDArray[np.float64] = field(repr=False, compare=False)  # the population's oddness
    _traces: Mapping[str, Trace] = field(repr=False, compare=False)  # of the first few flagged
    _ordinary: Trace = field(repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a player."""
        names = ("player", "typicality", "flagged", "oddness", "n_events")
        columns = {name: [getattr(each, name) for each in self.players] for name in names}
        tells = pl.Series("tells", [plain(each.tells) for each in self.players], TELLS)
        return pl.DataFrame(columns).with_columns(tells)

    @property
    def _flagged(self) -> list[Screened]:
        return [each for each in self.players if each.flagged]

    @property
    def _finding(self) -> str:
        total, flagged = len(self.players), len(self._flagged)
        rate = f"{100 * self.false_alarms:.3g}%"
        if self._limit == np.inf:
            return f"The population is too small to flag anyone at {rate}."
        expected = self.false_alarms * total
        chance = f"about {expected:,.0f}" if expected >= 1.5 else f"about {expected:.1g}"
        return (
            f"{flagged:,} of {counted(total, 'player')} {'is' if flagged == 1 else 'are'} flagged. "
            f"At {rate} false alarms, {chance} would be if all were ordinary."
        )
