"""What the screen learns of a population.

A model keeps the players and what is known of them. The norms are fitted when a log is screened,
to those players as that log's telemetry would have shown them.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.counts import Counts
from playprint.jobs.screen import scorer
from playprint.jobs.screen.groups import find_groups
from playprint.jobs.screen.null import Null
from playprint.jobs.screen.owners import folds_of, likely_owners
from playprint.jobs.screen.reasons import Reasons
from playprint.jobs.screen.result import Group
from playprint.jobs.screen.sample import ScreenSample, large
from playprint.jobs.screen.telemetry import Telemetry
from playprint.parallel import Workers
from playprint.play.spoiling import WHOLE
from playprint.play.table import Play
from playprint.play.tidying import Tidying
from playprint.play.units import angles
from playprint.store.schema import Array, Unstored, expect

AS_LEARNT = Telemetry()
_CACHED = 4  # fits


class Fitted(NamedTuple):
    sample: ScreenSample
    fit: scorer.Fit
    null: Null


@dataclass(frozen=True, eq=False)
class Screen:
    sample: ScreenSample
    groups: tuple[Group, ...] = ()
    """Each of the sample's, whatever its size."""
    others: Annotated[Matrix, Array(None)] = field(default_factory=lambda: np.empty(0))
    """The oddness of the ordinary players outside the sample."""
    verdicts: Mapping[str, bool] = field(default_factory=dict)
    """For each decided account's key, whether it was banned."""
    _fits: Annotated[dict[Any, tuple[ScreenSample, scorer.Fit]], Unstored] = field(
        default_factory=dict
    )

    @classmethod
    def of(
        cls,
        events: Play,
        n_learnt: int,
        verdicts: Indices,
        hours: Singles | None,
        pool: Workers,
    ) -> Screen:
        """Find a sample's likely owners and groups. Its first `n_learnt` were picked at random."""
        tidy = Tidying.learn(events)(events)[0]
        counts = Counts.learn(tidy.sequences, angles(tidy))
        tally, owners = counts.tally(tidy.sequences, tidy.first), np.arange(len(events))
        groups = np.full(len(events), -1)
        found = likely_owners(tidy.take(owners[:n_learnt]), counts, tally[:n_learnt])
        if found is None:
            groups[:n_learnt] = find_groups(
                tally[:n_learnt], folds_of(owners[:n_learnt]), counts.n_of_channels
            )
        else:  # each owner's ids would be a group
            owners[:n_learnt] = found
        screen = cls(ScreenSample(events, n_learnt, verdicts, groups, owners, hours))
        reasons, described = Reasons(*screen.fitted(AS_LEARNT, pool)[:2]), []
        for number in range(groups.max() + 1):
            size, traits = int((groups == number).sum()), reasons.traits(groups == number)
            described.append(Group(f"group {number + 1}", size, size / n_learnt, traits))
        return replace(screen, groups=tuple(described))

    def fitted(self, telemetry: Telemetry, pool: Workers, by_owner: bool = True) -> Fitted:
        """Unless `by_owner`, each id counts as a person."""
        key = telemetry, by_owner or not self.sample.shares_owners
        if (found := self._fits.get(key)) is None:
            sample = replace(self.sample, events=telemetry(self.sample.events))
            sample = sample if by_owner else sample.as_strangers()
            found = sample, scorer.fit(sample, pool)
            if len(self._fits) < _CACHED:
                self._fits[key] = found
        others = self.others[: len(self.others) * (telemetry == AS_LEARNT)]
        return Fitted(*found, Null.of(found[0], found[1].oddness, others))

    def awaiting_review(self, false_alarms: float) -> Flags:
        """The groups whose members are not flagged: the large and the cleared."""
        cleared = np.array([group.cleared for group in self.groups], bool)
        shares = np.array([group.share for group in self.groups]) * ~cleared
        return np.asarray(large(shares, false_alarms) | cleared)

    def settled_groups(self, banned: Indices, cleared: Indices, pool: Workers) -> Flags:
        """The groups that verdicts show to be cheats, from the group of each reviewed player.

        One verdict may be wrong, so it takes two bans, or likeness to the other banned.
        """
        sample, fit, _ = self.fitted(AS_LEARNT, pool)
        for_, against = (np.bincount(g[g >= 0], None, len(self.groups)) for g in (banned, cleared))
        alike = np.zeros(len(self.groups), bool)
        if fit.scorer.likeness is not None:
            scores = fit.scorer.states[WHOLE].apart.scores(fit.tallies[WHOLE])
            like = fit.scorer.likeness.clearly(scores)
            alike[:] = [like[sample.groups == number].mean() > 0.5 for number in range(len(alike))]
        return np.asarray(((for_ >= 2) | alike) & (for_ + alike > against))

    def validate(self) -> None:
        groups = set(self.sample.groups.tolist())
        expect(groups == set(range(-1, len(self.groups))), "its screen's groups are inconsistent")
