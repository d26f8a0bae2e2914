"""Figures from predictions of players whose labels are known."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from playprint.arrays import Flags, Indices
from playprint.jobs.classify.track_record import error_rates
from playprint.jobs.evaluate.result import (
    Confusion,
    MethodScore,
    Suspect,
)
from playprint.play.labelled import LabelledPlay

_RESAMPLES = 2000
_SUSPECT_ODDS = 4  # that is 80%, or four of a vote of five
_TRUSTED = 0.75  # of such firm answers must be right, so that most suspects are the label's fault


def score(
    play: LabelledPlay, chances: NDArray[Any], support: NDArray[Any], seed: int
) -> MethodScore:
    """`chances` give the predictions, and `support` how sure each is."""
    predicted, names = chances.argmax(axis=1), tuple(play.names)
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (play.labels, predicted), 1)
    rates = error_rates(play.labels, predicted, play.names)
    return MethodScore(
        accuracy=rates.accuracy,
        accuracy_interval=interval(predicted == play.labels, play.units, seed),
        balanced_accuracy=rates.balanced_accuracy,
        classes=rates.classes,
        confusion=Confusion(names, tuple(map(tuple, counts.tolist()))),
        suspects=_suspects(play, predicted, support),
    )


def interval(correct: Flags, units: Indices, seed: int) -> tuple[float, float]:
    """A 95% interval that resamples whole units, and is never narrower than Wilson's.

    Resampling alone gives a single point when every answer is right.
    """
    wilson = stats.binomtest(int(correct.sum()), len(correct)).proportion_ci(method="wilson")
    # Units with the same size and hits are alike, so only their numbers need drawing.
    kinds, numbers = np.unique(
        np.column_stack([np.bincount(units, correct), np.bincount(units)]),
        axis=0,
        return_counts=True,
    )
    draws = np.random.default_rng(seed).multinomial(
        numbers.sum(), numbers / numbers.sum(), _RESAMPLES
    )
    hits, sizes = (draws @ kinds).T
    n = numbers.sum()  # with few units, plain percentiles are too narrow by Student's t
    tail = stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf(0.025, n - 1))
    low, high = np.quantile(hits / sizes, [tail, 1 - tail])
    if not correct.any() or correct.all():  # units may then be all the evidence there is
        bound = 0.025 ** (1 / n)
        low, high = (bound, 1) if correct.all() else (0, 1 - bound)
    return float(min(low, wilson.low)), float(max(high, wilson.high))


def _suspects(play: LabelledPlay, predicted: Indices, support: NDArray[Any]) -> tuple[Suspect, ...]:
    """Players firmly put in another class, provided that firm answers are mostly right."""
    players = np.arange(len(play))
    confidence, own = support[players, predicted], support[players, play.labels]
    odds = _SUSPECT_ODDS - 1e-6
    firm = confidence >= odds * (1 - confidence)
    if not firm.any() or (predicted == play.labels)[firm].mean() < _TRUSTED:
        return ()
    flagged = np.flatnonzero((confidence > 0.6 + 1e-6) & (confidence >= odds * own))
    flagged = flagged[np.argsort(-confidence[flagged], kind="stable")]
    return tuple(
        Suspect(
            play.players[p],
            play.names[play.labels[p]],
            play.names[predicted[p]],
            float(confidence[p]),
        )
        for p in flagged
    )
