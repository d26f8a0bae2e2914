"""The judge: a linear classifier that tries to tell a candidate's rows from the humans'.

Every split, permutation and resample is of players. A score is only ever compared with one from
the same fit and the same view, since pooling scores across fits biases an AUROC.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from playprint.judging.leave_pair_out import MAX_BLOCKS, Projection, folds, stacked
from playprint.judging.permutation import permutation_test
from playprint.judging.samples import Indices, Matrix, Sample

MIN_HUMANS = 4
MIN_PLAYERS = 3
SIGNIFICANT = 0.05  # a p-value this low tells a candidate apart
_RESAMPLES = 2000


@dataclass(frozen=True)
class Verdict:
    """The judge's figures. AUROCs are the chance that the candidate looks the less human."""

    likeness: float  # of single rows
    interval: tuple[float, float]
    sample_auroc: float
    p_value: float
    least_p_value: float  # what these players would give if they were told apart perfectly
    by_run: dict[int, float]  # the AUROC of 1, 2, 4 and more rows in a row
    by_recut: list[float]


def judge(
    humans: Sequence[Sample],
    candidate: Sequence[Sample],
    seed: int,
    *,
    paired: bool = False,
    recuts: Sequence[Sequence[Sample]] = (),
) -> Verdict:
    """Judge a candidate. Time and memory grow with the square of the number of players.

    If `paired`, a player number on both sides is one person, who is left out of both at once.
    Each of `recuts` holds the humans' and then the candidate's samples, cut into other rows. The
    judge is tested on those too, but does not learn from them.
    """
    rng = np.random.default_rng(seed)
    samples, labels, people = numbered(humans, candidate, paired)
    blocks = rng.permutation(people.max() + 1)[people] % MAX_BLOCKS
    embed = Projection(samples)
    points = list(map(embed, samples))
    most = min(np.median(list(map(len, side))) for side in (humans, candidate))
    runs = [1 << doubling for doubling in range(int(math.log2(most)) + 1)]
    tests = [[_run_means(rows, run) for rows in points] for run in runs]
    tests += [list(map(embed, recut)) for recut in recuts]
    tests += [[_run_means(rows, len(rows)) for rows in points]]
    tables = _held_out_aurocs(samples, labels, blocks, tests)
    areas = [float(np.nanmean(table)) for table in tables]
    low, high = _interval(tables[0], rng)
    p_value, least = permutation_test(samples, labels, people, blocks, rng)
    return Verdict(
        likeness=_likeness(areas[0]),
        # While the test cannot rule out that both sides are alike, neither may the interval.
        interval=(_likeness(high), 1.0 if p_value > SIGNIFICANT else _likeness(low)),
        sample_auroc=areas[-1],
        p_value=p_value,
        least_p_value=least,
        by_run=dict(zip(runs, areas, strict=False)),
        by_recut=areas[len(runs) : -1],
    )


def control_auroc(
    humans: Sequence[Sample], others: Sequence[Sample], seed: int, *, paired: bool = False
) -> float:
    """The judge's AUROC of single rows alone, which is all that a control needs."""
    samples, labels, people = numbered(humans, others, paired)
    blocks = np.random.default_rng(seed).permutation(people.max() + 1)[people] % MAX_BLOCKS
    points = list(map(Projection(samples), samples))
    return float(np.nanmean(_held_out_aurocs(samples, labels, blocks, [points])[0]))


def numbered(
    humans: Sequence[Sample], candidate: Sequence[Sample], paired: bool
) -> tuple[list[Sample], Matrix, Indices]:
    """All samples, with players numbered from 0, humans first; each player's label and person."""
    keys = [(side, s.player) for side, group in enumerate((humans, candidate)) for s in group]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    both = zip([*humans, *candidate], keys, strict=True)
    labels = np.array([side for side, _ in numbers], float)
    people = np.unique(
        [key[1] if paired else n for key, n in numbers.items()], return_inverse=True
    )[1]
    return [replace(sample, player=numbers[key]) for sample, key in both], labels, people


def _run_means(rows: Matrix, run: int) -> Matrix:
    return np.asarray(rows[: len(rows) // run * run].reshape(-1, run, rows.shape[1]).mean(1))


def _held_out_aurocs(
    samples: Sequence[Sample], labels: Matrix, blocks: Indices, tests: Sequence[list[Matrix]]
) -> Matrix:
    """(tests, humans, candidates) AUROCs. A test has each sample's points; the first is fitted."""
    n_humans, keys = int((labels == 0).sum()), [(s.player, s.view) for s in samples]
    views = {sample.view for sample in samples}
    stacks = [(np.vstack(test), *np.repeat(keys, list(map(len, test)), 0).T) for test in tests]
    tables = np.full((len(tests), n_humans, len(labels) - n_humans), np.nan)
    for fold in folds(*stacked(samples, tests[0]), blocks):
        weights, out = fold.weights(labels), np.isin(np.arange(len(labels)), fold.players)
        for (table, (points, owners, seen_in)), view in product(
            zip(tables, stacks, strict=True), views
        ):
            held = out[owners] & (seen_in == view)
            players, rows = np.unique(owners[held], return_inverse=True)
            places = np.searchsorted(fold.players, players)
            due = fold.pairs[np.ix_(places, places)] & (labels[players, None] < labels[players])
            if due.any():
                ours, theirs = np.nonzero(due)
                areas = pair_aurocs(points[held] @ weights, rows)[due]
                table[players[ours], players[theirs] - n_humans] = areas
    return tables


def pair_aurocs(scores: Matrix, players: Indices) -> Matrix:
    """(players, players): the chance that a score of the second exceeds one of the first.

    Scores that are equal but for rounding tie.
    """
    order, counts = np.argsort(scores), np.bincount(players)
    below = np.zeros((len(counts), len(scores) + 1))
    below[players[order], np.arange(len(scores)) + 1] = 1
    below, grouped = below.cumsum(1), scores[np.argsort(players)]
    low, high = (below[:, np.searchsorted(scores[order], grouped + tie)] for tie in (-1e-9, 1e-9))
    wins = np.add.reduceat(low + high, counts.cumsum() - counts, axis=1)
    return np.asarray(wins / (2 * np.outer(counts, counts)))


def _likeness(area: float) -> float:
    return float(min(1.0, 2 * (1 - area)))


def _interval(table: Matrix, rng: np.random.Generator) -> tuple[float, float]:
    """A 95% interval for the mean of a table, by the Bayesian bootstrap of its players.

    Each side also gets half a player who is judged at chance, so that a few players who were all
    told apart leave room for one who would not be.
    """
    padded = np.pad(table, (0, 1), constant_values=0.5)
    humans, others = (rng.dirichlet([*[1.0] * size, 0.5], _RESAMPLES) for size in table.shape)
    mean = float(table.mean())
    low, high = np.quantile(((humans @ padded) * others).sum(1), [0.025, 0.975]) - mean
    # The bootstrap holds the fits fixed. Near chance they vary as much again, and far from it
    # hardly at all. Cross-validation can also land below chance, where the truth cannot.
    stretch = math.sqrt(1 + _likeness(mean))
    return mean + stretch * min(low, 0), min(1.0, max(mean, 0.5) + stretch * max(high, 0))
