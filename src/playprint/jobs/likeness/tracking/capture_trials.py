"""Learning a `TrackFeatures` from clips of human play, and putting it to its two controls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from playprint.jobs.likeness.feature_set import Floats, Quality, Timing
from playprint.jobs.likeness.tracking import stills
from playprint.jobs.likeness.tracking.feature_table import PICTURE
from playprint.jobs.likeness.tracking.figure_search import learn_scene
from playprint.jobs.likeness.tracking.nuisance import NuisanceFilter
from playprint.jobs.likeness.tracking.track_features import GRADES, TrackFeatures
from playprint.jobs.likeness.training_set import Clip
from playprint.judging.judge import MIN_HUMANS, control_auroc
from playprint.judging.samples import Rows, Sample
from playprint.parallel import Workers
from playprint.video.captures import is_lossy
from playprint.video.pictures import Capture, Pixels
from playprint.video.recapture import Recapture
from playprint.video.steady import Steadying

_HARSH = 1  # the grade of low bit rates. The last is of small pictures
_WIDER = 1.5  # training's captures of a grade show figures up to this much wider than its least


@dataclass(frozen=True)
class _Take:
    """One clip, measured under one treatment."""

    windows: Floats
    stills: Floats
    misfit: float
    clarity: float


class CaptureTrials:
    """What the humans' clips show of a game, and of what capture does to its features."""

    def __init__(
        self,
        steadying: Steadying,
        timing: Timing,
        clips: Sequence[Clip],
        captures: Sequence[Capture],
        rng: np.random.Generator,
        pool: Workers,
    ) -> None:
        scene = learn_scene([clip.frames for clip in clips], rng)
        band = np.zeros((2, stills.n_stills(scene)), np.float32)
        self._draft = draft = TrackFeatures(steadying, scene, band).suited_to(
            [(capture, Quality()) for capture in captures]
        )
        self._timing, self._pool = timing, pool.local()
        self._lossy = 2 * sum(map(is_lossy, captures)) > len(captures)
        self._clips = [clip for clip in clips if clip.frames.count >= timing.span]
        count, width = len(self._clips), float(min(2 * scene.radii, default=GRADES[0][1]))
        zooms = [wide / width for wide in draft.grade_widths]
        self._plain = self._takes([None] * count, "Tracking clips")
        self._recaptured = [
            self._takes(_captures(grade, zoom, count, rng), "Learning what capture changes")
            if grade >= draft.grade
            else []
            for grade, zoom in enumerate(zooms)
        ]
        self._recaptured[: draft.grade] = [self._recaptured[draft.grade]] * draft.grade
        self._shuffled = self._takes(rng.spawn(count), "Running the controls")
        unseen = Recapture.for_control(zooms[draft.grade] * _WIDER**0.5, rng)
        self._unseen = self._takes([unseen] * count, "Running the controls")

    @property
    def draft(self) -> TrackFeatures:
        """A feature set that can measure the humans, but not yet pool their features."""
        if not self._clips:
            return self._draft
        plain, harsh = self._plain, self._recaptured[_HARSH]
        band = stills.usual_band(
            *(np.vstack([t.stills for t in takes]) for takes in (plain, harsh))
        )
        return replace(self._draft, band=band)

    def finish(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> TrackFeatures:
        """The feature set, given the windows and the quality of each human recording."""
        draft = self.draft
        everyone, owners = self._stacked(humans), draft.table.owners
        projections = list[NuisanceFilter]()

        def ignoring(*grades: Sequence[_Take]) -> NuisanceFilter:
            sides = self._plain * len(grades), chain(*grades)
            plain, captured = (self._stacked([take.windows for take in side]) for side in sides)
            return NuisanceFilter.of(everyone, plain, captured, owners)

        for grade in self._recaptured:
            projection = ignoring(grade)
            if (owners[projection.kept] == PICTURE).all() and (owners != PICTURE).any():
                # A judge that sees no figure would call anything human.
                if len(projections) > draft.grade:
                    break
                projection = ignoring(self._plain)
            elif self._lossy and not projections:
                # The humans' own capture may have been harsh, whose marks a sharp one lacks.
                wary = ignoring(grade, self._recaptured[_HARSH])
                if set(owners[wary.kept]) == set(owners[projection.kept]):
                    projection = wary
            projections.append(projection)
        taken = [take.misfit for take in self._recaptured[draft.grade]]
        clarities = [min((t.clarity for t in grade), default=0.0) for grade in self._recaptured]
        return replace(
            draft,
            projections=tuple(projections),
            most_misfit=max(*(quality.misfit for quality in qualities), *taken, 0.0),
            clarities=tuple(clarities[: len(projections)]),
        )

    def controls(self, tracks: TrackFeatures, seed: int) -> tuple[float | None, float | None]:
        """How well the judge tells the clips from themselves shuffled, and re-captured."""
        players = np.unique([clip.player for clip in self._clips], return_inverse=True)[1].tolist()
        if len(set(players)) < MIN_HUMANS:
            return None, None
        plain, shuffled, unseen = (
            [Sample(p, tracks.pool(take.windows)) for p, take in zip(players, takes, strict=True)]
            for takes in (self._plain, self._shuffled, self._unseen)
        )
        positive, negative = (
            control_auroc(plain, s, seed, paired=True) for s in (shuffled, unseen)
        )
        return positive, negative

    def _takes(
        self, treatments: Sequence[Recapture | np.random.Generator | None], stage: str
    ) -> list[_Take]:
        return list(
            self._pool.map(
                CaptureTrials._take, self, list(zip(self._clips, treatments, strict=True)), stage
            )
        )

    def _take(self, task: tuple[Clip, Recapture | np.random.Generator | None]) -> _Take:
        """Measure a clip plain, re-captured, or with each window shuffled by a generator."""
        (clip, treatment), span = task, self._timing.span
        order = np.arange(clip.frames.count // span * span).reshape(-1, span)
        if isinstance(treatment, np.random.Generator):
            order = treatment.permuted(order, axis=1)
        frames: Iterator[Pixels] = map(clip.frames.frame, order.ravel().tolist())
        if isinstance(treatment, Recapture):
            frames = treatment(frames, clip.frames.shape)
        windows, described, meter = self._draft.clip(self._timing, frames)
        return _Take(windows, described, meter.tracker.levels.misfit, meter.clarity)

    def _stacked(self, windows: Sequence[Rows]) -> Rows:
        none = np.empty((0, self._timing.window, self._draft.widths[0]), np.float16)
        return np.concatenate([none, *windows])


def _captures(grade: int, zoom: float, count: int, rng: np.random.Generator) -> list[Recapture]:
    """A capture of one grade for each clip."""
    zooms = zoom * _WIDER ** (np.arange(count) / max(count, 1))
    if grade > _HARSH:
        return [Recapture.as_wrapper(each, rng) for each in zooms]
    return [Recapture.for_training(each, grade == _HARSH, rng) for each in zooms]
