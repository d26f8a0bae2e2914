"""What `auto` makes of fields: likeness in their statistics, and those that speak for a class."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.arrays import Indices, Rows, Singles
from playprint.features.scaling import NormalScores
from playprint.features.signals import Signals
from playprint.features.wording import in_real_units
from playprint.jobs.classify.methods.reasons import FEWEST_EVENTS, usual_figures
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences
from playprint.play.table import session_chunks
from playprint.store.schema import Array, Positive

_LANDMARKS_IF_LARGE = 1000
_SAMPLE_SESSIONS = 4000
_LEARNT_EVENTS = 1_000_000
_STEPS = 32  # to a normal score, which is held in a byte and so ends near 4
_JITTER = 0.01  # on the diagonal, so that copies of one session leave the kernel invertible
_SHOWN = 3
_LEAST_RATIO = 1.2  # of the classes' shares; "18% for bot and 17% for human" convinces nobody
_STANDARD_ERRORS = 4  # which chance passes in one of 16,000 figures


@dataclass(frozen=True, eq=False)
class FieldLikeness:
    """Likeness is exp(-squared distance / scale) between sessions' normal scores."""

    signals: Signals
    scores: NormalScores
    landmarks: Annotated[NDArray[np.int8], Array(None, "features")]
    scale: Positive
    leanings: Annotated[Singles, Array("features", "n_classes")]
    """By how many scores a class stands above the rest, or 0 if unclear."""
    usual: Annotated[Singles, Array("features", "n_classes")]
    """Medians, in the game's units."""

    @classmethod
    def learn(
        cls, play: LabelledPlay, large: bool, pool: Workers
    ) -> tuple[FieldLikeness, Rows, Rows]:
        """The view, its projection, and the sessions' features.

        A landmark's likenesses are exact and another session's too low, so held-out scores are
        fair only if landmarks are all the sessions, or not among the first, which sit out.
        """
        sessions = play.balanced(_SAMPLE_SESSIONS, step=-1)  # a rare class needs landmarks
        sample, labels = play.sequences[sessions], play.session_labels[sessions]
        signals = Signals.learn(sample[: np.searchsorted(sample.offsets, _LEARNT_EVENTS)])
        table = np.vstack([signals.table(chunk) for chunk in session_chunks(sample)])
        scores = NormalScores.learn(table)
        points = _bytes(scores(table))
        landmarks = points[:_LANDMARKS_IF_LARGE] if large else points
        distances = squared_distances(landmarks, landmarks)
        scale = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        root = linalg.cholesky(np.exp(-distances / scale) + _JITTER * np.eye(len(landmarks)))
        onto = linalg.lapack.dtrtri(root)[0].astype(np.float32)

        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all missing
            medians = np.array([np.nanmedian(table[labels == c], 0) for c in np.unique(labels)])
        usual = in_real_units(medians, signals.features).T
        leanings = _leanings(points / _STEPS, labels) * np.isfinite(usual).all(1, keepdims=True)
        view = cls(signals, scores, landmarks, scale, leanings, np.nan_to_num(usual).astype("f4"))

        features, done = np.empty((len(play.sequences), onto.shape[1]), np.float32), 0
        tasks = session_chunks(play.sequences)
        for part in pool.map(_features, (view, onto), tasks, "Measuring fields"):
            features[done : (done := done + len(part))] = part
        return view, onto, features

    def points(self, sequences: Sequences) -> NDArray[np.int8]:
        """(sequences, features): normal scores, in bytes."""
        return _bytes(self.scores(self.signals.table(sequences)))

    def likeness(self, points: NDArray[np.int8]) -> Rows:
        """(points, landmarks)"""
        likeness: Rows = np.exp(-squared_distances(points, self.landmarks) / self.scale)
        return likeness

    def strongest(self, batch: LabelledPlay, labels: Indices, names: list[str]) -> list[list[str]]:
        """For each player, a few unrelated figures that lean as those of the given class do."""
        table, features = self.signals.table(batch.sequences, batch.first), self.signals.features
        leanings, usual = self.leanings.T[labels], self.usual
        gains = np.clip(self.scores(table), -2, 2) * leanings * [1 + f.plain / 2 for f in features]
        # A figure counts only if it is nearer to the class's own than to the others'.
        values = in_real_units(table, features)
        own = usual.T[labels]
        others = (usual.sum(axis=1) - own) / (len(names) - 1)
        gains[~(abs(values - own) < abs(values - others))] = 0
        shares = np.array([bool(f.counts) for f in features])
        gains[shares & (np.maximum(own, others) < _LEAST_RATIO * np.minimum(own, others))] = 0
        supports = self.signals.supports(batch.sequences, batch.first)
        # A share rests on the events that it counts, or with none, on those that others have.
        counted = np.where(shares, np.where(values, values, others), 1)
        gains[(np.round(counted * supports) < FEWEST_EVENTS) | [f.obscure for f in features]] = 0
        found = []
        for label, row, figures, sizes in zip(labels, gains, table, supports, strict=True):
            named: dict[str, str] = {}
            for column in np.argsort(-row, kind="stable")[: (row > 0).sum()]:
                feature = features[column]
                if feature.topic in named or len(set(map(feature.figure, usual[column]))) < 2:
                    continue
                said = feature.reason(float(figures[column]), int(sizes[column]))
                beside = usual_figures(usual[column], label, names, feature.figure)
                named[feature.topic] = f"{said}; the median is {beside}."
                if len(named) == _SHOWN:
                    break
            found.append(list(named.values()))
        return found


def _features(shared: tuple[FieldLikeness, Rows], sequences: Sequences) -> Rows:
    view, onto = shared
    return np.asarray(view.likeness(view.points(sequences)).astype("f4") @ onto)


def _bytes(scores: Rows) -> NDArray[np.int8]:
    """Whole numbers multiply exactly, so that a distance is the same in any batch."""
    return np.asarray(np.clip(np.round(_STEPS * scores), -127, 127), np.int8)


def squared_distances(a: NDArray[np.int8], b: NDArray[np.int8]) -> Rows:
    x, y = a.astype(np.float64), b.astype(np.float64)
    distances: Rows = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T
    return distances


def _leanings(scores: Rows, labels: Indices) -> Singles:
    sizes = np.bincount(labels)
    sums = np.array([scores[labels == label].sum(axis=0) for label in range(len(sizes))]).T
    rest = len(labels) - sizes
    gaps = sums / sizes - (sums.sum(axis=1, keepdims=True) - sums) / rest
    clear = abs(gaps) > _STANDARD_ERRORS * np.sqrt(1 / sizes + 1 / rest)
    return np.where(clear, gaps, 0).astype(np.float32)
