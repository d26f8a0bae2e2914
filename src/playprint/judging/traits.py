"""What sets a group of players apart from the rest, with its direction, in words."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

_SHOWN = 5
_LEAST_EFFECT = 0.2  # standard deviations
_LEAST_ERRORS = 3.0  # standard errors


class Contrast(NamedTuple):
    """For each feature, its mean inside a group and outside it."""

    own: NDArray[np.float64]
    others: NDArray[np.float64]
    effects: NDArray[np.float64]
    """Their difference in standard deviations, or 0 where it is within the noise."""


def contrast(values: Any, inside: NDArray[np.bool_], floor: ArrayLike) -> Contrast:
    """Compare the rows `inside` with the rest. `values` is sparse, or dense with NaN for missing.

    `floor` is added to each deviation, so that a tiny difference cannot be a large effect.
    """
    (n, own, own_spread), (m, others, spread) = _moments(values[inside]), _moments(values[~inside])
    with np.errstate(invalid="ignore", divide="ignore"):
        effects = (own - others) / (np.sqrt((own_spread + spread) / 2) + floor)
        noise = np.sqrt((n * own_spread + m * spread) / (n * m))
    clear = np.abs(own - others) > _LEAST_ERRORS * noise
    return Contrast(own, others, np.where(clear, effects, 0.0))


def strongest(strength: NDArray[np.float64], subjects: Sequence[Hashable]) -> list[int]:
    """The few features of most `strength`, in standard deviations, with one for each subject."""
    chosen: dict[Hashable, int] = {}
    for feature in np.argsort(-strength, kind="stable").tolist():
        if strength[feature] < _LEAST_EFFECT or len(chosen) == _SHOWN:
            break
        chosen.setdefault(subjects[feature], feature)
    return list(chosen.values())


def trait(headline: str, own: str, others: str) -> str:
    """`more attack overall: 41.0% of actions, against 12.5% for other players`"""
    return f"{headline}: {own}, against {others} for other players"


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
