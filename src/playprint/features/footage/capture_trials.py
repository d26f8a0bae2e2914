"""Learning a `TrackFeatures` from clips of human play, which also serve as its controls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from playprint.arrays import Pixels, Rows, Singles
from playprint.features.footage import stills
from playprint.features.footage.feature_set import Clip, Control, Quality
from playprint.features.footage.habit_table import PICTURE
from playprint.features.footage.nuisance import NuisanceFilter
from playprint.features.footage.track_features import TIERS, TrackFeatures
from playprint.features.footage.windows import Timing
from playprint.parallel import Workers
from playprint.video.captures import is_lossy
from playprint.video.pictures import Capture
from playprint.video.recapture import Recapture
from playprint.video.steady import FlatFraming
from playprint.video.tracking.figure_search import learn_scene

_HARSH = 1  # the tier of low bit rates. The last is of small pictures
_WIDER = 1.5  # training's captures of a tier show figures up to this much wider than its least


@dataclass(frozen=True)
class _Trial:
    """One clip, measured under one treatment."""

    windows: Singles
    stills: Singles
    misfit: float
    clarity: float


class CaptureTrials:
    """What the humans' clips show of a game, and of what capture does to its features."""

    def __init__(
        self,
        framing: FlatFraming,
        timing: Timing,
        clips: Sequence[Clip],
        captures: Sequence[Capture],
        rng: np.random.Generator,
        pool: Workers,
    ) -> None:
        scene = learn_scene([clip.frames for clip in clips], rng)
        band = np.zeros((2, stills.n_stills(scene)), np.float32)
        self._draft = draft = TrackFeatures(framing, timing, scene, band).suited_to(
            [(capture, Quality()) for capture in captures]
        )
        self._timing, self._pool = timing, pool.local()
        self._lossy = 2 * sum(map(is_lossy, captures)) > len(captures)
        self._clips = [clip for clip in clips if clip.frames.count >= timing.span]
        count, width = len(self._clips), float(min(2 * scene.radii, default=TIERS[0][1]))
        zooms = [wide / width for wide in draft.tier_widths]
        self._plain = self._trials([None] * count, "Tracking clips")
        self._recaptured = [
            self._trials(_captures(tier, zoom, count, rng), "Learning what capture changes")
            if tier >= draft.tier
            else []
            for tier, zoom in enumerate(zooms)
        ]
        self._recaptured[: draft.tier] = [self._recaptured[draft.tier]] * draft.tier
        self._shuffled = self._trials(rng.spawn(count), "Running the controls")
        unseen = Recapture.for_control(zooms[draft.tier] * _WIDER**0.5, rng)
        self._unseen = self._trials([unseen] * count, "Running the controls")

    @property
    def draft(self) -> TrackFeatures:
        """A feature set that can measure the humans, but not yet pool their features."""
        if not self._clips:
            return self._draft
        plain, harsh = self._plain, self._recaptured[_HARSH]
        band = stills.usual_band(
            *(np.vstack([t.stills for t in trials]) for trials in (plain, harsh))
        )
        return replace(self._draft, band=band)

    def finish(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> TrackFeatures:
        """The feature set, given the windows and the quality of each human recording."""
        draft = self.draft
        everyone, owners = self._stacked(humans), draft.table.owners
        filters = list[NuisanceFilter]()

        def ignoring(*tiers: Sequence[_Trial]) -> NuisanceFilter:
            sides = self._plain * len(tiers), chain(*tiers)
            plain, captured = (self._stacked([trial.windows for trial in side]) for side in sides)
            return NuisanceFilter.of(everyone, plain, captured, owners)

        for tier in self._recaptured:
            found = ignoring(tier)
            if (owners[found.kept] == PICTURE).all() and (owners != PICTURE).any():
                # A judge that sees no figure would call anything human.
                if len(filters) > draft.tier:
                    break
                found = ignoring(self._plain)
            elif self._lossy and not filters:
                # The humans' own capture may have been harsh, whose marks a sharp one lacks.
                wary = ignoring(tier, self._recaptured[_HARSH])
                if set(owners[wary.kept]) == set(owners[found.kept]):
                    found = wary
            filters.append(found)
        taken = [trial.misfit for trial in self._recaptured[draft.tier]]
        clarities = [min((t.clarity for t in tier), default=0.0) for tier in self._recaptured]
        return replace(
            draft,
            filters=tuple(filters),
            most_misfit=max(*(quality.misfit for quality in qualities), *taken, 0.0),
            clarities=tuple(clarities[: len(filters)]),
        )

    @property
    def controls(self) -> list[Control]:
        kinds = zip(self._clips, self._plain, self._shuffled, self._unseen, strict=True)
        return [
            Control(clip.player, *(trial.windows for trial in trials)) for clip, *trials in kinds
        ]

    def _trials(
        self, treatments: Sequence[Recapture | np.random.Generator | None], stage: str
    ) -> list[_Trial]:
        return list(
            self._pool.map(
                CaptureTrials._trial, self, list(zip(self._clips, treatments, strict=True)), stage
            )
        )

    def _trial(self, task: tuple[Clip, Recapture | np.random.Generator | None]) -> _Trial:
        """Measure a clip plain, re-captured, or with each window shuffled by a generator."""
        (clip, treatment), span = task, self._timing.span
        order = np.arange(clip.frames.count // span * span).reshape(-1, span)
        if isinstance(treatment, np.random.Generator):
            order = treatment.permuted(order, axis=1)
        frames: Iterator[Pixels] = map(clip.frames.frame, order.ravel().tolist())
        if isinstance(treatment, Recapture):
            frames = treatment(frames, clip.frames.shape)
        windows, described, meter = self._draft.clip(frames)
        return _Trial(windows, described, meter.tracker.levels.misfit, meter.clarity)

    def _stacked(self, windows: Sequence[Rows]) -> Rows:
        none = np.empty((0, self._timing.window, self._draft.widths[0]), np.float16)
        return np.concatenate([none, *windows])


def _captures(tier: int, zoom: float, count: int, rng: np.random.Generator) -> list[Recapture]:
    """A capture of one tier for each clip."""
    zooms = zoom * _WIDER ** (np.arange(count) / max(count, 1))
    if tier > _HARSH:
        return [Recapture.as_wrapper(each, rng) for each in zooms]
    return [Recapture.for_training(each, tier == _HARSH, rng) for each in zooms]
