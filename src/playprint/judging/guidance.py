"""What helps to make a candidate more human: its distance, its tells, and how a build changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from playprint.judging.distance import HumanSpread, change
from playprint.judging.samples import Sample
from playprint.judging.tells import Feature, Tell, changed_tells, find_tells


@dataclass(frozen=True)
class Side:
    """The same players' play twice: as the judge takes it, and as features in their own units."""

    judged: Sequence[Sample]
    named: Sequence[Sample]


@dataclass(frozen=True, kw_only=True)
class Guidance:
    """A candidate against the humans and against a baseline. None is a figure without support."""

    distance: float | None = None
    distance_interval: tuple[float, float] | None = None
    tells: tuple[Tell, ...] = ()
    change: Literal["closer", "further", "same"] | None = None
    changed_tells: tuple[Tell, ...] = ()
    runs_to_settle: int | None = None  # of each build, if the change is "same" and more would help


def guide(
    humans: Side,
    candidates: Mapping[str, Side],
    features: Sequence[Feature],
    baseline: str | None,
    seed: int,
    *,
    who: str = "people",
    paired: bool = False,
) -> dict[str, Guidance]:
    """Guidance for each candidate. If `paired`, a player number is one person on every side."""
    spread = HumanSpread.of(humans.judged)
    distances = {
        name: spread.distance(side.judged, paired=paired) if spread else None
        for name, side in candidates.items()
    }
    found = dict.fromkeys(candidates, Guidance())
    for name, side in candidates.items():
        if (distance := distances[name]) is None:
            continue
        tells = find_tells(humans.named, side.named, features, seed, who=who, paired=paired)
        found[name] = Guidance(
            distance=distance.value, distance_interval=distance.interval, tells=tells
        )
        if baseline is None or baseline == name or (before := distances[baseline]) is None:
            continue
        moved, earlier = change(before, distance, paired=paired), candidates[baseline].named
        changed = changed_tells(
            *(humans.named, earlier, side.named, features, seed),
            baseline_name=baseline,
            who=who,
            paired=paired,
        )
        found[name] = replace(
            found[name], change=moved.verdict, changed_tells=changed, runs_to_settle=moved.runs
        )
    return found
