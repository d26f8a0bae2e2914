"""Scoring play while it happens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from playprint.errors import InputError
from playprint.judging.samples import Sample
from playprint.judging.trained_judge import TrainedJudge
from playprint.judging.typicality import Typicality
from playprint.likeness.evidence import MIN_REFERENCES
from playprint.likeness.live import live_windows
from playprint.likeness.reference import Reference
from playprint.likeness.windows import Windows

_STEEPNESS = 4  # so that the agent's mean scores 0.12, and the humans' 0.88
_USUAL_EXCESS = 2.0  # times the humans' squared distance from their norm


class Watcher:
    """Takes frames one at a time, in constant memory, and scores the latest window of them.

    Copy it with `copy.deepcopy` or pickle to watch several games at once.
    """

    def __init__(self, reference: Reference, fps: float, agent: Sequence[Windows] = ()) -> None:
        extractor, features = reference.extractor, reference.extractor.features
        if len(reference.humans) < MIN_REFERENCES:
            raise InputError(
                f"Watching takes a model of at least {MIN_REFERENCES} human recordings that each "
                "last a window. Train on more."
            )
        humans = [human.sample(features) for human in reference.humans]
        examples = [view.sample(features) for view in agent]
        self.window_seconds = extractor.timing.span / extractor.preparation.rate
        self._extractor, self._fps = extractor, fps
        self._scorer = _Scorer(
            Typicality(humans), TrainedJudge(humans, examples) if agent else None
        )
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as at the start of an episode."""
        self._windows = live_windows(self._extractor, self._fps)
        self._score: float | None = None

    def push(self, frame: object) -> float | None:
        """Take the next frame, and give the latest window's score from 0 to 1; None before one.

        A window in which nothing moves scores 0.
        """
        features = self._extractor.features
        for views in self._windows.push(frame)[-1:]:
            frozen = features.frozen(views[0].motion).all()
            self._score = 0.0 if frozen else self._scorer([v.sample(features) for v in views])
        return self._score


@dataclass(frozen=True)
class _Scorer:
    typicality: Typicality
    judge: TrainedJudge | None

    def __call__(self, views: Sequence[Sample]) -> float:
        (rank,), (excess,) = self.typicality.rank(views)
        if self.judge is None:
            # Typicality has a floor, below which the score goes on falling with distance.
            return float(rank - self.typicality.floor * (1 - 1 / max(excess, 1)))
        # The judge looks one way only, and would pay for play that is odd in any other.
        place = float(np.mean([self.judge.place(view) for view in views]))
        return float(expit(_STEEPNESS * (place - 0.5)) * _USUAL_EXCESS / max(excess, _USUAL_EXCESS))

    def __deepcopy__(self, memo: object) -> _Scorer:
        return self  # it never changes
