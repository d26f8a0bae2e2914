"""The `auto` method: ridge regression on patterns, position, timing and the Haar-DTW shape."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from playprint.distances.measure import Measure
from playprint.distances.tiles import Grid
from playprint.errors import warn
from playprint.features.adapting import in_time_unit
from playprint.features.patterns import VIEWS, PatternCounter, typical_gap
from playprint.features.vocabulary import Vocabulary
from playprint.memory import check_fits
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.players.cohort import Cohort, Indices
from playprint.players.methods.base import Method
from playprint.players.methods.calibration import calibrate
from playprint.players.methods.dual_ridge import (
    Matrix,
    Rows,
    solve_exactly,
    solve_iteratively,
    sparse_gram,
)
from playprint.players.methods.pattern_weights import PatternWeights, vocabulary_size

if TYPE_CHECKING:
    from playprint.players.methods import Settings

LANDMARKS = 600
EXACT_SESSIONS = 4000  # above this, the cubic solver gives way to the linear one
_TUNING_SESSIONS = 1000
_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_EMPHASIS = 3.0
_ASPECTS = ("patterns", "position", "timing", "shape")
_ASPECT_OF_VIEW = np.array([_ASPECTS.index(aspect) for aspect, _, _ in VIEWS])


@dataclass(frozen=True, eq=False)
class Auto(Method):
    """Probabilities are the softmax of scores, averaged over a player's sessions."""

    patterns: PatternWeights
    shape_scale: float
    shape_weights: NDArray[np.float32]
    """(landmarks, classes), on exp(-distance / shape_scale) to the first training sessions."""
    offsets: NDArray[np.float32]

    confidence_means = "a calibrated probability"

    @classmethod
    def fit(cls, cohort: Cohort, settings: Settings, pool: Workers) -> Auto:
        """Tune, fit and calibrate on `cohort` alone, never splitting one of its units."""
        n, n_classes = len(cohort.sequences), len(cohort.classes)
        check_fits(
            40.0 * n * n_classes,
            f"auto with {n:,} sessions in {n_classes:,} classes",
            "Check --label, or use --method haar-dtw.",
        )
        pool.report("Counting patterns", 0, 1)
        counter = PatternCounter.of_all(typical_gap(cohort.sequences))
        sample = cohort.sequences[:EXACT_SESSIONS]
        vocabulary, views = Vocabulary.learn(counter, sample, vocabulary_size(n_classes))
        scale, projection, shapes = _shape_features(cohort, settings.measure, pool)
        rows = Rows(vocabulary.vectors(cohort.sequences), shapes)

        labels, units = cohort.labels[cohort.owners], cohort.units[cohort.owners]
        targets = np.zeros((n, n_classes), np.float32)
        targets[np.arange(n), labels] = 1
        means = targets.mean(axis=0)
        targets -= means

        aspects, tuning = _ASPECT_OF_VIEW[views], slice(_TUNING_SESSIONS)
        sizes = np.append(np.bincount(_ASPECT_OF_VIEW[: counter.n_views], minlength=3), 1)
        gains, penalty = _tune(
            rows.take(tuning), aspects, sizes, targets[tuning], labels[tuning], units[tuning], pool
        )
        gains = np.sqrt(gains).astype(np.float32)
        rows.sparse.data *= gains[aspects][rows.sparse.indices]
        rows.dense[:] *= gains[-1]

        duals, held_out, fair = _solve(rows, penalty, targets, labels, units, pool)
        judged = fair[cohort.first[:-1]]
        shares = np.bincount(cohort.labels) / len(cohort)
        if judged.any():
            scores = cohort.mean(held_out + means)[judged]
            sharpness, offsets = calibrate(scores, cohort.labels[judged], shares)
        else:
            warn(
                "No class has players on both sides of any split, so confidence could not be "
                "calibrated and is only a ranking. Label at least two separate players a class."
            )
            sharpness, offsets = 1.0, np.zeros(n_classes)
        on_patterns, on_shapes, intercept = rows.weights((sharpness * duals).astype(np.float32))
        on_patterns *= gains[aspects][:, None]
        return cls(
            PatternWeights(vocabulary, on_patterns),
            scale,
            gains[-1] * projection @ on_shapes,
            (intercept + sharpness * means + offsets).astype(np.float32),
        )

    @staticmethod
    def rough_seconds(cohort: Cohort, settings: Settings, n_folds: int) -> float:
        n, events = len(cohort.sequences), len(cohort.sequences.codes)
        shapes = n * min(n, LANDMARKS) * settings.pair_seconds(cohort)
        solving = 2e-7 * min(n, EXACT_SESSIONS) ** 2 + 1e-6 * min(n, _TUNING_SESSIONS) ** 2
        return n_folds * (0.02 + solving + shapes + 1e-6 * events)

    def adapt(self, players: Cohort) -> Cohort:
        gap = self.patterns.vocabulary.counter.gap
        return replace(players, sequences=in_time_unit(players.sequences, gap))

    def pattern_weights(self, training: Cohort) -> PatternWeights:
        return self.patterns

    @property
    def n_compared(self) -> int:
        return len(self.shape_weights)

    def probabilities(self, batch: Cohort, distances: Matrix) -> Matrix:
        scores = self.patterns.vocabulary.vectors(batch.sequences) @ self.patterns.weights
        likeness = np.exp(-distances[:, : self.n_compared] / self.shape_scale)
        # einsum adds in one order, whatever the batch's size and the BLAS threads.
        scores = scores + np.einsum("sl,lc->sc", likeness, self.shape_weights) + self.offsets
        chances: Matrix = special.softmax(batch.mean(scores), axis=1)
        return chances

    def tensors(self) -> Tensors:
        vocabulary = self.patterns.vocabulary
        return {
            "auto.keys": vocabulary.keys,
            "auto.rarity": vocabulary.rarity,
            "auto.pattern_weights": self.patterns.weights,
            "auto.shape_weights": self.shape_weights,
            "auto.offsets": self.offsets,
            "auto.scales": np.array([self.shape_scale, vocabulary.counter.gap or 0.0]),
        }

    @classmethod
    def restore(cls, stored: StoredModel, cohort: Cohort, settings: Settings) -> Auto:
        n_classes = len(cohort.classes)
        keys = stored.tensor("auto.keys", np.uint64, None)
        rarity = stored.tensor("auto.rarity", np.float32, len(keys) + 1)
        shape_weights = stored.tensor("auto.shape_weights", np.float32, None, n_classes)
        scale, gap = stored.tensor("auto.scales", np.float64, 2).tolist()
        in_order = (keys[1:] > keys[:-1]).all() and 0 < len(shape_weights) <= len(cohort.sequences)
        if not in_order or scale <= 0 or gap < 0 or rarity.min() < 1:
            raise ValueError("the weights of auto are inconsistent")
        counter = PatternCounter.of_all(gap or None)
        weights = stored.tensor("auto.pattern_weights", np.float32, len(keys), n_classes)
        patterns = PatternWeights(Vocabulary(counter, keys, rarity), weights)
        offsets = stored.tensor("auto.offsets", np.float32, n_classes)
        return cls(patterns, scale, shape_weights, offsets)


def _shape_features(
    cohort: Cohort, measure: Measure, pool: Workers
) -> tuple[float, Matrix, Matrix]:
    """Features whose products approximate exp(-2 d / median d), from distances to landmarks."""
    landmarks = measure.prepare(cohort.sequences[:LANDMARKS])
    count = len(landmarks.lengths)
    distances = Grid(measure, landmarks).matrix(pool)
    apart = distances[distances > 0]
    scale = float(np.median(apart)) / 2 if len(apart) else 1.0
    if len(cohort.sequences) > count:
        others = measure.prepare(cohort.sequences[count:])
        distances = np.vstack([distances, Grid(measure, others, landmarks).matrix(pool)])
    likeness = np.exp(-distances / scale).astype(np.float32)
    values, vectors = linalg.eigh(likeness[:count].astype(np.float64), driver="evd")
    kept = values > 0.1  # DTW is no metric, and its small and negative directions are noise
    projection = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return scale, projection, likeness @ projection


def _testable(labels: Indices, units: Indices) -> NDArray[np.bool_]:
    """The rows whose class is still there when their unit is left out."""
    pairs = np.unique(np.column_stack([labels, units]), axis=0)
    spread: NDArray[np.bool_] = np.bincount(pairs[:, 0])[labels] > 1
    return spread


def _tune(
    rows: Rows,
    aspects: Indices,
    sizes: Indices,
    targets: Matrix,
    labels: Indices,
    units: Indices,
    pool: Workers,
) -> tuple[Matrix, float]:
    """Each aspect's weight and the penalty, by the squared error with each unit left out.

    `sizes` counts each aspect's views. All views start equal, and a short search may raise or
    lower each aspect once or twice.
    """
    gains = np.ones(len(_ASPECTS))
    fair = _testable(labels, units)
    if not fair.any():
        return gains / sizes.sum(), 0.1
    parts = [rows.sparse[:, np.flatnonzero(aspects == aspect)] for aspect in range(3)]
    kernels = np.stack([*(sparse_gram(part, part) for part in parts), rows.dense @ rows.dense.T])
    seen: dict[tuple[Any, ...], NDArray[Any]] = {}

    def errors(gains: Matrix, step: int) -> NDArray[Any]:
        if (step, *gains) not in seen:
            pool.report("Tuning", len(seen), max(16, len(seen)))
            kernel = np.tensordot((gains / (gains @ sizes)).astype(np.float32), kernels, 1) + 1
            held_out = solve_exactly(kernel, _PENALTIES[step], targets, units)[1]
            seen[step, *gains] = ((held_out - targets)[fair] ** 2).sum(axis=1)
        return seen[step, *gains]

    def best_penalty(gains: Matrix, step: int) -> int:
        for move in (1, -1):
            while 0 <= step + move < len(_PENALTIES):
                if errors(gains, step + move).mean() >= errors(gains, step).mean():
                    break
                step += move
        return step

    step = best_penalty(gains, _PENALTIES.index(0.3))
    for aspect in np.flatnonzero(sizes):
        for factor in (_EMPHASIS, 1 / _EMPHASIS):
            for _ in range(2):
                trial = gains * np.where(np.arange(len(gains)) == aspect, factor, 1)
                saved = errors(gains, step) - errors(trial, step)
                if not saved.mean() > saved.std() / np.sqrt(len(saved)):  # one standard error
                    break
                gains = trial
            if gains[aspect] != 1:
                break
    return gains / (gains @ sizes), _PENALTIES[best_penalty(gains, step)]


def _solve(
    rows: Rows, penalty: float, targets: Matrix, labels: Indices, units: Indices, pool: Workers
) -> tuple[Matrix, Matrix, NDArray[np.bool_]]:
    """The duals, scores from fits that never saw the row's unit, and which of those are fair."""
    if len(rows) <= EXACT_SESSIONS:
        pool.report("Fitting", 0, 1)
        return *solve_exactly(rows.gram(rows), penalty, targets, units), _testable(labels, units)
    # Units that hold up to a fifth of the rows sit out of a first fit, to calibrate the second.
    sizes, room = np.bincount(units), len(rows) // 5
    small = sizes <= max(room, sizes[sizes > 0].min())
    aside = (small & (np.cumsum(sizes * small) - sizes < room))[units]
    held_out = np.zeros_like(targets)
    fair = aside & np.isin(labels, labels[~aside])
    if fair.any():
        rest = rows.take(~aside)
        weights = rest.weights(solve_iteratively(rest, penalty, targets[~aside], pool))
        del rest
        held_out[aside] = rows.take(aside).scores(weights)
    return solve_iteratively(rows, penalty, targets, pool), held_out, fair
