"""What sets a group of players apart from the rest: a cluster, a segment or a class.

Each is a `Contrast`, of which the few `strongest` features are told.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from playprint.arrays import Flags, Floats, Indices, Matrix
from playprint.judging.feature_tests import differences
from playprint.judging.samples import Sample

Correlation = Callable[[int, int], float]
Repeats = Callable[[int, int], bool]
"""Whether a second feature says what a first has said."""

_SHOWN = 5
_LEAST_EFFECT = 0.2  # standard deviations: Cohen's "small"
_LEAST_ERRORS = 3.0  # standard errors, which chance passes in one feature of 370


class Contrast(NamedTuple):
    """For each feature, its mean inside a group and outside it."""

    own: Floats
    others: Floats
    effects: Floats
    """Their difference in standard deviations, or 0 where it is within the noise."""


def contrast(values: Any, inside: Flags, floor: ArrayLike) -> Contrast:
    """Compare the rows `inside` with the rest. `values` is sparse, or dense with NaN for missing.

    `floor` is added to each deviation, so that a tiny difference cannot be a large effect.
    """
    (n, own, own_spread), (m, others, spread) = _moments(values[inside]), _moments(values[~inside])
    with np.errstate(invalid="ignore", divide="ignore"):
        effects = (own - others) / (np.sqrt((own_spread + spread) / 2) + floor)
        noise = np.sqrt((n * own_spread + m * spread) / (n * m))
    clear = np.abs(own - others) > _LEAST_ERRORS * noise
    return Contrast(own, others, np.where(clear, effects, 0.0))


def tested_contrast(
    values: Matrix, inside: Flags, units: Indices, seed: int
) -> tuple[Contrast, Correlation]:
    """`contrast` for a group that was not found in these values, so that it can be tested.

    Rows of one unit are not independent, so each unit counts once. Like sides get any effect one
    time in twenty. Also gives the correlation of two features that have an effect.
    """
    sides = (_by_unit(values[side], units[side]) for side in (~inside, inside))
    tested = differences(next(sides), next(sides), seed, paired=True)
    rows = np.vstack([tested.candidate, tested.reference])
    own, others, _ = contrast(rows, np.arange(len(rows)) < len(tested.candidate), 0)
    scores, differing = np.zeros(rows.shape), rows[:, tested.columns]
    centred = np.nan_to_num(differing - np.nanmean(differing, axis=0))
    scores[:, tested.columns] = centred / np.sqrt(np.square(centred).mean(axis=0))
    effects = scores[: len(tested.candidate)].mean(0) - scores[len(tested.candidate) :].mean(0)
    return Contrast(own, others, effects), lambda a, b: float(np.mean(scores[:, a] * scores[:, b]))


def strongest(
    strength: Floats,
    topics: Sequence[Hashable],
    most: int = _SHOWN,
    repeats: Repeats | None = None,
) -> list[int]:
    """The few `unrelated` features of most `strength`, in standard deviations."""
    ranked = np.argsort(-strength, kind="stable")
    return unrelated(ranked[strength[ranked] >= _LEAST_EFFECT].tolist(), topics, most, repeats)


def unrelated(
    ranked: Iterable[int], topics: Sequence[Hashable], most: int, repeats: Repeats | None = None
) -> list[int]:
    """The first few features, less each that has an earlier one's topic or `repeats` it."""
    chosen: dict[Hashable, int] = {}
    for feature in ranked:
        if len(chosen) == most:
            break
        if topics[feature] not in chosen and not (
            repeats and any(repeats(earlier, feature) for earlier in chosen.values())
        ):
            chosen[topics[feature]] = feature
    return list(chosen.values())


def trait(headline: str, own: str, others: str) -> str:
    """`more attack overall: 41.0% of actions, against 12.5% for other players`"""
    return f"{headline}: {own}, against {others} for other players"


def _by_unit(rows: Matrix, units: Indices) -> list[Sample]:
    order = np.argsort(units, kind="stable")
    present, starts = np.unique(units[order], return_index=True)
    return list(map(Sample, present.tolist(), np.split(rows[order], starts[1:])))


def _moments(values: Any) -> tuple[Any, Any, Any]:
    """Each column's number of values, mean and variance."""
    if sparse.issparse(values):
        count, squares = np.float64(values.shape[0]), values.multiply(values)
    else:
        count, values = np.isfinite(values).sum(axis=0), np.nan_to_num(values)
        squares = values**2
    with np.errstate(invalid="ignore"):
        mean = values.sum(axis=0) / count
        return count, mean, np.abs(squares.sum(axis=0) / count - mean**2)
