"""How human an episode's latest play looks, kept up step by step from its frames or its events."""

from __future__ import annotations

import copy
import math
import numbers
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from playprint.play.text import caseless

if TYPE_CHECKING:
    from playprint.jobs.likeness.watch import Watcher

_SCORES_A_WINDOW = 8  # as windows that share nearly all their events score alike
_MOST_OF_A_WINDOW, _PLAINLY_HUMAN = 0.75, 0.5  # the latter is a person's median typicality


class EpisodeScore(Protocol):
    """A score from 0 to 1, which is 0 until a window of play has gone by."""

    def start(self, frame: Any) -> None:
        """Forget the last episode."""

    def advance(
        self, action: Any, ticks: int, observation: Any, info: Mapping[str, Any], frame: Any
    ) -> float:
        """Take in an action, how long it lasted and what it led to."""


class FrameScore:
    """A video model's score. `watcher` takes a frame at each of `rate` ticks a second.

    An idle avatar among things that move still gets a low score. So one action that is held for
    most of a window gets none, unless that looks plainly human, as running right may.
    """

    def __init__(self, watcher: Watcher, rate: float) -> None:
        self._watcher = copy.deepcopy(watcher)
        self._long = _MOST_OF_A_WINDOW * watcher.window_seconds * rate
        self._shown: Any = None
        self._same_action = _Repeats()

    def start(self, frame: Any) -> None:
        self._watcher.reset()
        self._same_action = _Repeats()
        self._show(frame)

    def advance(
        self, action: Any, ticks: int, observation: Any, info: Mapping[str, Any], frame: Any
    ) -> float:
        for _ in range(ticks - 1):  # a skipped frame leaves the last on screen, as in a recording
            self._watcher.push(self._shown)
        score, held = self._show(frame), self._same_action.count(action) * ticks >= self._long
        return 0.0 if held and score < _PLAINLY_HUMAN else score

    def _show(self, frame: Any) -> float:
        self._shown = np.array(frame)  # a game may draw into the same array again
        return float(self._watcher.push(self._shown) or 0)


class EventScore:
    """A population model's score of the latest events, which are those that `Recorder` would log.

    Events do not show whether a key did anything. So the score is 0 once the action, or the
    observation, has stayed the same for as many steps as a window has events.
    """

    def __init__(
        self,
        scorer: Any,
        rate: float,
        name: Callable[[Any], str],
        fields: tuple[str, ...],
        ignored: Iterable[str],
    ) -> None:
        self._scorer, self._rate, self._name = scorer, rate, name
        self._fields, self._ignored = fields, set(map(caseless, ignored))
        self.start(None)

    def start(self, frame: Any) -> None:
        self._events: deque[tuple[str, float, list[float]]] = deque(maxlen=self._scorer.length)
        self._ticks, self._due, self._score = 0, self._scorer.length, 0.0
        self._same_action, self._same_observation = _Repeats(), _Repeats()

    def advance(
        self, action: Any, ticks: int, observation: Any, info: Mapping[str, Any], frame: Any
    ) -> float:
        name, length = self._name(action), self._scorer.length
        if caseless(name) not in self._ignored:
            values = [_number(info.get(field)) for field in self._fields]
            self._events.append((name, self._ticks / self._rate, values))
            self._due -= 1
        self._ticks += ticks
        if not self._due:
            names, times, rows = zip(*self._events, strict=True)
            fields = dict(zip(self._fields, np.array(rows).T, strict=True))
            self._score = float(self._scorer(names, np.array(times), fields))
            self._due = max(1, length // _SCORES_A_WINDOW)
        still = max(self._same_action.count(name), self._same_observation.count(observation))
        return self._score if still < length else 0.0


class _Repeats:
    def __init__(self) -> None:
        self._last, self._count = b"", 0

    def count(self, value: Any) -> int:
        """How many times in a row this value has now come."""
        flat = pickle.dumps(value)  # compares nested arrays, and is safe from later changes
        self._last, self._count = flat, self._count + 1 if flat == self._last else 1
        return self._count


def _number(value: object) -> float:
    return float(value) if isinstance(value, numbers.Real | np.bool_) else math.nan
