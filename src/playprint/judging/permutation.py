"""The judge's p-value, by permuting the labels of players and refitting."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import combinations, product

import numpy as np

from playprint.arrays import Indices, Matrix
from playprint.judging.leave_pair_out import Fold, Inputs

PERMUTATIONS = 1999  # with which a p-value of 0.05 has a standard error of 0.005


def permutation_test(
    inputs: Inputs,
    folds: Iterable[Fold],
    labels: Matrix,
    strata: Indices,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The p-value of the held-out gap between the sides' scores, and the least it could be.

    `labels` and `strata` have an entry a player. Labels are permuted within each stratum.
    """
    means = np.array([inputs.rows[inputs.players == each].mean(0) for each in range(len(labels))])
    # The gap, summed over held-out pairs, is a quadratic form in the labels: sum over pairs of
    # (y_i - y_j) (score_i - score_j), where the scores of a refit are linear in y.
    form = np.zeros((len(labels), len(labels)))
    for fold in folds:
        contrast = np.diag(fold.pairs.sum(1)) - fold.pairs
        form[fold.players] += fold.influence(contrast @ means[fold.players])
    members = [np.flatnonzero(strata == number) for number in np.unique(strata)]
    relabelled = _relabellings(labels, members, rng)
    gaps, observed = ((relabelled @ form) * relabelled).sum(1), labels @ form @ labels
    p_value = (gaps >= observed - 1e-6 * abs(observed) - 1e-9).mean()
    # With equal sides, swapping them gives the same gap.
    twins = (relabelled == labels).all(1) | (relabelled != labels).all(1)
    return float(p_value), float(twins.mean())


def _relabellings(labels: Matrix, strata: list[Indices], rng: np.random.Generator) -> Matrix:
    """Every way to deal the labels within strata; if too many, the true way and random ones."""
    sizes = [int(labels[stratum].sum()) for stratum in strata]
    if math.prod(map(math.comb, map(len, strata), sizes)) <= PERMUTATIONS:
        ways = list(product(*(combinations(s, n) for s, n in zip(strata, sizes, strict=True))))
        dealt = np.zeros((len(ways), len(labels)))
        for row, way in zip(dealt, ways, strict=True):
            row[[player for chosen in way for player in chosen]] = 1
        return dealt
    dealt = np.tile(labels, (1 + PERMUTATIONS, 1))
    for stratum in strata:
        dealt[1:, stratum] = rng.permuted(dealt[1:, stratum], axis=1)
    return dealt
