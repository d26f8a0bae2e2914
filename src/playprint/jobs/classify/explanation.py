"""Predictions with their reasons: neighbours, patterns, alignment and novelty."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Flags, Indices
from playprint.distances.alignment import MAX_CELLS, stretches, traced
from playprint.errors import warn
from playprint.jobs.classify.methods.reasons import Reasoner
from playprint.jobs.classify.model import Trained, searched_once
from playprint.jobs.classify.result import Neighbor, Prediction, Stretch
from playprint.jobs.classify.review import Chances, Review
from playprint.parallel import Workers, stop_point
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences

_NEIGHBORS = 3
_FEWEST_DISPUTES = 10  # in training, for their outcome to be worth quoting


@dataclass(frozen=True, eq=False)
class Explainer:
    model: Trained
    reasons: Reasoner
    novelty_limit: float
    review: Review

    def explain(self, players: LabelledPlay, pool: Workers) -> tuple[list[Prediction], Chances]:
        """The predictions, and the probabilities before any base rate.

        Each player's unit is its own place among the training players, or -1.
        """
        _ = self.model.index  # once here, not once on each worker
        batches = list(self.model.batches(_explain, self, players, pool))
        chances = Chances(*map(np.vstack, zip(*(part for _, part in batches), strict=True)))
        return [each for part, _ in batches for each in part], chances

    def note(self, nearest: str, verdict: str, unadjusted: str) -> str | None:
        """Why the verdict is not the nearest player's label."""
        if nearest == verdict:
            return None
        model, record = self.model, self.review.record
        text = f"The nearest player is {nearest}, "
        if nearest == unadjusted:
            return text + "as this one would be but for the base rate."
        if model.method.votes:
            return text + "but the others outvote it."
        text += f"but nearness compares only the order of actions, and {model.settings.method} "
        text += "does not poll neighbours."
        disputed, won = record.disputes if record else (0, 0)
        if disputed >= _FEWEST_DISPUTES:
            text += f" Where they disagreed in training, it was right in {won:,} of {disputed:,}."
        return text


def _explain(explainer: Explainer, players: LabelledPlay) -> tuple[list[Prediction], Chances]:
    model, review = explainer.model, explainer.review
    training, names = model.training, model.training.names
    count = max(_NEIGHBORS, model.settings.n_neighbors)
    search = partial(model.nearest, players, np.arange(len(training)), count)
    nearest = searched_once(search)
    raw, trusting, novel, shortlist = model.method.verdicts(players, nearest)
    sessions, distances = nearest(count) if shortlist is None else search(shortlist=shortlist)
    found = Chances(raw, trusting, (np.zeros(len(raw), bool) if novel is None else novel)[:, None])
    if novel is None:
        novel = _are_novel(model, players, sessions, distances, explainer.novelty_limit)
    evidence = found.evidence
    chances, flags = review.adjusted(raw), review.flags(evidence)
    labels = explained = chances.argmax(axis=1)
    if review.target is not None:
        leaning = evidence[:, review.target] > model.method.priors(training)[review.target]
        explained = np.where(leaning if flags is None else leaning | flags, review.target, labels)

    own, theirs, neighbors = _neighbors(players, training, sessions, distances)
    verdicts, unadjusted = ([names[c] for c in each] for each in (labels, raw.argmax(axis=1)))
    nothing = [None] * len(players)
    columns = (
        players.players,
        verdicts,
        chances.max(axis=1).tolist(),
        (novel | _are_foreign(model, players)).tolist(),
        map(tuple, explainer.reasons(players, explained)),
        neighbors,
        _alignments(model, players.sequences[own], training.sequences[theirs]),
        players.lengths.tolist(),
        [dict(zip(names, row, strict=True)) for row in chances.tolist()],
        nothing if review.target is None else chances[:, review.target].tolist(),
        nothing if flags is None else flags.tolist(),
        map(cache(explainer.note), [each[0].label for each in neighbors], verdicts, unadjusted),
        [names[label] for label in explained],
    )
    return [Prediction(*row) for row in zip(*columns, strict=True)], found


def _are_novel(
    model: Trained, batch: LabelledPlay, sessions: Indices, distances: NDArray[Any], limit: float
) -> Flags:
    """By the model's distance. `sessions` and `distances` are each session's neighbours."""
    measure, sequences = model.settings.measure, batch.sequences
    if measure.warps:
        columns = measure.columns(sequences)[:, None] + model.index.columns[sessions]
        distances = distances / columns
    # The neighbours bound a player's remoteness, and so clear all but a few.
    novel: Flags = batch.mean(distances.min(axis=1)) > limit
    if measure.warps and len(chosen := np.flatnonzero(novel)):
        everyone = np.arange(len(model.training))
        novel[chosen] = model.remoteness(batch.take(chosen), everyone) > limit
    return novel


def _are_foreign(model: Trained, players: LabelledPlay) -> Flags:
    """Whether most of a player's events are actions that training never met."""
    sequences = players.sequences
    unseen = sequences.codes >= len(model.training.sequences.alphabet)
    shares = np.add.reduceat(unseen, sequences.offsets[:-1], dtype=int) / sequences.lengths
    foreign: Flags = players.mean(shares) > 0.5
    return foreign


def _neighbors(
    players: LabelledPlay, training: LabelledPlay, sessions: Indices, distances: NDArray[Any]
) -> tuple[Indices, Indices, list[tuple[Neighbor, ...]]]:
    """Each player's closest pair of sessions, and its nearest players over all its sessions."""
    count = sessions.shape[1]
    others, values = training.session_owners[sessions].ravel(), distances.ravel()
    order = np.lexsort((others, values, np.repeat(players.session_owners, count)))
    found = list(zip(others[order].tolist(), values[order].tolist(), strict=True))
    neighbors = []
    for start, end in pairwise((players.first * count).tolist()):
        nearest: dict[int, Neighbor] = {}
        for other, value in found[start:end]:
            if other not in nearest and len(nearest) < count and value < np.inf:
                label = training.names[training.labels[other]]
                nearest[other] = Neighbor(training.players[other], label, value)
        neighbors.append(tuple(nearest.values()))
    closest = order[players.first[:-1] * count]
    return closest // count, sessions.ravel()[closest], neighbors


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
