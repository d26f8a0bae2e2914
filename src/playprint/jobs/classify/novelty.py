"""Whether a player resembles no one in training."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.classify.inference import Trained
from playprint.play.labelled import LabelledPlay
from playprint.play.table import Indices


def are_novel(
    model: Trained, batch: LabelledPlay, sessions: Indices, distances: NDArray[Any], limit: float
) -> NDArray[np.bool_]:
    """By the model's distance. `sessions` and `distances` are each session's neighbours."""
    measure, sequences = model.settings.measure, batch.sequences
    if measure.warps:
        columns = measure.columns(sequences)[:, None] + model.index.columns[sessions]
        distances = distances / columns
    # The neighbours bound a player's remoteness, and so clear all but a few.
    novel: NDArray[np.bool_] = batch.mean(distances.min(axis=1)) > limit
    if measure.warps and len(chosen := np.flatnonzero(novel)):
        everyone = np.arange(len(model.training))
        novel[chosen] = remoteness(model, batch.take(chosen), everyone) > limit
    return novel


def are_foreign(model: Trained, players: LabelledPlay) -> NDArray[np.bool_]:
    """Whether most of a player's events are actions that training never met."""
    sequences = players.sequences
    unseen = sequences.codes >= len(model.training.sequences.alphabet)
    shares = np.add.reduceat(unseen, sequences.offsets[:-1], dtype=int) / sequences.lengths
    foreign: NDArray[np.bool_] = players.mean(shares) > 0.5
    return foreign


def remoteness(model: Trained, batch: LabelledPlay, keys: Indices) -> NDArray[Any]:
    """How far a player's sessions are from the nearest training session, on average.

    A DTW distance grows with length, so it is taken for each column of the two series.
    """
    _, distances = model.nearest(batch, keys, 1, per_column=model.settings.measure.warps)
    return batch.mean(distances[:, 0])
