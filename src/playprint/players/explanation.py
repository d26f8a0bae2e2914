"""Predictions with their reasons: neighbours, patterns, alignment and novelty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.distances.alignment import MAX_CELLS, stretches, traced
from playprint.errors import warn
from playprint.logs.log import Sequences
from playprint.parallel import Workers, stop_point
from playprint.players.cohort import Cohort, Indices
from playprint.players.inference import Batch, Trained
from playprint.players.methods.pattern_weights import PatternWeights
from playprint.players.methods.vote import closest_sessions, nearest
from playprint.results.predictions import Neighbor, Prediction, Stretch

_NEIGHBORS = 3
_NOVELTY_SESSIONS = 500
_NOVELTY_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Explainer:
    model: Trained
    patterns: PatternWeights
    novelty_limit: float

    def explain(self, players: Cohort, barred: Indices, pool: Workers) -> tuple[Prediction, ...]:
        """`barred` is each player's own place among the training players, or -1."""
        batches = self.model.batches(_explain, self, players, barred, pool)
        return tuple(prediction for batch in batches for prediction in batch)


def _explain(explainer: Explainer, batch: Batch) -> list[Prediction]:
    model, players = explainer.model, batch[0]
    training = model.cohort
    whole = model.distances(players)
    distances = model.barring(whole, batch, np.arange(len(training)))
    chances = model.method.probabilities(players, distances if model.method.votes else whole)
    labels = chances.argmax(axis=1)

    between = closest_sessions(closest_sessions(distances, training, 1), players, 0)
    count = min(max(_NEIGHBORS, model.settings.n_neighbors), len(training))
    places, values = nearest(between, count)
    own, theirs = _closest_pairs(distances, players, training, places[:, 0])
    names = [str(label) for label in training.classes]
    neighbors = [
        tuple(
            Neighbor(training.players[place], names[training.labels[place]], value)
            for place, value in zip(row, nearness, strict=True)
            if value < np.inf
        )
        for row, nearness in zip(places.tolist(), values.tolist(), strict=True)
    ]

    sequences = players.sequences
    unseen = sequences.codes >= len(training.sequences.alphabet)
    unseen_share = np.add.reduceat(unseen, sequences.offsets[:-1], dtype=int) / sequences.lengths
    novel = _remoteness(model, players, distances) > explainer.novelty_limit
    novel |= players.mean(unseen_share) > 0.5

    columns = (
        players.players,
        [names[label] for label in labels],
        chances.max(axis=1).tolist(),
        novel.tolist(),
        explainer.patterns.strongest(players, labels),
        neighbors,
        _alignments(model, sequences[own], training.sequences[theirs]),
    )
    return [Prediction(*row) for row in zip(*columns, strict=True)]


def _closest_pairs(
    distances: NDArray[Any], players: Cohort, training: Cohort, partners: Indices
) -> tuple[Indices, Indices]:
    """For each player, the two sessions that make its distance to its partner."""
    own, theirs = players.first[:-1].copy(), training.first[partners]
    heights, widths = np.diff(players.first), np.diff(training.first)[partners]
    for p in np.flatnonzero(heights * widths > 1):
        block = distances[own[p] : own[p] + heights[p], theirs[p] : theirs[p] + widths[p]]
        row, column = divmod(int(block.argmin()), int(widths[p]))
        own[p], theirs[p] = own[p] + row, theirs[p] + column
    return own, theirs


def _alignments(
    model: Trained, own: Sequences, theirs: Sequences
) -> list[tuple[Stretch, ...] | None]:
    measure = model.settings.measure
    found: list[tuple[Stretch, ...] | None] = [None] * len(own)
    if not measure.warps:
        return found
    fitting = np.flatnonzero(measure.columns(own) * measure.columns(theirs) <= MAX_CELLS)
    if len(fitting) < len(own):
        warn(
            "Some sequences are too long to trace a path through, so their alignment is "
            "null. Use haar-dtw."
        )
    # One-hot matrices are large, so they are made a pair at a time.
    step = max(1, len(fitting)) if measure.method == "haar-dtw" else 1
    for start in range(0, len(fitting), step):
        stop_point()
        chosen = fitting[start : start + step]
        a = traced(measure, own[chosen])
        b = traced(measure, theirs[chosen])
        for s, place in enumerate(chosen):
            rows = stretches(a, s, b, s, measure.mode == "joint", measure.band).tolist()
            found[place] = tuple(
                Stretch(
                    int(i), int(j), int(k), int(m), cost, bool(aligned), own.alphabet[int(code)]
                )
                for i, j, k, m, cost, aligned, code in rows
            )
    return found


def _remoteness(model: Trained, players: Cohort, distances: NDArray[Any]) -> NDArray[Any]:
    """How far a player's sessions are from the nearest training session, on average.

    A DTW distance grows with length, so it is taken for each column of the two series.
    """
    measure = model.settings.measure
    if measure.warps:
        own = measure.columns(players.sequences)
        distances = distances / (own[:, None] + measure.columns(model.cohort.sequences))
    return players.mean(distances.min(axis=1))


def novelty_limit(model: Trained, pool: Workers) -> float:
    """The remoteness that about 1% of players like the training ones exceed."""
    training = model.cohort
    # Players of one unit are closer than strangers would be, so they do not count for each other.
    keys = training.units if len(np.unique(training.units)) > 1 else np.arange(len(training))
    sample = training.head(_NOVELTY_SESSIONS, least=20)
    parts = model.batches(
        _held_out, (model, keys), sample, keys, pool, "Comparing training players"
    )
    values = np.sort(np.concatenate(list(parts)))
    rank = int(np.ceil((1 - _NOVELTY_RATE) * (len(values) + 1)))
    if rank <= len(values):
        return float(values[rank - 1])
    # Too few players to reach that rank: extend the largest value along an exponential tail.
    tail = (values[-1] - np.median(values)) / np.log((len(values) + 1) / 2)
    return float(values[-1] - tail * np.log(_NOVELTY_RATE * (len(values) + 1)))


def _held_out(shared: tuple[Trained, Indices], batch: Batch) -> NDArray[Any]:
    model, keys = shared
    return _remoteness(model, batch[0], model.barring(model.distances(batch[0]), batch, keys))
