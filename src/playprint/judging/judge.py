"""The judge: a linear classifier that tries to tell a candidate's rows from the humans'.

Every split, permutation and resample is of players. A score is only ever compared with one from
the same fit, since pooling scores across fits biases an AUROC.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playprint.arrays import Indices, Matrix
from playprint.judging.leave_pair_out import MAX_BLOCKS, Inputs, Projection, fit_all, folds
from playprint.judging.permutation import permutation_test
from playprint.judging.samples import Sample

# The fewest that can be dealt in over 20 ways, which a p-value below 0.05 takes: C(7, 3) = 35.
MIN_HUMANS, MIN_PLAYERS = 4, 3
SIGNIFICANT = 0.05  # a p-value this low tells a candidate apart
_RESAMPLES = 2000
_USUAL = 0.9  # the share of the humans' rows that are no further from the candidate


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


@dataclass(frozen=True)
class TrainedJudge:
    """Places later play on the line from a candidate's mean, at 0, to the humans', at 1."""

    embed: Callable[[Sample], Matrix]
    weights: Matrix
    zero: float
    unit: float
    peak: float

    def __call__(self, sample: Sample) -> float:
        """A sample's place. Past the humans it falls again: no play is more human than theirs."""
        place = ((self.embed(sample) @ self.weights).mean() - self.zero) / self.unit
        return float(self.peak - abs(place - self.peak))


class Judge:
    """Two sides before the judge. Time and memory grow with the square of the number of players.

    If `paired`, a player number on both sides is one person, who is left out of both at once.
    """

    def __init__(
        self, humans: Sequence[Sample], candidate: Sequence[Sample], *, paired: bool = False
    ) -> None:
        keys = [(side, s.player) for side, group in enumerate((humans, candidate)) for s in group]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}  # humans first
        both = zip([*humans, *candidate], keys, strict=True)
        self._samples = [replace(sample, player=numbers[key]) for sample, key in both]
        self._labels = np.array([side for side, _ in numbers], float)
        people = [key[1] if paired else number for key, number in numbers.items()]
        self._people = np.unique(people, return_inverse=True)[1]
        self._length = min(np.median(list(map(len, side))) for side in (humans, candidate))
        self._embed = self._projection(self._samples)
        self._points = list(map(self._embed, self._samples))
        self._inputs = Inputs.of(self._samples, self._points)

    def verdict(self, seed: int, recuts: Sequence[Sequence[Sample]] = ()) -> Verdict:
        """Each of `recuts` holds the humans' and then the candidate's samples, cut into other
        rows. The judge is tested on those too, but does not learn from them.
        """
        rng = np.random.default_rng(seed)
        blocks = self._blocks(rng)
        runs = [1 << doubling for doubling in range(int(math.log2(self._length)) + 1)]
        tests = [[_run_means(rows, run) for rows in self._points] for run in runs]
        tests += [list(map(self._embed, recut)) for recut in recuts]
        tests += [[_run_means(rows, len(rows)) for rows in self._points]]
        tables = self._held_out_aurocs(blocks, tests)
        areas = [float(np.nanmean(table)) for table in tables]
        low, high = _interval(tables[0], rng)
        p_value, least = self._permutation_test(blocks, rng)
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

    def auroc(self, seed: int) -> float:
        """The AUROC of single rows alone, which is all that a control needs."""
        blocks = self._blocks(np.random.default_rng(seed))
        return float(np.nanmean(self._held_out_aurocs(blocks, [self._points])))

    def trained(self) -> Callable[[Sample], float]:
        """The judge fitted to all of both sides, to score play that comes later."""
        rows, players, weights = self._inputs
        fit = fit_all(rows, self._labels[players], weights)
        scores, human = rows @ fit, self._labels[players] == 0
        zero = scores[~human].mean()
        unit = min(scores[human].mean() - zero, -1e-9)
        peak = np.quantile((scores[human] - zero) / unit, _USUAL)
        return TrainedJudge(self._embed, fit, zero, unit, peak)

    def _projection(self, samples: Sequence[Sample]) -> Callable[[Sample], Matrix]:
        return Projection(samples)

    def _blocks(self, rng: np.random.Generator) -> Indices:
        return np.asarray(rng.permutation(self._people.max() + 1)[self._people] % MAX_BLOCKS)

    def _held_out_aurocs(self, blocks: Indices, tests: Sequence[list[Matrix]]) -> Matrix:
        """(tests, humans, candidates) AUROCs. A test has some points for each sample."""
        labels, n_humans = self._labels, int((self._labels == 0).sum())
        stacks = [Inputs.of(self._samples, test) for test in tests]
        tables = np.full((len(tests), n_humans, len(labels) - n_humans), np.nan)
        for fold in folds(*self._inputs, blocks):
            weights, out = fold.weights(labels), np.isin(np.arange(len(labels)), fold.players)
            for table, (points, owners, _) in zip(tables, stacks, strict=True):
                players, rows = np.unique(owners[out[owners]], return_inverse=True)
                places, sides = np.searchsorted(fold.players, players), labels[players]
                due = fold.pairs[np.ix_(places, places)] & (sides[:, None] < sides)
                if due.any():
                    ours, theirs = np.nonzero(due)
                    areas = pair_aurocs(points[out[owners]] @ weights, rows)[due]
                    table[players[ours], players[theirs] - n_humans] = areas
        return tables

    def _permutation_test(self, blocks: Indices, rng: np.random.Generator) -> tuple[float, float]:
        """A person on both sides only ever swaps sides. All others are exchangeable."""
        rng.permutation(int(self._labels.sum()))  # a seed's released p-values follow this draw
        strata = np.where(np.bincount(self._people)[self._people] > 1, 1 + self._people, 0)
        fits = folds(*self._inputs, blocks)
        return permutation_test(self._inputs, fits, self._labels, strata, rng)


def _run_means(rows: Matrix, run: int) -> Matrix:
    return np.asarray(rows[: len(rows) // run * run].reshape(-1, run, rows.shape[1]).mean(1))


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
