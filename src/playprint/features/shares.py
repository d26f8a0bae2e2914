"""Counts as arcsine roots of their shares, whose noise depends on the trials alone.

Everything stays in 32 bits and calls no library function, so that the loops run as SIMD.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from playprint.arrays import Singles
from playprint.jit import kernel

_ZERO, _HALF, _ONE, _TWO, _FOUR, _RIGHT_ANGLE = np.array([0, 0.5, 1, 2, 4, np.pi / 2], np.float32)
# arcsin(sqrt(p)) / sqrt(p) up to a half, to the last bit or two, with the highest power first.
_SERIES = tuple(
    Chebyshev.interpolate(lambda p: np.arcsin(p**0.5) / p**0.5, 7, [0, 0.5])
    .convert(kind=Polynomial)
    .coef[::-1]
    .astype(np.float32)
)


@kernel
def _arcsine_root(hits: Any, trials: Any) -> Any:
    share = min(max(hits / max(trials, _ONE), _ZERO), _ONE)
    lesser, total = min(share, _ONE - share), _ZERO
    for coefficient in _SERIES:
        total = total * lesser + coefficient
    angle = np.sqrt(lesser) * total
    return angle if share <= _HALF else _RIGHT_ANGLE - angle


@kernel
def arcsine_roots(hits: Singles, trials: Singles) -> Singles:
    found = np.empty_like(hits)
    for i in range(len(hits)):
        for j in range(hits.shape[1]):
            found[i, j] = _arcsine_root(hits[i, j], trials[i, j])
    return found


@kernel
def residuals(
    hits: Singles, trials: Singles, rows: Any, means: Singles, variances: Singles
) -> tuple[Singles, Singles]:
    """For some rows, each count's deviations from the mean or NaN, and what it alone can show.

    The first allows for the `variances` between players. The second is in standard errors, once
    one event is forgiven.
    """
    (found, shown), shares = np.empty((2, len(rows), len(means)), np.float32), np.sin(means) ** 2
    for i, row in enumerate(rows):
        for j in range(len(means)):
            k, n = hits[row, j], trials[row, j]
            gap = _arcsine_root(k, n) - means[j]
            gap /= np.sqrt(variances[j] + _ONE / (_FOUR * n + _TWO))
            found[i, j] = gap if n > 0 else np.float32(np.nan)
        for j in range(len(means)):
            k, n = hits[row, j], trials[row, j]
            forgiven = k - min(max(k - shares[j] * n, -_ONE), _ONE)
            shown[i, j] = abs(_arcsine_root(forgiven, n) - means[j]) * np.sqrt(n) * _TWO
    return found, shown


@kernel
def bounded(scores: Singles, bounds: Singles, times: Any) -> Singles:
    """`scores`, held in place within so many `times` their `bounds`."""
    for i in range(len(scores)):
        for j in range(scores.shape[1]):
            bound = times * bounds[i, j]
            scores[i, j] = min(max(scores[i, j], -bound), bound)
    return scores
