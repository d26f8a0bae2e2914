"""What `video score` and `actions score` both say of a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from playprint.errors import warn
from playprint.judging.comparison import Assessment
from playprint.judging.distance import MIN_HUMANS, MIN_PLAYERS


@dataclass(frozen=True, kw_only=True)
class _Named:
    """What comes first in the JSON."""

    name: str
    path: str | None  # None for data in memory
    human_likeness: float | None = None
    human_likeness_interval: tuple[float, float] | None = None
    p_value: float | None = None
    unreadable: tuple[str, ...] = ()  # its files that had to be skipped
    too_short: float = field(default=0.0, compare=False)
    """The share of its recordings that are, for the judge."""


@dataclass(frozen=True, kw_only=True)
class JudgedCandidate(Assessment, _Named):
    """One candidate's figures, which are None where the data cannot support them."""

    WHO: ClassVar[str] = "the humans"

    @property
    def verdict(self) -> str:
        if self.human_likeness is None:
            return "not judged"
        if self.p_value is None:
            return "too few players to test"
        return "told apart from humans" if self.told_apart else "not told apart"


def warn_of_null_distances(candidates: Sequence[JudgedCandidate], baseline: str | None) -> None:
    """Say why a candidate has no distance, and what goes with it."""
    for candidate in candidates:
        if candidate.distance is None:
            too = "" if baseline is None else ", as is any change between it and another build"
            warn(
                f"{candidate.name}: distance is null{too}, and there are no tells. They take "
                f"{MIN_PLAYERS} players of its own and {MIN_HUMANS} humans who differ."
            )
