"""What separates the classes, in named features of play."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.features.habits import Habits
from playprint.features.signals import Signals
from playprint.features.vocabulary import chunks
from playprint.features.wording import Feature
from playprint.judging.feature_tests import differences
from playprint.judging.samples import Sample
from playprint.players.cohort import Cohort, Indices
from playprint.results.evaluation import Difference

_MOST_CLASSES = 20
_SESSIONS = 2000
_EVENTS = 1_000_000
_SHOWN = (8, 3)  # for one of two classes, and for each of more
_ALIKE = 0.7  # features that correlate more than this make one point


def class_differences(cohort: Cohort, seed: int) -> tuple[Difference, ...]:
    """How the largest classes each differ from the rest. Of two, only the smaller is told."""
    sessions = cohort.balanced(_SESSIONS)
    sessions = sessions[: 1 + np.searchsorted(cohort.sequences.lengths[sessions].cumsum(), _EVENTS)]
    sample, owners = cohort.sequences[sessions], cohort.owners[sessions]
    habits = Habits.learn(sample, np.arange(len(sample) + 1))
    signals = Signals.learn(sample)
    features = [*habits.features, *signals.features]
    table = np.vstack(
        [
            np.hstack([habits.table(chunk, np.arange(len(chunk) + 1)), signals.table(chunk)])
            for chunk in chunks(sample)
        ]
    )
    labels, units, names = cohort.labels[owners], cohort.units[owners], cohort.names
    sizes, several = np.bincount(cohort.labels), len(names) > 2
    told = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES] if several else [sizes.argmin()]

    found = []
    for label in told:
        if (own := labels == label).all() or not own.any():
            continue
        rest = "the other classes" if several else names[1 - label]
        sides = (_by_unit(table[side], units[side]) for side in (~own, own))
        tested = differences(next(sides), next(sides), seed, paired=True)
        values = np.vstack([tested.reference, tested.candidate])
        for column in _distinct(
            tested.columns, features, values, len(habits.actions), _SHOWN[several]
        ):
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


def _distinct(
    ranked: list[int], features: list[Feature], values: NDArray[Any], n_actions: int, most: int
) -> list[int]:
    """The strongest few that each make a new point, saying plain things first.

    A plain feature stands in for others of its topic that go with it. An action's share, which
    `Habits` lists first, is never a repeat: one that takes another's place is as much news as the
    one that went.
    """
    plain = {features[c].topic: c for c in reversed(ranked) if features[c].plain}
    plain |= {features[c].topic: c for c in ranked if c < n_actions}
    centred = np.nan_to_num(values[:, ranked] - np.nanmean(values[:, ranked], axis=0))
    scores = dict(zip(ranked, (centred / np.linalg.norm(centred, axis=0)).T, strict=True))
    chosen: list[int] = []
    for column in ranked:
        plainer = plain.get(features[column].topic, column)
        column = plainer if abs(scores[plainer] @ scores[column]) > _ALIKE / 2 else column
        if any(features[earlier].topic == features[column].topic for earlier in chosen):
            continue
        if column < n_actions or all(abs(scores[c] @ scores[column]) <= _ALIKE for c in chosen):
            chosen.append(column)
    return chosen[:most]
