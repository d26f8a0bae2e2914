"""Favourite exact values: a bet of exactly half the pot, or a think time of exactly 1 s.

People round to numbers of their own, and programs to others, which quantiles do not show.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.features.wording import Column
from playprint.play.log import Sequences
from playprint.store.schema import Array

_MOST = 8  # a field
_LEAST_SHARE = 0.01  # of the field's values
_SAME = 2e-7  # relatively, so that a log stored in 32 bits has the same favourites


@dataclass(frozen=True, eq=False)
class Favourites:
    """Each field's commonest values. Its columns are a player's share of each."""

    values: Annotated[dict[str, NDArray[np.float64]], Array(None)]

    @classmethod
    def learn(cls, sequences: Sequences, fields: Sequence[str]) -> Favourites:
        found = {}
        for field in fields:
            given = sequences.fields[field]
            values, counts = np.unique(given[np.isfinite(given)], return_counts=True)
            common = np.argsort(-counts, kind="stable")[:_MOST]
            common = common[counts[common] >= max(_LEAST_SHARE * counts.sum(), 2)]
            # With two values, the share of either is already a feature.
            found[field] = np.sort(values[common if len(values) > 2 else common[:0]])
        return cls(found)

    @property
    def features(self) -> list[Column]:
        found = []
        for field, values in self.values.items():
            for value in values.tolist():
                name, holds = f"{field} of exactly {value:.7g}", f"{field} is exactly {value:.7g}"
                found.append(Column(name, f"{holds} for", "of actions", True, field, counts=holds))
        return found

    def table(self, sequences: Sequences, cuts: NDArray[Any]) -> NDArray[np.float64]:
        """A row for the events between each two `cuts`, with NaN where the field has no value."""
        hits = [
            np.add.reduceat(abs(given - value) <= _SAME * abs(value), cuts[:-1], dtype=int)
            for field, values in self.values.items()
            for given in [sequences.fields[field]]
            for value in values
        ]
        totals = self.supports(sequences, cuts)
        shares = np.reshape(hits, totals.T.shape).T / np.maximum(totals, 1)
        return np.where(totals > 0, shares, np.nan)

    def supports(self, sequences: Sequences, cuts: NDArray[Any]) -> NDArray[np.int64]:
        """How many values each figure of `table` is a share of."""
        totals = np.empty((len(cuts) - 1, len(self.values)), np.int64)
        for column, field in enumerate(self.values):
            present = ~np.isnan(sequences.fields[field])
            totals[:, column] = np.add.reduceat(present, cuts[:-1], dtype=int)
        return np.repeat(totals, [len(values) for values in self.values.values()], axis=1)
