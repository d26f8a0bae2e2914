"""Features of any unit and shape as normal scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from scipy.special import ndtr, ndtri

from playprint.arrays import Floats, Singles
from playprint.jit import kernel
from playprint.store.schema import Array

_LEVELS = ndtr(np.linspace(-3, 3, 25))
_LAST = len(_LEVELS) - 1
_FARTHEST = 8.0  # deviations past the last knot, so that one wild figure cannot be infinite
_NARROWEST = np.float32(1e-30)  # between two knots, so that a slope fits 32 bits


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Maps each column through its ranks to a standard normal, and goes on past its ends."""

    knots: Annotated[Singles, Array("features", len(_LEVELS), order="sorted")]
    """Quantiles."""
    scores: Annotated[Singles, Array("features", len(_LEVELS))]
    """The score at each knot, where the mean of the rows that were learned from is 0."""

    @classmethod
    def learn(cls, table: Singles) -> NormalScores:
        knots, ranks = _quantiles(table)
        uncentred = cls(knots, ndtri(ranks).astype(np.float32))
        counts = np.maximum((~np.isnan(table)).sum(0), 1)
        means = uncentred(table).sum(0, dtype=np.float64) / counts
        return cls(knots, (uncentred.scores - means[:, None]).astype(np.float32))

    def __call__(self, table: Singles) -> Singles:
        """The scores of a table's rows. A missing value scores 0."""
        scores: Singles = _scores(np.ascontiguousarray(table), self.knots, self.scores)
        return scores


def _quantiles(table: Singles) -> tuple[Singles, Floats]:
    """Each column's quantiles, and the middle rank of each."""
    columns, counts = np.sort(np.ascontiguousarray(table.T)), (~np.isnan(table)).sum(0)[:, None]
    knots = np.take_along_axis(columns, (_LEVELS * counts).astype(int), 1)  # NaN sorts last
    ranks = _both_ends(columns, knots) / (2 * np.maximum(counts, 1))
    return np.nan_to_num(knots), np.where(counts > 0, ranks, 0.5)


@kernel
def _both_ends(columns: Any, knots: Any) -> Any:
    """For each knot, the values of its sorted column that are less, plus those that are no more."""
    ends = np.zeros(knots.shape, np.int64)
    for j, column in enumerate(columns):
        less = within = 0
        for level, knot in enumerate(knots[j]):
            while less < len(column) and column[less] < knot:
                less += 1
            within = max(within, less)
            while within < len(column) and column[within] == knot:
                within += 1
            ends[j, level] = less + within
    return ends


@kernel
def _scores(table: Any, knots: Any, scores: Any) -> Any:
    out, by_level = np.empty(table.shape, np.float32), knots.T.copy()
    lines = np.empty((len(knots), _LAST, 3), np.float32)  # from each knot to the next
    for j, k in np.ndindex(len(knots), _LAST):
        rise, run = scores[j, k + 1] - scores[j, k], knots[j, k + 1] - knots[j, k]
        lines[j, k] = knots[j, k], scores[j, k], rise / max(run, _NARROWEST)
    places, inside = np.empty(len(knots), np.uint32), np.empty(len(knots), np.float32)
    for i in range(len(table)):
        row, found = table[i], out[i]
        for j in range(len(row)):  # no branch, so that it runs as SIMD
            place = np.uint32(0)
            for level in range(1, _LAST):
                place = np.uint32(place + (by_level[level, j] < row[j]))
            places[j] = place
        for j in range(len(row)):
            inside[j] = min(max(row[j], by_level[0, j]), by_level[_LAST, j])
        for j in range(len(row)):
            k = places[j]
            found[j] = lines[j, k, 1] + (inside[j] - lines[j, k, 0]) * lines[j, k, 2]
            if row[j] == inside[j]:
                continue
            if np.isnan(row[j]):
                found[j] = 0
                continue
            # Past either end a score grows by the logarithm of the distance, in mean steps of
            # one score. A column that never varied takes a hundredth of its value as a step.
            step = (knots[j, _LAST] - knots[j, 0]) / max(scores[j, _LAST] - scores[j, 0], 1.0)
            step, past = step or 0.01 * (abs(inside[j]) or 1.0), row[j] - inside[j]
            found[j] += np.sign(past) * min(np.log1p(abs(past) / step), _FARTHEST)
    return out
