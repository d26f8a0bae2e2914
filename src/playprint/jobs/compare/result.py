"""Sets of players scored against a population."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import polars as pl

from playprint.jobs.candidate_result import JudgedCandidate
from playprint.jobs.result import Result, frame_of
from playprint.jobs.traces import Trace
from playprint.play.text import encodable


@dataclass(frozen=True, slots=True)
class ActionRate:
    """An action's share of a player's events, averaged over players, with 95% intervals."""

    action: str
    change: Literal["new", "gone", "more", "less"]
    rate: float
    rate_interval: tuple[float, float]
    population_rate: float
    population_rate_interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class CandidateLog(JudgedCandidate):
    """One candidate's figures."""

    WHO: ClassVar[str] = "the population"

    player_auroc: float | None = None
    n_players: int
    n_shared: int
    """Its players whose ids the population has too, and who are compared with themselves."""
    actions: tuple[ActionRate, ...] = ()
    """The actions that are new or gone, and then those whose rate measurably differs."""
    traces: tuple[Trace, ...] = field(repr=False, compare=False)

    @property
    def verdict(self) -> str:
        return "told apart" if self.told_apart else super().verdict


@dataclass(frozen=True, kw_only=True)
class Cohorts(Result):
    """Candidates, in the order given, scored against the population that a model learnt."""

    candidates: tuple[CandidateLog, ...]
    baseline: str | None
    traces: tuple[Trace, ...] = field(repr=False, compare=False)  # of the population

    def to_frame(self) -> pl.DataFrame:
        """One row a candidate."""
        columns = ["name", "path", "n_players", "n_shared", "human_likeness"]
        columns += ("human_likeness_interval", "player_auroc", "p_value", "distance")
        columns += ("distance_interval", "change", "tells", "actions")
        rows = [  # Arrow holds only valid Unicode, which a file's name need not be
            replace(each, name=encodable(each.name), path=each.path and encodable(each.path))
            for each in self.candidates
        ]
        return frame_of(CandidateLog, rows, *columns)

    def ranked(self) -> list[CandidateLog]:
        """Nearest first."""
        return sorted(self.candidates, key=lambda each: (each.distance is None, each.distance))

    @property
    def finding(self) -> str:
        best, total = self.ranked()[0], len(self.candidates)
        if total > 1:
            told = sum(each.told_apart for each in self.candidates)
            lead = "" if best.distance is None else f"{best.name} is nearest to the population. "
            return f"{lead}The judge tells {told} of {total} candidates from it."
        if best.p_value is None:
            return f"{best.name} has too few players to be tested against the population."
        verb = "can" if best.told_apart else "cannot"
        return (
            f"{best.name} {verb} be told from the population: its likeness is "
            f"{best.human_likeness:.2f}."
        )
