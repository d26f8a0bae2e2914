"""How a model did on training players that were held out from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.errors import collect_warnings
from playprint.jobs.classify.folds import assign_folds, out_of_fold
from playprint.jobs.classify.inference import Trained
from playprint.jobs.classify.methods.base import HeldOut
from playprint.jobs.classify.methods.familiarity import NOVEL_SHARE, tail_limit
from playprint.jobs.classify.methods.tuning import held_out_rows
from playprint.jobs.classify.novelty import remoteness
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.table import Indices
from playprint.store.file import StoredModel, Tensors

_COMPARED_SESSIONS = 500
_VALIDATED_SESSIONS = 2000
_FOLDS = 3
_MOST_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class TrackRecord:
    players: Indices
    """Places among the training players."""
    labels: Indices
    chances: NDArray[np.float64]
    """(players, classes). There may be no players, if none could be held out."""
    disputes: tuple[int, int]
    """How often the nearest player's label was not the verdict, and how often the verdict won."""

    def tensors(self) -> Tensors:
        return {
            "record.players": self.players,
            "record.chances": self.chances,
            "record.disputes": np.array(self.disputes, np.int64),
        }

    @classmethod
    def restore(cls, stored: StoredModel, training: LabelledPlay) -> TrackRecord:
        if "record.labels" in stored.tensors:
            players = _players_of_format_2(stored, training)
        else:
            players = stored.tensor("record.players", np.int64, None)
        chances = stored.tensor("record.chances", np.float64, len(players), len(training.classes))
        disputed, won = stored.tensor("record.disputes", np.int64, 2).tolist()
        sound = (chances >= 0).all() and np.allclose(chances.sum(axis=1), 1)
        if not sound or not 0 <= won <= disputed or (players < 0).any():
            raise ValueError("its record is inconsistent")
        return cls(players, training.labels[players], chances, (disputed, won))


def _players_of_format_2(stored: StoredModel, training: LabelledPlay) -> Indices:
    """It kept only their labels, but who is held out follows from the labels and units."""
    labels, players = stored.tensor("record.labels", np.int64, None), np.arange(len(training))
    if "auto.keys" in stored.tensors:
        owners, large = training.session_owners, "auto.axes" in stored.tensors
        fair = held_out_rows(training.labels[owners], training.units[owners], large)
        players = players[fair[training.first[:-1]]]
    if not np.array_equal(training.labels[players[: len(labels)]], labels):
        raise ValueError("its record does not match its players")
    return players[: len(labels)]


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


def _compare(shared: tuple[Trained, Indices], batch: LabelledPlay) -> tuple[NDArray[Any], Indices]:
    """Each player's remoteness, and the label of its nearest player."""
    model, keys = shared
    sessions, distances = model.nearest(batch, keys, 1)
    closest = np.lexsort((distances[:, 0], batch.session_owners))[batch.first[:-1]]
    labels = model.training.session_labels[sessions[closest, 0]]
    return remoteness(model, batch, keys), labels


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
