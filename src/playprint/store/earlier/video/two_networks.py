"""Format 1's way of judging, in which each of two networks adds features of its own.

Those compare only within one network, which is called a view. A human is seen by the network that
never trained on them, or the judge would learn "seen in training", and a candidate by both. So a
row holds the motion, each view's features, and last a flag for each view that saw it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self, cast

import numpy as np

from playprint.arrays import Indices, Matrix, Rows, Singles
from playprint.features.footage.feature_set import MeasuredBeats, Stream
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness.measure import Meter
from playprint.jobs.likeness.reference import Reference
from playprint.judging.judge import Judge, Verdict
from playprint.judging.leave_pair_out import INTERCEPT, Inputs, folds
from playprint.judging.permutation import permutation_test
from playprint.judging.samples import Sample, principal_axes, scales
from playprint.judging.typicality import Norm, Typicality, Whitener
from playprint.network.options import TrainedNetworks, require_torch
from playprint.store.earlier.video.color_motion import N_JOINED, N_LATENT, ColorMotion
from playprint.store.schema import expect


def joined(shared: Rows, own: dict[int, Rows | None]) -> Rows:
    """Features of any shape, then each view's, then the flags. A view that adds none has None."""
    parts = [np.zeros((*shared.shape[:-1], size), shared.dtype) for size in (N_LATENT, N_LATENT, 2)]
    for view, part in own.items():
        parts[view], parts[2][..., view] = parts[view] if part is None else part, 1
    return np.concatenate([shared, *parts], -1)


def _shared(rows: Rows) -> Rows:
    return rows[:, :-N_JOINED]


def _own(rows: Rows, view: int) -> Rows:
    return rows[:, view * N_LATENT - N_JOINED :][:, :N_LATENT]


def _view(sample: Sample) -> int:
    """The first that saw it."""
    return int(sample.rows[0, -2:].argmax())


def _in_each_view(samples: Sequence[Sample]) -> list[Sample]:
    """Each sample once for each view that saw it, with that view's flag alone."""
    return [
        replace(sample, rows=np.hstack([sample.rows[:, :-2], np.tile(flags, (len(sample), 1))]))
        for sample in samples
        for flags in np.eye(2, dtype=np.float32)[sample.rows[0, -2:] > 0]
    ]


@dataclass(frozen=True)
class _ViewNorm:
    """After it, squared length is the mean over the views that saw a row."""

    shared: Whitener
    own: dict[int, Whitener]

    def __call__(self, rows: Rows) -> Rows:
        seen = rows[:, -2:][:, list(self.own)]
        shares = np.sqrt(seen / np.maximum(seen.sum(1, keepdims=True), 1))
        parts = [whitener(_own(rows, view)) for view, whitener in self.own.items()]
        weighted = (part * share[:, None] for part, share in zip(parts, shares.T, strict=True))
        return np.hstack([self.shared(_shared(rows)), *weighted])


class _ViewTypicality(Typicality):
    @staticmethod
    def norm(humans: Sequence[Sample]) -> _ViewNorm:
        rows = np.vstack([human.rows for human in humans])
        views = sorted(set(map(_view, humans)))
        own = {view: Whitener.of(_own(rows[rows[:, view - 2] > 0], view)) for view in views}
        return _ViewNorm(Whitener.of(_shared(rows)), own)

    def _measured(
        self, others: Sequence[Sample], held_out: Sequence[Sample]
    ) -> Iterator[tuple[Norm, Sequence[Sample]]]:
        norm = self.norm(others)
        for view in sorted(set(map(_view, held_out))):
            own = {view: norm.own[view]} if view in norm.own else {}
            yield replace(norm, own=own), [human for human in held_out if _view(human) == view]


class _ViewProjection:
    """Each view has columns and an intercept of its own, and so its own weights."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        rows = np.vstack([sample.rows for sample in samples])
        self._views = sorted(set(map(_view, samples)))
        groups = [_shared(rows), *(_own(rows[rows[:, v - 2] > 0], v) for v in self._views)]
        self._scales = [(group.mean(0), scales(group)) for group in groups]
        self._axes = principal_axes(self._standard(rows))

    def __call__(self, sample: Sample) -> Matrix:
        intercepts = INTERCEPT * sample.rows[:, -2:][:, self._views]
        return np.hstack([self._standard(sample.rows) @ self._axes, intercepts])

    def _standard(self, rows: Rows) -> Matrix:
        groups = [(_shared(rows), 1), *((_own(rows, v), rows[:, [v - 2]]) for v in self._views)]
        pairs = zip(groups, self._scales, strict=True)
        return np.hstack([seen * (part - mean) / scale for (part, seen), (mean, scale) in pairs])


class _ViewJudge(Judge):
    """A score is only ever compared with one of the same view."""

    def __init__(
        self, humans: Sequence[Sample], candidate: Sequence[Sample], *, paired: bool = False
    ) -> None:
        super().__init__(humans, _in_each_view(candidate))
        rows, players, weights = self._inputs
        seen_by = np.bincount([p for p, _ in {(s.player, _view(s)) for s in self._samples}])
        self._inputs = Inputs(rows, players, weights / np.sqrt(seen_by[players]))

    def verdict(self, seed: int, recuts: Sequence[Sequence[Sample]] = ()) -> Verdict:
        return super().verdict(seed, list(map(_in_each_view, recuts)))

    def trained(self) -> Callable[[Sample], float]:
        return partial(_mean_place, super().trained())

    def _projection(self, samples: Sequence[Sample]) -> _ViewProjection:
        return _ViewProjection(samples)

    def _held_out_aurocs(self, blocks: Indices, tests: Sequence[list[Matrix]]) -> Matrix:
        views, tables = list(map(_view, self._samples)), []
        for view in set(views):
            own = [
                [p if v == view else p[:0] for v, p in zip(views, t, strict=True)] for t in tests
            ]
            tables.append(super()._held_out_aurocs(blocks, own))
        return np.asarray(np.fmax.reduce(tables))

    def _permutation_test(self, blocks: Indices, rng: np.random.Generator) -> tuple[float, float]:
        """A human is in one view, so here a candidate's player is too, and is permuted in it."""
        labels, view_of = self._labels, np.zeros(len(self._labels), np.intp)
        for sample in self._samples:
            view_of[sample.player] = _view(sample)
        others, views = np.flatnonzero(labels), np.unique(view_of[labels == 0])
        view_of[others] = views[rng.permutation(len(others)) % len(views)]
        kept = [sample for sample in self._samples if _view(sample) == view_of[sample.player]]
        inputs = Inputs.of(kept, list(map(_ViewProjection(kept), kept)))
        fits = (
            replace(fit, pairs=fit.pairs & (view_of[fit.players, None] == view_of[fit.players]))
            for fit in folds(*inputs, blocks)
        )
        return permutation_test(inputs, fits, labels, view_of, rng)


def _mean_place(place: Callable[[Sample], float], sample: Sample) -> float:
    return float(np.mean(list(map(place, _in_each_view([sample])))))


@dataclass(frozen=True)
class _ViewMeter(Meter):
    features: ColorMotion
    networks: TrainedNetworks

    def predicted(
        self, reading: MeasuredBeats, numbers: Sequence[int]
    ) -> tuple[MeasuredBeats, list[Singles], list[Singles]]:
        """Every network sees it, whichever were asked for."""
        from playprint.store.earlier.video.latent import latent

        views = range(len(self.networks.weights))
        seen = [latent(self.networks, v, reading.cached, self.features.timing) for v in views]
        motion = joined(reading.motion, {view: seen[view][1] for view in views})
        stills = cast("Singles", joined(reading.stills, dict.fromkeys(views)))
        errors, beats = zip(*seen, strict=True)
        return replace(reading, motion=motion, stills=stills), [*errors], [b[:, 0] for b in beats]

    def stream(self, fps: float) -> Stream:
        return self.features.stream(fps, self._completed)

    def _completed(self, reading: MeasuredBeats) -> MeasuredBeats:
        return self.predicted(reading, ())[0]

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


@dataclass(frozen=True)
class TwoNetworks(Reference):
    """A model of format 1."""

    judge: ClassVar[type[Judge]] = _ViewJudge
    typicality: ClassVar[type[Typicality]] = _ViewTypicality

    features: ColorMotion
    networks: TrainedNetworks

    def validate(self) -> None:
        super().validate()
        flags = np.eye(2)[: len(self.networks.weights)].tolist()
        owners = set()
        for human in self.humans:
            marks = np.vstack([human.motion[..., -2:].reshape(-1, 2), human.stills[:, -2:]])
            expect(
                np.unique(marks, axis=0).tolist() in [[f] for f in flags], "a human has no network"
            )
            owners.add((human.player, marks[0, 0]))
        expect(not 1 < self.n_players < len(owners), "a human belongs to both networks")

    @property
    def ignores_capture(self) -> bool:
        return False

    @property
    def meter(self) -> Meter:
        return _ViewMeter(self.features, self.networks)

    def on(self, device: str) -> Self:
        require_torch("A model of format 1 judges by its networks. Unless trained again, it")
        return super().on(device)

    def scaled(self, recordings: Sequence[Windows]) -> list[Sample]:
        """Distance goes by the motion alone."""
        return [replace(each, rows=_shared(each.rows)) for each in super().scaled(recordings)]
