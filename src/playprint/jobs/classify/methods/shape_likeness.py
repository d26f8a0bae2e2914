"""What `auto` makes of the order of play: Nystrom features of DTW to a few training sessions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.arrays import Indices, Rows, Singles
from playprint.distances.measure import Measure, Prepared
from playprint.distances.tiles import Grid
from playprint.parallel import Workers
from playprint.play.log import Sequences
from playprint.store.schema import Array, Positive, Unstored, expect

LANDMARKS = 600

_LANDMARKS_IF_LARGE = 300
_SHORTLIST = 96
_SKETCH_AXES = 128
_SKETCH_LENGTH = 2048  # whole numbers of this size multiply exactly in 32 bits, in any batch


@dataclass(frozen=True, eq=False)
class Shapes:
    """Likeness in the order of play: exp(-distance / scale) to the first training sessions."""

    measure: Annotated[Measure, Unstored]
    landmarks: Annotated[Sequences, Unstored]
    scale: Positive
    axes: Annotated[Singles | None, Array("n_landmarks", "n_axes")] = None
    """In a large model, the leading columns of the projection."""
    sketches: Annotated[NDArray[np.int16] | None, Array("n_sessions", "n_axes")] = None
    """And each training session's direction along them."""

    @classmethod
    def learn(
        cls, sequences: Sequences, measure: Measure, large: bool, pool: Workers
    ) -> tuple[Shapes, Rows, Rows]:
        """The view, its projection, and the sequences' features."""
        landmarks = sequences[: _LANDMARKS_IF_LARGE if large else LANDMARKS]
        count, prepared = len(landmarks), measure.prepare(landmarks)
        distances = Grid(measure, prepared).matrix(pool)
        apart = distances[distances > 0]
        scale = float(np.median(apart)) / 2 if len(apart) else 1.0
        likeness = np.exp(-distances / scale).astype(np.float32)
        values, vectors = linalg.eigh(likeness.astype(np.float64), driver="evd")
        kept = values > 0.1  # DTW is no metric, and its small and negative directions are noise
        onto = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
        features = np.empty((len(sequences), onto.shape[1]), np.float32)
        features[:count] = likeness @ onto
        if len(sequences) > count:
            others = Grid(measure, measure.prepare(sequences[count:]), prepared)
            for (rows, _), block in others.blocks(pool):  # a tile is wider than the landmarks
                features[count:][rows] = np.exp(-block / scale).astype(np.float32) @ onto
        if not large:
            return cls(measure, landmarks, scale), onto, features
        axes, sketches = onto[:, -_SKETCH_AXES:].copy(), _sketched(features[:, -_SKETCH_AXES:])
        return cls(measure, landmarks, scale, axes, sketches.astype(np.int16)), onto, features

    @cached_property
    def _prepared(self) -> Prepared:
        return self.measure.prepare(self.landmarks)

    def likeness(self, sequences: Sequences) -> Rows:
        """(sequences, landmarks)"""
        own, queries = self.measure.prepare(sequences), np.arange(len(sequences))
        distances = self.measure.tile(own, queries, self._prepared, np.arange(len(self.landmarks)))
        likeness: Rows = np.exp(-distances / self.scale)
        return likeness

    @cached_property
    def _directions(self) -> Rows:
        return np.asarray(self.sketches, np.float32).T

    def shortlist(self, likeness: Rows) -> Indices | None:
        """In a large model, the training sessions that are placed most like each of these."""
        if self.axes is None:
            return None
        cosines = _sketched(np.einsum("sl,la->sa", likeness, self.axes)) @ self._directions
        count = min(_SHORTLIST, cosines.shape[1])
        return np.argpartition(cosines, -count, axis=1)[:, -count:]

    def validate(self) -> None:
        expect((self.axes is None) == (self.sketches is None), "its sketches are incomplete")


def _sketched(features: Rows) -> Rows:
    lengths = np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-30)
    rounded: Rows = np.round(features / lengths * _SKETCH_LENGTH).astype(np.float32)
    return rounded
