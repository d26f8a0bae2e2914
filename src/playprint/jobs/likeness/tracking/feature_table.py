"""Which habits each of a scene's tracks has, and their names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from playprint.jobs.likeness.feature_set import Floats
from playprint.jobs.likeness.tracking import habits
from playprint.jobs.likeness.tracking.colors import color_names
from playprint.jobs.likeness.tracking.habits import STEPS, TIME, TIMES, Durations, Habit
from playprint.jobs.likeness.tracking.mean_shift import ITEMS
from playprint.jobs.likeness.tracking.movements import Movements
from playprint.jobs.likeness.tracking.scene import Scene
from playprint.judging.tells import Feature

PICTURE = -1  # the owner of habits that are no track's

_ENDINGS = {TIME: "share", TIMES: "per_second", STEPS: "steps_per_second"}


class FeatureTable:
    """A model's features. The first is the share of time in which nothing moves."""

    def __init__(self, scene: Scene, rate: float) -> None:
        self._scene, self._lasting = scene, Durations(rate)
        self._items = color_names(scene.colors[scene.items])
        figures = [f"{name} figure" for name in color_names(scene.colors[scene.figures])]
        self.subjects = ["camera", *figures, "whole picture"]
        blank = np.zeros((2, 1 + len(figures), ITEMS + len(scene.items)), np.float32)
        entries = [(int(k), topic, h) for owners, topic, h in self._habits(blank) for k in owners]
        self.owners = np.array([owner for owner, _, _ in entries])
        self.named = tuple(_feature(self.subjects[k], topic, habit) for k, topic, habit in entries)
        self._memories = np.array([habit.memory for _, _, habit in entries])
        self._units = np.array([1 if h.unit == TIME else rate for _, _, h in entries], np.float32)

    def values(self, rows: Floats, first: int) -> Floats:
        """(frames, features) of a tracker's rows, which start at a recording's frame `first`.

        A feature is NaN until the recording has gone on for as long as it looks back.
        """
        columns = [habit.values[:, owners] for owners, _, habit in self._habits(rows)]
        values = np.concatenate(columns, 1, dtype=np.float32) * self._units
        values[np.arange(first, first + len(rows))[:, None] < self._memories] = np.nan
        return values

    def _habits(self, rows: Floats) -> Iterator[tuple[Any, str, Habit]]:
        """Each habit, after the tracks that have it and its topic."""
        scene, paths, lasting = self._scene, Movements(rows, self._scene), self._lasting
        figures = np.arange(len(scene.figures)) + 1
        movers = np.append(0, figures) if scene.camera_step else figures
        carriers = figures[scene.loads.any(1)]
        topics: dict[str, tuple[Any, Iterator[Habit]]] = {
            "activity": ([PICTURE], habits.picture(paths, lasting)),
            "pausing": (movers, habits.pauses(paths, lasting)),
            "steering": (movers, habits.steering(paths, lasting)),
            "routes": (movers, habits.routes(paths, lasting)),
            "turning": (figures, habits.turning(paths, lasting)),
            "meetings": (figures if len(figures) > 1 else [], habits.meetings(paths, lasting)),
            "carrying": (carriers, habits.carrying(paths, lasting, self._items)),
            "errands": (carriers, habits.errands(paths, lasting)),
        }
        for topic, (owners, group) in topics.items():
            if len(owners):
                yield from ((owners, topic, habit) for habit in group)


def _feature(subject: str, topic: str, habit: Habit) -> Feature:
    owner = subject.removesuffix(" figure").removeprefix("whole ")
    name = re.sub(r"[^\w.]+", "_", f"{owner} {habit.words} {_ENDINGS[habit.unit]}")
    comma = "," * any(map(str.isdigit, habit.words))  # or two numbers would run together
    return Feature(
        name, f"the {subject} {habit.words}{comma}", habit.unit, habit.unit == TIME, topic
    )
