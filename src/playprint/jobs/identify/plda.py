"""Probabilistic linear discriminant analysis, with noise that falls as play lengthens."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.arrays import Matrix
from playprint.jobs.learn.fingerprints import within
from playprint.jobs.learn.training_sample import FeatureRows
from playprint.store.schema import Array

_AXES = 40
_SHRINKAGE = 0.3  # of the mean variance within players


@dataclass(frozen=True, eq=False)
class Plda:
    """On each axis a player's own value is normal, and `n` events add noise of variance 1 / n."""

    axes: Annotated[Matrix, Array("n_axes", "variances")]
    variances: Annotated[Matrix, Array(None, low=1e-300, empty=False)]
    """Of players' own values."""

    @classmethod
    def fit(cls, points: Matrix, parts: FeatureRows) -> Plda:
        """From a point for each of `parts`."""
        noise, per_event = within(points, parts), np.mean(1 / parts.lengths)
        noise += (_SHRINKAGE * noise.diagonal().mean() + 1e-6) * np.eye(len(noise))
        ratios, axes = linalg.eigh(points.T @ points / len(points), noise)
        variances = np.maximum(ratios[-_AXES:] - 1, 0.05) * per_event
        # Laid out as a loaded model's are, so that sums come in the same order.
        return cls(np.ascontiguousarray(axes[:, -_AXES:] * np.sqrt(per_event)), variances)

    def log_ratios(
        self, a: NDArray[Any], n: NDArray[Any], b: NDArray[Any], m: NDArray[Any]
    ) -> Matrix:
        """One owner against two, for points on `axes` with `n` and `m` events. Arrays broadcast."""

        def evidence(sums: NDArray[Any], events: NDArray[Any]) -> Any:
            gains = 1 + events[..., None] * self.variances
            return (sums**2 * self.variances / gains - np.log(gains)).sum(-1) / 2

        a, b = a * n[..., None], b * m[..., None]
        return np.asarray(evidence(a + b, n + m) - evidence(a, n) - evidence(b, m))
