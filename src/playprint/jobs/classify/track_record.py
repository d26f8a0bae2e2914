"""How a model did on training players that were held out from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats, Indices
from playprint.errors import collect_warnings
from playprint.jobs.classify.folds import assign_folds, out_of_fold
from playprint.jobs.classify.methods.base import HeldOut
from playprint.jobs.classify.methods.familiarity import NOVEL_SHARE, tail_limit
from playprint.jobs.classify.model import Trained
from playprint.jobs.classify.result import ClassScore, ErrorRates
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.store.schema import Array, Natural, expect

_COMPARED_SESSIONS = 500
_VALIDATED_SESSIONS = 2000
_FOLDS = 3
_MOST_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class TrackRecord:
    players: Annotated[Indices, Array(None, into="n_players")]
    """Places among the training players."""
    labels: Annotated[Indices, Array("players")]
    chances: Annotated[Floats, Array("players", "n_classes", low=0)]
    """There may be no players, if none could be held out."""
    disputes: tuple[Natural, Natural]
    """How often the nearest player's label was not the verdict, and how often the verdict won."""

    def validate(self) -> None:
        sound = np.allclose(self.chances.sum(axis=1), 1) and self.disputes[1] <= self.disputes[0]
        expect(sound, "its record is inconsistent")


def examine(model: Trained, pool: Workers) -> tuple[float, TrackRecord]:
    """The model's novelty limit and its record."""
    training, _ = model.training, model.index
    # Players of one unit are closer than strangers would be, so they do not count for each other.
    keys = training.units if training.units.any() else np.arange(len(training))
    sample = replace(training, units=keys).head(_COMPARED_SESSIONS, least=20)
    parts = model.batches(_compare, (model, keys), sample, pool, "Comparing training players")
    remote, nearest = map(np.concatenate, zip(*parts, strict=True))

    players, chances = model.method.held_out or _cross_validated(model, pool)
    labels, compared = training.labels[players], players < len(sample)
    verdicts = chances[compared].argmax(axis=1)
    disputed = verdicts != nearest[players[compared]]
    disputes = int(disputed.sum()), int((verdicts == labels[compared])[disputed].sum())
    kept = slice(_MOST_VALUES // len(training.classes))
    record = TrackRecord(players[kept], labels[kept], chances[kept], disputes)
    return tail_limit(remote, NOVEL_SHARE), record


def error_rates(labels: Indices, predicted: Indices, names: list[str]) -> ErrorRates:
    """The figures of the classes that some player has. There must be one."""
    hits, sizes, called = (
        np.bincount(values, minlength=len(names)).tolist()
        for values in (labels[labels == predicted], labels, predicted)
    )
    classes = tuple(
        ClassScore(name, size, hit / calls if calls else None, hit / size)
        for name, hit, size, calls in zip(names, hits, sizes, called, strict=True)
        if size
    )
    balanced = float(np.mean([each.recall for each in classes]))
    return ErrorRates(len(labels), sum(hits) / len(labels), balanced, classes)


def _compare(shared: tuple[Trained, Indices], batch: LabelledPlay) -> tuple[NDArray[Any], Indices]:
    """Each player's remoteness, and the label of its nearest player."""
    model, keys = shared
    sessions, distances = model.nearest(batch, keys, 1)
    closest = np.lexsort((distances[:, 0], batch.session_owners))[batch.first[:-1]]
    labels = model.training.session_labels[sessions[closest, 0]]
    return model.remoteness(batch, keys), labels


def _cross_validated(model: Trained, pool: Workers) -> HeldOut:
    training = model.training
    sample = training.head(_VALIDATED_SESSIONS, least=100)
    if not sample.units.any():
        return HeldOut(np.empty(0, np.int64), np.empty((0, len(training.classes))))
    part = replace(pool, report=lambda _, done, total: pool.report("Cross-validating", done, total))
    if model.method.votes:
        chances = model.probabilities(sample, training.units, part)
    else:
        with collect_warnings(silent=True):  # about these folds, not the log
            chances, _ = out_of_fold(sample, assign_folds(sample, _FOLDS), model.settings, part)
    return HeldOut(np.arange(len(sample)), chances)
