"""A change that has moved every player, and that nothing could undo."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from playprint.jobs.screen.model import Fitted
from playprint.jobs.screen.telemetry import Telemetry
from playprint.play.channels import TIMES
from playprint.play.table import Play

# The median player's score in a source's ten most moved features: a whole deviation.
_MOVED, _FEATURES = 1.0, 10


def moved(fitted: Fitted, events: Play) -> Telemetry:
    """The columns, or the actions, that most of some players have moved in: to be left out.

    None are if all have moved, as then no evidence would be left.
    """
    scorer = fitted.fit.scorer
    tally = scorer.tally(events)[0]
    states, scores = scorer.chances(tally).argmax(1), np.zeros(tally.hits.shape)
    for number, state in enumerate(scorer.states):
        scores[states == number] = state.norm.scores(tally[states == number])
    shifts, first = abs(np.median(scores, 0)), scorer.counts.n_of_channels
    sources = np.array([each.source for each in scorer.counts.features], object)
    parts: dict[str | None, Any] = {column: shifts[sources == column] for column in events.columns}
    parts[None] = shifts[first:]  # the actions
    sizes = {key: np.sort(own)[-_FEATURES:].mean() for key, own in parts.items()}
    far = {key for key, size in sizes.items() if size > max(_MOVED, max(sizes.values()) / 2)}
    if far >= {key for key, size in sizes.items() if size > 0}:
        return Telemetry()
    return Telemetry(frozenset(key for key in far if key is not None), nameless=None in far)


def without(telemetry: Telemetry, gone: Telemetry) -> Telemetry:
    return replace(
        telemetry,
        blank=telemetry.blank | gone.blank,
        ticks=frozenset(each for each in telemetry.ticks if each[0] not in gone.blank),
        nameless=telemetry.nameless or gone.nameless,
    )


def in_words(gone: Telemetry) -> list[str]:
    names = ["the rhythm of play" if each == TIMES else each for each in sorted(gone.blank)]
    names += ["the mix of actions"] * gone.nameless
    return [f"{name} has changed for everybody, and is left out" for name in names]
