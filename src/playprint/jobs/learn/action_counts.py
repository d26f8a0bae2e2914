"""How much each action is used in a whole log."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from scipy import stats

from playprint.arrays import Floats, Indices
from playprint.jit import kernel
from playprint.play.table import Chunks, Play
from playprint.store.schema import Array, Natural, expect


@dataclass(frozen=True, eq=False)
class ActionCounts:
    """Each array has an entry for each action of the log's alphabet."""

    n_players: Natural
    n_events: Natural
    users: Annotated[Indices, Array("n_actions", low=0)]
    onsets: Annotated[Indices, Array("n_actions")]
    """Half of its users have used it within so many events."""
    means: Annotated[Floats, Array("n_actions", low=0, high=1)]
    """Of players' shares."""
    errors: Annotated[Floats, Array("n_actions", low=0)]
    """The variance of each mean."""

    @classmethod
    def of(cls, events: Play) -> ActionCounts:
        n, size, span = len(events), len(events.sequences.alphabet), int(events.lengths.max()) + 1
        sums, firsts = np.zeros((2, size)), []
        for chunk in Chunks(events):
            codes, shares, onsets = _uses(chunk.sequences.codes, chunk.cuts, size)
            sums += [np.bincount(codes, shares**k, size) for k in (1, 2)]
            firsts.append(codes * span + onsets)
        ordered = np.sort(np.concatenate(firsts))  # by action, and then by a player's first use
        starts = np.searchsorted(ordered, np.arange(size + 1) * span)
        users, (means, squares) = np.diff(starts), sums / n
        onsets = np.where(users > 0, ordered[starts[:-1] + (users - 1) // 2] % span, 0)
        errors = np.maximum(squares - means**2, 0) / max(1, n - 1)
        return cls(n, len(events.sequences.codes), users, onsets, means, errors)

    def padded(self, size: int) -> ActionCounts:
        """With unused actions after its own, up to `size`."""
        arrays = (each for each in vars(self).values() if np.ndim(each))
        padded = (np.pad(each, (0, size - len(each))) for each in arrays)
        return ActionCounts(self.n_players, self.n_events, *padded)

    def interval(self, code: int) -> tuple[float, float]:
        """By Student's t over players, and never narrower than if events were independent."""
        mean, n = self.means[code], self.n_events
        margin = stats.t.ppf(0.975, max(1, self.n_players - 1)) * np.sqrt(self.errors[code])
        exact = stats.binomtest(round(mean * n), n).proportion_ci()
        low, high = min(mean - margin, exact.low), max(mean + margin, exact.high)
        return float(max(0, low)), float(min(1, high))

    def validate(self) -> None:
        holds = 0 < self.users.max() <= self.n_players <= self.n_events
        expect(holds, "its counts of actions are inconsistent")


@kernel
def _uses(codes: Any, cuts: Indices, size: int) -> tuple[Indices, Floats, Indices]:
    """For each action that each player uses: its code, its share, and when it first comes."""
    (used, onsets), shares = np.empty((2, len(codes)), np.int64), np.empty(len(codes))
    counts, n = np.zeros(size, np.int64), 0
    for p in range(len(cuts) - 1):
        start = n
        for e in range(cuts[p], cuts[p + 1]):
            used[n], onsets[n] = codes[e], e - cuts[p] + 1
            n += counts[codes[e]] == 0
            counts[codes[e]] += 1
        for i in range(start, n):
            shares[i], counts[used[i]] = counts[used[i]] / (cuts[p + 1] - cuts[p]), 0
    return used[:n], shares[:n], onsets[:n]
