"""Scoring play while it happens."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from playprint.errors import InputError, warn
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness.caveats import (
    MIN_REFERENCES,
    admissible,
    can_judge,
    suited,
    warn_of_limits,
)
from playprint.jobs.likeness.measure import Meter
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.score import measure_all
from playprint.jobs.likeness.verdicts import thinned
from playprint.judging.running_score import ODD, RunningScore
from playprint.judging.samples import Sample
from playprint.parallel import Workers
from playprint.video.spooling import Source, open_recordings
from playprint.video.write import as_rgb

if TYPE_CHECKING:
    import polars as pl

_SAME_SHAPE = 0.07  # of the ratio of width to height, beyond which a warning is due


class Watcher:
    """Takes frames one at a time, in constant memory, and scores the latest window of them.

    Copy it with `copy.deepcopy` or pickle to watch several games at once.
    """

    def __init__(self, reference: Reference, fps: float, agent: Sequence[Windows] = ()) -> None:
        if len(reference.humans) < MIN_REFERENCES:
            raise InputError(
                f"Watching takes a model of at least {MIN_REFERENCES} human recordings that each "
                "last a window. Train on more."
            )
        self.window_seconds = reference.features.window_seconds
        self._meter, self._fps = reference.meter, fps
        self._scorer = _Scorer(reference, agent)
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as at the start of an episode."""
        self._windows = _LiveWindows(self._meter, self._fps)
        self._score: float | None = None

    def push(self, frame: object) -> float | None:
        """Take the next frame, and give the latest window's score from 0 to 1; None before one.

        A window in which nothing moves scores 0.
        """
        for window in self._windows.push(frame)[-1:]:
            self._score = self._scorer(window)
        return self._score


def agent_examples(
    reference: Reference, against: Source, fps: float | None, pool: Workers
) -> tuple[Reference, list[Windows]]:
    """An agent's windows for a watcher's judge, and the reference that suits their capture."""
    name = "against"
    if not can_judge(reference):
        warn_of_limits(reference)
    with (
        open_recordings(against, fps, reference.features.framing.fps) as found,
        reference.meter.threads_each(pool.n_jobs, len(found)) as threads,
    ):
        measured = measure_all(reference, {name: against}, {name: found}, threads, pool)[name]
    reference = suited(reference, name, measured)
    if not (evidence := admissible(reference, name, measured)):
        raise InputError(
            "against has no recording that a judge can learn from. Pass recordings of the agent "
            "that each last a window or more."
        )
    return reference, thinned([each.windows for each in evidence])


def feature_table(reference: Reference, frames: Iterable[object], fps: float) -> pl.DataFrame:
    """The named features of each window, end to end, after its start and end in seconds.

    The seconds are of play, without menus. A habit that a window cannot show counts as absent.
    """
    import polars as pl

    features, live = reference.features, _LiveWindows(reference.meter, fps)
    windows = (window for frame in frames for window in live.push(frame))
    names = [feature.name for feature in features.named]
    rows = np.reshape([np.nan_to_num(features.values(w)[0]) for w in windows], (-1, len(names)))
    edges = np.arange(len(rows) + 1) * features.timing.span / features.rate
    return pl.DataFrame(
        {"start": edges[:-1], "end": edges[1:], **dict(zip(names, rows.T, strict=True))}
    )


class _LiveWindows:
    """A model's stream, which says so if its first frame has the wrong shape."""

    def __init__(self, meter: Meter, fps: float) -> None:
        self._stream, self._begun = meter.stream(fps), False
        self._humans = meter.features.framing.preparation

    def push(self, frame: object) -> list[Windows]:
        if not self._begun:
            (height, width, _), humans = as_rgb(frame).shape, self._humans
            if not math.isclose(width / height, humans.width / humans.height, rel_tol=_SAME_SHAPE):
                warn(
                    f"These frames are {width}x{height}, another shape than the humans' "
                    f"{humans.width}x{humans.height}. They are stretched to fit, which alone can "
                    "change the scores. Pass the same view of the game."
                )
            self._begun = True
        return self._stream.push(frame)


class _Scorer:
    """Scores a window beside windows that know as little, so that a fresh start does not pay."""

    def __init__(self, reference: Reference, agent: Sequence[Windows]) -> None:
        self._reference, self._agent = reference, agent
        # Habits that most of the humans' recordings are too short to show stay hidden.
        ends = [human.take(np.array([-1])) for human in reference.humans]
        self._fullest = sorted(ends, key=lambda end: end.unknown[0])[len(ends) // 2]
        self._fits: dict[int, RunningScore] = {}

    def __call__(self, window: Windows) -> float:
        reference, features = self._reference, self._reference.features
        if features.frozen(window.motion).all():
            return 0.0
        window = window.seen_as(self._fullest)
        unknown = int(window.unknown[0])  # which is the same from the first few windows on

        def alike(side: Sequence[Windows]) -> list[Sample]:
            kept = [each.take(each.unknown <= unknown) for each in side]
            chosen = [each for each in kept if len(each)] or side
            return [features.sample(each.seen_as(window)) for each in chosen]

        if unknown not in self._fits:
            humans, agent = alike(reference.humans), alike(self._agent)
            judge = reference.judge(humans, agent).trained() if agent else None
            # Typicality is a rank, so a share of the humans lies below that very value.
            self._fits[unknown] = RunningScore(reference.typicality(humans).score, ODD, judge)
        return self._fits[unknown](features.sample(window))

    def __deepcopy__(self, memo: object) -> _Scorer:
        return self  # its answers never change
