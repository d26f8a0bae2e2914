"""Which habits each of a scene's tracks has, their names, and their values in each beat."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from playprint.arrays import Pixels, Singles
from playprint.features.footage import habits
from playprint.features.footage.habits import STEPS, TIME, TIMES, Durations, Habit
from playprint.judging.tells import Feature
from playprint.video.tracking.colors import color_names
from playprint.video.tracking.lookback import HISTORY
from playprint.video.tracking.mean_shift import ITEMS, WEIGHT
from playprint.video.tracking.movements import Movements
from playprint.video.tracking.scene import Scene
from playprint.video.tracking.tracker import Tracker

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

    def values(self, rows: Singles, first: int) -> Singles:
        """(frames, features) of a tracker's rows, which start at a recording's frame `first`.

        A feature is NaN until the recording has gone on for as long as it looks back.
        """
        columns = [habit.values[:, owners] for owners, _, habit in self._habits(rows)]
        values = np.concatenate(columns, 1, dtype=np.float32) * self._units
        values[np.arange(first, first + len(rows))[:, None] < self._memories] = np.nan
        return values

    def _habits(self, rows: Singles) -> Iterator[tuple[Any, str, Habit]]:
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


class BeatMeter:
    """Tracks frames in constant memory, and when asked gives the beats that they completed."""

    def __init__(self, scene: Scene, table: FeatureTable, beat: int) -> None:
        self.tracker = Tracker(scene)
        self.count = 0  # frames added
        self._scene, self._table, self._beat = scene, table, beat
        self._rows: list[Singles] = []
        self._given = 0  # frames of the beats that were asked for
        self._weights, self._sightings = np.zeros((2, len(scene.figures)))

    def add(self, frame: Pixels, ticks: float = 1.0) -> None:
        """Track the next frame."""
        self._rows.append(self.tracker.push(frame, ticks))
        self.count += 1

    @property
    def pending(self) -> int:
        """How many whole beats are waiting."""
        return (self.count - self._given) // self._beat

    @property
    def clarity(self) -> float:
        """How much of their usual colour the figures had when seen; 1 if none was."""
        seen = self._sightings > 0
        shares = self._weights[seen] / self._sightings[seen] / self._scene.weights[seen]
        return float(shares.mean()) if seen.any() else 1.0

    def beats(self) -> Singles:
        """(beats, features) since it was last called. When that is has no effect on them."""
        new, first = self.pending * self._beat, self.count - len(self._rows)
        if not new:
            return np.empty((0, len(self._table.named)), np.float32)
        past = self._given - first
        rows = np.stack(self._rows[: past + new])
        self._weights += rows[past:, 1:, WEIGHT].sum(0)
        self._sightings += (rows[past:, 1:, WEIGHT] > 0).sum(0)
        self._given += new
        del self._rows[: max(0, past + new - HISTORY)]
        values = self._table.values(rows, first)[past:]
        return np.asarray(values.reshape(-1, self._beat, values.shape[1]).mean(1))


def _feature(subject: str, topic: str, habit: Habit) -> Feature:
    owner = subject.removesuffix(" figure").removeprefix("whole ")
    name = re.sub(r"[^\w.]+", "_", f"{owner} {habit.words} {_ENDINGS[habit.unit]}")
    comma = "," * any(map(str.isdigit, habit.words))  # or two numbers would run together
    return Feature(
        name, f"the {subject} {habit.words}{comma}", habit.unit, habit.unit == TIME, topic
    )
