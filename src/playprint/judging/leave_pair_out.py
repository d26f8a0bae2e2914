"""Ridge regression, refitted exactly with each pair of players left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from playprint.arrays import Flags, Indices, Matrix
from playprint.judging.samples import Sample, principal_axes, scales

MAX_BLOCKS = 20  # more players than this are left out in blocks
# About a standardised feature's own variance. It is fixed, since tuning it on the labels would have
# to be repeated in every permutation. Its value changes the test's power, and not its false alarms.
_PENALTY = 1.5
INTERCEPT = 100.0  # so large a constant feature is as good as unpenalised


@dataclass(frozen=True)
class Fold:
    """A fit without two blocks of players. It is linear in the labels, so it serves them all."""

    players: Indices  # those left out
    pairs: Flags  # (players, players): the pairs that this fold is the one to compare
    _factor: Any
    _sums: Matrix  # (all players, components): weighted sums of rows, zero for those left out

    def weights(self, labels: Matrix) -> Matrix:
        """The classifier for one label a player."""
        return np.asarray(linalg.cho_solve(self._factor, labels @ self._sums, check_finite=False))

    def influence(self, points: Matrix) -> Matrix:
        """(points, all players): the matrix that turns labels into the scores of `points`."""
        solved = linalg.cho_solve(self._factor, points.T, check_finite=False)
        return np.asarray(self._sums @ solved).T


class Projection:
    """The map from a sample's rows to the regression's inputs. It uses no labels."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        rows = np.vstack([sample.rows for sample in samples])
        self._centre, self._spread = rows.mean(0), scales(rows)
        self._axes = principal_axes((rows - self._centre) / self._spread)

    def __call__(self, sample: Sample) -> Matrix:
        points = (sample.rows - self._centre) / self._spread @ self._axes
        return np.column_stack([points, np.full(len(sample), INTERCEPT)])


class Inputs(NamedTuple):
    """What a regression is fitted to, with an entry a row."""

    rows: Matrix
    players: Indices
    weights: Matrix

    @classmethod
    def of(cls, samples: Sequence[Sample], points: Sequence[Matrix]) -> Inputs:
        """Each sample's points, stacked. A player with four times the play counts double."""
        players = np.repeat([sample.player for sample in samples], list(map(len, points)))
        return cls(np.vstack(points), players, 1 / np.sqrt(np.bincount(players)[players]))


def fit_all(rows: Matrix, labels: Matrix, weights: Matrix) -> Matrix:
    """The classifier with nobody left out."""
    weighted = rows.T * (weights / weights.sum())
    return np.linalg.solve(weighted @ rows + _PENALTY * np.eye(rows.shape[1]), weighted @ labels)


def folds(rows: Matrix, players: Indices, weights: Matrix, blocks: Indices) -> Iterator[Fold]:
    """A fold for each pair of blocks. `blocks` has an entry a player, the others one a row."""
    weighted = rows * (weights / weights.sum())[:, None]
    sums = np.zeros((len(blocks), rows.shape[1]))
    np.add.at(sums, players, weighted)
    count = int(blocks.max()) + 1
    grams = [weighted[blocks[players] == b].T @ rows[blocks[players] == b] for b in range(count)]
    whole = sum(grams) + _PENALTY * np.eye(rows.shape[1])
    for first, second in combinations(range(count), 2):
        out = np.flatnonzero((blocks == first) | (blocks == second))
        pairs = blocks[out, None] != blocks[out]
        # Players who share a block are compared in the fold of that block and the next.
        for block, partner in ((first, second), (second, first)):
            if (block + 1) % count == partner:
                pairs |= np.outer(blocks[out] == block, blocks[out] == block)
        kept = sums.copy()
        kept[out] = 0
        factor = linalg.cho_factor(whole - grams[first] - grams[second], check_finite=False)
        yield Fold(out, pairs, factor, kept)
