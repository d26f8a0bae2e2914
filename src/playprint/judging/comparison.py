"""The comparison of two sets of players, whether their play is logged or recorded.

It asks whether a candidate can be told from a reference, how far off it lies, which habits give
it away, and how a build changed. Callers first cut both sides to `play`'s matched lengths.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from playprint.judging.distance import HumanSpread, change
from playprint.judging.judge import MIN_PLAYERS, SIGNIFICANT, Judge, Verdict
from playprint.judging.samples import Sample, n_players
from playprint.judging.tells import Feature, Tell, changed_tells, find_tells


@dataclass(frozen=True)
class Side:
    """The same players' play in three forms."""

    judged: Sequence[Sample]  # for the judge
    scaled: Sequence[Sample]  # for distance
    named: Sequence[Sample]  # for tells: features in their own units
    recuts: Sequence[Sequence[Sample]] = ()  # `judged`, cut into other rows to test the judge on


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """A candidate against the reference and a baseline. None is a figure without support."""

    human_likeness: float | None = None
    human_likeness_interval: tuple[float, float] | None = None
    p_value: float | None = None
    distance: float | None = None
    distance_interval: tuple[float, float] | None = None
    tells: tuple[Tell, ...] = ()
    change: Literal["closer", "further", "same"] | None = None
    changed_tells: tuple[Tell, ...] = ()
    runs_to_settle: int | None = None  # of each build, if the change is "same" and more would help

    @property
    def told_apart(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANT


@dataclass(frozen=True)
class Comparer:
    """Sets candidates against a reference. If `paired`, a number is one person on every side."""

    reference: Side
    features: Sequence[Feature]  # of the sides' named rows
    seed: int
    who: str = "people"  # the reference, in a tell
    paired: bool = False
    judge: type[Judge] = Judge

    def compare(self, candidate: Side) -> tuple[Assessment, Verdict | None]:
        """The assessment, and the judge's whole verdict if the candidate has players enough."""
        found, reference, paired = Assessment(), self.reference, self.paired
        if distance := self._spread and self._spread.distance(candidate.scaled, paired=paired):
            found = replace(found, distance=distance.value, distance_interval=distance.interval)
            found = replace(found, tells=self.tells(candidate))
        if n_players(candidate.judged) < MIN_PLAYERS:
            return found, None
        recuts = [[*a, *b] for a, b in zip(reference.recuts, candidate.recuts, strict=True)]
        judge = self.judge(reference.judged, candidate.judged, paired=paired)
        verdict = judge.verdict(self.seed, recuts)
        found = replace(
            found,
            human_likeness=verdict.likeness,
            human_likeness_interval=verdict.interval,
            p_value=verdict.p_value if verdict.least_p_value <= SIGNIFICANT else None,
        )
        return found, verdict

    def tells(self, candidate: Side) -> tuple[Tell, ...]:
        """The few named features in which a candidate most differs."""
        sides = self.reference.named, candidate.named
        return find_tells(*sides, self.features, self.seed, who=self.who, paired=self.paired)

    def with_change(
        self, found: Assessment, candidate: Side, baseline: Side, name: str
    ) -> Assessment:
        """A candidate's assessment, with how it differs from the baseline of that `name`."""
        before, after = (
            self._spread and self._spread.distance(side.scaled, paired=self.paired)
            for side in (baseline, candidate)
        )
        if not before or not after:
            return found
        moved = change(before, after, paired=self.paired)
        tells = changed_tells(
            *(self.reference.named, baseline.named, candidate.named, self.features, self.seed),
            baseline_name=name,
            who=self.who,
            paired=self.paired,
        )
        return replace(found, change=moved.verdict, changed_tells=tells, runs_to_settle=moved.runs)

    @cached_property
    def _spread(self) -> HumanSpread | None:
        return HumanSpread.of(self.reference.scaled)
