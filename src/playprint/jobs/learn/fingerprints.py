"""Fingerprints: features weighted by how well they last from one session to the next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import linalg, sparse

from playprint.arrays import Matrix, Singles
from playprint.features.scaling import NormalScores
from playprint.jobs.learn.training_sample import FeatureRows, TrainingSample
from playprint.store.schema import Array, expect

_SIZE = 160
_LEAST_STABILITY = 0.02
_EMPHASIS = 0.75  # the power of a feature's stability that weights it
_SHRINKAGE = 3.0  # mean variances within players, added all round before whitening


@dataclass(frozen=True, eq=False)
class Fingerprinter:
    """A map from rows of features to unit vectors, whose product is their similarity."""

    scaling: NormalScores
    axes: Annotated[Singles, Array("features", None)]
    """(features, size), in falling order of variance."""
    stabilities: Annotated[Singles, Array("features")]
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
        axes = weights[:, None] * linalg.lapack.dtrtri(np.linalg.cholesky(noise).T)[0]
        # What shortening does to everyone's features is no one's trait.
        shifts = scaling(short.rows) - scaling(training.whole.rows[short.owners])
        for length in np.unique(short.lengths):
            shift = shifts[short.lengths == length].mean(0, dtype=np.float64) @ axes
            shift /= max(float(np.linalg.norm(shift)), 1e-9)
            axes -= np.outer(axes @ shift, shift)
        axes = axes.astype(np.float32)
        scatter = axes.T @ (scores.T @ scores) @ axes
        main = linalg.eigh(scatter, driver="evd")[1][:, ::-1][:, :_SIZE]
        return cls(scaling, axes @ main, stabilities.astype(np.float32))

    def points(self, rows: Singles) -> Matrix:
        """Fingerprints before they are given length 1."""
        return self.scaling(rows).astype(np.float64) @ self.axes

    def __call__(self, rows: Singles) -> Matrix:
        points = self.points(rows)
        return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-6))

    def validate(self) -> None:
        expect(self.axes.shape[1] == min(len(self.axes), _SIZE), "its fingerprints are cut short")


def within(scores: Singles | Matrix, parts: FeatureRows) -> Matrix:
    """The covariance of parts about their own player's mean."""
    _, owners, counts = np.unique(parts.owners, return_inverse=True, return_counts=True)
    weights = (1 / counts[owners]).astype(scores.dtype)
    gaps = scores - (sparse.csr_array((weights, (owners, np.arange(len(owners))))) @ scores)[owners]
    return np.asarray(gaps.T @ gaps, np.float64) / (len(scores) - len(counts))
