"""Features of any unit and shape as normal scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from playprint.jit import kernel
from playprint.store.schema import Array

Table = NDArray[np.float32]

_LEVELS = ndtr(np.linspace(-3, 3, 25))
_FARTHEST = 8.0  # deviations past the last knot, so that one wild figure cannot be infinite
_TINY = np.finfo(np.float32).tiny


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Maps each column through its ranks to a standard normal, and goes on past its ends."""

    knots: Annotated[Table, Array("features", len(_LEVELS), order="sorted")]
    """Quantiles."""
    scores: Annotated[Table, Array("features", len(_LEVELS))]
    """The score at each knot, where the mean of the rows that were learned from is 0."""

    @classmethod
    def learn(cls, table: Table) -> NormalScores:
        knots, ranks = _quantiles(table)
        uncentred = cls(knots, ndtri(ranks).astype(np.float32))
        counts = np.maximum((~np.isnan(table)).sum(0), 1)
        means = uncentred(table).sum(0, dtype=np.float64) / counts
        return cls(knots, (uncentred.scores - means[:, None]).astype(np.float32))

    def __call__(self, table: Table) -> Table:
        """The scores of a table's rows. A missing value scores 0."""
        scores: Table = _scores(np.ascontiguousarray(table), self.knots, self.scores)
        return scores


def _quantiles(table: Table) -> tuple[Table, NDArray[np.float64]]:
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
    out, last = np.empty(table.shape, np.float32), knots.shape[1] - 1
    by_level, places = knots.T.copy(), np.empty(len(knots), np.uint32)
    for i in range(len(table)):
        row, found = table[i], out[i]
        places[:] = 0
        for level in range(1, last):  # a whole row at a time, which SIMD does with no branch
            own = by_level[level]
            for j in range(len(row)):
                places[j] += own[j] < row[j]
        for j in range(len(row)):
            k, value = places[j], row[j]
            low, high = knots[j, k], knots[j, k + np.uint32(1)]
            least, most = scores[j, k], scores[j, k + np.uint32(1)]
            inside = min(max(value, low), high)
            score = least + (inside - low) / max(high - low, _TINY) * (most - least)
            found[j] = score if value == value else np.float32(0)
            if abs(value - inside) > 0:
                # Past either end a score grows by the logarithm of the distance, in mean steps of
                # one score. A column that never varied takes a hundredth of its value as a step.
                step = (knots[j, last] - knots[j, 0]) / max(scores[j, last] - scores[j, 0], 1.0)
                step, past = step or 0.01 * (abs(inside) or 1.0), value - inside
                found[j] += np.sign(past) * min(np.log1p(abs(past) / step), _FARTHEST)
    return out
