"""What `video score` and `actions score` both say of a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from playprint.errors import figure, warn
from playprint.judging.distance import MIN_HUMANS, MIN_PLAYERS, MOST_RUNS
from playprint.judging.guidance import Guidance
from playprint.judging.judge import SIGNIFICANT


@dataclass(frozen=True, kw_only=True)
class _Judged:
    name: str
    path: str | None  # None for data in memory
    human_likeness: float | None = None
    human_likeness_interval: tuple[float, float] | None = None
    p_value: float | None = None
    unreadable: tuple[str, ...] = ()  # its files that had to be skipped
    too_short: float = field(default=0.0, compare=False)
    """The share of its recordings that are, for the judge."""


@dataclass(frozen=True, kw_only=True)
class JudgedCandidate(Guidance, _Judged):
    """One candidate's figures, which are None where the data cannot support them."""

    WHO: ClassVar[str] = "the humans"

    @property
    def told_apart(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANT

    @property
    def verdict(self) -> str:
        if self.human_likeness is None:
            return "not judged"
        if self.p_value is None:
            return "too few players to test"
        return "told apart from humans" if self.told_apart else "not told apart"

    @property
    def no_tells(self) -> str:
        """What it means that there are none."""
        if self.distance is None:
            return "There is too little evidence to look for tells."
        if self.told_apart:
            return "No single habit gives it away: the judge goes by several together."
        return "No habit differs by more than luck would give."

    def _change_from(self, baseline: JudgedCandidate) -> str:
        """How it differs from the baseline, in a sentence."""
        if self.change is None:
            return f"{self.name} cannot be compared with {baseline.name}: a distance is null."
        distances = f"(distance {figure(self.distance)} against {figure(baseline.distance)})"
        if self.change != "same":
            way = "closer to" if self.change == "closer" else "further from"
            return f"{self.name} is {way} {self.WHO} than {baseline.name} {distances}."
        runs = f"About {self.runs_to_settle or 0:,} runs of each would settle it."
        if self.runs_to_settle is None:
            runs = f"A gap this small would take over {MOST_RUNS:,} runs of each, or more humans."
        return f"{self.name} is not measurably different from {baseline.name} {distances}. {runs}"


def changes(
    candidates: Sequence[JudgedCandidate], baseline: str | None
) -> list[tuple[JudgedCandidate, str]]:
    """Each candidate but the baseline, with a sentence on how it differs from it."""
    return [
        (candidate, candidate._change_from(earlier))
        for earlier in candidates
        for candidate in candidates
        if earlier.name == baseline != candidate.name
    ]


def warn_of_null_distances(candidates: Sequence[JudgedCandidate], baseline: str | None) -> None:
    """Say why a candidate has no distance, and what goes with it."""
    for candidate in candidates:
        if candidate.distance is None:
            too = "" if baseline is None else ", as is any change between it and another build"
            warn(
                f"{candidate.name}: distance is null{too}, and there are no tells. They take "
                f"{MIN_PLAYERS} players of its own and {MIN_HUMANS} humans who differ."
            )
