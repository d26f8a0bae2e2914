"""Oddness: how unlike the population a player is, for the amount that it played.

Rhythm with fields, and actions, are each scored twice: by their few most extreme features, and
by the Mahalanobis distance, which sees features that are ordinary alone and odd together. Each
score is set against players of the same length, and the largest counts most.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special
from sklearn.utils.extmath import randomized_svd

from playprint.features.scaling import NormalScores, Table
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.player_events import Indices
from playprint.population.training_sample import FOLDS

Matrix = NDArray[np.float64]
Flags = NDArray[np.bool_]

_EXTREMES = 10
_RIDGE = 0.1
_HANDICAPS = np.array([0, 0, 1, 1])  # people differ more in their actions than in how they act
_BANDS = 6
_BAND_PLAYERS = 100
_FEWEST = 15  # in the bands of the very shortest and longest
_CORE = 0.88
_FAR = 3.25  # reaches
# Scores are standardised, so a reach is about 1. It seems less where some never vary, as in a log
# without times, since those put a floor under the bulk's oddness and leave its tail as it was.
_LEAST_REACH = 0.6
_ALIKE = 0.4  # a cosine
_GROUP = 3


@dataclass(frozen=True, eq=False)
class Norm:
    """Some players' features as normal scores, and how those vary together."""

    scaling: NormalScores
    whiteners: tuple[Table, Table]
    """For the signals, and for the habits."""

    @classmethod
    def fit(cls, rows: Table, n_signals: int) -> Norm:
        scaling = NormalScores.learn(rows)
        signals, habits = map(_whitener, np.hsplit(scaling(rows), [n_signals]))
        return cls(scaling, (signals, habits))

    def scores(self, rows: Table) -> Matrix:
        """(rows, 4), as logarithms."""
        scores = []
        parts = np.hsplit(self.scaling(rows).astype(np.float64), [len(self.whiteners[0])])
        for part, whitener in zip(parts, self.whiteners, strict=True):
            scores.append(np.sort(np.square(part))[:, -_EXTREMES:].sum(1) / _EXTREMES)
            scores.append(np.square(part @ whitener).sum(1) / max(1, len(whitener)))
        return np.asarray(np.log(np.column_stack(scores) + 0.01))


@dataclass(frozen=True, eq=False)
class ByLength:
    """Each score's median among players of each length, and its spread about those."""

    lengths: Matrix
    """Logarithms, rising."""
    medians: Matrix
    spreads: Matrix

    @classmethod
    def fit(cls, scores: Matrix, lengths: Indices) -> ByLength:
        count = np.clip(len(scores) // _BAND_PLAYERS, 1, _BANDS)
        order = np.argsort(lengths, kind="stable")
        ends = max(_FEWEST, len(order) // 25)
        bands = [order[:ends], *np.array_split(order, count), order[-ends:]]
        nodes, same = np.unique([np.median(lengths[band]) for band in bands], return_inverse=True)
        joined = (np.concatenate(list(compress(bands, same == n))) for n in range(len(nodes)))
        medians = np.array([np.median(scores[band], 0) for band in joined])
        gaps = scores - _along(np.log(lengths), np.log(nodes), medians)
        return cls(np.log(nodes), medians, np.maximum(np.quantile(gaps, 0.84, 0), 0.03))

    def __call__(self, scores: Matrix, lengths: Indices) -> Matrix:
        """One figure for each row: a soft maximum of its standardised scores."""
        gaps = scores - _along(np.log(lengths), self.lengths, self.medians)
        standard = gaps / self.spreads - _HANDICAPS
        return np.asarray(special.logsumexp(2 * standard, axis=1) / 2)


@dataclass(frozen=True, eq=False)
class OutlierScore:
    norm: Norm
    by_length: ByLength

    @classmethod
    def fit(
        cls, rows: Table, lengths: Indices, kept: Flags, n_signals: int, pool: Workers
    ) -> tuple[OutlierScore, Matrix]:
        """A model of the `kept` players, and every player's oddness when left out of it.

        The players are in random order.
        """
        scores, shared = np.empty((len(rows), len(_HANDICAPS))), (rows, kept, n_signals)
        *folds, norm = pool.local().map(_norm, shared, range(FOLDS + 1), "Finding the norm")
        for fold, (_, found) in enumerate(folds):
            scores[fold::FOLDS] = found
        by_length = ByLength.fit(scores, lengths)
        return cls(norm[0], by_length), by_length(scores, lengths)

    def __call__(self, rows: Table, lengths: Indices) -> Matrix:
        return self.by_length(self.norm.scores(rows), lengths)

    def tensors(self) -> Tensors:
        return {
            **self.norm.scaling.tensors("oddness"),
            "oddness.signals": self.norm.whiteners[0],
            "oddness.habits": self.norm.whiteners[1],
            **{f"oddness.{name}": values for name, values in vars(self.by_length).items()},
        }

    @classmethod
    def restore(cls, stored: StoredModel, n_signals: int, n_features: int) -> OutlierScore:
        signals, habits = (
            stored.tensor(f"oddness.{name}", np.float32, size, size)
            for name, size in (("signals", n_signals), ("habits", n_features - n_signals))
        )
        lengths = stored.tensor("oddness.lengths", np.float64, None)
        medians = stored.tensor("oddness.medians", np.float64, len(lengths), len(_HANDICAPS))
        spreads = stored.tensor("oddness.spreads", np.float64, len(_HANDICAPS))
        if spreads.min() <= 0 or not len(lengths):
            raise ValueError("its oddness is inconsistent")
        norm = Norm(NormalScores.restore(stored, "oddness", n_features), (signals, habits))
        return cls(norm, ByLength(lengths, medians, spreads))


def bot_like(rows: Table, lengths: Indices, n_signals: int, pool: Workers) -> Flags:
    """The players who lie far from the core of the rest, and in a group.

    Such a group would teach a norm that its play is ordinary. A lone oddity stays, since any
    population has those, and more like it will come.
    """
    oddness = _off_axis(rows)
    for _ in range(2):
        core = oddness <= np.quantile(oddness, _CORE)
        model, oddness = OutlierScore.fit(rows, lengths, core, n_signals, pool)
    median, reach = bulk(oddness)
    far = oddness > median + _FAR * reach
    ways = model.norm.scaling(rows[far])
    ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-6)
    far[far] = (ways @ ways.T > _ALIKE).sum(1) >= _GROUP
    return far


def bulk(oddness: Matrix) -> tuple[float, float]:
    """The median, and the reach from it to the 85th centile. A few bots hardly move either.

    Players who are identical, as after a tutorial, count once, or they would leave no reach.
    """
    median, high = np.quantile(np.unique(oddness.round(9)), [0.5, 0.85]).tolist()
    return median, max(high - median, _LEAST_REACH)


def _whitener(scores: Table) -> Table:
    identity = np.eye(scores.shape[1])
    factor = linalg.cholesky(scores.T @ scores / len(scores) + _RIDGE * identity)
    return np.asarray(linalg.solve_triangular(factor, identity), np.float32)


def _along(at: Matrix, nodes: Matrix, values: Matrix) -> Matrix:
    return np.column_stack([np.interp(at, nodes, column) for column in values.T])


def _off_axis(rows: Table) -> Matrix:
    """Robust distance along the main axes. A group of bots makes an axis of its own."""
    scores = NormalScores.learn(rows)(rows)
    along = scores @ randomized_svd(scores, 10, random_state=0)[2].T
    along -= np.median(along, 0)
    return np.asarray(np.square(along / (np.median(abs(along), 0) + 1e-3)).sum(1), np.float64)


def _norm(shared: tuple[Table, Flags, int], fold: int) -> tuple[Norm, Matrix]:
    """The norm of the kept players outside a fold, and the scores of those inside it."""
    rows, kept, n_signals = shared
    inside = np.arange(len(rows)) % FOLDS == fold
    norm = Norm.fit(rows[kept & ~inside], n_signals)
    return norm, norm.scores(rows[inside])
