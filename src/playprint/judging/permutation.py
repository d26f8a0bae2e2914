"""The judge's p-value, by permuting the labels of players and refitting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from playprint.judging.leave_pair_out import Projection, folds, stacked
from playprint.judging.samples import Indices, Matrix, Sample

PERMUTATIONS = 1999


def permutation_test(
    samples: Sequence[Sample],
    labels: Matrix,
    people: Indices,
    blocks: Indices,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The p-value of the held-out gap between the sides' scores, and the least it could be.

    A human is in one view, so here a candidate's player is too. Players of one view are then
    exchangeable, and their labels are permuted among them. One on both sides swaps sides.
    """
    view_of = np.zeros(len(labels), np.intp)
    for sample in samples:
        view_of[sample.player] = sample.view
    others = np.flatnonzero(labels)
    views = np.unique(view_of[labels == 0])
    view_of[others] = views[rng.permutation(len(others)) % len(views)]
    kept = [sample for sample in samples if sample.view == view_of[sample.player]]
    rows, players, weights = stacked(kept, list(map(Projection(kept), kept)))
    means = np.array([rows[players == player].mean(0) for player in range(len(labels))])
    # The gap, summed over held-out pairs, is a quadratic form in the labels: sum over pairs of
    # (y_i - y_j) (score_i - score_j), where the scores of a refit are linear in y.
    form = np.zeros((len(labels), len(labels)))
    for fold in folds(rows, players, weights, blocks):
        linked = 1.0 * (fold.pairs & (view_of[fold.players, None] == view_of[fold.players]))
        if linked.any():
            contrast = np.diag(linked.sum(1)) - linked
            form[fold.players] += fold.influence(contrast @ means[fold.players])
    stratum = np.where(np.bincount(people)[people] > 1, views.max() + 1 + people, view_of)
    strata = [np.flatnonzero(stratum == number) for number in np.unique(stratum)]
    relabelled = _relabellings(labels, strata, rng)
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
