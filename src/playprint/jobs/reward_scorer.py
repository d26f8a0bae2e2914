"""A running score of one player's latest events, for a reward."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from playprint.errors import InputError
from playprint.features.extractor import Extractor
from playprint.features.pace import median_gap
from playprint.features.scaling import NormalScores, Table
from playprint.jobs.learn.fingerprints import Matrix
from playprint.jobs.learn.reference_sample import ReferenceSample
from playprint.judging.outliers import distances, whitener
from playprint.play.log import Sequences
from playprint.play.table import Indices, Play
from playprint.play.text import caseless

_LENGTH = 64
_WINDOWS = 2000
_RIDGE = 1.0
_EXTREMES = 10
_OTHER_UNIT = 200  # times the usual gap


@dataclass(frozen=True, eq=False)
class WindowNorm:
    """Some windows' features as normal scores, and how those vary together."""

    scaling: NormalScores
    whiteners: tuple[Table, ...]
    """For the signals, and for the habits."""

    @classmethod
    def fit(cls, rows: Table, n_signals: int) -> WindowNorm:
        scaling = NormalScores.learn(rows)
        parts = np.hsplit(scaling(rows), [n_signals])
        return cls(scaling, tuple(whitener(part, 0.1) for part in parts))

    def scores(self, rows: Table) -> Matrix:
        """(rows, 4), as logarithms."""
        found = distances(self.scaling(rows), self.whiteners, _EXTREMES)
        return np.log(found + 0.01)


@dataclass(frozen=True, eq=False)
class WindowScorer:
    """From 0 to 1, where most of the population's windows score above 0.8."""

    length: int
    alphabet: tuple[str, ...]
    extractor: Extractor
    norm: WindowNorm
    usual: Matrix
    """(2, scores): the median and the spread of each score, among windows that were left out."""
    margin: Matrix | None
    """Weights and then an intercept, which give the population 0 and the agent 1 on average."""
    pace: tuple[float, bool] | None
    """If the population's times have no known unit: their typical gap, and if all are whole."""

    @classmethod
    def fit(cls, reference: ReferenceSample, agent: Play | None) -> WindowScorer:
        events, extractor = (
            reference.events.take(np.flatnonzero(reference.ordinary)),
            reference.extractor,
        )
        length = int(min(_LENGTH, np.median(events.lengths)))
        rows, owners = _windows(events, extractor, length)
        held = np.isin(owners, np.unique(owners)[::4])
        norm = WindowNorm.fit(rows[~held], extractor.n_signals)
        median, high = np.quantile(norm.scores(rows[held]), [0.5, 0.84], 0)
        usual, margin = np.array([median, np.maximum(high - median, 0.1)]), None
        if agent is not None:
            if agent.lengths.max() < length:
                raise InputError(
                    f"`against` needs a player with {length} events. Pass longer play."
                )
            margin = _margin(
                norm.scaling(rows), norm.scaling(_windows(agent, extractor, length)[0])
            )
        return cls(
            length,
            events.sequences.alphabet,
            extractor,
            norm,
            usual,
            margin,
            _pace(events.sequences),
        )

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
        standard = (self.norm.scores(row)[0] - self.usual[0]) / self.usual[1]
        # A slow fall, so that an agent far from the population still sees which way is better.
        typical = 1 / (1 + np.logaddexp(0, standard - 1.5).mean() / 2)
        if self.margin is None:
            return float(typical)
        along = self.norm.scaling(row)[0] @ self.margin[:-1] + self.margin[-1]
        return float(np.sqrt(typical) * special.expit(2 - 4 * along))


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


def _windows(events: Play, extractor: Extractor, length: int) -> tuple[Table, Indices]:
    """The features of windows that begin at random, and the player of each."""
    rng, long = np.random.default_rng(0), np.flatnonzero(events.lengths >= length)
    owners = np.resize(long, min(_WINDOWS, 4 * events.lengths[long].sum() // length))
    starts = rng.integers(events.lengths[owners] - length + 1)
    return extractor.rows(events.spans(owners, starts, starts + length)), owners


def _margin(people: Table, agent: Table) -> Matrix:
    """Fisher's discriminant, shrunk."""
    gap = agent.mean(0, dtype=np.float64) - people.mean(0)
    scatter = sum(np.cov(side.T, bias=True) for side in (people, agent)) / 2
    weights = linalg.solve(scatter + _RIDGE * np.eye(len(gap)), gap, assume_a="pos")
    weights /= max(weights @ gap, 1.0)
    return np.append(weights, -weights @ people.mean(0))
