"""Scoring play while it happens."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from playprint.errors import InputError
from playprint.jobs.likeness.caveats import (
    MIN_REFERENCES,
    admissible,
    can_judge,
    suited,
    warn_of_limits,
)
from playprint.jobs.likeness.compare import measure_all
from playprint.jobs.likeness.feature_set import FeatureSet
from playprint.jobs.likeness.live_windows import LiveWindows
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.verdicts import thinned_views
from playprint.jobs.likeness.windows import Windows
from playprint.judging.samples import Sample
from playprint.judging.trained_judge import TrainedJudge
from playprint.judging.typicality import Typicality
from playprint.parallel import Workers
from playprint.video.spooling import Source, open_recordings

_STEEPNESS = 4  # so that the agent's mean scores 0.12, and the humans' 0.88
_TYPICAL_ENOUGH = 0.2


class Watcher:
    """Takes frames one at a time, in constant memory, and scores the latest window of them.

    Copy it with `copy.deepcopy` or pickle to watch several games at once.
    """

    def __init__(self, reference: Reference, fps: float, agent: Sequence[Windows] = ()) -> None:
        extractor = reference.extractor
        if len(reference.humans) < MIN_REFERENCES:
            raise InputError(
                f"Watching takes a model of at least {MIN_REFERENCES} human recordings that each "
                "last a window. Train on more."
            )
        self.window_seconds = extractor.timing.span / extractor.preparation.rate
        self._extractor, self._fps = extractor, fps
        self._scorer = _Scorer(extractor.features, reference.humans, agent)
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as at the start of an episode."""
        self._windows = LiveWindows(self._extractor, self._fps)
        self._score: float | None = None

    def push(self, frame: object) -> float | None:
        """Take the next frame, and give the latest window's score from 0 to 1; None before one.

        A window in which nothing moves scores 0.
        """
        for views in self._windows.push(frame)[-1:]:
            self._score = self._scorer(views)
        return self._score


def agent_examples(
    reference: Reference, against: Source, pool: Workers
) -> tuple[Reference, list[Windows]]:
    """An agent's windows for a watcher's judge, and the reference that suits their capture."""
    name, fps = "against", reference.extractor.fps
    if not can_judge(reference):
        warn_of_limits(reference)
    with (
        open_recordings(against, fps, reference.capture.fps or 0) as found,
        reference.extractor.threads_each(pool.n_jobs, len(found)) as threads,
    ):
        measured = measure_all(reference, {name: against}, {name: found}, threads, pool)[name]
    reference = suited(reference, name, measured)
    if not (evidence := admissible(reference, name, measured)):
        raise InputError(
            "against has no recording that a judge can learn from. Pass recordings of the agent "
            "that each last a window or more."
        )
    return reference, thinned_views(evidence)


class _Scorer:
    """Scores a window beside windows that know as little, so that a fresh start does not pay."""

    def __init__(
        self, features: FeatureSet, humans: Sequence[Windows], agent: Sequence[Windows]
    ) -> None:
        self._features, self._sides = features, (humans, agent)
        # Habits that most of the humans' recordings are too short to show stay hidden.
        ends = sorted((h.take(np.array([-1])) for h in humans), key=lambda end: end.unknown[0])
        self._fullest = ends[len(ends) // 2]
        self._fits: dict[int, tuple[Typicality, TrainedJudge | None]] = {}

    def __call__(self, views: Sequence[Windows]) -> float:
        if self._features.frozen(views[0].motion).all():
            return 0.0
        views = [view.seen_as(self._fullest) for view in views]
        typicality, judge = self._fitted_for(views[0])
        samples = [view.sample(self._features) for view in views]
        (rank,), (excess,) = typicality.rank(samples)
        # Typicality has a floor, below which the score goes on falling with distance.
        typical = float(rank - typicality.floor * (1 - 1 / max(excess, 1)))
        if judge is None:
            return typical
        # The judge looks one way only, and would pay for play that is odd in any other.
        place = np.mean([judge.place(sample) for sample in samples])
        return float(expit(_STEEPNESS * (place - 0.5))) * min(1, typical / _TYPICAL_ENOUGH)

    def _fitted_for(self, window: Windows) -> tuple[Typicality, TrainedJudge | None]:
        unknown = int(window.unknown[0])  # which is the same from the first few windows on

        def alike(side: Sequence[Windows]) -> list[Sample]:
            kept = [each.take(each.unknown <= unknown) for each in side]
            chosen = [each for each in kept if len(each)] or side
            return [each.seen_as(window).sample(self._features) for each in chosen]

        if unknown not in self._fits:
            humans, agent = map(alike, self._sides)
            self._fits[unknown] = Typicality(humans), TrainedJudge(humans, agent) if agent else None
        return self._fits[unknown]

    def __deepcopy__(self, memo: object) -> _Scorer:
        return self  # its answers never change
