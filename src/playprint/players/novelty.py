"""Whether a player resembles no one in training."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.players.cohort import Indices
from playprint.players.inference import Batch, Trained

_RATE = 0.01


def are_novel(
    model: Trained, batch: Batch, sessions: Indices, distances: NDArray[Any], limit: float
) -> NDArray[np.bool_]:
    """`sessions` and `distances` are the neighbours of the batch's sessions."""
    players, barred = batch
    measure, sequences = model.settings.measure, players.sequences
    if measure.warps:
        columns = measure.columns(sequences)[:, None] + model.index.columns[sessions]
        distances = distances / columns
    # The neighbours bound a player's remoteness, and so clear all but a few.
    novel: NDArray[np.bool_] = players.mean(distances.min(axis=1)) > limit
    if measure.warps and len(chosen := np.flatnonzero(novel)):
        everyone = np.arange(len(model.cohort))
        novel[chosen] = remoteness(model, (players.take(chosen), barred[chosen]), everyone) > limit

    unseen = sequences.codes >= len(model.cohort.sequences.alphabet)
    shares = np.add.reduceat(unseen, sequences.offsets[:-1], dtype=int) / sequences.lengths
    novel |= players.mean(shares) > 0.5
    return novel


def remoteness(model: Trained, batch: Batch, keys: Indices) -> NDArray[Any]:
    """How far a player's sessions are from the nearest training session, on average.

    A DTW distance grows with length, so it is taken for each column of the two series.
    """
    _, distances = model.nearest(batch, keys, 1, per_column=model.settings.measure.warps)
    return batch[0].mean(distances[:, 0])


def novelty_limit(values: NDArray[Any]) -> float:
    """The remoteness that about 1% of players exceed, from that of some training players."""
    values = np.sort(values)
    rank = int(np.ceil((1 - _RATE) * (len(values) + 1)))
    if rank <= len(values):
        return float(values[rank - 1])
    # Too few players to reach that rank: extend the largest value along an exponential tail.
    tail = (values[-1] - np.median(values)) / np.log((len(values) + 1) / 2)
    return float(values[-1] - tail * np.log(_RATE * (len(values) + 1)))
