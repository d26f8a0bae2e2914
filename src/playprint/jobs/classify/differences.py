"""What separates the classes, in named features of play."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.features.habits import Habits
from playprint.features.signals import Signals
from playprint.features.wording import Column
from playprint.jobs.classify.evaluation_result import Difference
from playprint.judging.feature_tests import Differences, differences
from playprint.judging.samples import Sample
from playprint.play.labelled import LabelledPlay
from playprint.play.table import Chunks, Indices, Play

_MOST_CLASSES = 20
_SESSIONS = 2000
_EVENTS = 1_000_000
_SHOWN = (8, 3)  # for one of two classes, and for each of more
_ALIKE = 0.7  # features that correlate more than this make one point


def class_differences(play: LabelledPlay, seed: int) -> tuple[Difference, ...]:
    """How the largest classes each differ from the rest. Of two, only the smaller is told."""
    sessions = play.balanced(_SESSIONS, _EVENTS)
    sample, owners = play.sequences[sessions], play.session_owners[sessions]
    habits = Habits.learn(sample, np.arange(len(sample) + 1))
    signals = Signals.learn(sample)
    features = [*habits.features, *signals.features]
    parts, chunks = (habits, signals), Chunks(Play.of_sessions(sample))
    table = np.block([[part.table(c.sequences, c.first) for part in parts] for c in chunks])
    labels, units, names = play.labels[owners], play.units[owners], play.names
    sizes, several = np.bincount(play.labels), len(names) > 2
    told = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES] if several else [sizes.argmin()]

    found = []
    for label in told:
        if (own := labels == label).all() or not own.any():
            continue
        rest = "the other classes" if several else names[1 - label]
        sides = (_by_unit(table[side], units[side]) for side in (~own, own))
        tested = differences(next(sides), next(sides), seed, paired=True)
        for column in _distinct(tested, features, len(habits.actions))[: _SHOWN[several]]:
            feature = features[column]
            value, others = (
                float(feature.real(np.nanmean(side[:, column])))
                for side in (tested.candidate, tested.reference)
            )
            ours, theirs = feature.figures(value, others)
            if ours != theirs:
                text = f"{feature.stated(ours)} for {names[label]}; {theirs} for {rest}"
                found.append(Difference(names[label], text, value, others))
    return tuple(found)


def _by_unit(rows: NDArray[Any], units: Indices) -> list[Sample]:
    """A unit's players are not independent, so each unit counts once."""
    order = np.argsort(units, kind="stable")
    present, starts = np.unique(units[order], return_index=True)
    return list(map(Sample, present.tolist(), np.split(rows[order], starts[1:])))


def _distinct(tested: Differences, features: list[Column], n_actions: int) -> list[int]:
    """The differences that each make a new point, strongest and plainest first.

    An action's share, which `Habits` lists first, is never a repeat: an action that takes
    another's place is as much news as the one that went.
    """
    columns = tested.columns
    values = np.vstack([tested.reference, tested.candidate])[:, columns]
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    scores = dict(zip(columns, (centred / np.linalg.norm(centred, axis=0)).T, strict=True))

    def worth(column: int) -> float:
        effect = abs(scores[column][len(tested.reference) :].sum())
        return float(effect * (1 + features[column].plain / 2 + (column < n_actions) / 2))

    chosen: list[int] = []
    for column in sorted(columns, key=worth, reverse=True):
        if any(features[earlier].topic == features[column].topic for earlier in chosen):
            continue
        if column < n_actions or all(abs(scores[c] @ scores[column]) <= _ALIKE for c in chosen):
            chosen.append(column)
    return chosen
