"""Typicality: where a sample ranks among the humans' samples, by distance from their play."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from playprint.arrays import Matrix, Rows
from playprint.judging.samples import Sample, n_players, principal_axes, scales

_MAX_BLOCKS = 12  # more players than this are left out in blocks
_SHRINKAGE = 0.5  # about a feature's variance, as windows are too few to trust small directions
_AT_ONCE = 64  # samples, which bounds the memory

Norm = Callable[[Rows], Rows]
"""Gives rows' whitened differences from the mean of some humans'."""


@dataclass(frozen=True)
class Whitener:
    """A map after which squared length is the shrunk Mahalanobis distance from some rows."""

    centre: Rows
    spread: Rows
    axes: Rows  # (features, components)
    cuts: Rows  # how much of its length a row loses along each axis

    @classmethod
    def of(cls, rows: Rows) -> Whitener:
        """Fit to (rows, features). The covariance is the rows' own plus `_SHRINKAGE` all round."""
        centre, spread = rows.mean(0), scales(rows)
        standard = (rows - centre) / spread
        axes = principal_axes(standard)
        cuts = 1 - 1 / np.sqrt(1 + (standard @ axes).var(0) / _SHRINKAGE)
        return cls(*(np.asarray(part, np.float32) for part in (centre, spread, axes, cuts)))

    def __call__(self, rows: Rows) -> Rows:
        standard = (rows - self.centre) / self.spread
        return standard - (standard @ self.axes * self.cuts) @ self.axes.T


class Typicality:
    """Ranks samples among the humans', each of which is measured by a norm without its player."""

    def __init__(self, humans: Sequence[Sample]) -> None:
        self._count = len(humans)
        # The samples of a lone player can only be left out one by one.
        units = [human.player for human in humans] if n_players(humans) > 1 else range(len(humans))
        blocks = np.unique(units, return_inverse=True)[1] % _MAX_BLOCKS
        self._groups = [
            (norm, list(_by_length(norm, held_out)))
            for block in np.unique(blocks)
            for norm, held_out in self._measured(
                list(compress(humans, blocks != block)), list(compress(humans, blocks == block))
            )
        ]

    @staticmethod
    def norm(humans: Sequence[Sample]) -> Norm:
        """By the mean and covariance of these humans' rows."""
        return Whitener.of(np.vstack([human.rows for human in humans]))

    def _measured(
        self, others: Sequence[Sample], held_out: Sequence[Sample]
    ) -> Iterator[tuple[Norm, Sequence[Sample]]]:
        yield self.norm(others), held_out

    def score(self, sample: Sample) -> float:
        """A sample's typicality. Below its floor, this goes on falling with distance."""
        (rank,), (excess,) = self.rank([sample])
        return float(rank - (1 - 1 / max(excess, 1)) / (1 + self._count))

    def rank(self, samples: Sequence[Sample]) -> tuple[Matrix, Matrix]:
        """Approximate conformal p-values, and squared distances as multiples of the humans'.

        Each sample is set against each human's over runs as long as the shorter of the two, so
        that length favours neither.
        """
        stranger, own, usual = np.zeros((3, len(samples)))
        for norm, references in self._groups:
            for ours in _by_length(norm, samples):
                for theirs in references:
                    length = min(ours.length, theirs.length)
                    near, far = theirs.distances(length), ours.distances(length)
                    nearer = np.searchsorted(np.sort(near, None), far * (1 - 1e-5))
                    stranger[ours.indices] += (near.size - nearer).mean(1) / near.shape[1]
                    own[ours.indices] += len(near) * far.mean(1)
                    usual[ours.indices] += len(near) * near.mean()
        return (1 + stranger) / (1 + self._count), own / np.maximum(usual, 1e-9)


class _Runs:
    """The consecutive rows of equally long samples, taken any number at a time."""

    def __init__(self, indices: list[int], residuals: Rows) -> None:
        self.indices, self.length = indices, residuals.shape[1]
        self._sums = np.cumsum(np.pad(residuals, ((0, 0), (1, 0), (0, 0))), 1, dtype=np.float32)
        self._known: dict[int, Rows] = {}

    def distances(self, length: int) -> Rows:
        """(samples, runs): the squared distance of the mean of each run of `length` rows."""
        if length not in self._known:
            means = (self._sums[:, length:] - self._sums[:, :-length]) / length
            self._known[length] = np.einsum("sij,sij->si", means, means)
        return self._known[length]


def _by_length(norm: Norm, samples: Sequence[Sample]) -> Iterator[_Runs]:
    groups: dict[int, list[int]] = {}
    for index, sample in enumerate(samples):
        groups.setdefault(len(sample), []).append(index)
    for group in groups.values():
        for start in range(0, len(group), _AT_ONCE):
            part = group[start : start + _AT_ONCE]
            yield _Runs(part, np.array([norm(samples[index].rows) for index in part]))
