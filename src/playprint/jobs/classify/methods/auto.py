"""The `auto` method: ridge regression on patterns, position, timing, shape and fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import special

from playprint.errors import warn
from playprint.features.patterns import VIEWS, PatternCounter
from playprint.features.vocabulary import Vocabulary
from playprint.jobs.classify.methods import tuning
from playprint.jobs.classify.methods.base import HeldOut, Method, Nearest, Verdicts
from playprint.jobs.classify.methods.calibration import calibrate
from playprint.jobs.classify.methods.dual_ridge import Matrix, Rows, sparse_gram
from playprint.jobs.classify.methods.familiarity import Familiarity
from playprint.jobs.classify.methods.field_likeness import Fields
from playprint.jobs.classify.methods.reasons import (
    SHOWN,
    PatternWeights,
    Reasons,
    class_rates,
    vocabulary_size,
)
from playprint.jobs.classify.methods.shape_likeness import LANDMARKS, Shapes
from playprint.memory import check_fits
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.pace import Pace
from playprint.play.table import Indices
from playprint.play.terms import Terms
from playprint.store.file import StoredModel, Tensors

if TYPE_CHECKING:
    from playprint.jobs.classify.methods import Settings

_ASPECTS = ("patterns", "position", "timing")
_ASPECT_OF_VIEW = np.array([_ASPECTS.index(aspect) for aspect, _, _ in VIEWS])
_FIELD_VIEWS = 9  # fields start with about the say of all the other views together


@dataclass(frozen=True, eq=False)
class Auto(Method):
    """Probabilities are the softmax of scores, averaged over a player's sessions."""

    names: list[str]
    patterns: PatternWeights
    shapes: Shapes
    fields: Fields | None
    weights: list[NDArray[np.float32]]
    """(landmarks, classes), for the shapes and then for the fields if there are any."""
    offsets: NDArray[np.float32]
    shares: Matrix
    """Of the classes in training."""
    familiarity: Familiarity | None
    """Formats 1 and 2 have none."""
    held_out: HeldOut | None = None

    confidence_means = "a calibrated probability"
    calibrated = True

    @classmethod
    def fit(cls, play: LabelledPlay, settings: Settings, pool: Workers) -> Auto:
        """Tune, fit and calibrate on `play` alone, never splitting one of its units."""
        sequences, n_classes = play.sequences, len(play.classes)
        check_fits(
            len(sequences) * (40.0 * n_classes + 8 * LANDMARKS),
            f"auto with {len(sequences):,} sessions in {n_classes:,} classes",
            "Check --label, or use --method haar-dtw.",
        )
        pool.report("Counting patterns", 0, 1)
        counter = PatternCounter.of_all(Pace.learn(sequences, play.first))
        sample = sequences[: tuning.EXACT_SESSIONS]
        vocabulary, views = Vocabulary.learn(counter, sample, vocabulary_size(n_classes))
        rates = class_rates(vocabulary, play)

        large = len(sequences) > tuning.EXACT_SESSIONS
        shapes, onto, dense = Shapes.learn(sequences, settings.measure, large, pool)
        fields, projections = None, [onto]
        sizes = [*np.bincount(_ASPECT_OF_VIEW[: counter.n_views], minlength=len(_ASPECTS)), 1]
        if sequences.fields:
            fields, onto, more = Fields.learn(play, large, pool)
            more *= _FIELD_VIEWS**0.5
            dense, sizes = np.hstack([dense, more]), [*sizes, _FIELD_VIEWS]
            projections.append(onto * _FIELD_VIEWS**0.5)
            del more
        rows = Rows(vocabulary.vectors(sequences), dense)
        cuts = np.cumsum([onto.shape[1] for onto in projections])[:-1]

        labels, units = play.session_labels, play.units[play.session_owners]
        targets = np.zeros((len(rows), n_classes), np.float32)
        targets[np.arange(len(rows)), labels] = 1
        means = targets.mean(axis=0)
        targets -= means

        aspects, head = _ASPECT_OF_VIEW[views], slice(tuning.TUNING_SESSIONS)
        kernels = _kernels(rows.take(head), aspects, cuts)
        gains, penalty = tuning.tune(
            kernels, np.array(sizes), targets[head], labels[head], units[head], pool
        )
        gains = np.sqrt(gains).astype(np.float32)
        pattern_gains, dense_gains = gains[aspects], gains[len(_ASPECTS) :]
        rows.scale(pattern_gains, np.repeat(dense_gains, [onto.shape[1] for onto in projections]))

        duals, scores, fair = tuning.solve(rows, penalty, targets, labels, units, pool)
        sharpness, offsets, held_out = _calibrated(play, scores + means, fair)
        on_patterns, on_dense, intercept = rows.weights((sharpness * duals).astype(np.float32))
        on_patterns *= pattern_gains[:, None]
        parts = zip(dense_gains, projections, np.split(on_dense, cuts), strict=True)
        return cls(
            play.names,
            PatternWeights(vocabulary, on_patterns, rates),
            shapes,
            fields,
            [gain * onto @ part for gain, onto, part in parts],
            (intercept + sharpness * means + offsets).astype(np.float32),
            play.shares,
            Familiarity.learn(play, counter, fields),
            held_out,
        )

    @staticmethod
    def rough_seconds(play: LabelledPlay, settings: Settings, n_folds: int) -> float:
        n, events = len(play.sequences), len(play.sequences.codes)
        shapes = n * min(n, LANDMARKS) * settings.pair_seconds(play)
        exact, tuned = min(n, tuning.EXACT_SESSIONS), min(n, tuning.TUNING_SESSIONS)
        solving = 2e-7 * exact**2 + 1e-6 * tuned**2 + 3e-6 * n * len(play.classes)
        return n_folds * (0.02 + solving + shapes + 1e-6 * events)

    def terms(self, alphabet: tuple[str, ...], ignored: Sequence[str]) -> Terms:
        fields = self.fields.signals.fields if self.fields else ()
        return Terms(alphabet, ignored, fields, self.patterns.vocabulary.counter.pace)

    def probabilities(self, batch: LabelledPlay, nearest: Nearest) -> Matrix:
        return self._verdicts(batch, self.shapes.likeness(batch.sequences)).chances

    def verdicts(self, batch: LabelledPlay, nearest: Nearest) -> Verdicts:
        shapes = self.shapes.likeness(batch.sequences)
        return self._verdicts(batch, shapes)._replace(shortlist=self.shapes.shortlist(shapes))

    def _verdicts(self, batch: LabelledPlay, shapes: Matrix) -> Verdicts:
        vocabulary, views, points = self.patterns.vocabulary, [shapes], None
        counts = vocabulary.counter.count(batch.sequences)
        scores = vocabulary.weigh(counts)[0] @ self.patterns.weights
        if self.fields:
            views.append(self.fields.likeness(points := self.fields.points(batch.sequences)))
        for likeness, weights in zip(views, self.weights, strict=True):
            # einsum adds in one order, whatever the batch's size and the BLAS threads.
            scores = scores + np.einsum("sl,lc->sc", likeness, weights)
        scores = batch.mean(scores + self.offsets)
        trusting = special.softmax(scores, axis=1)
        if self.familiarity is None:
            return Verdicts(trusting, trusting)
        trust, novel = self.familiarity.judge(batch, counts, points)
        # Doubt falls back on the classes' shares, with none above the label's, so that it stays.
        fallback = np.log(np.minimum(self.shares, self.shares[scores.argmax(axis=1), None]))
        doubting = fallback + trust[:, None] * (scores - fallback)
        return Verdicts(special.softmax(doubting, axis=1), trusting, novel)

    def reasons(self, training: LabelledPlay, with_rates: bool) -> Reasons:
        return self._strongest

    def _strongest(self, batch: LabelledPlay, labels: Indices) -> list[list[str]]:
        patterns = self.patterns.strongest(self.names, batch, labels)
        if self.fields is None:
            return patterns
        figures = self.fields.strongest(batch, labels, self.names)
        return [(own + more)[:SHOWN] for own, more in zip(figures, patterns, strict=True)]

    def tensors(self) -> Tensors:
        vocabulary, pace = self.patterns.vocabulary, self.patterns.vocabulary.counter.pace
        tensors: Tensors = {
            "auto.keys": vocabulary.keys,
            "auto.rarity": vocabulary.rarity,
            "auto.pattern_weights": self.patterns.weights,
            **self.shapes.tensors(),
            "auto.shape_weights": self.weights[0],
            "auto.offsets": self.offsets,
            "auto.scales": np.array([self.shapes.scale, pace.gap if pace else 0.0]),
        }
        if self.patterns.rates is not None:
            tensors["auto.rates"] = self.patterns.rates
        if pace and pace.span:
            tensors["auto.pace"] = np.array([*pace.span, pace.per_second or 0.0])
        if self.fields:
            tensors |= self.fields.tensors("auto.fields") | {"auto.field_weights": self.weights[1]}
        return tensors | (self.familiarity.tensors() if self.familiarity else {})

    @classmethod
    def restore(cls, stored: StoredModel, play: LabelledPlay, settings: Settings) -> Auto:
        n_classes = len(play.classes)
        keys = stored.tensor("auto.keys", np.uint64, None)
        rarity = stored.tensor("auto.rarity", np.float32, len(keys) + 1)
        weights = [stored.tensor("auto.shape_weights", np.float32, None, n_classes)]
        scale, gap = stored.tensor("auto.scales", np.float64, 2).tolist()
        in_order = (keys[1:] > keys[:-1]).all() and 0 < len(weights[0]) <= len(play.sequences)
        if not in_order or scale <= 0 or gap < 0 or rarity.min() < 1:
            raise ValueError("the weights of auto are inconsistent")

        pace, rates, fields = Pace(gap) if gap else None, None, None
        if pace and "auto.pace" in stored.tensors:
            low, high, per_second = stored.tensor("auto.pace", np.float64, 3).tolist()
            if not 0 < low <= high or per_second < 0:
                raise ValueError("the pace of auto is inconsistent")
            pace = Pace(gap, (low, high), per_second or None)
        if "auto.rates" in stored.tensors:
            rates = stored.tensor("auto.rates", np.float16, len(keys), n_classes)
        if "auto.field_weights" in stored.tensors:
            fields = Fields.restore(stored, "auto.fields", n_classes)
            shape = len(fields.landmarks), n_classes
            weights.append(stored.tensor("auto.field_weights", np.float32, *shape))
        counter, familiarity = PatternCounter.of_all(pace), None
        if "familiar.sessions" in stored.tensors:
            familiarity = Familiarity.restore(stored, play.sequences, counter, fields)
        patterns = PatternWeights(
            Vocabulary(counter, keys, rarity),
            stored.tensor("auto.pattern_weights", np.float32, len(keys), n_classes),
            rates,
        )
        shapes = Shapes.restore(stored, play.sequences, settings.measure, len(weights[0]), scale)
        offsets = stored.tensor("auto.offsets", np.float32, n_classes)
        shares = play.shares
        return cls(play.names, patterns, shapes, fields, weights, offsets, shares, familiarity)


def _kernels(rows: Rows, aspects: Indices, cuts: Indices) -> Matrix:
    """A kernel for each aspect of the patterns, and for each part of the dense features."""
    parts = [rows.sparse[:, np.flatnonzero(aspects == aspect)] for aspect in range(len(_ASPECTS))]
    dense = [part @ part.T for part in np.split(rows.dense, cuts, axis=1)]
    return np.stack([*(sparse_gram(part, part) for part in parts), *dense])


def _calibrated(
    play: LabelledPlay, scores: Matrix, fair: NDArray[np.bool_]
) -> tuple[float, Matrix, HeldOut]:
    """The sharpness and offsets that suit the `fair` sessions' held-out scores, and the result."""
    judged = np.flatnonzero(fair[play.first[:-1]])
    scores, sharpness, offsets = play.mean(scores)[judged], 1.0, np.zeros(len(play.classes))
    if len(judged):
        shares = play.shares
        sharpness, offsets = calibrate(scores, play.labels[judged], shares)
    else:
        warn(
            "No class has players on both sides of any split, so confidence could not be "
            "calibrated and is only a ranking. Label at least two separate players a class."
        )
    chances = special.softmax(sharpness * scores + offsets, axis=1)
    return sharpness, offsets, HeldOut(judged, chances)
