"""What separates the classes, in named features of play."""

from __future__ import annotations

import numpy as np

from playprint.features.habits import Habits
from playprint.features.signals import Signals
from playprint.features.wording import Column
from playprint.jobs.evaluate.result import Difference
from playprint.judging.traits import Contrast, Correlation, strongest, tested_contrast
from playprint.play.labelled import LabelledPlay
from playprint.play.table import Chunks, Play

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
        means, correlation = tested_contrast(table, own, units, seed)
        for column in _told(means, correlation, features, len(habits.actions), _SHOWN[several]):
            feature = features[column]
            value, others = feature.real([means.own[column], means.others[column]]).tolist()
            ours, theirs = feature.figures(value, others)
            if ours != theirs:
                text = f"{feature.stated(ours)} for {names[label]}; {theirs} for {rest}"
                found.append(Difference(names[label], text, value, others))
    return tuple(found)


def _told(
    means: Contrast, correlation: Correlation, features: list[Column], n_actions: int, most: int
) -> list[int]:
    """The differences that each make a new point, strongest and plainest first.

    An action's share, which `Habits` lists first, is never a repeat: an action that takes
    another's place is as much news as the one that went.
    """
    weights = [1 + each.plain / 2 + (c < n_actions) / 2 for c, each in enumerate(features)]

    def repeats(earlier: int, column: int) -> bool:
        return column >= n_actions and abs(correlation(earlier, column)) > _ALIKE

    return strongest(abs(means.effects) * weights, [f.topic for f in features], most, repeats)
