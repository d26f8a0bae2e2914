"""Accounts matched to their likely owners."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import counted
from playprint.jobs.result import Result
from playprint.jobs.traces import Trace


@dataclass(frozen=True, slots=True)
class Match:
    player: str
    similarity: float
    """The cosine of the two fingerprints."""
    probability: float | None
    """That the two have one owner, or None where the model cannot support one."""

    @property
    def likely(self) -> bool:
        return self.probability is not None and self.probability > 0.5


@dataclass(frozen=True, slots=True)
class Matched:
    """An account and its matches, likeliest first."""

    player: str
    n_events: int
    matches: tuple[Match, ...]


@dataclass(frozen=True, eq=False)
class SharedHabit:
    """A habit in which both accounts of a match depart from the population in the same way."""

    name: str
    topic: str
    figures: tuple[str, str]
    usual: str
    ranks: tuple[float, float]
    """The share of the population that lies below each."""


@dataclass(frozen=True, eq=False)
class Resemblance:
    """The evidence for one match."""

    match: Match
    traces: tuple[Trace, Trace]
    habits: tuple[SharedHabit, ...]


@dataclass(frozen=True, kw_only=True)
class Matches(Result):
    """Each account's likeliest owners, the surest first."""

    _ID_COLUMNS: ClassVar[tuple[str, ...]] = ("player", "match")

    players: tuple[Matched, ...] = field(repr=False)
    owners: tuple[tuple[str, ...], ...]
    """Groups of two or more accounts that likely have one owner. A known player comes first."""
    prior: float | None
    """The share of accounts that have a match at all, estimated from all of them."""
    note: str = "A match is a reason to review, never proof: different people can play alike."
    source: str = field(default="the log", compare=False)
    n_known: int | None = field(default=None, compare=False)
    """None where the accounts of one log were matched to each other."""
    same: NDArray[np.float64] = field(repr=False, compare=False)
    different: NDArray[np.float64] = field(repr=False, compare=False)
    evidence: tuple[Resemblance, ...] = field(repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a match. `owner` numbers the group that the account is in, from 1."""
        first = int(self.n_known is not None)  # an account may bear a known player's id
        owner = {name: n for n, group in enumerate(self.owners, 1) for name in group[first:]}
        rows = [
            (each.player, rank, m.player, m.similarity, m.probability, owner.get(each.player))
            for each in self.players
            for rank, m in enumerate(each.matches, 1)
        ]
        schema = {"player": pl.String, "rank": pl.Int64, "match": pl.String}
        figures = {"similarity": pl.Float64, "probability": pl.Float64, "owner": pl.Int64}
        return pl.DataFrame(rows, schema | figures, orient="row")

    @property
    def finding(self) -> str:
        total = counted(len(self.players), "account")
        if self.prior is None:
            return f"The matches of {total} are ranked, without probabilities."
        if self.n_known is None:
            if not self.owners:
                return f"Among {total}, no match is sure enough to name. The closest are ranked."
            grouped = sum(map(len, self.owners))
            return f"{grouped:,} of {total} likely belong to {counted(len(self.owners), 'owner')}."
        likely = sum(each.matches[0].likely for each in self.players)
        known = counted(self.n_known, "known player")
        if not likely:
            return f"For {total}, no match among {known} is sure enough to name."
        verb = "has" if likely == 1 else "have"
        return f"{likely:,} of {total} {verb} a likely owner among {known}."
