"""Fingerprints: features weighted by how well they last from one session to the next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.features.scaling import NormalScores, Table
from playprint.jobs.learn.training_sample import FeatureRows, TrainingSample
from playprint.store.schema import Array, expect

Matrix = NDArray[np.float64]

_SIZE = 160
_LEAST_STABILITY = 0.02
_EMPHASIS = 0.75  # the power of a feature's stability that weights it
_SHRINKAGE = 3.0  # mean variances within players, added all round before whitening


@dataclass(frozen=True, eq=False)
class Fingerprinter:
    """A map from rows of features to unit vectors, whose product is their similarity."""

    scaling: NormalScores
    axes: Annotated[Table, Array("features", None)]
    """(features, size), in falling order of variance."""
    stabilities: Annotated[Table, Array("features")]
    """The share of each feature's variance that lies between players, and not within them."""

    @classmethod
    def fit(cls, training: TrainingSample, without: int = -1) -> Fingerprinter:
        """Fit to the players of every fold but one."""
        parts, short = (each[each.folds != without] for each in (training.parts, training.short))
        scaling = NormalScores.learn(parts.rows)
        scores = scaling(parts.rows)
        noise, total = within(scores, parts), scores.var(0, dtype=np.float64)
        stabilities = np.clip(1 - (noise.diagonal() + 1e-6) / (total + 1e-6), 0, 1)
        weights = (stabilities + _LEAST_STABILITY) ** _EMPHASIS / np.sqrt(total + 0.05)
        noise *= np.outer(weights, weights)
        noise += (_SHRINKAGE * noise.diagonal().mean() + 1e-6) * np.eye(len(noise))
        axes = weights[:, None] * linalg.inv(linalg.cholesky(noise))
        # What shortening does to everyone's features is no one's trait.
        shifts = (scaling(short.rows) - scaling(training.whole.rows[short.owners])) @ axes
        for length in np.unique(short.lengths):
            shift = shifts[short.lengths == length].mean(0)
            shift /= max(float(np.linalg.norm(shift)), 1e-9)
            axes, shifts = (each - np.outer(each @ shift, shift) for each in (axes, shifts))
        points = scores @ axes.astype(np.float32)
        main = linalg.eigh(points.T @ points, driver="evd")[1][:, ::-1][:, :_SIZE]
        return cls(scaling, (axes @ main).astype(np.float32), stabilities.astype(np.float32))

    def points(self, rows: Table) -> Matrix:
        """Fingerprints before they are given length 1."""
        return self.scaling(rows).astype(np.float64) @ self.axes

    def __call__(self, rows: Table) -> Matrix:
        points = self.points(rows)
        return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-6))

    def validate(self) -> None:
        expect(self.axes.shape[1] == min(len(self.axes), _SIZE), "its fingerprints are cut short")


def within(scores: Table | Matrix, parts: FeatureRows) -> Matrix:
    """The covariance of parts about their own player's mean."""
    _, first, counts = np.unique(parts.owners, return_index=True, return_counts=True)
    means = np.add.reduceat(scores, first) / counts[:, None].astype(np.float32)
    gaps = scores - np.repeat(means, counts, 0)
    return np.asarray(gaps.T @ gaps, np.float64) / (len(scores) - len(first))
