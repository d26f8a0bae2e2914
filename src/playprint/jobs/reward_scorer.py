"""A running score of one player's latest events, for a reward."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Indices, Matrix, Singles
from playprint.errors import InputError
from playprint.features.extractor import Extractor
from playprint.features.scaling import NormalScores
from playprint.jobs.learn.reference_sample import ReferenceSample
from playprint.judging.judge import Judge
from playprint.judging.outliers import distances, whitener
from playprint.judging.running_score import ODD, RunningScore
from playprint.judging.samples import Sample
from playprint.play.log import Sequences
from playprint.play.pace import median_gap
from playprint.play.table import Play
from playprint.play.text import caseless

_LENGTH = 64  # events: enough to show habits, and soon enough after an action to pay for it
_WINDOWS = 2000  # of each side, which bounds the time to fit
_EXTREMES = 10  # features, as a script is often odd in only a few
_OTHER_UNIT = 200  # times the usual gap: beyond any change of pace, and short of s to ms


@dataclass(frozen=True, eq=False)
class _WindowNorm:
    """How the normal scores of the population's windows vary together."""

    whiteners: tuple[Singles, ...]
    """For the signals, and for the habits."""
    median: Matrix | float = 0.0
    spread: Matrix | float = 1.0
    """Of each of the four distances, among windows that were left out."""

    @classmethod
    def fit(cls, learnt: Singles, held_out: Singles, n_signals: int) -> _WindowNorm:
        draft = cls(tuple(whitener(part, 0.1) for part in np.hsplit(learnt, [n_signals])))
        median, high = np.quantile(draft._distances(held_out), [0.5, 0.84], 0)
        return cls(draft.whiteners, median, np.maximum(high - median, 0.1))

    def __call__(self, window: Sample) -> float:
        """A slow fall, so that an agent far from the population still sees which way is better."""
        return float(1 / (1 + np.logaddexp(0, self._distances(window.rows) - 1.5).mean() / 2))

    def _distances(self, scores: Any) -> Matrix:
        found = np.log(distances(scores, self.whiteners, _EXTREMES) + 0.01)
        return (found - self.median) / self.spread


@dataclass(frozen=True, eq=False)
class WindowScorer:
    """From 0 to 1. Without a judge, most of the population's windows score above 0.8."""

    length: int
    alphabet: tuple[str, ...]
    extractor: Extractor
    scaling: NormalScores
    score: RunningScore
    pace: tuple[float, bool] | None
    """If the population's times have no known unit: their typical gap, and if all are whole."""

    @classmethod
    def fit(cls, reference: ReferenceSample, agent: Play | None) -> WindowScorer:
        extractor = reference.extractor
        events = reference.events.take(np.flatnonzero(reference.ordinary))
        length = int(min(_LENGTH, np.median(events.lengths)))
        rows, owners = _windows(events, extractor, length)
        held = np.isin(owners, np.unique(owners)[::4])
        scaling = NormalScores.learn(rows[~held])
        scores, judge = scaling(rows), None
        norm = _WindowNorm.fit(scores[~held], scores[held], extractor.n_signals)
        enough = float(np.quantile([norm(Sample(0, row[None])) for row in scores[held]], ODD))
        if agent is not None:
            if agent.lengths.max() < length:
                raise InputError(
                    f"`against` needs a player with {length} events. Pass longer play."
                )
            others, players = _windows(agent, extractor, length)
            judge = Judge(_samples(scores, owners), _samples(scaling(others), players)).trained()
        score, sequences = RunningScore(norm, enough, judge), events.sequences
        return cls(length, sequences.alphabet, extractor, scaling, score, _pace(sequences))

    def __call__(
        self, actions: Sequence[str], times: NDArray[Any], fields: Mapping[str, NDArray[Any]]
    ) -> float:
        """`times` are in seconds."""
        names, codes = np.unique(np.array(actions, object), return_inverse=True)
        spellings = {caseless(action): action for action in self.extractor.habits.actions}
        alphabet = [spellings.get(caseless(action), action) for action in map(str, names)]
        numbers = {name: np.asarray(fields[name], float) for name in self.extractor.signals.fields}
        ends = np.array([0, len(codes)])
        window = Sequences(tuple(alphabet), codes.astype(np.int32), ends, 1.0 * times, numbers)
        if self.pace is not None:
            _check_seconds(*self.pace, median_gap(window))
        row = self.extractor.rows(Play([""], window, np.arange(2)))
        return self.score(Sample(0, self.scaling(row)))


def _pace(sequences: Sequences) -> tuple[float, bool] | None:
    if sequences.times is None or sequences.per_second:
        return None
    return median_gap(sequences), not (sequences.times % 1).any()


def _check_seconds(usual: float, whole: bool, gap: float) -> None:
    """Whole numbers count frames or milliseconds, if the game's steps are parts of a second."""
    apart = gap >= _OTHER_UNIT * usual or usual >= _OTHER_UNIT * gap
    if apart or (whole and gap <= 0.5 < usual):
        raise InputError(
            f"This game's events are {gap:.3g} s apart and the population's typically {usual:.3g}, "
            "in a unit that its log did not name and that does not look like seconds. Learn from "
            "a log whose time column ends in its unit, such as time_ms or time_s. Divide frame "
            "counts by the frame rate first."
        )


def _windows(events: Play, extractor: Extractor, length: int) -> tuple[Singles, Indices]:
    """The features of windows that begin at random, and the player of each."""
    rng, long = np.random.default_rng(0), np.flatnonzero(events.lengths >= length)
    owners = np.resize(long, min(_WINDOWS, 4 * events.lengths[long].sum() // length))
    starts = rng.integers(events.lengths[owners] - length + 1)
    return extractor.rows(events.spans(owners, starts, starts + length)), owners


def _samples(rows: Singles, players: Indices) -> list[Sample]:
    return [Sample(player, rows[players == player]) for player in np.unique(players).tolist()]
