"""The `auto` method: ridge regression on patterns, position, timing, shape and fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from scipy import special

from playprint.arrays import Flags, Indices, Rows, Singles
from playprint.errors import warn
from playprint.features.patterns import VIEWS, PatternCounter
from playprint.features.vocabulary import Vocabulary
from playprint.jobs.classify.methods import tuning
from playprint.jobs.classify.methods.base import HeldOut, Method, Nearest, Verdicts
from playprint.jobs.classify.methods.dual_ridge import DesignMatrix, sparse_gram
from playprint.jobs.classify.methods.familiarity import Familiarity
from playprint.jobs.classify.methods.field_likeness import FieldLikeness
from playprint.jobs.classify.methods.reasons import (
    SHOWN,
    PatternWeights,
    Reasoner,
    class_rates,
    vocabulary_size,
)
from playprint.jobs.classify.methods.shape_likeness import LANDMARKS, Shapes
from playprint.memory import check_fits
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.pace import Pace
from playprint.play.terms import Terms
from playprint.store.schema import Array, Unstored, expect

if TYPE_CHECKING:
    from playprint.jobs.classify.methods import Settings

_ASPECTS = ("patterns", "position", "timing")
_ASPECT_OF_VIEW = np.array([_ASPECTS.index(aspect) for aspect, _, _ in VIEWS])
_FIELD_VIEWS = 9  # fields start with about the say of all the other views together


@dataclass(frozen=True, eq=False)
class Auto(Method):
    """Probabilities are the softmax of scores, averaged over a player's sessions."""

    patterns: PatternWeights
    shapes: Shapes
    fields: FieldLikeness | None
    weights: Annotated[list[Singles], Array(None, "n_classes", empty=False)]
    """(landmarks, classes), for the shapes and then for the fields if there are any."""
    offsets: Annotated[Singles, Array("n_classes")]
    shares: Annotated[Rows, Unstored]
    """Of the classes in training."""
    familiarity: Familiarity | None
    """Without it, no player's verdict is doubted."""
    held_out: Annotated[HeldOut | None, Unstored] = None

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
            fields, onto, more = FieldLikeness.learn(play, large, pool)
            more *= _FIELD_VIEWS**0.5
            dense, sizes = np.hstack([dense, more]), [*sizes, _FIELD_VIEWS]
            projections.append(onto * _FIELD_VIEWS**0.5)
            del more
        rows = DesignMatrix(vocabulary.vectors(sequences), dense)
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

    def probabilities(self, batch: LabelledPlay, nearest: Nearest) -> Rows:
        return self._verdicts(batch, self.shapes.likeness(batch.sequences)).chances

    def verdicts(self, batch: LabelledPlay, nearest: Nearest) -> Verdicts:
        shapes = self.shapes.likeness(batch.sequences)
        return self._verdicts(batch, shapes)._replace(shortlist=self.shapes.shortlist(shapes))

    def _verdicts(self, batch: LabelledPlay, shapes: Rows) -> Verdicts:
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

    def reasons(self, training: LabelledPlay) -> Reasoner:
        return partial(self._strongest, training.names)

    def _strongest(self, names: list[str], batch: LabelledPlay, labels: Indices) -> list[list[str]]:
        patterns = self.patterns.strongest(names, batch, labels)
        if self.fields is None:
            return patterns
        figures = self.fields.strongest(batch, labels, names)
        return [(own + more)[:SHOWN] for own, more in zip(figures, patterns, strict=True)]

    def given(self, training: LabelledPlay, settings: Settings) -> Auto:
        count = len(self.weights[0])
        expect(count <= len(training.sequences), "it has more landmarks than sessions")
        shapes = replace(
            self.shapes, measure=settings.measure, landmarks=training.sequences[:count]
        )
        return replace(self, shapes=shapes, shares=training.shares)

    def sizes(self) -> dict[str, int]:
        return {
            "n_patterns": len(self.patterns.vocabulary.keys),
            "n_landmarks": len(self.weights[0]),
            "n_views": 2 if self.fields else 1,
            "features": len(self.fields.signals.features) if self.fields else 0,
        }

    def validate(self) -> None:
        of_fields = [len(self.fields.landmarks)] if self.fields else []
        expect(list(map(len, self.weights[1:])) == of_fields, "its weights are of other fields")
        if self.familiarity:
            seen = self.familiarity.landmarks
            alike = (seen.counter, seen.points is None) == (
                self.patterns.vocabulary.counter,
                not self.fields,
            )
            expect(alike, "what it has seen is of other views")


def _kernels(rows: DesignMatrix, aspects: Indices, cuts: Indices) -> Rows:
    """A kernel for each aspect of the patterns, and for each part of the dense features."""
    parts = [rows.sparse[:, np.flatnonzero(aspects == aspect)] for aspect in range(len(_ASPECTS))]
    dense = [part @ part.T for part in np.split(rows.dense, cuts, axis=1)]
    return np.stack([*(sparse_gram(part, part) for part in parts), *dense])


def _calibrated(play: LabelledPlay, scores: Rows, fair: Flags) -> tuple[float, Rows, HeldOut]:
    """The sharpness and offsets that suit the `fair` sessions' held-out scores, and the result."""
    judged = np.flatnonzero(fair[play.first[:-1]])
    scores, sharpness, offsets = play.mean(scores)[judged], 1.0, np.zeros(len(play.classes))
    if len(judged):
        shares = play.shares
        sharpness, offsets = tuning.calibrate(scores, play.labels[judged], shares)
    else:
        warn(
            "No class has players on both sides of any split, so confidence could not be "
            "calibrated and is only a ranking. Label at least two separate players a class."
        )
    chances = special.softmax(sharpness * scores + offsets, axis=1)
    return sharpness, offsets, HeldOut(judged, chances)
