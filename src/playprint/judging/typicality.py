"""Typicality: where a sample ranks among the humans' samples, by distance from their play."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from playprint.judging.samples import Matrix, Rows, Sample, n_players, principal_axes, scales

_MAX_BLOCKS = 12  # more players than this are left out in blocks
_SHRINKAGE = 0.5
_AT_ONCE = 64  # samples, which bounds the memory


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


@dataclass(frozen=True)
class Norm:
    """The mean and covariance of some humans' rows, in one view."""

    shared: Whitener
    own: Whitener | None  # None if that view has no features, or none of these humans to go by

    @classmethod
    def of(cls, humans: Sequence[Sample], view: int) -> Norm:
        """Fit to the shared features of all `humans`, and the own features of those in `view`."""
        own = [human.own for human in humans if human.view == view and human.n_own]
        shared = Whitener.of(np.vstack([human.shared for human in humans]))
        return cls(shared, Whitener.of(np.vstack(own)) if own else None)

    def residuals(self, sample: Sample) -> Rows:
        """Whitened differences from the norm."""
        shared = self.shared(sample.shared)
        return shared if self.own is None else np.hstack([shared, self.own(sample.own)])

    def distances(self, sample: Sample) -> Rows:
        """Each row's squared distance from the norm."""
        return np.asarray(np.square(self.residuals(sample)).sum(1))


class Typicality:
    """Ranks samples among the humans', each of which is measured by a norm without its player."""

    def __init__(self, humans: Sequence[Sample]) -> None:
        self._count, self.floor = len(humans), 1 / (1 + len(humans))
        # The samples of a lone player can only be left out one by one.
        units = [human.player for human in humans] if n_players(humans) > 1 else range(len(humans))
        blocks = np.unique(units, return_inverse=True)[1] % _MAX_BLOCKS
        members: dict[tuple[int, int], list[Sample]] = {}
        for block, human in zip(blocks, humans, strict=True):
            members.setdefault((block, human.view), []).append(human)
        self._groups = []
        for (block, view), held_out in members.items():
            norm = Norm.of(list(compress(humans, blocks != block)), view)
            self._groups.append((view, norm, list(_by_length(norm, held_out))))

    def rank(self, samples: Sequence[Sample]) -> tuple[Matrix, Matrix]:
        """Approximate conformal p-values, and squared distances as multiples of the humans'.

        `samples` come in one order in every view. Each is set against each human's over runs as
        long as the shorter of the two, so that length favours neither.
        """
        stranger, own, usual = np.zeros((3, sum(s.view == samples[0].view for s in samples)))
        for view, norm, references in self._groups:
            for ours in _by_length(norm, [sample for sample in samples if sample.view == view]):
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
            yield _Runs(part, np.array([norm.residuals(samples[index]) for index in part]))
